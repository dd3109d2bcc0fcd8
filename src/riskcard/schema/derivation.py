"""How a model's derived and history inputs come from a table's columns. Stored in model.json."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from riskcard.numerics.arrays import Flags, Floats, plain
from riskcard.schema.columns import Column, Schema
from riskcard.schema.formulas import Formula, evaluate
from riskcard.schema.frame import UNSEEN, Frame, as_frame
from riskcard.schema.history import Timeline
from riskcard.schema.text import loose_key

Operands = Mapping[str, Floats]  # by name: each source and each formula, as numbers


def no_earlier_flag(name: str) -> str:
    return f"no earlier value of {name}"


def with_numbers(frame: Frame, values: Operands, names: Iterable[str]) -> Frame:
    """With these columns added, in place of any that have their names."""
    if not (added := tuple(names)):
        return frame
    keys = set(map(loose_key, added))
    kept = [j for j, name in enumerate(frame.names) if loose_key(name) not in keys]
    return replace(
        frame,
        names=(*(frame.names[j] for j in kept), *added),
        values=plain(np.column_stack([frame.values[:, kept], *(values[name] for name in added)])),
        levels=(*(frame.levels[j] for j in kept), *[None] * len(added)),
        ordered=(*(frame.ordered[j] for j in kept), *[False] * len(added)),
    )


@dataclass(frozen=True)
class Derivation:
    sources: tuple[Column, ...] = ()  # the table's columns that formulas read, whether inputs or not
    formulas: tuple[Formula, ...] = ()  # each after those that it reads
    began: float | None = None  # training's first period, as `period_order` places it
    period_length: float | None = None  # as `Steps` has it, where training skipped no period
    period_forms: tuple[str, ...] = ()  # see schema/period_forms.py
    by_case: bool = False  # whether letter case is part of an id

    def __post_init__(self) -> None:
        if self.period_length is not None and not self.period_length > 0:
            raise ValueError("a period's length must be above 0")
        known = {column.name for column in self.sources}
        for formula in self.formulas:
            if formula.name in known or not known.issuperset(formula.operands):
                raise ValueError(
                    f"the formula of {formula.name!r} is given twice, or reads an unknown column"
                )
            known.add(formula.name)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The sources, and then the formulas."""
        return {c.name: c for c in (*self.sources, *(formula.column for formula in self.formulas))}

    @cached_property
    def made(self) -> dict[str, Formula]:
        return {formula.name: formula for formula in self.formulas}

    @cached_property
    def earlier(self) -> dict[str, str]:
        """For each column that is looked back on, the name of its earlier value."""
        return {f.operands[0]: f.name for f in self.formulas if f.looks_back}

    @cached_property
    def schema(self) -> Schema:
        """Of the sources."""
        return Schema(self.sources, tuple(column.name for column in self.sources), named=True)

    def needed_for(self, names: Iterable[str]) -> "Derivation":
        needed = {name for name in names if name in self.made}
        for formula in reversed(self.formulas):
            needed.update(formula.operands if formula.name in needed else ())
        return replace(
            self,
            sources=tuple(column for column in self.sources if column.name in needed),
            formulas=tuple(formula for formula in self.formulas if formula.name in needed),
        )

    def following(self, names: Collection[str], in_row: bool = False) -> list[Formula]:
        """The formulas that depend on these columns. `in_row` leaves out what only a later row sees."""
        moved, found = set(names), []
        for formula in self.formulas:
            if not moved.isdisjoint(formula.operands) and not (in_row and formula.looks_back):
                moved.add(formula.name)
                found.append(formula)
        return found

    @property
    def historic(self) -> list[str]:
        """The formulas that rest on an earlier row."""
        return [formula.name for formula in self.following(self.earlier.values())]

    def read(self, table: Any) -> dict[str, Floats]:
        """The sources as numbers: a level is its position, and a special code is blank."""
        if not self.sources:
            return {}
        matrix = self.schema.encode(as_frame(table))
        return {
            column.name: np.where(values == UNSEEN, np.nan, values) if column.kind == "ordered" else values
            for column, values in zip(self.sources, matrix.T, strict=True)
        }

    def worked_out(self, given: Operands, timeline: Timeline | None = None) -> dict[str, Floats]:
        """With no `timeline`, an earlier value is as given, or else blank."""
        values = dict(given)
        for formula in self.formulas:
            first = values[formula.operands[0]]
            if not formula.looks_back:
                values[formula.name] = evaluate(formula.steps, values)
            elif timeline is not None:
                values[formula.name] = timeline.earlier(first)
            else:
                values.setdefault(formula.name, np.full(len(first), np.nan))
        return values

    def lacking_earlier(self, operands: Operands) -> dict[str, Flags]:
        """By column: the rows that have a value, and no earlier one."""
        return {
            name: np.isnan(operands[before]) & ~np.isnan(operands[name])
            for name, before in self.earlier.items()
        }
