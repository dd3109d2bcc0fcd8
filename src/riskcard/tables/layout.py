"""Finding the table in a grid: its header, and the titles, units, totals and footnotes that are not data."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_high, mode

import polars as pl

from riskcard.errors import RiskcardError, listing
from riskcard.messages import Note
from riskcard.schema.text import as_text, loose_key, text_key
from riskcard.tables.grid import without_empty_rows
from riskcard.tables.headers import has_row_names, is_data, is_more_header
from riskcard.tables.notes import Notes
from riskcard.tables.rows import Row, always_worded, numeric_columns, rows_of
from riskcard.tables.spellings import UNCALCULATED

_HEAD_CELLS = 50_000  # a very wide table has fewer of its rows read one by one
_HEAD_ROWS = 100
_HEADER_LINES = 8  # at most
_PROSE = re.compile(r":|^[*#(©`-]|^(?:\S+ ){4}|(?i:\b(?:rows|records|end of)\b)")
TOTAL = r"(?i)^\s*(?:(?:.*\s)?(?:sub-?)?totals?(?:\W.*)?|sum|summe|gesamt|totaal|totale|average|mean)\W*$"
_PLAIN_TOTAL = re.compile(
    r"(?i)(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totaal|totale|average|mean)\W*"
)


@dataclass(frozen=True)
class Layout:
    header: Row
    names: dict[str, str]  # by grid column
    fields: int  # the most cells a row may have
    ends_filled: bool  # whether the last column is never blank, so that a shifted row would overflow
    numeric: frozenset[str]
    sample: tuple[Row, ...]
    heads: tuple[Row, ...]  # the header as written, and the lines of labels or units under it
    index: tuple[str, ...]  # the column of row names, if there is one

    def is_total(self, row: Row) -> bool:
        """A client may be called Total, so the row must also lack text that every other row has."""
        label = next(iter(row.cells), "")
        if not re.match(TOTAL, row.cells.get(label, "")) or row.words - {label} or not row.numbers:
            return False
        if any(other.cells.get(label) == row.cells[label] and len(other.words) > 1 for other in self.sample):
            return False
        others = self._ordinary
        lacking = always_worded(others) - {label}
        plain = bool(_PLAIN_TOTAL.fullmatch(row.cells[label]))
        return (plain and len(lacking) > 1) or (bool(lacking) and self._dwarfs(row, others, 1.0))

    def is_closing(self, row: Row, above: Sequence[Row]) -> bool:
        """At the table's end, a total or an average is known by less."""
        others = [other for other in (*self._ordinary, *above) if other.line < row.line]
        if not row.words:
            telling = len(row.numbers) > 1 and len(others) > 2 and bool(always_worded(others))
            return telling and self._dwarfs(row, others, 1.9)
        column, *more = row.words
        label = row.cells[column]
        if (
            more
            or not _PLAIN_TOTAL.fullmatch(label)
            or any(o.cells.get(column) == label for o in (*self.sample, *above) if o.line < row.line)
        ):
            return False
        set_apart = row.line > above[-1].line + 1
        follows_total = len(above) > 1 and self.is_closing(above[-1], above[:-1])
        return not row.numbers or set_apart or follows_total or self._dwarfs(row, others, 1.0)

    @cached_property
    def _ordinary(self) -> list[Row]:
        return [row for row in self.sample if not re.match(TOTAL, next(iter(row.cells.values())))]

    def _dwarfs(self, row: Row, others: Sequence[Row], factor: float) -> bool:
        larger = [
            _size(row.cells[column]) > factor * max(_size(other.cells.get(column, "")) for other in others)
            for column in row.numbers & self.numeric
            if others
        ]
        return 2 * sum(larger) > len(larger)

    def may_be_footnote(self, row: Row) -> bool:
        return not row.numbers & self.numeric and 2 * len(row.cells) <= len(self.names)

    def is_footnote(self, row: Row, previous: Row) -> bool:
        """Tells a remark from a last client whose inputs are all blank."""
        set_apart = row.line > previous.line + 1 or row.fields < self.header.fields
        return set_apart or bool(row.words & self.numeric) or any(map(_PROSE.search, row.cells.values()))


def _size(cell: str) -> float:
    """Roughly, whichever mark is the decimal one."""
    found = re.search(r"(\d[\d.,'’\s]*?)(?:[.,](\d{1,2}|\d{4,}))?\D*$", cell[:50])
    if not found:
        return 0.0
    if small := re.search(r"^\D*0[.,](\d+)", cell[:50]):
        return float(f"0.{small[1]}")
    return float(re.sub(r"\D", "", found[1]) + "." + (found[2] or "0"))


