"""How each column was typed in training. Stored in model.json, and replayed at scoring."""

from dataclasses import dataclass
from typing import Literal

from riskcard.schema.periods import DateOrder

Mark = Literal[".", ","]


@dataclass(frozen=True)
class ColumnReading:
    name: str
    kind: Literal["number", "date", "category", "ordered"]
    levels: tuple[str, ...] = ()  # of an ordered column, or the two spellings of no and yes
    unit: str = ""  # written beside the numbers, such as %, $ or kg
    fractions: bool = False  # numbers are mostly within ±1, so 45% can only mean 0.45
    binary: bool = False  # numbers run from 0 to 1, so false and true can stand for them
    dates: bool = False  # nothing is known of the training file, so a date may stand for its number of days
    decimal: Mark | None = None
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class Reading:
    columns: tuple[ColumnReading, ...] = ()
    separator: str | None = None  # None for a workbook or Parquet
    date_order: DateOrder | None = None  # of the period column
