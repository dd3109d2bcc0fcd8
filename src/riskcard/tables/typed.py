"""Turning cells into values by each column's reading. Training and scoring both come through here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import polars as pl

from riskcard.errors import RiskcardError, counted
from riskcard.messages import Note
from riskcard.schema.periods import DateOrder, PeriodError, find_date_order
from riskcard.schema.spec import FileOptions
from riskcard.schema.units import DURATION
from riskcard.tables.decimal import DecimalMarks
from riskcard.tables.levels import day_values, level_values
from riskcard.tables.measures import measured_values
from riskcard.tables.notes import Notes
from riskcard.tables.numbers import Numbers, parse_numbers
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import MOST_LIMITS, ColumnReading
from riskcard.tables.spellings import UNCALCULATED, tidy

_WANTED = {"number": "a number", "date": "a date", "category": "a level", "ordered": "a level"}


@dataclass(frozen=True, eq=False)
class Typed:
    values: pl.DataFrame  # numbers, days from 1970, or levels as text; null for a blank
    unreadable: dict[str, pl.Series]  # for columns that have any: the cells that had to count as blank


class Typist:
    """Types the batches of one file, remembering what earlier ones settled."""

    def __init__(
        self, columns: Sequence[ColumnReading], options: FileOptions, notes: Notes, same_style: bool = True
    ) -> None:
        """`same_style`: whether the file is like the one that the readings' marks and orders came from."""
        self._columns, self._notes, self._given_order = tuple(columns), notes, options.date_order
        earlier = {column.name: column for column in columns if same_style}
        self._marks = DecimalMarks(options.decimal, {name: c.decimal for name, c in earlier.items()})
        self._usual_orders = {name: column.date_order for name, column in earlier.items()}
        self._orders: dict[str, DateOrder | None] = {}
        self._limits: dict[str, dict[str, float]] = {}

    def __call__(self, table: RawTable) -> Typed:
        numbers = {}
        for column in self._columns:
            if column.kind == "number":
                cells = table.column(column.name)
                numbers[column.name] = parse_numbers(cells, self._marks.is_point(column.name))
                self._marks.observe(column.name, numbers[column.name])
        values, unreadable = {}, {}
        for column in self._columns:
            values[column.name], lost = self._read(column, table, numbers.get(column.name))
            if lost is not None and lost.any():
                unreadable[column.name] = lost
                self._note(column, table, lost)
        return Typed(pl.DataFrame(values), unreadable)

    def settled(self, name: str) -> ColumnReading:
        """The column's reading, with this file's decimal mark, order of dates and limits."""
        column = next(column for column in self._columns if column.name == name)
        mark = self._marks.used(name) if column.kind == "number" else None
        limits = tuple(sorted(self._limits.get(name, {}).items())[:MOST_LIMITS])
        return replace(column, decimal=mark, date_order=self._orders.get(name), limits=limits)

    def _read(
        self, column: ColumnReading, table: RawTable, numbers: Numbers | None
    ) -> tuple[pl.Series, pl.Series | None]:
        cells = table.column(column.name)
        if column.kind == "date":
            return day_values(cells, self._date_order(column.name, table))
        if numbers is None:
            return level_values(cells, column)
        values, self._limits[column.name] = measured_values(
            numbers, column, self._marks.settle(column.name, numbers, table)
        )
        if numbers.text is None:
            return values, None
        lost = values.is_null() & numbers.text.is_not_null()
        if column.dates and lost.any():
            values = values.fill_null(
                day_values(cells.set(~lost, None), self._date_order(column.name, table))[0]
            )
        return values, lost & values.is_null()

    def _date_order(self, name: str, table: RawTable) -> DateOrder | None:
        labels = tidy(table.column(name).drop_nulls().unique(maintain_order=True))
        with naming_cell(table, name):
            given = self._given_order or self._orders.get(name)
            self._orders[name] = find_date_order(labels, given, self._usual_orders.get(name))
        return self._orders[name]

    def _note(self, column: ColumnReading, table: RawTable, lost: pl.Series) -> None:
        check_calculated(table, column.name)
        wanted = _WANTED[column.kind] + (f" in {column.unit}" if column.unit else "")
        wanted = "a length of time" if column.unit == DURATION else wanted
        self._notes.add_lines(
            Note(
                f"{column.name!r} counts as blank where it is not {wanted}:",
                "unreadable",
                [column.name],
                level="warning",
            ),
            table.lines.filter(lost),
            table.column(column.name).filter(lost),
        )


def check_calculated(table: RawTable, name: str) -> None:
    cells = table.column(name)
    if cells.dtype == pl.String and len(lines := table.lines.filter(cells == UNCALCULATED)):
        raise RiskcardError(
            f"{name!r} has {counted(len(lines), 'formula')} with no stored value, the first on line "
            f"{lines[0]}. Open the workbook in a spreadsheet program, let it calculate, and save it again.",
            "uncalculated",
            [name],
        )


@contextmanager
def naming_cell(table: RawTable, name: str) -> Iterator[None]:
    """Adds the column and line to an error about one of its periods or dates."""
    try:
        yield
    except PeriodError as error:
        cells = tidy(table.column(name)) == error.label
        place = f"{name!r}, {table.place(cells)}" if cells.any() else repr(name)
        raise RiskcardError(f"{place}: {error.note.text}", error.code, [name], error.remedy) from None
