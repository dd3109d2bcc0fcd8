"""Least squares with no coefficient below 0. SciPy has it, but is slower to import than a fit is to run."""

import numpy as np

from riskcard.numerics.arrays import Flags, Floats

_NOISE = 1e-11  # of the steepest slope at the start
_AT_ONCE = 8  # coefficients that are freed in one round
_MOST_ROUNDS = 30  # for each coefficient


def nonnegative_least_squares(gram: Floats, target: Floats, likely: Flags | None = None) -> Floats:
    """The x ≥ 0 with the least x·gram·x − 2 target·x, for a positive definite `gram`.

    It is Lawson and Hanson's method, but starts with the `likely` coefficients free, or else with all, which
    saves most of its rounds.
    """

    def best_of(free: Flags) -> Floats:
        found = np.zeros(len(target))
        found[free] = np.linalg.solve(gram[free][:, free], target[free])
        return found

    free = np.ones(len(target), dtype=np.bool_) if likely is None else likely.copy()
    lengths = np.sqrt(gram.diagonal())
    while ((x := best_of(free))[free] <= 0).any():
        free = x > 0
    least_slope = _NOISE * np.abs(target / lengths).max(initial=0.0)
    for _ in range(_MOST_ROUNDS * len(target)):
        slopes = np.where(free, 0.0, (target - gram @ x) / lengths)
        steepest = np.argsort(-slopes)[:_AT_ONCE]
        joining = steepest[slopes[steepest] > least_slope]
        free[joining] = True
        while len(joining) and ((goal := best_of(free))[joining] <= 0).any():
            free[joining] = goal[joining] > 0
            joining = joining[free[joining]]
        if not len(joining):
            break
        while len(blocked := np.flatnonzero(free & (goal <= 0))):  # go only until one reaches 0
            shares = x[blocked] / (x[blocked] - goal[blocked])
            x += shares.min() * (goal - x)
            x[blocked[shares.argmin()]] = 0.0
            free = x > 0
            goal = best_of(free)
        x = goal
    return x
