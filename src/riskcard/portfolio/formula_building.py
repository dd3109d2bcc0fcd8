"""The spec's `[derived]` and `history`, made into formulas over a training table's columns."""

from dataclasses import replace

import numpy as np
import polars as pl

from riskcard.errors import RiskcardError
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Floats
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.roles import made_inputs
from riskcard.schema.columns import Column
from riskcard.schema.derivation import Derivation
from riskcard.schema.formulas import EARLIER, NAMED, Formula, Step, earlier_name, evaluate, run
from riskcard.schema.frame import as_frame, code_text
from riskcard.schema.history import Timeline, change_steps, changes_in_percent
from riskcard.schema.learn import learn_schema
from riskcard.schema.spec import ROLES
from riskcard.schema.units import DATE, DURATION
from riskcard.tables.infer import infer_columns
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import ColumnReading
from riskcard.tables.typed import Typist

_MOST_LEVELS, _LONGEST_CHAIN = 100, 20
_SHARE = 3.0  # a ratio that is mostly below this reads best as a percent
_RATIO = "/"  # the unit of one amount over a like one


class FormulaBuilder:
    """Works out each column when a formula first names it, so that they come in an order that can be run."""

    def __init__(self, portfolio: Portfolio, table: RawTable, notes: Notes) -> None:
        self._portfolio, self._spec, self._table, self._notes = portfolio, portfolio.spec, table, notes
        weights = 1.0 if portfolio.weights is None else portfolio.weights
        self._weights: Floats = np.where(portfolio.awaiting, 0.0, weights)
        self._changes = {name: of for name, of in made_inputs(self._spec).items() if of is not None}
        self._names = [*table.cells.columns, *made_inputs(self._spec)]
        self._open: list[str] = []
        self._timeline: Timeline | None = None
        self._sources: dict[str, Column] = {}
        self._formulas: dict[str, Formula] = {}
        self.readings: list[ColumnReading] = []  # of the sources
        self.cells: dict[str, pl.Series] = {}  # the sources, typed
        self.unreadable: dict[str, pl.Series] = {}
        self.operands: dict[str, Floats] = {}

    @property
    def derivation(self) -> Derivation:
        return Derivation(tuple(self._sources.values()), tuple(self._formulas.values()))

    def column(self, name: str) -> Column:
        if name in self._open:
            circle = " needs ".join(map(repr, [*self._open[self._open.index(name) :], name]))
            raise RiskcardError(f"The formulas go in a circle: {circle}.", "formula", [name])
        if len(self._open) > _LONGEST_CHAIN:
            raise RiskcardError(f"Formulas may build on each other {_LONGEST_CHAIN} deep at most.", "limit")
        if name not in self.operands:
            self._open.append(name)
            if name in self._spec.derived:
                self._derived(name, self._spec.derived[name])
            elif name in self._changes:
                self._change(name, self._changes[name])
            else:
                self._source(name)
            self._open.pop()
        return self._built(name)

    def _built(self, name: str) -> Column:
        return self._sources.get(name) or self._formulas[name].column

    def earlier(self, name: str) -> Column:
        column, before = self.column(name), earlier_name(name)
        if column.kind == "category":
            raise RiskcardError(
                f"{name!r} is a category with no order, so it has no change.",
                "unordered",
                [name],
                Remedy("List its levels in order", "types"),
            )
        if before in self._names:
            raise RiskcardError(
                f"{before!r} is the name of an earlier value. Rename it.", "formula", [before]
            )
        if before not in self._formulas:
            self._timeline = self._timeline or self._history(name)
            self.operands[before] = self._timeline.earlier(self.operands[name])
            own = replace(self._numbers(before, self.operands[name], column.unit), derived=True)
            self._formulas[before] = Formula(
                own, f"{name} in the latest earlier row", (NAMED + name, EARLIER)
            )
        return self._formulas[before].column

    def _history(self, name: str) -> Timeline:
        problem = f"The history of {name!r} needs a client with rows in two periods"
        for role in ("id", "period"):
            if getattr(self._spec, role) is None:
                remedy = Remedy("Name it", role)
                raise RiskcardError(
                    f"{problem}, but there is no {role} column.", "no_history", [name], remedy
                )
        if not (timeline := Timeline.of(self._portfolio.clients)).has_history:
            raise RiskcardError(f"{problem}, but the table has none.", "no_history", [name])
        return timeline

    def _derived(self, name: str, text: str) -> None:
        from riskcard.schema.formula_text import Parser  # sqlglot is slow to import

        steps = Parser(name, self._names, self.column, self.earlier).steps(text)
        unit, values = self._unit(steps), evaluate(steps, self.operands)
        if unit == _RATIO:
            sizes = np.abs(values[~np.isnan(values)])
            unit = "%" if np.mean(np.append(sizes, 0) < _SHARE) >= 0.9 else ""
        self._add(name, " ".join(text.split()), steps, unit)

    def _change(self, name: str, of: str) -> None:
        self.earlier(of)
        column = self.column(of)
        trained = self.operands[of][self._weights > 0]
        in_percent = not column.levels and changes_in_percent(trained, column.unit)
        steps = change_steps(of, in_percent)
        form = "in percent" if in_percent else "in levels" if column.levels else "as a difference"
        text = f"{of} against its earlier value, {form}"
        self._add(name, text, steps, "%" if in_percent else self._unit(steps))

    def _add(self, name: str, text: str, steps: tuple[Step, ...], unit: str) -> None:
        self.operands[name] = values = evaluate(steps, self.operands)
        self._formulas[name] = Formula(replace(self._numbers(name, values, unit), derived=True), text, steps)

    def _unit(self, steps: tuple[Step, ...]) -> str:
        def named(name: str) -> str | None:
            return self._built(name).unit

        return run(steps, named, lambda _: None, _unit_after) or ""

    def _source(self, name: str) -> None:
        self._check_role(name)
        portfolio, spec = self._portfolio, self._spec
        if name in portfolio.inputs.columns:
            cells = portfolio.inputs[name]
            reading = next(column for column in portfolio.reading.columns if column.name == name)
        else:
            typist = Typist([infer_columns(self._table, [name], spec.types)[name]], spec.file, self._notes)
            typed = typist(self._table)
            cells, reading = typed.values[name], typist.settled(name)
            self.unreadable |= typed.unreadable
        if reading.kind in ("number", "date"):
            codes = spec.codes.get(name, () if reading.kind == "date" else None)
            column = replace(
                self._numbers(name, cells.to_numpy(), reading.shown_in, codes), limits=reading.limits
            )
        else:
            column = _levels(name, cells, reading)
        self._sources[name], self.cells[name] = column, cells
        self.readings.append(reading)
        self.operands |= Derivation((column,)).read(cells.to_frame())

    def _check_role(self, name: str) -> None:
        """A formula may use what is known when a row is scored, and describes the client."""
        if name in self._spec.protected:
            text = f"{name!r} is left out as protected, so {self._open[-2]!r} cannot be derived from it."
            raise RiskcardError(text, "roles", [name])
        allowed = {"value", "owner", *["period"] * (self._spec.subperiod is None)}
        roles = [role for role in ROLES if getattr(self._spec, role) == name]
        if roles and allowed.isdisjoint(roles):
            why = ": the model would learn from the answer" * (roles[0] == "target")
            raise RiskcardError(
                f"{name!r} is the {roles[0]}, so {self._open[-2]!r} cannot be derived from it{why}.",
                "roles",
                [name],
            )

    def _numbers(self, name: str, values: Floats, unit: str, codes: tuple[float, ...] | None = ()) -> Column:
        """As the rows with an outcome have it. Where `codes` are None they are looked for."""
        rows = self._weights > 0
        frame = as_frame(pl.DataFrame({name: values[rows]}))
        stated = None if codes is None else {name: codes}
        schema, notes = learn_schema(frame, self._weights[rows], codes=stated)
        if name not in self._portfolio.inputs.columns:  # an input's codes are told of by the fit
            for note in notes:
                if note.code == "special_codes":
                    self._notes.add(Note(note.text, "special_codes", [name], note.remedy))
        if schema.columns:
            return replace(schema.columns[0], unit=unit)
        only = float(np.nan_to_num(values[rows][0]))
        return Column(
            name, "number", (), only, only, only, 0.0, only, 0.0, blank_codes=codes or (), unit=unit
        )


