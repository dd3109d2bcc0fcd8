"""What a dossier is made of, as plain data. A table gives both the page's text and Python's numbers."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from riskcard.evaluation.intervals import Estimate
from riskcard.report.charts.shapes import Plot, Ranking
from riskcard.scorecard.bands import percent

TOO_FEW = "too few to tell"
MOST_ROWS = 600  # of a printed table
_MOST_COLUMNS, _MOST_NARROW_COLUMNS, _NARROW = 8, 14, 7  # a narrow one has so few letters in its heading

Style = str | Callable[[float], str]


@dataclass(frozen=True)
class Shown:
    """A cell's text on the page, and its values by the ending of their column's name in Python."""

    text: str
    values: Mapping[str, Any]
    aside: str = ""  # in smaller type
    is_number: bool = True


Cell = str | Shown
Row = Sequence[Cell]


def signed(text: str) -> str:
    """Our own sentence, with true minus signs."""
    return re.sub(r"(?<!\w)-(?=\d)", "−", text)


def written(value: float, style: Style) -> str:
    """With a true minus sign, and none before a zero."""
    text = format(value, style) if isinstance(style, str) else style(value)
    return text.replace("-", "−", 1) if text.strip("-0.%") else text.removeprefix("-")


def number(value: float | None, style: Style = ",.0f", missing: str = TOO_FEW) -> Shown:
    if value is None:
        return Shown("", {"": None}, missing)
    return Shown(written(value, style), {"": value if isinstance(value, int) else float(value)})


def ranged(value: Estimate | None, style: Style = ".2f", missing: str = TOO_FEW) -> Shown:
    """A figure and its interval."""
    if value is None:
        return Shown("", dict.fromkeys(("", "_low", "_high")), missing)
    ends = {"": float(value.estimate), "_low": float(value.low), "_high": float(value.high)}
    return Shown(
        written(value.estimate, style), ends, f"{written(value.low, style)} to {written(value.high, style)}"
    )


def share(value: Estimate | None) -> Shown:
    return ranged(value, percent)


def in_words(value: Estimate, style: Style = ".2f") -> str:
    cell = ranged(value, style)
    return f"{cell.text} ({cell.aside})"


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table. Those with one `key` are one data frame, in which `about` tells them apart."""

    key: str
    title: str
    caption: str
    header: Mapping[str, str]  # the page's headings, by Python's
    rows: Sequence[Row]
    about: Mapping[str, str] = field(default_factory=dict)
    # "plain"; "dense", with intervals under their figures; "grid", of numbers alone; "columns", for a long
    # and narrow one; or "cards", a small table for each value of the first column.
    layout: str = "plain"
    most_rows: int = MOST_ROWS

    def records(self) -> list[dict[str, Any]]:
        return [
            {**self.about}
            | {
                name + ending: value
                for name, cell in zip(self.header, row, strict=True)
                for ending, value in ({"": cell} if isinstance(cell, str) else cell.values).items()
            }
            for row in self.rows
        ]

    def runs(self) -> list[list[Row]]:
        """The printed rows, in runs that begin with the same text."""
        return [[*rows] for _, rows in groupby(self.rows[: self.most_rows], lambda row: row[0])]

    def is_number(self, column: int) -> bool:
        return any(isinstance(cell := row[column], Shown) and cell.is_number for row in self.rows)

    def has_asides(self, column: int) -> bool:
        """Whether they stand in a column of their own, beside their figures."""
        cells = (row[column] for row in self.rows)
        return self.layout == "plain" and any(isinstance(c, Shown) and c.text and c.aside for c in cells)

    def pieces(self, count: int) -> list["Sheet"]:
        """Its rows in so many parts, to stand side by side."""
        size = -(-len(self.rows) // count)
        return [replace(self, rows=self.rows[k : k + size]) for k in range(0, len(self.rows), size)]

    def slices(self) -> list["Sheet"]:
        """Each narrow enough for a page, and with the first column."""
        if self.layout != "grid":
            return [self]
        names = [*self.header]
        narrow = max(map(len, self.header.values())) <= _NARROW
        count = -(-(len(names) - 1) // (_MOST_NARROW_COLUMNS if narrow else _MOST_COLUMNS))
        width = -(-(len(names) - 1) // count)
        return [
            replace(
                self,
                header={name: self.header[name] for name in (names[0], *names[k : k + width])},
                rows=[(row[0], *row[k : k + width]) for row in self.rows],
            )
            for k in range(1, len(names), width)
        ]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Prompt:
    """What only the author can supply."""

    items: Sequence[str]


@dataclass(frozen=True)
class Verbatim:
    text: str


@dataclass(frozen=True, eq=False)
class Figures:
    charts: Sequence[Plot | Ranking]
    layout: str = "pair"  # or "single" or "gallery"


Block = str | Heading | Bullets | Prompt | Verbatim | Sheet | Figures


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    finding: str  # a sentence or two, for the first page
    blocks: Sequence[Block]
    alert: bool = False  # whether the finding counts against the model