def table_likeness(grid: pl.DataFrame, expected: Collection[str]) -> tuple[int, bool, bool]:
    """For choosing a sheet: how many expected columns its header has, and whether numbers follow."""
    rows = _head(grid)
    if len(rows) < 2:
        return 0, False, False
    position = _header_position(rows, expected)
    with_numbers = sum(bool(row.numbers) and len(row.cells) > 1 for row in rows[position + 1 :])
    return _matches(rows[position], set(map(loose_key, expected))), with_numbers >= 5, with_numbers > 0


def find_layout(
    grid: pl.DataFrame, expected: Collection[str], notes: Notes, row_names: bool
) -> Layout | None:
    """None for a grid with nothing in it. `expected` are names that the header is likely to hold."""
    if not (rows := _head(grid)):
        return None
    position = _header_position(rows, expected)
    header, sample = rows[position], rows[position + 1 :]
    heads = [header]
    while sample and len(heads) < _HEADER_LINES and is_more_header(sample[0], header, sample[1:]):
        heads.append(sample.pop(0))
    if not _matches(header, set(map(loose_key, expected))) and is_data(header, sample):
        raise RiskcardError(
            f"The table has no header: line {header.line} holds values like those below it, such as "
            f"{listing([*header.cells.values()][:3])}. Add a line of column names above the first row.",
            "no_header",
        )
    index: tuple[str, ...] = ()
    if row_names and has_row_names(header, sample):
        shifted = {str(int(column) + 1): name for column, name in header.cells.items()}
        header, index = Row(header.line, header.fields + 1, shifted), (unnamed(0),)
        text = (
            "The header is one cell shorter than every row, so the first column was taken for row names, "
            "as R writes them. If it is another column that lacks a name, add it."
        )
        notes.add(Note(text, "row_names", index))
    titles = [row.line for row in rows[:position] if not "".join(row.cells.values()).startswith("sep=")]
    notes.add_lines(
        Note("Skipped as text above the table:", "skipped_rows"), pl.Series(titles, dtype=pl.Int64)
    )
    fields = max(header.fields, mode(row.fields for row in sample) if sample else 0)
    names = _names(header, {column for row in sample for column in row.cells if int(column) < header.fields})
    numeric = frozenset(numeric_columns(sample) & names.keys())
    ends_filled = all([*names][-1] in row.cells for row in sample) and [*names][-1] in header.cells
    return Layout(header, names, fields, ends_filled, numeric, tuple(sample), tuple(heads), index)


def _head(grid: pl.DataFrame) -> list[Row]:
    count = max(min(_HEAD_ROWS, _HEAD_CELLS // grid.width), _HEAD_ROWS // 4)
    return [row for row in rows_of(without_empty_rows(grid).head(count)) if row.cells]


def _matches(row: Row, keys: set[str]) -> int:
    return len(keys.intersection(map(loose_key, row.cells.values())))


def _header_position(rows: Sequence[Row], expected: Collection[str]) -> int:
    """The row with most expected names, and then most labels, down to the first full row of data."""
    usual = median_high(len(row.cells) for row in rows[len(rows) // 2 :])
    usual = max(usual, median_high(len(row.cells) for row in rows))
    wide = [k for k, row in enumerate(rows) if 2 * len(row.cells) >= usual]
    keys = set(map(loose_key, expected))
    data = next((k for k in wide if len(rows[k].cells) >= usual and rows[k].numbers), len(rows))
    first_column = str(min(int(column) for k in wide for column in rows[k].cells))

    def merit(k: int) -> tuple[int, bool, int, int]:
        row = rows[k]
        labels = len({row.cells[column] for column in row.cells.keys() - row.numbers})
        # Row names come under a blank header, and years may be headers.
        unnamed = first_column not in row.cells and len(row.cells) >= usual - 1
        return _matches(row, keys), k <= data, labels + unnamed, -k

    return max(wide, key=merit)


def _names(header: Row, filled: set[str]) -> dict[str, str]:
    if UNCALCULATED in header.cells.values():
        raise RiskcardError(
            f"The header on line {header.line} has formulas with no stored value. "
            "Open the workbook in a spreadsheet program and save it again.",
            "uncalculated",
        )
    columns = sorted(header.cells.keys() | filled, key=int)
    names = {column: as_text(header.cells.get(column, unnamed(int(column)))) for column in columns}
    check_distinct({int(column): name for column, name in names.items()})
    return names


def unnamed(position: int) -> str:
    """The name of a column that has no header."""
    return f"(column {position + 1})"


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"\(column \d+\)|Unnamed: \d+(?:\.\d+)?|\.\.\.\d+", name))


def check_distinct(names: dict[int, str]) -> None:
    first_with: dict[str, int] = {}
    for position, name in names.items():
        if (first := first_with.setdefault(text_key(name), position)) != position:
            raise RiskcardError(
                f"Columns {first + 1} and {position + 1} are both named {name!r}. Rename or remove one.",
                "repeated_header",
                [name],
            )
