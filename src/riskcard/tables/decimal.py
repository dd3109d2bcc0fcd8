"""Settling whether 1,234 is a little over one, or over a thousand."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.messages import Remedy
from riskcard.tables.notes import quoted
from riskcard.tables.numbers import Numbers
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import Mark


@dataclass
class DecimalMarks:
    """What one file has shown so far.

    The first to speak decides: the user, the column's other cells, the file's other columns, the training
    file, and the conventions of comma-separated files.
    """

    given: Mark | None = None
    in_training: Mapping[str, Mark | None] = field(default_factory=dict)
    _proved: dict[str, frozenset[Mark]] = field(default_factory=dict)
    _used: dict[str, tuple[Mark, RiskcardError]] = field(default_factory=dict)

    def observe(self, name: str, numbers: Numbers) -> None:
        self._proved[name] = self._proved.get(name, frozenset()) | numbers.marks

    def known(self, name: str) -> Mark | None:
        everywhere = frozenset().union(*self._proved.values())
        proved = self._proved.get(name) or everywhere
        return self.given or (next(iter(proved)) if len(proved) == 1 else None)

    def used(self, name: str) -> Mark | None:
        return self._used[name][0] if name in self._used else self.known(name)

    def is_point(self, name: str) -> bool:
        return self.given == "." or (not self.given and self._proved.get(name) == {"."})

    def settle(self, name: str, numbers: Numbers, table: RawTable) -> Mark | None:
        """The column's mark, or an error naming the first cell that cannot be read without one."""
        if self.given:
            return self.given
        if name in self._used:  # earlier batches are already read, so they must not be contradicted
            used, error = self._used[name]
            if self._proved[name] - {used}:
                raise error
            return used
        mark = self.known(name)
        if not (doubtful := numbers.doubtful).any():
            return mark
        row = doubtful.arg_true()[0]
        cell = table.column(name)[row]
        readings = sorted((numbers.with_point[row], numbers.with_comma[row]), key=abs)
        error = RiskcardError(
            f"{quoted(cell)} on {table.place(row)}, in {name!r}, could be {readings[0]:g} or "
            f"{readings[1]:g}.",
            "ambiguous_number",
            [name],
            Remedy("Name the decimal mark, a point or a comma,", "decimal"),
        )
        if not mark and not self._proved[name]:
            mark = self.in_training.get(name) or _by_convention(table.column(name), doubtful, table.separator)
        if not mark:
            raise error
        self._used[name] = mark, error
        return mark


def _by_convention(cells: pl.Series, doubtful: pl.Series, separator: str | None) -> Mark | None:
    if separator == ";":
        return None
    with_comma = cells.filter(doubtful).str.contains(",", literal=True)
    if not with_comma.any():
        return "." if separator == "," else None
    # Dollars and pounds have two decimals, and 455 does not stand among the likes of 1.2 and 6.7.
    return "." if with_comma.all() and cells.str.contains(r"[$£]|^\D*[1-9]\d\d\D*$").any() else None
