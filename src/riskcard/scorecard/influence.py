"""How much each input or factor moves the risk, measured on the model's own answers. It suits any method."""

from collections.abc import Sequence

import numpy as np

from riskcard.core.fitted import FittedModel
from riskcard.numerics.arrays import Floats

_MOST_ROWS, _SWAPS = 400, 1_600  # rows, and the pairs of them that each group is tried on


def sample_rows(fitted: FittedModel, matrix: Floats, most: int = _MOST_ROWS) -> Floats:
    """Evenly through the order of risk, so that the table's own order plays no part."""
    some = matrix[:: len(matrix) // (50 * most) + 1]
    order = np.lexsort((np.nansum(some, axis=1), fitted.probabilities(some)[:, fitted.positive].round(12)))
    return some[order[np.unique(np.linspace(0, len(order) - 1, most).round().astype(np.int64))]]


def swings(fitted: FittedModel, matrix: Floats, groups: Sequence[Sequence[int]]) -> Floats:
    """For each group of inputs: how far the probabilities move, on average, when a row takes another's
    values.
    """
    rows = sample_rows(fitted, matrix)
    times, rng = -(-_SWAPS // len(rows)), np.random.default_rng(0)
    donors = rows[np.concatenate([rng.permutation(len(rows)) for _ in range(times)])]
    given, own = np.tile(fitted.probabilities(rows), (times, 1)), np.tile(rows, (times, 1))
    moves = []
    for columns in map(list, groups):
        mixed = own.copy()
        mixed[:, columns] = donors[:, columns]
        moves.append(np.abs(fitted.probabilities(mixed) - given).sum(axis=1).mean() / 2)
    return np.array(moves)
