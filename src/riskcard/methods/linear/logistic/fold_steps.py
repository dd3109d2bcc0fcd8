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
def solve_each(lowers: Floats, gradients: Floats, active: Ints, coefs: Floats, last: Floats) -> Floats:
    """Take each active fold's step, and return twice its predicted gain.

    A fixed Hessian errs in much the same way at each step, so the step is corrected by the one before, as
    Anderson (1965) does. `last` keeps each fold's last gradient, step and point reached, or zeros.
    """
    gains = np.zeros(len(active))
    for k in range(len(active)):
        fold, gradient = active[k], gradients[k]
        step, along, length, size = solve(lowers[fold], gradient), 0.0, 0.0, 0.0
        for j in range(len(step)):
            change = gradient[j] - last[fold, 0, j]
            gains[k] += step[j] * gradient[j]
            along += step[j] * change
            length += (step[j] - last[fold, 1, j]) * change
            size += abs(last[fold, 1, j])
        # Large corrections would follow a fold that separates until its gradient vanished, as if it settled.
        back = along / length if size > 0 and abs(along) < length / 2 else 0.0
        for j in range(len(step)):
            reached = coefs[fold, j] + step[j]
            coefs[fold, j] = reached - back * (reached - last[fold, 2, j])
            last[fold, 0, j], last[fold, 1, j], last[fold, 2, j] = gradient[j], step[j], reached
    return gains
