"""A client's earlier value of a column, and the form that its change takes."""

from dataclasses import dataclass

import numpy as np

from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.formulas import NAMED, Step, earlier_name
from riskcard.schema.knowledge import Clients
from riskcard.schema.units import DATE

_SHORT_SCALE = 12  # different values
_SEVERALFOLD = 3.0  # from the first decile to the last
_FEW_ZEROS = 0.05


@dataclass(frozen=True, eq=False)
class Timeline:
    """The rows that have a period, gathered by client and period."""

    rows: int
    order: Ints
    starts: Ints  # in `order`, of each client's period
    first: Ints  # for each of those, its client's first

    @classmethod
    def of(cls, clients: Clients) -> "Timeline":
        codes = clients.codes
        times = np.full(len(codes), np.nan) if clients.times is None else clients.times
        order = np.lexsort((times, codes))
        order = order[~np.isnan(times[order])]
        new_client = np.diff(codes[order], prepend=-1) != 0
        starts = np.flatnonzero(new_client | (np.diff(times[order], prepend=np.nan) != 0))
        first = np.maximum.accumulate(np.arange(len(starts)) * new_client[starts])
        return cls(len(codes), order, starts, first)

    @property
    def has_history(self) -> bool:
        """Whether any client has rows in two periods."""
        return bool((self.first < np.arange(len(self.first))).any())

    def earlier(self, values: Floats) -> Floats:
        """Each row's value in its client's latest earlier period that has one.

        Where that period has several, it is midway between the lowest and the highest.
        """
        found = np.full(self.rows, np.nan)
        if len(self.order):
            low, high = (end.reduceat(values[self.order], self.starts) for end in (np.fmin, np.fmax))
            own = low / 2 + high / 2
            filled = np.maximum.accumulate(np.where(np.isnan(own), -1, np.arange(len(own))))
            before = np.append(-1, filled[:-1])
            sizes = np.diff(self.starts, append=len(self.order))
            found[self.order] = np.repeat(np.where(before >= self.first, own[before], np.nan), sizes)
        return found


def changes_in_percent(values: Floats, unit: str) -> bool:
    """True for an amount in which clients differ severalfold, since 5 fewer means more to a small one."""
    known = values[~np.isnan(values)]
    if unit in ("%", DATE) or len(np.unique(known)) <= _SHORT_SCALE or known.min() < 0:
        return False
    low, high = np.quantile(known, [0.1, 0.9])
    return bool(np.mean(known == 0) <= _FEW_ZEROS and high >= _SEVERALFOLD * low)


def change_steps(name: str, in_percent: bool) -> tuple[Step, ...]:
    before = NAMED + earlier_name(name)
    return (NAMED + name, before, "-", *[before, "/"] * in_percent)
