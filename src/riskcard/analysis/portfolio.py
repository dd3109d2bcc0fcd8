"""A table of clients with its columns' roles resolved, ready to fit or to score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.analysis import roles
from riskcard.analysis.cautions import hindsight, suspected_leaks, too_few_events
from riskcard.analysis.detection import UNDO, coded_columns, with_detected_roles
from riskcard.analysis.groups import fold_groups
from riskcard.analysis.labels import later_outcome, training_outcome
from riskcard.analysis.replay import Replay, carried_columns, expected_columns
from riskcard.arrays import Flags, Floats, Ints
from riskcard.errors import RiskcardError, listing, suggestion
from riskcard.export.model_file import SavedModel
from riskcard.schema.knowledge import Clients, Statement
from riskcard.schema.periods import DateOrder, find_date_order, period_order, unambiguous
from riskcard.schema.spec import FileOptions, Spec
from riskcard.schema.spec_file import parse_spec
from riskcard.tables import limits
from riskcard.tables.infer import infer_columns, note_mixed_cells
from riskcard.tables.levels import id_text, period_text, recode
from riskcard.tables.notes import Notes, quoted
from riskcard.tables.read import Table, read_batches, read_table, whole_table
from riskcard.tables.reading import ColumnReading, Reading
from riskcard.tables.source import local_file, source_name, text_encoding
from riskcard.tables.typed import Typist, check_calculated, naming_cell


@dataclass(frozen=True, eq=False)
class Portfolio:
    source: str  # the file's name, without its folder
    spec: Spec  # with the table's own column names, and the roles that were detected
    inputs: pl.DataFrame
    outcome: NDArray[Any]  # None for a current row
    ids: NDArray[Any] | None
    periods: NDArray[Any] | None  # a date such as 03/04/05 is rewritten as 2005-04-03
    weights: Floats | None
    values: Floats | None  # NaN for a blank
    lines: Ints  # where each row stands in the file
    reading: Reading
    notes: tuple[str, ...]
    carried: Mapping[str, pl.Series] = field(default_factory=dict)  # the id and period, as written
    unreadable: Mapping[str, pl.Series] = field(default_factory=dict)  # by input: cells that count as blank
    groups: NDArray[Any] | None = None  # rows that are alike in this stay in one fold
    leaks: tuple[str, ...] = ()  # inputs that all but give the outcome away

    @cached_property
    def clients(self) -> Clients:
        """With no ids, each row is a client of its own. Kept, since numbering many clients is slow."""
        return Clients(np.arange(len(self.lines)) if self.ids is None else self.ids, self.periods)


def read_spec(path: str | Path) -> Spec:
    with local_file(path) as file:
        try:
            if file.stat().st_size > limits.LARGEST_SPEC:
                raise RiskcardError(f"The spec is larger than the limit of {limits.LARGEST_SPEC:,} bytes.")
            return parse_spec(file.read_text(encoding=text_encoding(file)))
        except (RiskcardError, UnicodeError) as error:
            raise RiskcardError(f"{source_name(path)}: {error}") from None


def read_portfolio(path: str | Path, spec: Spec) -> Portfolio:
    """For training. `path` may be "-" for standard input."""
    notes = Notes()
    table = read_table(path, spec.file, roles.named_columns(spec), notes)
    spec = roles.with_real_names(spec, table.cells.columns)
    target = str(spec.target)
    outcome, event = training_outcome(table, target, spec.event, notes)
    spec, readings = _inputs_and_roles(spec, table, notes)
    typist = Typist([*readings, *_amount_readings(table, spec, readings)], spec.file, notes)
    typed = typist(table)
    inputs = pl.DataFrame([_in_order(typed.values[column.name], column, table) for column in readings])
    known = np.not_equal(outcome, None)  # type: ignore[call-overload]
    weights = None if spec.weight is None else _weights(typed.values[spec.weight], known, table)
    trained_on = known if weights is None else known & (weights > 0)
    if len(set(outcome[trained_on].tolist())) < 2:
        raise RiskcardError(f"The rows with a weight above 0 in {spec.weight!r} do not hold two outcomes.")
    spec, inputs = _without_hindsight(spec, inputs, hindsight(inputs, outcome, trained_on), notes)
    leaks = suspected_leaks(inputs, outcome, trained_on)
    periods, date_order = _periods(table, spec, spec.file.date_order)
    knowledge = tuple(_dated(statement, date_order) for statement in spec.knowledge)
    carried = carried_columns(table, spec)
    _note_repeats(table, spec, carried, notes)
    groups = fold_groups(table, spec, inputs, trained_on, notes)
    return Portfolio(
        source=source_name(path),
        spec=spec.model_copy(update={"event": event, "knowledge": knowledge}),
        inputs=inputs,
        outcome=outcome,
        ids=_ids(table, spec),
        periods=periods,
        weights=weights,
        values=None if spec.value is None else typed.values[spec.value].to_numpy(),
        lines=table.lines.to_numpy(),
        reading=Reading(tuple(map(typist.settled, inputs.columns)), table.separator, date_order),
        notes=(*notes, *too_few_events(inputs, outcome, trained_on, target), *leaks.values()),
        carried=carried,
        unreadable={name: cells for name, cells in typed.unreadable.items() if name in inputs.columns},
        groups=groups,
        leaks=tuple(leaks),
    )


def read_for_model(path: str | Path, saved: SavedModel, options: FileOptions | None = None) -> Portfolio:
    """A later table, which need have only the inputs that the model uses."""
    notes, options = Notes(), options or FileOptions()
    batches = list(read_batches(path, options, expected_columns(saved), notes, limits.MOST_ROWS))
    replay = Replay(saved, batches[0], options, notes)
    spec, typed, table = replay.spec, [replay.inputs(batch) for batch in batches], whole_table(batches)
    outcome = np.full(len(table.lines), None, dtype=object)
    if spec.target is not None:
        outcome = later_outcome(table, spec.target, saved.fitted.classes, notes)
    amounts = Typist(_amount_readings(table, spec, ()), options, notes)(table).values
    known = np.not_equal(outcome, None)  # type: ignore[call-overload]
    reading = saved.reading or Reading()
    return Portfolio(
        source=source_name(path),
        spec=spec,
        inputs=pl.concat(batch.values for batch in typed),
        outcome=outcome,
        ids=_ids(table, spec),
        periods=_periods(table, spec, options.date_order, reading.date_order)[0],
        weights=None if spec.weight is None else _weights(amounts[spec.weight], known, table),
        values=None if spec.value is None else amounts[spec.value].to_numpy(),
        lines=table.lines.to_numpy(),
        reading=reading,
        notes=tuple(notes),
        carried=carried_columns(table, spec),
        unreadable={
            name: pl.concat(
                b.unreadable.get(name, pl.repeat(False, len(b.values), eager=True)).alias(name) for b in typed
            )
            for name in saved.fitted.schema.names
            if any(name in batch.unreadable for batch in typed)
        },
    )


def _inputs_and_roles(spec: Spec, table: Table, notes: Notes) -> tuple[Spec, list[ColumnReading]]:
    readings = infer_columns(table, roles.input_columns(spec, table.cells.columns), spec.types)
    spec = with_detected_roles(spec, table, readings, notes)
    readings = {name: readings[name] for name in roles.input_columns(spec, table.cells.columns)}
    if not readings:
        raise RiskcardError(
            f"No column is left to predict {spec.target!r} from, among {listing(table.cells.columns)}."
        )
    for name, column in readings.items():
        if column.kind == "category" and not column.levels and name not in spec.types:
            note_mixed_cells(table, name, notes)
    for name in coded_columns(readings, table, [*spec.types, *spec.directions]):
        readings[name] = ColumnReading(name, "category")
        notes.add(
            f"Read {name!r} as codes, not amounts. If it is a number, say so under [types] in the spec."
        )
    return spec, list(readings.values())


def _without_hindsight(
    spec: Spec, inputs: pl.DataFrame, signs: Mapping[str, str], notes: Notes
) -> tuple[Spec, pl.DataFrame]:
    """A column stays if the spec makes it an input, or if there is no other."""
    late = [name for name in signs if name not in roles.stated_inputs(spec)]
    if len(late) == inputs.width:
        return spec, inputs
    for name in late:
        notes.add(f"{name!r} may leak the outcome, and is left out: {signs[name]}. {UNDO}")
    return spec.model_copy(update={"ignore": (*spec.ignore, *late)}), inputs.drop(late)


def _amount_readings(table: Table, spec: Spec, inputs: Sequence[ColumnReading]) -> list[ColumnReading]:
    """Of the weight and the value, unless one is an input too."""
    amounts = dict.fromkeys(filter(None, (spec.weight, spec.value)), "number")
    kinds = {column.name: column.kind for column in inputs}
    readings = infer_columns(table, [name for name in amounts if name not in kinds], amounts)
    for name in amounts:
        if (kinds.get(name) or readings[name].kind) != "number":
            raise RiskcardError(f"{name!r} must hold amounts, to serve as the weight or the value.")
    return list(readings.values())


def _in_order(values: pl.Series, column: ColumnReading, table: Table) -> pl.Series:
    if column.kind != "ordered":
        return values
    if len(rows := (~values.is_in(list(column.levels))).arg_true()):
        level = values[rows[0]]
        raise RiskcardError(
            f"{column.name!r} is {quoted(level)} on line {table.lines[rows[0]]}, which is not among its "
            f"levels in the spec. {suggestion(level, column.levels)}"
        )
    return values.cast(pl.Enum(column.levels))


def _weights(values: pl.Series, known: Flags, table: Table) -> Floats:
    weights = values.to_numpy()
    if (bad := np.flatnonzero((np.isnan(weights) & known) | (weights < 0))).size:
        row = int(bad[0])
        cell = table.column(values.name)[row]
        raise RiskcardError(
            f"The weight {values.name!r} is {'blank' if cell in (None, '') else quoted(cell)} on line "
            f"{table.lines[row]}. It must be 0 or more in every row that has an outcome."
        )
    return np.nan_to_num(weights, nan=1.0)


def _ids(table: Table, spec: Spec) -> NDArray[Any] | None:
    if spec.id is None:
        return None
    check_calculated(table, spec.id)
    return np.array(id_text(table.column(spec.id)).to_list(), dtype=object)


def _periods(
    table: Table, spec: Spec, given: DateOrder | None, usual: DateOrder | None = None
) -> tuple[NDArray[Any] | None, DateOrder | None]:
    """Labels that any subset of the rows can put in order without help."""
    if spec.period is None:
        return None, None
    check_calculated(table, spec.period)
    labels = recode(table.column(spec.period), period_text)
    distinct = labels.drop_nulls().unique(maintain_order=True).to_list()
    with naming_cell(table, spec.period):
        order = find_date_order(distinct, given, usual)
        period_order(distinct, order)
    return np.array(recode(labels, lambda label: unambiguous(label, order)).to_list(), dtype=object), order


def _dated(statement: Statement, order: DateOrder | None) -> Statement:
    """The statement with its periods rewritten as the table's are."""
    periods = {key: value for key, value in vars(statement).items() if key.endswith("period")}
    return (
        replace(statement, **{key: unambiguous(value, order) for key, value in periods.items()})
        if order
        else statement
    )


def _note_repeats(table: Table, spec: Spec, carried: Mapping[str, pl.Series], notes: Notes) -> None:
    if spec.id is None:
        return
    blank = carried[spec.id].is_null()
    notes.add_lines(
        f"Each row counts as a client of its own where {spec.id!r} is blank:", table.lines.filter(blank)
    )
    if spec.period is not None:
        again = (
            ~pl.DataFrame(dict(carried)).select(pl.struct(pl.all()).is_first_distinct()).to_series() & ~blank
        )
        notes.add_lines(
            "A client appears again in the same period, and counts again, on",
            table.lines.filter(again),
            carried[spec.id].filter(again),
        )
