"""How far points on the fine bins are from the risk model's log-odds, as a weighted sum of squares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.methods.points.grid import Grid
from riskcard.numerics.arrays import Floats, Ints, sigmoid

_CHUNK = 4096  # rows
_LEAST_CURVATURE = 0.005  # so that rows which are all but certain still count


@dataclass(frozen=True, eq=False)
class Objective:
    """For a value v in each bin, with the best intercept, the loss is whole − 2 v·target + v·gram·v."""

    gram: Floats
    target: Floats
    whole: float
    starts: Ints  # of each input's bins


def objective(grids: Sequence[Grid], log_odds: Floats, weights: Floats, imagined_rows: float) -> Objective:
    """A few rows hold chance likenesses between inputs, so more are imagined whose inputs are independent."""
    starts = np.cumsum([0, *(len(grid.shares) for grid in grids)])
    imagined = imagined_rows / (imagined_rows + weights.sum())
    risks = sigmoid(log_odds)
    # As the log loss weighs an error in each row.
    weights = weights * (risks * (1 - risks) + _LEAST_CURVATURE)
    weights /= weights.sum()
    centred = log_odds - weights @ log_odds
    places = (
        np.array([grid.places for grid in grids], dtype=np.int64).reshape(-1, len(weights)).T + starts[:-1]
    )
    gram, target = np.zeros((starts[-1], starts[-1])), np.zeros(starts[-1])
    for first in range(0, len(weights), _CHUNK):
        rows = slice(first, first + _CHUNK)
        design = one_hot(places[rows], starts[-1], roots := np.sqrt(weights[rows]))
        gram += design.T @ design
        target += (roots * centred[rows]) @ design
    shares = gram.diagonal().copy()
    gram -= np.outer(shares, shares)
    gram, target = (1 - imagined) * gram, (1 - imagined) * target
    whole = (1 - imagined) * weights @ centred**2
    for grid, start in zip(grids, starts.tolist(), strict=False):
        own = slice(start, start + len(grid.shares))
        block = imagined * (np.diag(shares[own]) - np.outer(shares[own], shares[own]))
        gram[own, own] += block
        target[own] += block @ grid.effects
        whole += grid.effects @ block @ grid.effects
    return Objective(gram, target, float(whole), starts)


def one_hot(places: Ints, width: int, values: Floats) -> Floats:
    """Each row's value in each of its places."""
    design = np.zeros((len(places), width))
    design[np.arange(len(places))[:, None], places] = values[:, None]
    return design
