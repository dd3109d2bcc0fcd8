"""How each column was typed in training. Stored in model.json, and replayed at scoring."""

from dataclasses import dataclass, field
from typing import Literal

from riskcard.schema.derivation import Derivation
from riskcard.schema.periods import DateOrder
from riskcard.schema.spec import Layout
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
    long_m: bool = False  # 3m is months, since the other durations are days or years

    @property
    def shown_in(self) -> str:
        return DATE if self.kind == "date" else self.unit


@dataclass(frozen=True)
class PanelReading:
    """How a panel's outcome was read, so that a later export is read alike."""

    layout: Layout
    horizon: int  # in periods
    length: float  # of a period: in days, or in the periods' own numbers
    unit: str = "period"  # its name, such as "quarter"
    rate: float = 0.0  # events a row and period, by which an unfinished period is known
    date_order: DateOrder | None = None  # of the end dates

    def __post_init__(self) -> None:
        if not (1 <= self.horizon < 2**31 and self.length > 0 and 0 <= self.rate <= 1):
            raise ValueError("the panel's horizon, length or rate is out of range")

    @property
    def is_per_row(self) -> bool:
        """Whether a row's own cell gives its outcome."""
        return self.layout in ("flag", "written") and self.horizon == 1


@dataclass(frozen=True)
class Reading:
    columns: tuple[ColumnReading, ...] = ()
    separator: str | None = None  # None for a workbook or Parquet
    date_order: DateOrder | None = None  # of the period column
    pairs: tuple[str, ...] = ()  # the columns that were split in two
    panel: PanelReading | None = None
    time_unit: str = ""  # of follow-up and its horizon, where the cells or the header told
    sources: tuple[ColumnReading, ...] = ()  # of the columns that formulas read
    derivation: Derivation = field(default_factory=Derivation)

    @property
    def by_name(self) -> dict[str, ColumnReading]:
        return {column.name: column for column in (*self.columns, *self.sources)}
