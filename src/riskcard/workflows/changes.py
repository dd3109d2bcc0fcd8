"""Who moved between bands since an earlier period and why, and who came and went."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.export.model_file import SavedModel
from riskcard.numerics.arrays import Floats, Ints
from riskcard.portfolio.timeline import last_period
from riskcard.schema.factors import group_inputs
from riskcard.schema.ids import across_tables, case_tells_apart, id_key
from riskcard.schema.knowledge import Clients
from riskcard.schema.text import as_text, is_blank, text_key
from riskcard.scorecard.bands import BandScale


@dataclass(frozen=True)
class Move:
    """A client whose band has changed."""

    client: str
    row: int  # in the portfolio
    band_before: str
    band: str
    risk_before: float
    risk: float
    driver: str  # the factor that pushed hardest that way


@dataclass(frozen=True)
class Departure:
    client: str
    band: str  # when last seen
    risk: float
    event: bool | None  # whether that row had it; None with no outcome


@dataclass(frozen=True)
class Changes:
    period: str | None  # the last one before the review
    moves: tuple[Move, ...]  # the largest rise first, the largest fall last
    transitions: Ints  # clients by [band before, band now]
    new: Ints  # rows of the portfolio
    departed: tuple[Departure, ...]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One row per client."""

    rows: Ints  # in the table that they came from
    clients: Clients
    matrix: Floats
    outcomes: NDArray[Any]

    def positions(self, by_case: bool) -> dict[str, int]:
        return {
            id_key(name, by_case): i for i, name in enumerate(self.clients.ids.tolist()) if not is_blank(name)
        }


@dataclass(frozen=True, eq=False)
class Match:
    """Two snapshots, and who is in both."""

    before: Snapshot
    now: Snapshot
    was: dict[str, int]  # each client's position in `before`
    is_now: dict[str, int]
    pairs: Ints  # [client, side]

    @classmethod
    def of(cls, before: Snapshot, now: Snapshot) -> "Match":
        was, is_now = _matchable(before, now)
        pairs = np.array([(was[key], i) for key, i in is_now.items() if key in was], dtype=np.int64)
        return cls(before, now, was, is_now, pairs.reshape(-1, 2))


def find_changes(saved: SavedModel, scale: BandScale, match: Match) -> Changes:
    """A client is compared with its latest earlier row, and has departed if the last period held it."""
    fitted, names = saved.fitted, scale.names
    before, now, pairs = match.before, match.now, match.pairs
    old_risk, new_risk = (fitted.probabilities(side.matrix)[:, fitted.positive] for side in (before, now))
    old_band, new_band = scale.place(old_risk), scale.place(new_risk)
    transitions = np.zeros((len(names), len(names)), dtype=np.int64)
    np.add.at(transitions, (old_band[pairs[:, 0]], new_band[pairs[:, 1]]), 1)
    old, new = pairs[old_band[pairs[:, 0]] != new_band[pairs[:, 1]]].T
    drivers = _drivers(saved, before.matrix[old], now.matrix[new], np.sign(new_risk[new] - old_risk[old]))
    moves = [
        Move(
            as_text(now.clients.ids[j]),
            int(now.rows[j]),
            names[old_band[i]],
            names[new_band[j]],
            float(old_risk[i]),
            float(new_risk[j]),
            driver,
        )
        for i, j, driver in zip(old, new, drivers, strict=True)
    ]
    times = np.zeros(len(old_risk)) if before.clients.times is None else before.clients.times
    recent = ~(times < np.nanmax(times, initial=-np.inf))
    departed = [
        Departure(
            as_text(before.clients.ids[i]),
            names[old_band[i]],
            float(old_risk[i]),
            None
            if before.outcomes[i] is None
            else bool(before.outcomes[i] == fitted.classes[fitted.positive]),
        )
        for key, i in match.was.items()
        if recent[i] and key not in match.is_now
    ]
    return Changes(
        last_period(before.clients),
        tuple(sorted(moves, key=lambda move: move.risk_before - move.risk)),
        transitions,
        np.delete(now.rows, pairs[:, 1]),
        tuple(sorted(departed, key=lambda departure: -departure.risk)),
    )


@dataclass(frozen=True, eq=False)
class Earlier:
    """For some rows of a table, the client's row before."""

    rows: Ints
    periods: list[Any]
    matrix: Floats

    @classmethod
    def within(cls, clients: Clients, matrix: Floats) -> "Earlier":
        times = np.zeros(len(matrix)) if clients.times is None else clients.times
        order = np.lexsort((times, clients.codes))
        follows = (np.diff(clients.codes[order]) == 0) & (np.diff(times[order]) > 0)
        before = order[:-1][follows]
        return cls(
            order[1:][follows],
            [] if clients.periods is None else clients.periods[before].tolist(),
            matrix[before],
        )

    @classmethod
    def between(cls, match: Match) -> "Earlier":
        before, now, (old, new) = match.before, match.now, match.pairs.T
        periods = before.clients.periods
        return cls(
            now.rows[new], [None] * len(old) if periods is None else periods[old].tolist(), before.matrix[old]
        )


def _matchable(*snapshots: Snapshot) -> list[dict[str, int]]:
    """007 in one table is 7 in the other, and ACME is Acme, unless some table tells the two apart."""
    ids = [snapshot.clients.ids.tolist() for snapshot in snapshots]
    named = [[name for name in side if not is_blank(name)] for side in ids]
    by_case = any(len({*map(text_key, side)}) < len(side) for side in named) or case_tells_apart(
        [*chain(*ids)]
    )
    sides = [snapshot.positions(by_case) for snapshot in snapshots]
    shared = across_tables(*sides)
    return [{shared(key): i for key, i in side.items()} for side in sides]


def _drivers(saved: SavedModel, before: Floats, now: Floats, directions: Floats) -> list[str]:
    """The factor whose new inputs alone would move the risk furthest in the direction that it went.

    An interaction thus counts toward the factor whose input changed.
    """
    if not len(now):
        return []
    fitted, card = saved.fitted, saved.fitted.card
    if card is None:
        factors = [(g.label, list(g.columns)) for g in group_inputs(saved.spec.factors, fitted.schema)]
    else:
        factors = [
            (factor.label, [term.table.column for term in card.terms if term.factor == i])
            for i, factor in enumerate(card.factors)
        ]
    pushes = []
    for _, columns in factors:
        mixed = before.copy()
        mixed[:, columns] = now[:, columns]
        pushes.append(directions * fitted.probabilities(mixed)[:, fitted.positive])
    return [factors[i][0] for i in np.argmax(pushes, axis=0)]
