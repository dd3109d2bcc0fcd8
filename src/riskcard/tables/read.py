"""Any supported file or frame as untyped cells. A whole table is its batches joined, and no more."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.messages import Note, Remedy
from riskcard.schema.spec import FileOptions
from riskcard.tables import limits
from riskcard.tables.body import body_rows
from riskcard.tables.delimited import find_separator, text_grids
from riskcard.tables.frames import frame_table, header_names
from riskcard.tables.notes import Notes
from riskcard.tables.parquet import parquet_batches
from riskcard.tables.raw import RawTable, whole_table
from riskcard.tables.source import file_format, is_path, local_file, source_name, text_encoding
from riskcard.tables.workbook import sheet_grid


def read_table(
    data: Any, options: FileOptions | None = None, expected: Collection[str] = (), notes: Notes | None = None
) -> RawTable:
    """`data` is a path, "-" for standard input, or a frame. `expected` names help to find the header."""
    options, notes = options or FileOptions(), notes or Notes()
    return whole_table(list(read_batches(data, options, expected, notes, limits.MOST_ROWS)))


def read_batches(
    data: Any, options: FileOptions, expected: Collection[str], notes: Notes, most_rows: int | None = None
) -> Iterator[RawTable]:
    """One or more batches, none of them empty. Text and Parquet take constant memory."""
    if not is_path(data):
        yield from _checked([frame_table(data)], most_rows)
        return
    with local_file(data) as file:
        try:
            yield from _checked(_batches(file, options, expected, notes, most_rows), most_rows)
        except RiskcardError as error:
            raise error.within(source_name(data)) from None


def _checked(batches: Iterable[RawTable], most_rows: int | None) -> Iterator[RawTable]:
    rows = 0
    for batch in batches:
        limits.check_rows(rows := rows + len(batch.lines), most_rows)
        if len(batch.lines):
            yield batch
    if not rows:
        raise RiskcardError("The table has no rows below its header.", "empty")


def _batches(
    file: Path, options: FileOptions, expected: Collection[str], notes: Notes, most_rows: int | None
) -> Iterator[RawTable]:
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
            remedy = Remedy("If accents look wrong, name the encoding", "encoding")
            notes.add(Note("Read the text as Windows-1252.", "encoding", (), remedy, "detail"))
        separator = options.separator or find_separator(file, encoding)
        grids = text_grids(file, encoding, separator)
    for cells, lines in body_rows(grids, expected, notes):
        yield RawTable(cells, lines, separator)


def _numbered(batches: Iterable[pl.DataFrame]) -> Iterator[RawTable]:
    start = 1
    for cells in batches:
        cells.columns = header_names(cells.columns)
        yield RawTable(cells, pl.int_range(start, start := start + len(cells), eager=True))
