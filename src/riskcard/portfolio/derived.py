"""A training portfolio with its derived and history inputs added."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from riskcard.errors import RiskcardError, listing
from riskcard.messages import Note
from riskcard.portfolio.formula_building import FormulaBuilder
from riskcard.portfolio.lookback import lost_cells
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.role_values import in_order, joined_period, written_periods
from riskcard.portfolio.roles import made_inputs
from riskcard.portfolio.steps import Steps
from riskcard.schema.derivation import Derivation, Operands
from riskcard.schema.formulas import Formula
from riskcard.schema.ids import case_tells_apart
from riskcard.schema.period_forms import period_forms
from riskcard.schema.periods import PeriodError, period_order
from riskcard.schema.spec import Spec
from riskcard.schema.text import as_text
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import ColumnReading


def with_derived(portfolio: Portfolio, table: RawTable) -> Portfolio:
    spec, notes = portfolio.spec, Notes(table.unit)
    if not (made := made_inputs(spec)):
        return portfolio
    builder = FormulaBuilder(portfolio, table, notes)
    for name in made:
        builder.column(name)
    derivation, operands = _with_timeline(builder.derivation, portfolio, table), builder.operands
    inputs, readings = portfolio.inputs.get_columns(), [*portfolio.reading.columns]
    for formula in (derivation.made[name] for name in made if name not in spec.ignore):
        readings.append(_reading(formula, spec))
        values = pl.Series(formula.name, operands[formula.name], nan_to_null=True)
        if readings[-1].kind != "number":
            values = pl.Series(formula.name, [x if x is None else as_text(x) for x in values], pl.String)
        inputs.append(in_order(values, readings[-1], table))
        _note(formula, operands, table, notes)
    if not inputs:
        raise RiskcardError(f"No column is left to predict {spec.target!r} from.", "no_inputs")
    names = [column.name for column in inputs]
    lost = lost_cells(derivation, builder.cells, builder.unreadable, names, table.lines, notes)
    return replace(
        portfolio,
        spec=_for_inputs(spec, names, derivation),
        inputs=pl.DataFrame(inputs),
        operands=operands,
        reading=replace(
            portfolio.reading, columns=tuple(readings), sources=tuple(builder.readings), derivation=derivation
        ),
        unreadable={**portfolio.unreadable, **lost},
        notes=(*portfolio.notes, *notes),
    )


def _reading(formula: Formula, spec: Spec) -> ColumnReading:
    stated = spec.types.get(formula.name, "number")
    if isinstance(stated, tuple):
        return ColumnReading(formula.name, "ordered", stated)
    return ColumnReading(formula.name, stated, unit=formula.column.unit * (stated == "number"))


def _note(formula: Formula, operands: Operands, table: RawTable, notes: Notes) -> None:
    name = formula.name
    notes.add(Note(f"Added the input {name!r}: {formula.text}.", "derived", [name], level="detail"))
    failed = np.isnan(operands[name]) & ~np.isnan([operands[own] for own in formula.operands]).any(axis=0)
    if "blank" not in formula.steps:
        text = f"{name!r} is blank where it has no answer, as in a division by zero:"
        notes.add_lines(Note(text, "no_answer", [name]), table.lines.filter(failed))


def _for_inputs(spec: Spec, inputs: Collection[str], derivation: Derivation) -> Spec:
    """A source that is no input keeps its codes in the derivation, and may still be acted on."""
    for name in (*spec.actionable, *spec.codes):
        if name in derivation.made:
            sources = listing(derivation.needed_for([name]).schema.names)
            raise RiskcardError(
                f"{name!r} follows from {sources}. Under actionable and [codes], name those instead.",
                "roles",
                [name],
            )
    codes = {name: own for name, own in spec.codes.items() if name in inputs}
    actionable = tuple(name for name in spec.actionable if name in inputs or name in derivation.columns)
    return spec.model_copy(update={"codes": codes, "actionable": actionable})


def _with_timeline(derivation: Derivation, portfolio: Portfolio, table: RawTable) -> Derivation:
    """With what a later table or a query needs to know of the ids and the periods."""
    spec, clients = portfolio.spec, portfolio.clients
    if clients.times is None or not (derivation.earlier or spec.period in derivation.columns):
        return derivation

    def place(label: str) -> float | None:
        try:
            whole = label if spec.subperiod is None else joined_period(spec.subperiod, label)
            return float(period_order([whole], portfolio.reading.date_order)[0])
        except PeriodError:
            return None

    ids = [name for name in dict.fromkeys(clients.ids.tolist()) if isinstance(name, str)]
    # Machine-made ids may differ only in case later on, though none of these do.
    by_case = clients.by_case or (bool(ids) and case_tells_apart([*ids, min(ids).swapcase()]))
    forms = period_forms(written_periods(table, spec).drop_nulls().unique(), place)
    began, steps = float(np.fmin.reduce(clients.times)), Steps.of(clients)
    if steps is not None and steps.shared and (np.diff(np.unique(steps.step[steps.placed])) == 1).all():
        derivation = replace(derivation, period_length=steps.length)
    return replace(derivation, began=None if np.isnan(began) else began, period_forms=forms, by_case=by_case)
