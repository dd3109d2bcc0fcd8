"""Each input in fine bins, from which the card's are merged, and what the risk model gives each."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from riskcard.core.card import Card
from riskcard.core.points import Binned
from riskcard.core.table import Table
from riskcard.core.training import Training
from riskcard.methods.points.cuts import WINDOWS, round_cuts, windows
from riskcard.methods.points.given_bins import Layout
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Column

_MOST_CANDIDATES = 40  # inputs
_FLAT = 1e-9  # log-odds


@dataclass(frozen=True, eq=False)
class Grid:
    """One input. Its ordinary bins are in the order in which they may be merged."""

    binned: Binned  # with no points yet
    places: Ints  # each training row's bin
    shares: Floats  # of the weight, in each bin
    effects: Floats  # the mean of the input's own table in each bin
    signs: Floats  # which way the log-odds may move from each ordinary bin to the next
    given: bool  # by the user

    @property
    def specials(self) -> list[int]:
        """The bins of the codes and the blank that training had."""
        return [k for k in range(self.binned.ordinary, len(self.shares)) if self.shares[k]]


def grids(data: Training, card: Card, directions: Floats, given: Mapping[int, Layout]) -> list[Grid]:
    """In the order of the inputs' names, so that the order of the columns breaks no tie."""
    tables: dict[int, list[Table]] = {}
    for term in card.terms:
        tables.setdefault(term.table.column, []).append(term.table)
    names, weights = data.schema.names, data.weights / data.weights.sum()
    spreads = {j: round(sum(table.spread for table in own), 9) for j, own in tables.items()}
    strongest = sorted(tables, key=lambda j: (-spreads[j], names[j]))[:_MOST_CANDIDATES]
    return [
        _grid(j, data.schema.columns[j], data.matrix[:, j], weights, tables[j], directions[j], given.get(j))
        for j in sorted({*strongest, *given}, key=names.__getitem__)
    ]


def _grid(
    j: int, column: Column, x: Floats, weights: Floats, tables: list[Table], sign: float, given: Layout | None
) -> Grid:
    """An input in several factors has an equal part of one table in each."""
    table, x = tables[0], np.ascontiguousarray(x)
    groups = _groups(column, x, weights, table, given) if column.levels else ()
    cuts = () if column.levels else given[0] if given else _cuts(column, x, weights, table)
    size = (max(groups) + 2 if groups else len(cuts) + 1) + len(column.codes) + 1
    binned = Binned(j, cuts, groups, column.codes, (0,) * size)
    places = binned.place(x)
    shares = np.bincount(places, weights, size).astype(np.float64)
    effects = np.bincount(places, weights * table(x) * len(tables), size) / np.where(shares > 0, shares, 1.0)
    # A step lies just below each bin that has rows, so an empty bin goes with the one before it.
    filled, signs = np.flatnonzero(shares[: binned.ordinary]), np.zeros(binned.ordinary - 1)
    rises = np.diff(effects[filled])
    signs[filled[1:] - 1] = sign or np.sign(rises) * (np.abs(rises) > _FLAT)
    return Grid(binned, places, shares, effects, signs, given is not None)


def _cuts(column: Column, x: Floats, weights: Floats, table: Table) -> tuple[float, ...]:
    known = ~np.isnan(column.amounts(x))
    values, places = np.unique(x[known], return_inverse=True)
    low, high = windows(values, np.bincount(places, weights[known]).astype(np.float64))
    if len(values) > WINDOWS and len(table.knots) > 2:
        # Where the risk model jumps between neighbouring values, one cut must fall just there.
        after = values[1:-1].searchsorted(table.knots[:-1], side="right") + 1
        rises = np.abs(table.values[1:] - table.values[:-1])
        jumps = (table.knots[1:] <= values[after]) & (4 * rises > table.values.max() - table.values.min())
        for k in after[jumps].tolist():
            apart = (high < values[k]) | (low >= values[k])
            low, high = np.append(low[apart], values[k - 1]), np.append(high[apart], values[k])
    return tuple(sorted(set(round_cuts(low, high, column.unit))))


def _groups(
    column: Column, x: Floats, weights: Floats, table: Table, given: Layout | None
) -> tuple[int, ...]:
    """Ordered levels keep their order. Categories go by their risk, and equal ones stay together."""
    known = ~np.isnan(x)
    shares = np.bincount(x[known].astype(np.int64), weights[known], len(column.levels))
    groups = np.array(given[1]) if given else np.arange(len(column.levels))
    if column.kind == "category":
        effects = np.bincount(groups, shares * table.values) / np.bincount(groups, shares).clip(1e-300)
        order = np.argsort(effects, kind="stable")
        ranks = np.cumsum((np.diff(effects[order], prepend=effects[order[0]]) > _FLAT) | bool(given))
        groups = (ranks - ranks[0])[np.argsort(order)][groups]
    if not given:
        sizes = np.bincount(groups, shares).astype(np.float64)
        starts = np.unique(windows(np.arange(float(len(sizes))), sizes)[1])
        groups = np.searchsorted(starts, groups, side="right")
    return tuple(groups.tolist())
