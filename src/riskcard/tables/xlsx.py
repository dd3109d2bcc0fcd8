"""What calamine does not tell of an xlsx sheet: its errors, its uncalculated formulas, and its extent."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from riskcard.errors import RiskcardError
from riskcard.tables import limits
from riskcard.tables.spellings import UNCALCULATED

_FILLED = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</)')
_SPECIAL = re.compile(
    rb'<(?:\w+:)?c (?=[^>]*\br="([A-Z]{1,3})(\d{1,9})")(?:(?=[^>]*\bt="(\w+)"))?[^>]*(?<!/)>\s*'
    rb"(<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>))?\s*(?:<(?:\w+:)?v>([^<]*))?"
)


def archive_sizes(file: Path) -> dict[str, int]:
    """The unpacked size of each part. An xls file is no archive, and has none."""
    if not zipfile.is_zipfile(file):
        return {}
    with zipfile.ZipFile(file) as archive:
        return {entry.filename: entry.file_size for entry in archive.infolist()}


def hidden_cells(file: Path, sheet: str) -> dict[tuple[int, int], str]:
    """Text by row and column, from 0, for cells that calamine would give as blank or as a false 0."""
    if "xl/workbook.xml" not in archive_sizes(file):
        return {}
    with zipfile.ZipFile(file) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        xml = archive.read(_sheet_path(archive, book, sheet))
    _check_extent(xml, sheet)
    if not re.search(rb't="e"|[<:]f[ >/]', xml):
        return {}
    errors, formulas = {}, {}
    for letters, row, kind, formula, value in map(re.Match.groups, _SPECIAL.finditer(xml)):
        if kind == b"e":
            errors[int(row) - 1, _column(letters)] = (value or b"#ERROR!").decode(errors="replace")
        elif formula:  # a formula may rightly give empty text
            formulas[int(row) - 1, _column(letters)] = value or (b"text" if kind == b"str" else b"")
    # Some writers store 0 for every formula, and ask the spreadsheet to calculate on opening.
    deferred = any(part.get("fullCalcOnLoad") in ("1", "true") for part in book.iterfind("{*}calcPr"))
    placeholders = deferred and set(formulas.values()) == {b"0"}
    return errors | {cell: UNCALCULATED for cell, value in formulas.items() if placeholders or not value}


def _sheet_path(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    paths = {
        entry.get("name"): targets[link]
        for entry in book.iterfind("{*}sheets/{*}sheet")
        for key, link in entry.items()
        if key.endswith("}id")
    }
    return paths[sheet][1:] if paths[sheet].startswith("/") else f"xl/{paths[sheet]}"


def _check_extent(xml: bytes, sheet: str) -> None:
    """calamine allots the whole rectangle, so one stray cell far away could exhaust the memory."""
    rows, letters = 0, set()
    for cell in _FILLED.finditer(xml):
        letters.add(cell[1])
        rows = max(rows, int(cell[2]))
    columns = max(map(_column, letters), default=-1) + 1
    if rows * columns > limits.MOST_SHEET_CELLS:
        raise RiskcardError(
            f"The sheet {sheet!r} spans {rows:,} rows by {columns:,} columns; the limit is "
            f"{limits.MOST_SHEET_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV."
        )


def _column(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1
