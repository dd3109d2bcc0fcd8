"""Sorting the training rows once, and the orders that settle ties.

Columns, levels and clients are each put in an order that follows from the data alone. Whatever is then
decided by position, a tie or a random draw, cannot depend on how the table was arranged or named.
"""

from dataclasses import dataclass

import numpy as np

from riskcard.core.class_priors import row_counts
from riskcard.core.training import Training
from riskcard.methods.trees.ranks import find_places
from riskcard.methods.trees.records import SortedRows
from riskcard.numerics.arrays import Floats, Ints, plain

_DIGITS = 10  # beyond these, sums differ with the order of their terms


@dataclass(frozen=True, eq=False)
class Sorted:
    sample: SortedRows
    keys: Floats  # per row: equal for equal inputs and outcomes, and hardly ever otherwise
    level_orders: dict[int, Ints]  # per category: its codes, in the order that `sample.order` has them

    def recoded(self) -> Floats:
        """`sample.values`, with each category's levels numbered in that order."""
        values = self.sample.values.copy()
        for j, codes in self.level_orders.items():
            values[j] = np.append(np.argsort(codes), np.nan)[np.fmin(values[j], len(codes)).astype(np.int64)]
        return values


def sort_rows(data: Training, leftmost_wins: bool = False) -> Sorted:
    """Unless the leftmost wins, a tie goes to more distinct values, then to a closer link to the outcome."""
    # Two levels part in one way only, so whether their names suggest an order must not matter.
    values, is_category = plain(data.matrix.T), data.schema.is_category | (data.schema.level_counts == 2)
    n_columns, n_rows = values.shape
    order = np.empty((n_columns + 1, n_rows), dtype=np.uint32)
    # NumPy's vectorised sort gives way to a slow one when it meets NaN.
    order[:-1] = np.argsort(np.fmin(values, np.inf))
    order[-1] = np.arange(n_rows)
    shares, events = data.weights / data.weights.sum(), data.events
    places, distinct = np.empty_like(values), np.zeros(n_columns, dtype=np.int64)
    find_places(values, order, is_category, shares, events, places, distinct)
    strengths = places @ (shares * (events - shares @ events))
    places *= places + 0.83
    keys = np.sqrt(1.3 + 2.9 * strengths + places @ shares) @ places + np.sqrt(data.labels + 2.0)
    preference = np.lexsort(
        ((places @ (shares * keys)).round(_DIGITS), -np.abs(strengths).round(_DIGITS), -distinct)
    )
    level_orders = {}
    for j in np.flatnonzero(is_category).tolist():
        count = data.schema.level_counts[j]
        codes = np.fmin(values[j], count).astype(np.int16)
        level_keys = np.bincount(codes, shares * keys, count)[:count]
        level_orders[j] = np.argsort(-level_keys.round(_DIGITS), kind="stable")
        ranks = np.append(np.argsort(level_orders[j]), count).astype(np.int16)
        order[j] = np.argsort(ranks[codes], kind="stable")
    whole = np.arange(n_rows + 1.0)
    sample = SortedRows(
        values,
        order,
        is_category,
        np.arange(n_columns) if leftmost_wins else preference,
        data.labels.astype(np.uint32),
        row_counts(data.weights),
        whole * np.log(np.maximum(whole, 1.0)),
    )
    return Sorted(sample, keys, level_orders)


def ranked(*keys: Floats) -> Ints:
    """Each item's place when sorted by the keys, the first of them deciding first."""
    order = np.lexsort([key.round(_DIGITS - 1) for key in reversed(keys)])
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places
