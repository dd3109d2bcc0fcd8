"""Least squares with no coefficient below 0. SciPy has it, but is slower to import than a fit is to run."""

import numpy as np

from riskcard.numerics.arrays import Flags, Floats

_NOISE = 1e-11  # of the steepest slope at the start
_MOST_ROUNDS = 30  # for each coefficient


def nonnegative_least_squares(gram: Floats, target: Floats) -> Floats:
    """The x ≥ 0 with the least x·gram·x − 2 target·x, for a positive definite `gram`.

    It is Lawson and Hanson's method, but starts with every coefficient free, which saves most of its rounds.
    """

    def best_of(free: Flags) -> Floats:
        found = np.zeros(len(target))
        found[free] = np.linalg.solve(gram[free][:, free], target[free])
        return found

    free, lengths = np.ones(len(target), dtype=np.bool_), np.sqrt(gram.diagonal())
    while ((x := best_of(free))[free] <= 0).any():
        free = x > 0
    least_slope = _NOISE * np.abs(target / lengths).max(initial=0.0)
    for _ in range(_MOST_ROUNDS * len(target)):
        slopes = np.where(free, 0.0, (target - gram @ x) / lengths)
        steepest = slopes.argmax()
        free[steepest] = True
        if slopes[steepest] <= least_slope or (goal := best_of(free))[steepest] <= 0:
            break
        while len(blocked := np.flatnonzero(free & (goal <= 0))):  # go only until one reaches 0
            shares = x[blocked] / (x[blocked] - goal[blocked])
            x += shares.min() * (goal - x)
            x[blocked[shares.argmin()]] = 0.0
            free = x > 0
            goal = best_of(free)
        x = goal
    return x
