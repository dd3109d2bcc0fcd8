"""A table and its spec, made into a portfolio to learn from."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from riskcard.core.registry import MOST_INPUTS
from riskcard.errors import RiskcardError, counted, listing
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Floats, plain
from riskcard.portfolio import roles
from riskcard.portfolio.derived import with_derived
from riskcard.portfolio.detection import names_clients, with_detected_roles
from riskcard.portfolio.digest import digest_of
from riskcard.portfolio.groups import fold_groups
from riskcard.portfolio.id_columns import coded_columns
from riskcard.portfolio.judgements import with_judgements, without_ignored_factors
from riskcard.portfolio.labels import as_meant, check_event, note_absent_labels, training_outcome
from riskcard.portfolio.mentions import with_known_clients
from riskcard.portfolio.overrides import with_overrides
from riskcard.portfolio.panel_notes import note_horizon
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.protected import never_inputs, protected_groups
from riskcard.portfolio.role_values import (
    amount_readings,
    carried_columns,
    check_ids_whole,
    in_order,
    names_in,
    owners_in,
    period_labels,
    row_weights,
)
from riskcard.portfolio.row_outcomes import RowOutcomes, is_end_date, training_outcomes, training_times
from riskcard.portfolio.split_rows import check_rows_whole
from riskcard.portfolio.time_notes import note_follow_up, round_horizons, timed_meaning
from riskcard.schema.knowledge import Clients, Statement
from riskcard.schema.outcome import code_outcome, find_event
from riskcard.schema.periods import DateOrder, unambiguous
from riskcard.schema.spec import Spec
from riskcard.schema.survival import survival_of
from riskcard.schema.text import match_names
from riskcard.tables.infer import infer_columns, note_mixed_cells
from riskcard.tables.notes import Notes
from riskcard.tables.pairs import pair_columns, part_names, split_pairs
from riskcard.tables.raw import RawTable
from riskcard.tables.read import read_table
from riskcard.tables.reading import ColumnReading, Reading
from riskcard.tables.source import Source
from riskcard.tables.typed import Typist

_MOST_DATES = 20_000  # different ones in a column; each is read by itself


def read_portfolio(data: Any, spec: Spec) -> Portfolio:
    """`data` is a path, "-" for standard input, or a frame."""
    notes = Notes((source := Source.of(data)).unit)
    spec = never_inputs(spec)
    table = read_table(data, spec.file, roles.named_columns(spec), notes)
    _check_width(table, spec)
    table, spec, pairs = _with_pairs_split(table, spec, notes)
    spec = stated = roles.with_real_names(without_ignored_factors(spec), table.cells.columns)
    target = str(spec.target)
    note_absent_labels(table, spec, notes)
    table = as_meant(table, spec)
    written, event = (
        (None, None) if is_end_date(table, spec) else training_outcome(table, target, spec.event, notes)
    )
    spec, readings, dated = _inputs_and_roles(spec, table, notes)
    typist = Typist([*readings, *amount_readings(table, spec, readings)], spec.file, notes)
    typed = typist(table)
    inputs = pl.DataFrame([in_order(typed.values[column.name], column, table) for column in readings])
    ids, (periods, date_order) = names_in(table, spec.id), period_labels(table, spec, spec.file.date_order)
    spec = spec.model_copy(update={"event": event})
    check_ids_whole(table, spec)
    clients = None if ids is None else Clients(ids, periods)
    rows = (
        training_times(table, spec, written, notes)
        if spec.timed
        else training_outcomes(table, spec, written, clients, date_order, notes)
    )
    outcome, known = rows.outcome, rows.known
    if written is not None and rows.times is None:
        check_event(outcome, spec, notes)
    if blank := int((~known).sum() - (0 if rows.times is None else rows.times.untimed.sum())):
        text = f"{counted(blank, 'row')} with no outcome in {target!r}: scored, but not trained on."
        notes.add(Note(text, "current_rows", [target], level="detail"))
    weights = None if spec.weight is None else row_weights(typed.values[spec.weight], known, table)
    trained_on = known if weights is None else known & (weights > 0)
    if len(set(outcome[trained_on].tolist())) < 2:
        which = f"a weight above 0 in {spec.weight!r}" if spec.weight else "a length of follow-up"
        raise RiskcardError(f"The rows with {which} do not hold two outcomes.", "one_class", [target])
    check_rows_whole(table, inputs, known, spec)
    if rows.panel is not None:
        note_horizon(rows.panel, weights, spec, notes)
    if rows.times is not None:
        spec, rows = _with_horizon(
            spec, rows, plain(known if weights is None else known * weights), written is None, notes
        )
    carried = carried_columns(table, spec)
    spec = spec if clients is None else with_known_clients(spec, clients, carried, notes)
    knowledge = tuple(_dated(statement, date_order) for statement in spec.knowledge)
    _note_repeats(table, spec, carried, notes)
    protected = protected_groups(table, spec, known, notes)
    portfolio = Portfolio(
        source=source,
        spec=spec.model_copy(update={"knowledge": knowledge}),
        inputs=inputs,
        outcome=outcome,
        ids=ids,
        owners=owners_in(table, spec.owner),
        periods=periods,
        weights=rows.weighted(weights),
        values=None if spec.value is None else typed.values[spec.value].to_numpy(),
        lines=table.lines.to_numpy(),
        reading=Reading(
            tuple(map(typist.settled, inputs.columns)),
            table.separator,
            date_order,
            pairs,
            rows.reading,
            "" if rows.times is None else rows.times.unit,
        ),
        notes=tuple(notes),
        carried=carried,
        unreadable={name: cells for name, cells in typed.unreadable.items() if name in inputs.columns},
        groups=fold_groups(table, spec),
        protected=protected,
        digest=digest_of(source, table),
        stated=stated,
        dates=_days(table, dated, spec),
        read=clients,
        live=rows.live,
        times=rows.times,
        value_unit="" if spec.value is None else typist.settled(spec.value).unit,
        meaning=rows.meaning,
    )
    return with_overrides(with_judgements(with_derived(portfolio, table), table.cells.columns))


def _check_width(table: RawTable, spec: Spec) -> None:
    """Before the columns are typed, which takes long where they are so many."""
    names, most = table.cells.columns, MOST_INPUTS.get(spec.method)
    if most is None or len(names) <= most:
        return
    others = match_names([*roles.role_columns(spec), *spec.ignore], names).values()
    if (count := sum(table.cells.drop(*others).select(pl.all().n_unique() > 1).row(0))) > most:
        text = f"The table has {count:,} inputs; the limit for the {spec.method} method is {most:,}."
        raise RiskcardError(text, "limit", (), Remedy("Leave some out", "ignore"))


def _with_horizon(
    spec: Spec, rows: RowOutcomes, weights: Floats, dated: bool, notes: Notes
) -> tuple[Spec, RowOutcomes]:
    """The spec with the horizon in use, and the rows with what it means."""
    assert rows.times is not None
    known, chosen = weights > 0, spec.horizon is None
    classes, labels = code_outcome(rows.outcome[known])
    event = find_event(classes.tolist(), spec.event)
    choices = round_horizons(rows.times.unit)
    survival = survival_of(rows.times.lengths[known], labels == event, weights[known], spec.horizon, choices)
    spec = spec.model_copy(update={"horizon": survival.horizon, "outcome_as": "date" if dated else None})
    meaning = timed_meaning(spec, rows.times.unit, classes.tolist()[event], dated)
    note_follow_up(survival, spec, meaning, chosen, notes)
    return spec, replace(rows, meaning=meaning)


def _with_pairs_split(table: RawTable, spec: Spec, notes: Notes) -> tuple[RawTable, Spec, tuple[str, ...]]:
    """What the spec says of such an input, it says of both parts. A stated category stays whole."""
    whole = [
        *roles.role_columns(spec),
        *spec.ignore,
        *(name for name, kind in spec.types.items() if kind != "number"),
    ]
    kept = match_names(whole, table.cells.columns).values()
    pairs = pair_columns(
        table, [name for name in table.cells.columns if name not in kept and not names_clients(name)]
    )
    for name in pairs:
        remedy = Remedy("If it is no measurement, say so", "types", {name: "category"})
        text = f"Read {name!r} as two numbers: {listing(part_names(name))}."
        notes.add(Note(text, "pair", [name], remedy, "detail"))
    stated = match_names([*roles.stated_inputs(spec), *spec.history, *spec.accept_shift], pairs)
    parts = {said: part_names(name) for said, name in stated.items()}
    return split_pairs(table, {name: name for name in pairs}), roles.with_parts(spec, parts), tuple(pairs)


def _inputs_and_roles(
    spec: Spec, table: RawTable, notes: Notes
) -> tuple[Spec, list[ColumnReading], list[str]]:
    """Also the dates that are left out."""
    readings = infer_columns(table, roles.input_columns(spec, table.cells.columns), spec.types)
    spec = with_detected_roles(spec, table, readings, notes)
    dated = [name for name, column in readings.items() if column.kind == "date" and name in spec.ignore]
    readings = {name: readings[name] for name in roles.input_columns(spec, table.cells.columns)}
    if not readings and not roles.made_inputs(spec):
        raise RiskcardError(
            f"No column is left to predict {spec.target!r} from, among {listing(table.cells.columns)}.",
            "no_inputs",
        )
    for name, column in readings.items():
        if column.kind == "category" and not column.levels and name not in spec.types:
            note_mixed_cells(table, name, notes)
    for name in coded_columns(readings, table, [*spec.types, *spec.directions, *spec.bins]):
        readings[name] = ColumnReading(name, "category")
        remedy = Remedy("If it is a number, say so", "types", {name: "number"})
        notes.add(Note(f"Read {name!r} as codes, not amounts.", "coded", [name], remedy))
    return spec, list(readings.values()), dated


def _days(table: RawTable, names: list[str], spec: Spec) -> dict[str, Floats]:
    """For the challenges. These are no inputs, so one whose order is in doubt is just passed over."""
    found = {}
    for name in names:
        if table.column(name).n_unique() <= _MOST_DATES:
            typist = Typist([ColumnReading(name, "date")], spec.file, Notes())
            with suppress(RiskcardError):
                found[name] = typist(table).values[name].to_numpy()
    return found


def _dated(statement: Statement, order: DateOrder | None) -> Statement:
    """The statement with its periods rewritten as the table's are."""
    if order is None:
        return statement
    periods = {key: unambiguous(own, order) for key, own in vars(statement).items() if key.endswith("period")}
    return replace(statement, **periods)


def _note_repeats(table: RawTable, spec: Spec, carried: Mapping[str, pl.Series], notes: Notes) -> None:
    if spec.id is None:
        return
    blank = carried[spec.id].is_null()
    notes.add_lines(
        Note(f"Each row counts as a client of its own where {spec.id!r} is blank:", "blank_id", [spec.id]),
        table.lines.filter(blank),
    )
    if spec.period is not None:
        first = (
            pl.DataFrame(dict(carried))
            .drop(*filter(None, [spec.alias]))
            .select(pl.struct(pl.all()).is_first_distinct())
            .to_series()
        )
        again, text = ~first & ~blank, "A client appears again in the same period, and counts again, on"
        note = Note(text, "repeated_row", [spec.id, spec.period], level="warning")
        notes.add_lines(note, table.lines.filter(again), carried[spec.id].filter(again))
