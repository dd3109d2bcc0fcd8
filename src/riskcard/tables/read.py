"""Any supported file or frame as untyped cells. A whole table is its batches joined, and no more."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from riskcard.errors import RiskcardError
from riskcard.messages import Note, Remedy
from riskcard.schema.spec import FileOptions
from riskcard.tables import limits
from riskcard.tables.body import body_rows
from riskcard.tables.delimited import find_separator, may_have_row_names, text_grids
from riskcard.tables.disguises import check_not_markup, check_not_spaced
from riskcard.tables.frames import frame_table
from riskcard.tables.notes import Notes
from riskcard.tables.parquet import parquet_batches
from riskcard.tables.raw import RawTable, whole_table
from riskcard.tables.source import file_format, is_path, local_file, source_name, text_encoding
from riskcard.tables.statistical import statistical_table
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
    kind = file_format(file)
    if kind == "text":
        yield from _text_batches(file, options, expected, notes)
    elif kind == "workbook":
        yield from _sheet_batches(file, options, expected, notes)
    elif kind == "parquet":
        yield from parquet_batches(file, expected, notes, most_rows)
    else:
        yield statistical_table(file, kind, options.encoding, notes, most_rows)


def _text_batches(
    file: Path, options: FileOptions, expected: Collection[str], notes: Notes
) -> Iterator[RawTable]:
    encoding = options.encoding or text_encoding(file)
    if not options.encoding and encoding == "cp1252":
        remedy = Remedy("If accents look wrong, name the encoding", "encoding")
        notes.add(Note("Read the text as Windows-1252.", "encoding", (), remedy, "detail"))
    with file.open(encoding=encoding, errors="replace") as stream:
        sample = stream.read(limits.LONGEST_CELL).removeprefix("\ufeff")
    check_not_markup(sample)
    if not options.separator:
        check_not_spaced(sample, expected)
    separator = options.separator or find_separator(sample)
    grids = text_grids(file, encoding, separator)
    for table in body_rows(grids, expected, notes, may_have_row_names(sample, separator)):
        yield replace(table, separator=separator)


def _sheet_batches(
    file: Path, options: FileOptions, expected: Collection[str], notes: Notes
) -> Iterator[RawTable]:
    grid, hidden = sheet_grid(file, options.sheet, expected, notes)
    for table in body_rows([grid], expected, notes):
        notes.add_lines(
            Note("Rows that the sheet hides or filters out are used like any other:", "hidden_rows"),
            table.lines.filter(table.lines.is_in(hidden.implode())),
        )
        yield table
