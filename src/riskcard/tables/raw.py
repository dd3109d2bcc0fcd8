"""A table's cells before they are typed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from riskcard.errors import RiskcardError

Stated = str | tuple[str, ...]  # "number", "category", "duration", or levels in order


@dataclass(frozen=True, eq=False)
class RawTable:
    cells: pl.DataFrame  # text as written; text files and workbooks have no columns of numbers
    lines: pl.Series  # where each row starts in the file; in Parquet and frames, its number
    separator: str | None = None  # None unless the file is text
    unit: str = "line"  # what `lines` count
    types: Mapping[str, Stated] = field(default_factory=dict)  # those that the source itself declares
    index: tuple[str, ...] = ()  # the columns that were a frame's index, or R's row names
    unread: Mapping[str, str] = field(default_factory=dict)  # columns that could not be read, and why

    def column(self, name: str) -> pl.Series:
        if name in self.unread:
            raise RiskcardError(
                f"The column {name!r} cannot be read ({self.unread[name]}). "
                "Export it again as plain numbers, text or dates.",
                "unreadable_column",
                [name],
            )
        return self.cells.get_column(name)

    def place(self, row: int | pl.Series) -> str:
        """Such as "line 9": of a row, or of the first that a mask picks."""
        return f"{self.unit} {self.lines.filter(row)[0] if isinstance(row, pl.Series) else self.lines[row]}"

    def part(self, start: int, count: int) -> "RawTable":
        return replace(self, cells=self.cells.slice(start, count), lines=self.lines.slice(start, count))


def whole_table(batches: Sequence[RawTable]) -> RawTable:
    cells, lines = pl.concat(batch.cells for batch in batches), pl.concat(batch.lines for batch in batches)
    return replace(batches[0], cells=cells, lines=lines)
