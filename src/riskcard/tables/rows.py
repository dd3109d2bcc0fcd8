"""A few rows of a grid, for looking at one by one."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from riskcard.schema.text import WIDER_BLANKS
from riskcard.tables.grid import FIELDS, LINE, cell_columns
from riskcard.tables.spellings import FAILURE, tidy

_NUMBER = re.compile(r"[^\w]{0,3}\d[\d.,'’\s/:-]*(?:[eE][-+]?\d+)?[^\w]{0,3}")


@dataclass(frozen=True)
class Row:
    line: int
    fields: int
    cells: dict[str, str]  # the filled ones, by grid column

    @cached_property
    def numbers(self) -> set[str]:
        """The columns where it holds something like a number or a date."""
        return {column for column, cell in self.cells.items() if _NUMBER.fullmatch(cell)}

    @cached_property
    def words(self) -> set[str]:
        """The columns where it holds text that is no number, no blank and no failed calculation."""
        return {
            column
            for column, cell in self.cells.items()
            if not (_NUMBER.fullmatch(cell) or cell.lower() in WIDER_BLANKS or re.match(FAILURE, cell))
        }


def rows_of(grid: pl.DataFrame) -> list[Row]:
    columns = cell_columns(grid)
    cells = tidy(pl.concat([grid[name] for name in columns])).to_list()
    return [
        Row(
            line,
            fields,
            {name: cell for name, cell in zip(columns, cells[k :: len(grid)], strict=True) if cell},
        )
        for k, (line, fields) in enumerate(zip(grid[LINE], grid[FIELDS], strict=True))
    ]


def always_worded(rows: Sequence[Row]) -> set[str]:
    return set.intersection(*(row.words for row in rows)) if rows else set()


def numeric_columns(rows: Sequence[Row]) -> set[str]:
    """Those with more numbers and dates than words."""
    numbers = Counter(column for row in rows for column in row.numbers)
    return set(numbers - Counter(column for row in rows for column in row.words))
