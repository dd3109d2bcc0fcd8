"""Derived and history inputs for later tables, whose clients' earlier rows may stand in another."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from riskcard.errors import RiskcardError, counted, listing
from riskcard.export.model_file import SavedModel
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Floats
from riskcard.portfolio.steps import Steps
from riskcard.schema.derivation import Derivation, Operands
from riskcard.schema.history import Timeline
from riskcard.schema.ids import across_tables
from riskcard.schema.knowledge import Clients
from riskcard.schema.text import match_name
from riskcard.tables.notes import Notes

if TYPE_CHECKING:
    from riskcard.portfolio.portfolio import Portfolio

GIVE_PREVIOUS = Remedy("Keep the earlier periods in the table, or give them", "previous")


@dataclass(frozen=True, eq=False)
class Past:
    """What history needs of a table."""

    clients: Clients
    operands: Operands  # the sources at least

    @classmethod
    def of(cls, portfolio: "Portfolio") -> "Past":
        return cls(portfolio.clients, portfolio.operands)


def whole_operands(batches: Sequence[Operands]) -> Operands:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def with_operands(inputs: pl.DataFrame, derivation: Derivation, operands: Operands) -> pl.DataFrame:
    made = [name for name in derivation.made if name in inputs.columns]
    return inputs.with_columns(pl.Series(name, operands[name], nan_to_null=True) for name in made)


def lost_cells(
    derivation: Derivation,
    cells: Mapping[str, pl.Series],
    unreadable: Mapping[str, pl.Series],
    inputs: Collection[str],
    lines: pl.Series,
    notes: Notes,
) -> dict[str, pl.Series]:
    """`unreadable`, with the stray codes of the sources that are no inputs, and that nothing else watches."""
    lost = dict(unreadable)
    for column in derivation.sources:
        if column.name in inputs or not column.stray_codes:
            continue
        if (strays := cells[column.name].is_in(column.stray_codes).fill_null(False)).any():
            lost[column.name] = strays | lost.get(column.name, False)
            text = f"{column.name!r} counts as blank where it holds a code that training never had:"
            note = Note(text, "stray_code", [column.name], level="warning")
            notes.add_lines(note, lines.filter(strays), cells[column.name].filter(strays))
    return lost


def with_history(
    saved: SavedModel, portfolio: "Portfolio", previous: "Portfolio | None", accepted: Collection[str]
) -> "tuple[Portfolio, Portfolio | None]":
    """Each of a review's tables, looking back on the rows of both."""
    if not (derivation := saved.derivation).earlier:
        return portfolio, previous

    def mended(table: "Portfolio", other: "Portfolio | None", accepted: Collection[str]) -> "Portfolio":
        operands, notes = looked_back(
            derivation, Past.of(table), None if other is None else Past.of(other), accepted
        )
        inputs = with_operands(table.inputs, derivation, operands)
        return replace(table, inputs=inputs, operands=operands).with_notes(*notes)

    latest = mended(portfolio, previous, accepted)
    return latest, None if previous is None else mended(previous, portfolio, derivation.historic)


def looked_back(
    derivation: Derivation, own: Past, other: Past | None, accepted: Collection[str]
) -> tuple[dict[str, Floats], list[Note]]:
    """The operands of the rows in `own`. With no earlier row at all, the table is refused unless accepted."""
    rows, both = len(own.clients.ids), own if other is None else _joined(derivation, own, other)
    timeline = Timeline.of(both.clients)
    operands = {name: x[:rows] for name, x in derivation.worked_out(both.operands, timeline).items()}
    names, given = [*derivation.earlier], [accepted] if isinstance(accepted, str) else accepted
    alone = np.isnan(timeline.earlier(np.zeros(timeline.rows))[:rows]).all()
    if alone and not any(match_name(name, derivation.historic) for name in given):
        raise RiskcardError(
            f"The model uses the change in {listing(names)} since a client's earlier rows, but no client "
            "has an earlier row here, and the model holds none.",
            "no_history",
            names,
            GIVE_PREVIOUS,
        )
    notes = _lacking(derivation, operands, both.clients, bool(alone)), _skipped(derivation, both.clients)
    return operands, [*filter(None, notes)]


def _lacking(derivation: Derivation, operands: Operands, clients: Clients, alone: bool) -> Note | None:
    """A table that begins as early as training did is taken to be whole."""
    if not (rows := int(np.any([*derivation.lacking_earlier(operands).values()], axis=0).sum())):
        return None
    names = [*derivation.earlier]
    text = f"Flagged {counted(rows, 'row')} with no earlier value of {listing(names, joint='or')}"
    if not alone and clients.times is not None and np.fmin.reduce(clients.times) <= (derivation.began or 0.0):
        return Note(f"{text}, as a new client has none.", "no_earlier", names, level="detail")
    text += ". They are scored as new clients, which is wrong for any whose earlier rows were left out."
    return Note(text, "no_earlier", names, GIVE_PREVIOUS, "warning")


def _skipped(derivation: Derivation, clients: Clients) -> Note | None:
    """A period that no client has was most likely left out."""
    if derivation.period_length is None or clients.periods is None or clients.times is None:
        return None
    times, firsts = np.unique(clients.times, return_index=True)
    labels = clients.periods[firsts[~np.isnan(times)]]
    steps = Steps.of(Clients(np.zeros(len(labels)), labels), derivation.period_length)
    if steps is None or not len(gaps := np.flatnonzero(np.diff(steps.step) > 1)):
        return None
    before, after = labels[gaps[-1] : gaps[-1] + 2]
    text = f"No row lies between {before} and {after}, so the changes in {after} span more than one period."
    return Note(text, "skipped_period", derivation.earlier, GIVE_PREVIOUS, "warning")


def _joined(derivation: Derivation, own: Past, other: Past) -> Past:
    """The rows of `own` come first. A client's period that both have is taken from `own` alone."""
    assert own.clients.periods is not None and other.clients.periods is not None
    ids = np.array(_comparable([own.clients.ids.tolist(), other.clients.ids.tolist()]), dtype=object)
    clients = Clients(ids, np.concatenate([own.clients.periods, other.clients.periods]))
    places = np.unique(np.asarray(clients.times), return_inverse=True)[1]
    keys, rows = clients.codes * (places.max() + 1) + places, len(own.clients.ids)
    kept = np.append(np.ones(rows, dtype=np.bool_), ~np.isin(keys[rows:], keys[:rows]))
    sources = {
        name: np.append(own.operands[name], other.operands[name])[kept] for name in derivation.schema.names
    }
    return Past(clients.take(kept), sources)


def _comparable(sides: Sequence[list[str | None]]) -> list[str | None]:
    shared = across_tables(*(filter(None, side) for side in sides))
    return [name and shared(name) for side in sides for name in side]
