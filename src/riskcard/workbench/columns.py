"""A table's columns at a glance, before any has a role."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from riskcard.messages import Note
from riskcard.portfolio.labels import MOST_CLASSES
from riskcard.portfolio.roles import named_columns
from riskcard.schema.periods import is_dated
from riskcard.schema.spec import Spec
from riskcard.schema.text import as_text, is_blank, text_key
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.read import read_table
from riskcard.tables.source import file_format

_MOST_SUGGESTED, _FEW_OUTCOMES = 6, 5


@dataclass(frozen=True)
class ColumnGlance:
    name: str
    values: dict[str, int]  # with their counts: the commonest first, and no more than an outcome may have
    distinct: int
    blanks: int

    @property
    def holds_dates(self) -> bool:
        return bool(self.values) and all(is_dated(text) and not text.isdigit() for text in self.values)


@dataclass(frozen=True, eq=False)
class Glance:
    table: RawTable
    columns: dict[str, ColumnGlance]
    sheets: list[str]
    notes: tuple[Note, ...]

    @property
    def rows(self) -> int:
        return len(self.table.lines)

    @property
    def likely_outcomes(self) -> list[ColumnGlance]:
        """Few values or end dates, with blanks for the current clients, and far to the right."""
        few = [
            column
            for column in reversed(self.columns.values())
            if 2 <= column.distinct <= _FEW_OUTCOMES
            or (column.blanks > self.rows / 10 and column.holds_dates)
        ]
        return sorted(few, key=lambda c: (not c.blanks, c.distinct))[:_MOST_SUGGESTED]


def glance(data: Path, spec: Spec) -> Glance:
    table = read_table(data, spec.file, named_columns(spec), notes := Notes())
    return Glance(table, {cells.name: _column(cells) for cells in table.cells}, sheets(data), tuple(notes))


def sheets(data: Path) -> list[str]:
    with suppress(CalamineError, ValueError, OSError), data.open("rb") as stream:
        if file_format(data) == "workbook":
            return CalamineWorkbook.from_filelike(stream).sheet_names
    return []


def _column(cells: pl.Series) -> ColumnGlance:
    """`Yes ` and `yes` are one value."""
    counts = cells.drop_nulls().rename("cell").to_frame().group_by("cell", maintain_order=True).len()
    spellings: dict[str, str] = {}
    values: dict[str, int] = {}
    blanks = cells.null_count()
    for cell, count in counts.sort("len", descending=True, maintain_order=True).head(MOST_CLASSES).rows():
        if is_blank(cell):
            blanks += count
        else:
            text = spellings.setdefault(text_key(cell), as_text(cell))
            values[text] = values.get(text, 0) + count
    return ColumnGlance(cells.name, values, len(values) + max(len(counts) - MOST_CLASSES, 0), blanks)