def _levels(name: str, cells: pl.Series, reading: ColumnReading) -> Column:
    """Stated levels, and no and yes, are in order. Each keeps its place though no row has it."""
    places, levels = code_text(cells.to_list(), reading.levels or None)
    if not 0 < len(levels) <= _MOST_LEVELS or np.isnan(places).all():
        raise RiskcardError(
            f"A formula reads {name!r}, which must then hold numbers, dates, or 1 to {_MOST_LEVELS} levels.",
            "not_numbers",
            [name],
        )
    known = places[~np.isnan(places)]
    figures = known.mean(), known.std(), np.bincount(known.astype(np.int64)).argmax(), np.isnan(places).mean()
    mean, spread, typical, blank = map(float, figures)
    kind = "ordered" if reading.levels else "category"
    return Column(name, kind, levels, 0.0, len(levels) - 1.0, mean, spread, typical, blank)  # type: ignore[arg-type]


def _unit_after(operation: str, *units: str | None) -> str | None:
    """None is a constant's, which goes with any."""
    units = units[1:] if operation == "if" else units
    own = {unit for unit in units if unit is not None}
    if operation == "-" and units == (DATE, DATE):
        return "days"
    if operation in ("+", "-", "least", "greatest", "coalesce", "abs", "floor", "if", "blank"):
        return next(iter(own), None) if len(own) <= 1 else DATE if DATE in own else ""
    if operation == "/" and units[0] is not None and units[0] == units[1]:
        return _RATIO
    # Dollars a seat are dollars, but days over 365 are no days.
    amounts = own - {"", "%", _RATIO, DATE, DURATION, "days"}
    if None not in units and len(amounts) == 1 and own - amounts <= {"", "%"} and len(own) == 2:
        return amounts.pop() if operation == "*" or (operation == "/" and units[0] in amounts) else ""
    return ""
