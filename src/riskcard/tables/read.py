"""Any supported file as a table of untyped cells. A whole table is its batches joined, and no more."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.schema.spec import FileOptions
from riskcard.tables import limits
from riskcard.tables.body import body_rows
from riskcard.tables.delimited import find_separator, text_grids
from riskcard.tables.layout import check_distinct, unnamed
from riskcard.tables.notes import Notes
from riskcard.tables.parquet import parquet_batches
from riskcard.tables.source import file_format, local_file, source_name, text_encoding
from riskcard.tables.spellings import tidy
from riskcard.tables.workbook import sheet_grid


@dataclass(frozen=True, eq=False)
class Table:
    cells: pl.DataFrame  # text as written; only Parquet has columns of numbers
    lines: pl.Series  # where each row starts in the file; in Parquet, its number
    separator: str | None  # None unless the file is text

    def column(self, name: str) -> pl.Series:
        return self.cells.get_column(name)


def read_table(
    path: str | Path,
    options: FileOptions | None = None,
    expected: Collection[str] = (),
    notes: Notes | None = None,
) -> Table:
    """`path` may be "-" for standard input. `expected` column names help to find the sheet and header."""
    options, notes = options or FileOptions(), notes or Notes()
    return whole_table(list(read_batches(path, options, expected, notes, limits.MOST_ROWS)))


def whole_table(batches: Sequence[Table]) -> Table:
    cells, lines = pl.concat(batch.cells for batch in batches), pl.concat(batch.lines for batch in batches)
    return Table(cells, lines, batches[0].separator)


def read_batches(
    path: str | Path,
    options: FileOptions,
    expected: Collection[str],
    notes: Notes,
    most_rows: int | None = None,
) -> Iterator[Table]:
    """One or more batches, none of them empty. Text and Parquet take constant memory."""
    rows = 0
    with local_file(path) as file:
        try:
            for batch in _batches(file, options, expected, notes, most_rows):
                rows += len(batch.lines)
                limits.check_rows(rows, most_rows)
                yield batch
            if not rows:
                raise RiskcardError("The table has no rows below its header.")
        except RiskcardError as error:
            raise RiskcardError(f"{source_name(path)}: {error}") from None


def _batches(
    file: Path, options: FileOptions, expected: Collection[str], notes: Notes, most_rows: int | None
) -> Iterator[Table]:
    kind, separator = file_format(file), None
    if kind == "parquet":
        yield from _numbered(parquet_batches(file, most_rows))
        return
    grids: Iterable[pl.DataFrame]
    if kind == "workbook":
        grids = [sheet_grid(file, options.sheet, expected, notes)]
    else:
        encoding = options.encoding or text_encoding(file)
        if not options.encoding and encoding == "cp1252":
            notes.add("Read the text as Windows-1252. If accents look wrong, give --encoding.")
        separator = options.separator or find_separator(file, encoding)
        grids = text_grids(file, encoding, separator)
    for cells, lines in body_rows(grids, expected, notes):
        yield Table(cells, lines, separator)


def _numbered(batches: Iterable[pl.DataFrame]) -> Iterator[Table]:
    start = 1
    for cells in batches:
        headers = tidy(pl.Series(cells.columns))
        names = {j: " ".join(name.split()) or unnamed(j) for j, name in enumerate(headers)}
        check_distinct(names)
        cells.columns = list(names.values())
        yield Table(cells, pl.int_range(start, start := start + len(cells), eager=True), None)
