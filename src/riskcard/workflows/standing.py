"""Which rows are the portfolio as it stands."""

import numpy as np

from riskcard.numerics.arrays import Flags, Ints
from riskcard.schema.knowledge import Clients


def current_rows(clients: Clients, waiting: Flags) -> Ints:
    """Of the rows `waiting` for an outcome, those that no row of their client comes after.

    Two rows of one client in one period are both current, since each may hold value.
    """
    if clients.times is None:
        return np.flatnonzero(waiting)
    times, last = np.nan_to_num(clients.times, nan=-np.inf), np.full(clients.codes.max() + 1, -np.inf)
    np.maximum.at(last, clients.codes, times)
    return np.flatnonzero(waiting & ((times == last[clients.codes]) | np.isnan(clients.times)))
