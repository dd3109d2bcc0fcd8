"""How each column was typed in training. Stored in model.json, and replayed at scoring."""

from dataclasses import dataclass
from typing import Literal

from riskcard.schema.periods import DateOrder
from riskcard.schema.units import DATE, Limits

Mark = Literal[".", ","]

MOST_LIMITS = 50  # spellings of limits and bands in one column


@dataclass(frozen=True)
class ColumnReading:
    name: str
    kind: Literal["number", "date", "category", "ordered"]
    levels: tuple[str, ...] = ()  # of an ordered column, or the two spellings of no and yes
    unit: str = ""  # written beside the numbers, such as %, $ or kg; or DURATION
    fractions: bool = False  # numbers are mostly within ±1, so 45% can only mean 0.45
    binary: bool = False  # numbers run from 0 to 1, so false and true can stand for them
    dates: bool = False  # nothing is known of the training file, so a date may stand for its number of days
    decimal: Mark | None = None
    date_order: DateOrder | None = None
    limits: Limits = ()
    short_clock: bool = False  # 4:05 is minutes and seconds, since longer durations have three parts

    @property
    def shown_in(self) -> str:
        return DATE if self.kind == "date" else self.unit


@dataclass(frozen=True)
class Reading:
    columns: tuple[ColumnReading, ...] = ()
    separator: str | None = None  # None for a workbook or Parquet
    date_order: DateOrder | None = None  # of the period column
    pairs: tuple[str, ...] = ()  # the columns that were split in two
