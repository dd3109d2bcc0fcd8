"""What calamine does not tell of an xlsx sheet: uncalculated formulas, percents, hidden rows and extent."""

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
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d{1,9})"')
_NUMBER = re.compile(
    rb'<(?:\w+:)?c (?=[^>]*\br="([A-Z]{1,3})(\d{1,9})")(?![^>]*\bt="[^n])'
    rb'(?:(?=[^>]*\bs="(\d+)"))?[^>]*(?<!/)>\s*'
    rb"(?:<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>))?\s*<(?:\w+:)?v>(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)<"
)


def archive_sizes(file: Path) -> dict[str, int]:
    """The unpacked size of each part. An xls file is no archive, and has none."""
    if not zipfile.is_zipfile(file):
        return {}
    with zipfile.ZipFile(file) as archive:
        return {entry.filename: entry.file_size for entry in archive.infolist()}


def sheet_details(file: Path, sheet: str) -> tuple[dict[tuple[int, int], str], list[int]]:
    """Text by row and column, from 0, for cells that calamine would misread; and the hidden rows, from 1."""
    if "xl/workbook.xml" not in archive_sizes(file):
        return {}, []
    with zipfile.ZipFile(file) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        xml = archive.read(_sheet_path(archive, book, sheet))
        styles = _percent_styles(archive)
    _check_extent(xml, sheet)
    hidden = [*map(int, _HIDDEN_ROW.findall(xml))]
    return _mixed_percents(xml, styles) | _uncalculated(xml, book), hidden


def _uncalculated(xml: bytes, book: ElementTree.Element) -> dict[tuple[int, int], str]:
    if not re.search(rb"[<:]f[ >/]", xml):
        return {}
    formulas = {}
    for letters, row, kind, formula, value in map(re.Match.groups, _SPECIAL.finditer(xml)):
        if formula and kind != b"e":  # a formula may rightly give empty text
            formulas[int(row) - 1, _column(letters)] = value or (b"text" if kind == b"str" else b"")
    # Some writers store 0 for every formula, and ask the spreadsheet to calculate on opening.
    deferred = any(part.get("fullCalcOnLoad") in ("1", "true") for part in book.iterfind("{*}calcPr"))
    placeholders = deferred and set(formulas.values()) == {b"0"}
    return {cell: UNCALCULATED for cell, value in formulas.items() if placeholders or not value}


def _percent_styles(archive: zipfile.ZipFile) -> set[bytes]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {"9", "10"} | {  # the two that are built in
        own.get("numFmtId")
        for own in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|[\\_].', "", own.get("formatCode", ""))
    }
    return {
        b"%d" % k
        for k, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in formats
    }


def _mixed_percents(xml: bytes, styles: set[bytes]) -> dict[tuple[int, int], str]:
    """A cell shown as 45% holds 0.45, which would mislead in a column where another holds 30."""
    if not styles:
        return {}
    percents, mixed = [], set()
    for letters, row, style, value in map(re.Match.groups, _NUMBER.finditer(xml)):
        if style in styles:
            percents.append((letters, row, value))
        elif abs(float(value)) > 1:
            mixed.add(letters)
    # A fourth decimal keeps 12.345% from reading as thousands.
    return {
        (int(row) - 1, _column(letters)): re.sub(r"(\.\d{3})$", r"\g<1>0", f"{100 * float(value):.14g}") + "%"
        for letters, row, value in percents
        if letters in mixed
    }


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
            f"{limits.MOST_SHEET_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV.",
            "limit",
        )


def _column(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1
