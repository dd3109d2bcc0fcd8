"""A grid: a file's cells as text in columns "0", "1", …, before anything is known of its header."""

from collections.abc import Sequence
from itertools import zip_longest

import polars as pl

from riskcard.tables import limits

LINE = "line"  # where the row starts in the file, from 1
FIELDS = "fields"  # how many cells the row had, empty ones included


def grid_of(rows: Sequence[Sequence[str]], lines: Sequence[int]) -> pl.DataFrame:
    fields = [len(row) for row in rows]
    limits.check_columns(max(fields, default=0))
    columns = list(zip_longest(*rows)) or [(None,) * len(rows)]
    cells = {str(j): pl.Series(column, dtype=pl.String) for j, column in enumerate(columns)}
    return pl.DataFrame(
        cells | {LINE: pl.Series(lines, dtype=pl.Int64), FIELDS: pl.Series(fields, dtype=pl.Int64)}
    )


def cell_columns(grid: pl.DataFrame) -> list[str]:
    return [name for name in grid.columns if name not in (LINE, FIELDS)]


def is_empty(column: str) -> pl.Expr:
    return pl.col(column).str.strip_chars(" \t\r\n\xa0\0\x1a").fill_null("") == ""


def without_empty_rows(grid: pl.DataFrame) -> pl.DataFrame:
    """Narrows the suspects column by column, so that a full table costs one pass over one column."""
    empty = grid
    for name in cell_columns(grid):
        if (empty := empty.filter(is_empty(name))).is_empty():
            return grid
    return grid.filter(~pl.col(LINE).is_in(empty[LINE].implode()))


def check_cell_lengths(grid: pl.DataFrame) -> None:
    sizes = grid.select(pl.col(cell_columns(grid)).str.len_bytes().max().fill_null(0))
    for name, size in zip(sizes.columns, sizes.row(0) if sizes.width else (), strict=True):
        if size > limits.LONGEST_CELL:
            long = grid.filter(pl.col(name).str.len_chars() > limits.LONGEST_CELL)
            if len(long):
                raise limits.long_cell(long[LINE][0])
