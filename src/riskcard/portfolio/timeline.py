"""Whose each row of a portfolio is, and which rows are the latest."""

import numpy as np

from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.portfolio.steps import highest
from riskcard.schema.knowledge import Clients
from riskcard.schema.periods import period_order
from riskcard.schema.text import as_text


def last_period(clients: Clients) -> str | None:
    if clients.periods is None or clients.times is None or np.isnan(clients.times).all():
        return None
    return as_text(clients.periods[np.nanargmax(clients.times)])


def later_than(clients: Clients, period: str | None) -> Flags:
    """True too where either period is unknown."""
    if clients.periods is None or period is None:
        return np.ones(len(clients.ids), dtype=np.bool_)
    times = period_order([*clients.periods.tolist(), period])
    return ~(times[:-1] <= times[-1])


def superseded(clients: Clients, by: Flags) -> Flags:
    """The rows whose client has a later one among these."""
    if clients.times is None:
        return np.zeros(len(by), dtype=np.bool_)
    return clients.times < highest(clients.codes, clients.times, by)


def latest_rows(clients: Clients, among: Flags, rank: Floats | None = None) -> Ints:
    """Each client's latest row among these, in table order. Of equals, the highest in rank, or the last."""
    rows = np.flatnonzero(among)
    if rank is not None:
        rows = rows[np.argsort(rank[rows], kind="stable")]
    if clients.times is not None:
        rows = rows[np.argsort(np.nan_to_num(clients.times[rows], nan=-np.inf), kind="stable")]
    return np.sort(rows[::-1][np.unique(clients.codes[rows[::-1]], return_index=True)[1]])
