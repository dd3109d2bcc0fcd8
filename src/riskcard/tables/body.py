"""From grids to the table's own rows. Every line that is skipped, other than an empty one, is noted."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.messages import Note, Remedy
from riskcard.tables.grid import FIELDS, LINE, cell_columns, check_cell_lengths, is_empty, without_empty_rows
from riskcard.tables.layout import TOTAL, Layout, find_layout
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.rows import Row, rows_of
from riskcard.tables.subtotals import summing_rows

_TAIL_ROWS = 30  # held back from each batch, since they may turn out to be the file's footnotes


def body_rows(
    grids: Iterable[pl.DataFrame], expected: Collection[str], notes: Notes, row_names: bool = False
) -> Iterator[RawTable]:
    """Batches of cells under their columns' names. `row_names`: whether the file's style allows R's."""
    grids = iter(grids)
    for first in grids:
        check_cell_lengths(first)
        if layout := find_layout(first, expected, notes, row_names):
            break
    else:
        raise RiskcardError("The file is empty.", "empty")
    first = first.filter(pl.col(LINE) > layout.header.line)
    first = _skip(first, [*layout.heads[1:]], "more of the header, such as labels or units", notes)
    held = _inner_rows(first, layout, notes)
    del first
    for grid in chain(grids, [None]):
        if grid is None:
            ready = _without_footer(held, layout, notes)
        else:
            check_cell_lengths(grid)
            ready, held = (
                held[:-_TAIL_ROWS],
                pl.concat([held[-_TAIL_ROWS:], _inner_rows(grid, layout, notes)]),
            )
        if len(ready):
            _check_widths(ready, layout, notes)
            cells = pl.DataFrame({name: ready[column] for column, name in layout.names.items()})
            yield RawTable(cells, ready[LINE], index=layout.index)


def _skip(grid: pl.DataFrame, rows: list[Row], what: str, notes: Notes) -> pl.DataFrame:
    if not rows:
        return grid
    lines = pl.Series([row.line for row in rows])
    notes.add_lines(
        Note(f"Skipped as {what}:", "skipped_rows"),
        lines,
        pl.Series([next(iter(row.cells.values()), "") for row in rows]),
    )
    return grid.filter(~pl.col(LINE).is_in(lines.implode()))


def _inner_rows(grid: pl.DataFrame, layout: Layout, notes: Notes) -> pl.DataFrame:
    """The layout's columns and one for all else, without empty rows, repeated headers and totals."""
    if len(layout.names) > 1:  # in a lone column, an empty line is a row with a blank
        grid = without_empty_rows(grid)
    spare = [pl.when(~is_empty(name)).then(name) for name in cell_columns(grid) if name not in layout.names]
    absent, present = pl.lit(None, pl.String), set(grid.columns)
    own = [pl.col(name) if name in present else absent.alias(name) for name in layout.names]
    grid = grid.select(*own, pl.coalesce(*spare, absent).alias("spare"), LINE, FIELDS)
    if len(layout.names) == 1:
        return grid
    for head in layout.heads:
        column, name = next(iter(head.cells.items()))
        suspects = rows_of(grid.filter(pl.col(column).str.contains(name, literal=True)).head(10_000))
        grid = _skip(grid, [row for row in suspects if row.cells == head.cells], "the header again", notes)
    totals = {row.line: row for row in (*rows_of(grid[summing_rows(grid, layout)]), *_totals(grid, layout))}
    return _skip(grid, [totals[line] for line in sorted(totals)], "a total", notes)


def _totals(grid: pl.DataFrame, layout: Layout) -> list[Row]:
    if not (texts := [name for name in layout.names if name not in layout.numeric]):
        return []
    label = pl.coalesce(pl.when(pl.col(name) != "").then(name) for name in [*layout.names][:3])
    labelled = grid.filter(label.str.contains(TOTAL)).filter(pl.any_horizontal(map(is_empty, texts)))
    return [row for row in rows_of(labelled) if layout.is_total(row)]


def _without_footer(grid: pl.DataFrame, layout: Layout, notes: Notes) -> pl.DataFrame:
    if len(layout.names) == 1:
        return grid.filter(pl.col(LINE) <= (without_empty_rows(grid)[LINE].max() or 0))
    rows = [row for row in rows_of(grid[-_TAIL_ROWS:]) if row.cells]
    start = len(rows)
    while start > 1 and layout.may_be_footnote(rows[start - 1]):
        start -= 1
    if not any(row.words & layout.numeric for row in rows[start:]):
        while start < len(rows) and not _opens_footer(rows[start], rows[:start], layout):
            start += 1
    end = start
    while start > 1 and layout.is_closing(rows[start - 1], rows[: start - 1]):
        start -= 1
    grid = _skip(grid, rows[start:end], "a total", notes)
    return _skip(grid, rows[end:], "text below the table", notes)


def _opens_footer(row: Row, above: list[Row], layout: Layout) -> bool:
    return layout.is_closing(row, above) or layout.is_footnote(row, above[-1])


def _check_widths(grid: pl.DataFrame, layout: Layout, notes: Notes) -> None:
    """A separator inside a cell shifts every later cell of its row into the wrong column."""
    longer = pl.col(FIELDS) > layout.fields
    spilt = pl.col("spare").is_not_null() & (pl.col(FIELDS) > layout.header.fields)
    if len(long := grid.filter(spilt if layout.ends_filled else spilt | longer)):
        raise RiskcardError(
            f"Line {long[LINE][0]} has {long[FIELDS][0]} cells, but the header on line {layout.header.line} "
            f"has {layout.header.fields}.",
            "long_row",
            (),
            Remedy("Put quotes round any cell that holds the separator, or name the right one", "separator"),
        )
    notes.add_lines(
        Note("Skipped cells under no header on", "skipped_cells"),
        grid[LINE].filter(grid["spare"].is_not_null()),
    )
    if len(layout.names) > 1:
        short = grid[LINE].filter(grid[FIELDS] <= max(map(int, layout.header.cells)))
        notes.add_lines(Note("The last cells are missing, and count as blank, on", "short_rows"), short)
