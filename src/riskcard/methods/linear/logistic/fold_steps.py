"""The steps of a logistic fit, for many folds side by side."""

import numpy as np

from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.elementary import decay
from riskcard.numerics.jit import vector_kernel
from riskcard.numerics.newton import cholesky, solve


@vector_kernel
def fold_factors(design: Floats, curvature: Floats, hessian: Floats, folds: Ints, count: int) -> Floats:
    """For folds 0 to count − 1, the Cholesky factor of the information without the fold's rows."""
    width = len(hessian)
    lowers = np.empty((count, width, width))
    for fold in range(count):
        rest = hessian.copy()
        for row in range(len(design)):
            if folds[row] == fold:
                for i in range(width):
                    share = curvature[row] * design[row, i]
                    for j in range(i + 1):
                        rest[i, j] -= share * design[row, j]
        lower = cholesky(rest)
        for i in range(width):
            for j in range(width):
                lowers[fold, i, j] = lower[i, j]
            # Judged against the whole table: a column that only this fold has leaves rounding noise.
            if not lower[i, i] ** 2 > 1e-9 * hessian[i, i]:
                lowers[fold, i, i] = np.inf
    return lowers


@vector_kernel
def fold_residuals(log_odds: Floats, events: Floats, weights: Floats, folds: Ints, active: Ints) -> None:
    """Turn a row of log-odds for each active fold into weighted residuals, 0 for the fold's own rows."""
    for k in range(len(active)):
        row, fold = log_odds[k], active[k]
        for i in range(len(row)):
            odds = decay(abs(row[i]))
            residual = weights[i] * (events[i] - (1.0 if row[i] > 0 else odds) / (1.0 + odds))
            row[i] = 0.0 if folds[i] == fold else residual


@vector_kernel
def solve_each(lowers: Floats, gradients: Floats, active: Ints, coefs: Floats) -> Floats:
    """Take each active fold's step, and return twice its predicted gain."""
    gains = np.zeros(len(active))
    for k in range(len(active)):
        step = solve(lowers[active[k]], gradients[k])
        for j in range(len(step)):
            coefs[active[k], j] += step[j]
            gains[k] += step[j] * gradients[k, j]
    return gains
