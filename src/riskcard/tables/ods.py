"""What calamine does not tell of an ods sheet: its errors and hidden rows."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, iterparse

from riskcard.tables import limits

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_MOST_ROWS = 2**20  # of a sheet


def ods_details(file: Path, sheet: str) -> tuple[dict[tuple[int, int], str], list[int]]:
    """The text of each error by row and column, from 0; and the hidden rows, from 1."""
    errors: dict[tuple[int, int], str] = {}
    hidden: list[int] = []
    end = 0
    for row in _rows(file, sheet):
        rows = range(end, min(end + _repeats(row, "rows"), _MOST_ROWS))
        end = rows.stop
        if row.get(f"{_TABLE}visibility", "visible") != "visible":
            hidden += range(rows.start + 1, rows.stop + 1)
        right = 0
        for cell in row:
            columns = range(right, min(right + _repeats(cell, "columns"), limits.MOST_COLUMNS))
            right = columns.stop
            if cell.get(_CALC_TYPE) == "error":
                text = cell.findtext("{*}p") or "#ERROR!"
                errors |= {(k, j): text for k in rows for j in columns}
    return errors, hidden


def _rows(file: Path, sheet: str) -> Iterator[Element]:
    with zipfile.ZipFile(file) as archive, archive.open("content.xml") as xml:
        name = None
        for event, element in iterparse(xml, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                name = element.get(f"{_TABLE}name")
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if name == sheet:
                    yield element
                element.clear()


def _repeats(element: Element, what: str) -> int:
    count = element.get(f"{_TABLE}number-{what}-repeated", "")
    return int(count) if count.isdecimal() else 1
