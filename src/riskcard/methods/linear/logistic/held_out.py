"""Every fold's fit at once. Each starts from the fit to all rows, which small folds barely move."""

import numpy as np

from riskcard.methods.linear.logistic.fold_steps import fold_factors, fold_residuals, solve_each
from riskcard.methods.linear.logistic.maximum import Problem, least_novelty, maximise
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.newton import information, likelihood

_BATCH_CELLS = 1 << 18
_MOST_STEPS = 40
_LEAST_NOVELTY = 1e-5  # a fold's schema may drop a column that is closer than this to another
_SETTLED = 1e-17  # twice a step's gain, which is the step's length in standard errors, squared


def held_out_log_odds(design: Floats, events: Floats, weights: Floats, folds: Ints) -> Floats | None:
    """Each row's log-odds by maximum likelihood without its fold; NaN where that fit does not exist."""
    rows, width = design.shape
    problem = Problem(design, events, weights / weights.mean(), np.zeros((width, width)))
    whole = maximise(problem)
    if whole.separated or least_novelty(whole.lower) < _LEAST_NOVELTY:
        return None
    curvature = likelihood(design, events, problem.weights, whole.coef)[2]
    hessian, log_odds = information(design, curvature), np.empty(rows)
    size = max(1, _BATCH_CELLS // max(rows, width * width))
    for first in range(0, folds.max() + 1, size):
        count = min(size, folds.max() + 1 - first)
        lowers = fold_factors(design, curvature, hessian, folds - first, count)
        coefs = _refit(problem, whole.coef, lowers, folds - first)
        held = (folds >= first) & (folds < first + count)
        log_odds[held] = np.einsum("ij,ij->i", design[held], coefs[folds[held] - first])
    return log_odds


def _refit(problem: Problem, start: Floats, lowers: Floats, folds: Ints) -> Floats:
    """Steps that keep each fold's first Hessian, so that all folds share two matrix products a step."""
    design, columns = problem.design, problem.design.T.copy()
    coefs, gains = np.tile(start, (len(lowers), 1)), np.full(len(lowers), np.inf)
    regular = least_novelty(lowers) > _LEAST_NOVELTY
    active, last = np.flatnonzero(regular), np.zeros((len(lowers), 3, len(start)))
    for _ in range(_MOST_STEPS):
        if not len(active):
            break
        work = coefs[active] @ columns
        fold_residuals(work, problem.events, problem.weights, folds, active)
        gain = solve_each(lowers, work @ design, active, coefs, last)
        going = (gain > _SETTLED) & (gain < 0.5 * gains[active])
        gains[active], active = gain, active[going]
    for fold in np.flatnonzero(regular & ~(gains <= _SETTLED)):
        rows = folds != fold
        found = maximise(
            Problem(design[rows], problem.events[rows], problem.weights[rows], problem.precision)
        )
        regular[fold], coefs[fold] = not (found.separated or found.collinear), found.coef
    coefs[~regular] = np.nan
    return coefs
