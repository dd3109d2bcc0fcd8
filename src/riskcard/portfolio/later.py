"""A later table, made into a portfolio for a saved model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from riskcard.export.model_file import SavedModel
from riskcard.portfolio.by_client import overridden_rows
from riskcard.portfolio.labels import as_meant
from riskcard.portfolio.lookback import whole_operands, with_operands
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.replay import Replay, expected_columns, read_schema
from riskcard.portfolio.role_values import (
    amount_readings,
    carried_columns,
    names_in,
    owners_in,
    period_labels,
    row_weights,
)
from riskcard.portfolio.row_outcomes import later_outcomes, later_times
from riskcard.schema.history import Timeline
from riskcard.schema.knowledge import Clients
from riskcard.schema.spec import FileOptions
from riskcard.tables import limits
from riskcard.tables.notes import Notes
from riskcard.tables.raw import whole_table
from riskcard.tables.read import read_batches
from riskcard.tables.reading import Reading
from riskcard.tables.source import Source
from riskcard.tables.typed import Typed, Typist


def read_for_model(data: Any, saved: SavedModel, options: FileOptions | None = None) -> Portfolio:
    """A later table, which need have only the inputs that the model uses."""
    source = Source.of(data)
    notes, options = Notes(source.unit), options or FileOptions()
    batches = list(read_batches(data, options, expected_columns(saved), notes, limits.MOST_ROWS))
    replay = Replay(saved, batches[0], options, notes)
    spec, table, derivation = replay.spec, whole_table(batches), saved.derivation
    typed, sources = zip(*map(replay.inputs, batches), strict=True)
    table = as_meant(table, spec)
    reading, classes = saved.reading or Reading(), [*saved.fitted.classes]
    ids = names_in(table, spec.id)
    periods = period_labels(table, spec, options.date_order, reading.date_order)[0]
    if reading.panel is not None or saved.spec.timed:
        classes.append(classes.pop(saved.fitted.positive))  # these readers take the event last
    clients = None if ids is None else Clients(ids, periods)
    timeline = Timeline.of(clients) if clients and derivation.earlier else None
    operands = derivation.worked_out(whole_operands(sources), timeline)
    as_given = spec.model_copy(update={"file": options})
    rows = (
        later_times(table, as_given, saved.spec, reading.time_unit, classes, notes)
        if saved.spec.timed
        else later_outcomes(table, as_given, classes, reading.panel, clients, notes)
    )
    typist = Typist(amount_readings(table, spec, ()), options, notes)
    amounts = typist(table).values
    weights = None if spec.weight is None else row_weights(amounts[spec.weight], rows.known, table)
    return Portfolio(
        source=source,
        spec=spec,
        inputs=with_operands(pl.concat(batch.values for batch in typed), derivation, operands),
        outcome=rows.outcome,
        ids=ids,
        owners=owners_in(table, spec.owner),
        periods=periods,
        weights=rows.weighted(weights),
        values=None if spec.value is None else amounts[spec.value].to_numpy(),
        lines=table.lines.to_numpy(),
        reading=replace(reading, derivation=derivation),
        notes=tuple(notes),
        carried=carried_columns(table, spec),
        unreadable=_whole_unreadable(typed, read_schema(saved).names),
        read=clients,
        live=rows.live,
        times=rows.times,
        value_unit="" if spec.value is None else typist.settled(spec.value).unit,
        meaning=rows.meaning,
        operands=operands,
        overridden=overridden_rows(saved, clients, len(table.lines)),
    )


def _whole_unreadable(batches: Sequence[Typed], names: Sequence[str]) -> dict[str, pl.Series]:
    def cells(batch: Typed, name: str) -> pl.Series:
        return batch.unreadable.get(name, pl.repeat(False, len(batch.values), eager=True)).alias(name)

    return {
        name: pl.concat(cells(batch, name) for batch in batches)
        for name in names
        if any(name in batch.unreadable for batch in batches)
    }
