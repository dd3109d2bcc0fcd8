"""The ties between a model's inputs: a what-if on a source moves what is derived from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from riskcard.errors import RiskcardError, listing
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Column, Schema
from riskcard.schema.derivation import Derivation, Operands
from riskcard.schema.formulas import Formula, evaluate
from riskcard.schema.frame import UNSEEN, level_positions
from riskcard.schema.text import match_name


@dataclass(frozen=True, eq=False)
class Ties:
    """A wide matrix has the model's inputs, encoded, and then the other columns that formulas read."""

    schema: Schema
    derivation: Derivation = field(default_factory=Derivation)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        others = (column for name, column in self.derivation.columns.items() if name not in self.schema.names)
        return (*self.schema.columns, *others)

    @cached_property
    def places(self) -> dict[str, int]:
        return {column.name: j for j, column in enumerate(self.columns)}

    def widened(self, matrix: Floats, operands: Operands, rows: Any = slice(None)) -> Floats:
        """`matrix` holds those `rows` of the operands."""
        others = [operands[column.name][rows] for column in self.columns[len(self.schema.columns) :]]
        return np.column_stack([matrix, *others]) if others else matrix

    def position(self, name: str) -> int | None:
        """Of a column that the user would change; None if the model makes no use of it."""
        found = match_name(str(name), dict.fromkeys([*self.schema.names_in, *self.places]))
        self.check_settable(found)
        return self.places[found] if found in self.places else self.schema.position(name)

    def check_settable(self, name: str | None) -> None:
        if name in self.derivation.made and not self.derivation.made[name].looks_back:
            sources = listing(self.derivation.needed_for([name]).schema.names, joint="or")
            raise RiskcardError(f"{name!r} is derived. To move it, change {sources}.", "argument", [name])

    def following(self, j: int) -> list[Formula]:
        return self.derivation.following([self.columns[j].name], in_row=True)

    def moved_by(self, j: int) -> list[int]:
        """This column, and those that follow it."""
        return [j, *(self.places[formula.name] for formula in self.following(j))]

    def meanings(self, j: int) -> list[float]:
        """The number that formulas have for each of a column's levels, and last for a new level."""
        column = self.columns[j]
        if (own := self.derivation.columns.get(column.name)) is None or not column.levels:
            return []
        if not own.levels:
            return [*map(float, column.levels), np.nan]
        places = level_positions(column.levels, own.levels, own.kind == "ordered")
        return [*places, UNSEEN if own.kind == "category" else np.nan]

    def no_amounts(self, j: int) -> list[float]:
        """The codes that formulas take for blank."""
        own = self.derivation.columns.get(self.columns[j].name)
        return [] if own is None else [*own.blank_codes, *own.stray_codes]

    def settle(self, wide: Floats, formulas: Iterable[Formula]) -> Floats:
        """Works these out again, in place."""
        values: dict[str, Floats] = {}
        for formula in formulas:
            values |= {n: self._number(wide, self.places[n]) for n in formula.operands if n not in values}
            found = values[formula.name] = evaluate(formula.steps, values)
            if meanings := self.meanings(j := self.places[formula.name]):
                same = found[:, None] == np.array(meanings)
                found = np.where(same.any(axis=1), same.argmax(axis=1), UNSEEN + 0 * found)
            wide[:, j] = found
        return wide

    def _number(self, wide: Floats, j: int) -> Floats:
        values = wide[:, j]
        if meanings := self.meanings(j):
            return np.array(meanings)[np.nan_to_num(values).astype(np.int64)] + 0 * values
        return np.where(np.isin(values, self.no_amounts(j)), np.nan, values)
