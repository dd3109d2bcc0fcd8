"""A sheet of an xlsx, xls or ods workbook as a grid of text cells."""

import zipfile
import zlib
from collections.abc import Collection
from datetime import timedelta
from pathlib import Path
from xml.etree.ElementTree import ParseError

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from riskcard.errors import RiskcardError, listing, unknown
from riskcard.messages import Note, Remedy
from riskcard.schema.text import text_key
from riskcard.tables import limits
from riskcard.tables.frames import cell_text
from riskcard.tables.grid import grid_of
from riskcard.tables.layout import table_likeness
from riskcard.tables.notes import Notes
from riskcard.tables.ods import ods_details
from riskcard.tables.xlsx import archive_sizes, sheet_details

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    KeyError,
    EOFError,
    RuntimeError,
    UnicodeError,
)
_SAMPLE_ROWS = 100


def sheet_grid(
    file: Path, sheet: str | None, expected: Collection[str], notes: Notes
) -> tuple[pl.DataFrame, pl.Series]:
    """The named sheet, or else the first most like a table with the expected columns; and its hidden rows."""
    try:
        _check_size(file)
        with (
            file.open("rb") as stream,
            CalamineWorkbook.from_filelike(stream) as book,
        ):
            names = _candidates(book, sheet)
            name = names[0]
            if len(names) > 1:
                name = max(
                    names, key=lambda n: table_likeness(_grid(file, book, n, _SAMPLE_ROWS)[0], expected)
                )
                others = listing(other for other in names if other != name)
                remedy = Remedy("Choose another", "sheet")
                notes.add(Note(f"Read the sheet {name!r}, not {others}.", "sheet", (), remedy))
            return _grid(file, book, name)
    except _DAMAGE as error:
        raise RiskcardError(
            f"The file is no workbook, or is damaged, too large or locked with a password ({error}). "
            "Save it again as xlsx or CSV.",
            "damaged_file",
        ) from None


def _check_size(file: Path) -> None:
    size = max(file.stat().st_size, sum(archive_sizes(file).values()))
    if size > limits.LARGEST_WORKBOOK:
        raise RiskcardError(
            f"The workbook unpacks to {size / 1e6:,.0f} MB; the limit is "
            f"{limits.LARGEST_WORKBOOK / 1e6:,.0f} MB. Save the sheet as CSV.",
            "limit",
        )


def _candidates(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if not names:
        raise RiskcardError("The workbook has no sheet of cells.", "damaged_file")
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    if matches := [name for name in names if text_key(name) == text_key(wanted)]:
        return matches[:1]
    raise unknown("sheet", wanted, names)


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):  # as the sheet shows it, since those under a day may come as times
        minutes, seconds = divmod(round(abs(cell.total_seconds()), 3), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
        return "-" * (cell.days < 0) + clock.removesuffix(".000")
    return cell.value if isinstance(cell, CellError) else cell_text(cell)


def _grid(
    file: Path, book: CalamineWorkbook, name: str, most: int | None = None
) -> tuple[pl.DataFrame, pl.Series]:
    is_ods = "content.xml" in archive_sizes(file)
    misread, hidden = ods_details(file, name) if is_ods else sheet_details(file, name)
    sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
    top, left = sheet.start or (0, 0)
    rows = [[""] * left + [*map(_text, row)] for row in sheet.to_python(nrows=most, preserve_errors=True)]
    for (row, column), text in misread.items():
        if 0 <= row - top < len(rows):
            rows[row - top] += [""] * (column + 1 - len(rows[row - top]))
            rows[row - top][column] = text
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    merges = None if is_ods else sheet.merged_cell_ranges
    for (first, column), (last, last_column) in merges or ():
        if column == last_column < width and first >= top:  # one value shown across several rows
            for cells in rows[first - top + 1 : last - top + 1]:
                cells[column] = rows[first - top][column]
    return grid_of(rows, range(top + 1, top + 1 + len(rows))), pl.Series(hidden, dtype=pl.Int64)
