"""Every input as a few levels, which is all that CHAID can merge."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from riskcard.methods.trees.questions import bounds_of
from riskcard.methods.trees.records import SAME, TIE
from riskcard.methods.trees.sorting import Sorted
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Schema


@dataclass(frozen=True, eq=False)
class Levels:
    codes: NDArray[np.int16]  # [column, row]; a blank has the code after the last level
    counts: Ints
    cuts: dict[int, Floats]  # between the levels of each column that has an order
    level_orders: dict[int, Ints]

    @classmethod
    def of(cls, table: Sorted, schema: Schema, bins: int) -> "Levels":
        values, sample = table.recoded(), table.sample
        codes, counts, cuts = np.empty(values.shape, dtype=np.int16), schema.level_counts.copy(), {}
        for j, column in enumerate(values):
            if j in table.level_orders:
                codes[j] = np.fmin(column, counts[j])
                continue
            rows = sample.order[j, : len(column) - np.isnan(column).sum()]
            ascending = column[rows]
            cuts[j] = _cuts(ascending, sample.weights[rows], counts[j] or bins)
            counts[j] = len(cuts[j]) + 1
            codes[j] = counts[j]
            codes[j, rows] = bounds_of(cuts[j], inclusive=False).searchsorted(ascending, side="right")
        return cls(codes, counts, cuts, table.level_orders)

    def table(self, j: int, groups: Ints) -> list[tuple[float, int]]:
        """A node's keys and routes, from the group of each level (−1 if absent) and, last, of blanks.

        Ranges that a node's rows leave empty are divided between their neighbours.
        """
        present = np.flatnonzero(groups[:-1] >= 0)
        if j in self.level_orders:
            return sorted(zip(self.level_orders[j][present].tolist(), groups[present].tolist(), strict=True))
        table = [(np.nan, 0)]
        for lower, upper in zip(present.tolist(), present[1:].tolist(), strict=False):
            if groups[lower] != groups[upper]:
                table.append((float(self.cuts[j][(lower + upper - 1) // 2]), int(groups[upper])))
        return table


def _cuts(ascending: Floats, weights: Floats, bins: int) -> Floats:
    """The gaps between values; if there are too many, those nearest to equal shares of the weight."""
    gaps = np.flatnonzero(np.diff(ascending) > SAME * np.abs(ascending[:-1]))
    if len(gaps) >= bins:
        below, wanted = np.cumsum(weights)[gaps] / weights.sum(), np.arange(1, bins) / bins
        gaps = gaps[np.unique(((below[:-1] + below[1:]) / 2).searchsorted(wanted - TIE))]
    return (ascending[gaps] + ascending[gaps + 1]) / 2
