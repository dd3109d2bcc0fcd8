"""The paper's section 4: split the rows on each input, fit both halves, and see which coefficients change."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from riskcard.methods.linear.alrm.fitted import Adaptation
from riskcard.methods.linear.logistic.maximum import Problem, inverse
from riskcard.numerics.arrays import Flags, Floats
from riskcard.numerics.threads import in_blocks

_SHRINKAGE = 1.0  # half of a small table often separates, so every fit here has this ridge
_LEAST_DENOMINATOR = 0.5  # of Δa, in log-odds per standard deviation
_LEAST_ROWS = 10  # in each half
_WORTH_THREADS = 1_000_000  # multiplications in one Newton step


def misclassified(log_odds: Floats, events: Floats, weights: Floats) -> float:
    """The weight of the rows that a threshold of one half gets wrong: N times equation (8)."""
    return float(weights @ np.abs(events - (1 + np.sign(log_odds.round(9))) / 2))


def split_and_refit(sides: Floats, events: Floats, weights: Floats) -> Adaptation:
    """`sides` has one standardised column for each input."""
    design, size = np.column_stack([np.ones(len(sides)), sides]), sides.shape[1]
    whole = Problem(design, events, weights, np.diag([0.01] + [_SHRINKAGE] * size))
    coef = whole.newton(np.zeros(size + 1), 1e-12)[0]
    wrong = misclassified(design @ coef, events, weights)
    differences, z_scores, delta_e = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)

    def split_on(p: int) -> None:
        upper = _upper_half(sides[:, p], weights)
        if min(weights @ upper, weights @ ~upper) < _LEAST_ROWS:
            return
        (b, b_variance, b_wrong), (c, c_variance, c_wrong) = (
            _half(whole, rows, coef) for rows in (upper, ~upper)
        )
        differences[p] = np.abs(b - c)
        z_scores[p] = differences[p] / np.sqrt(b_variance + c_variance)
        delta_e[p] = (wrong - b_wrong - c_wrong) / weights.sum()

    in_blocks(
        lambda inputs: split_on(inputs.start), size, 1, worth_threads=design.size * size > _WORTH_THREADS
    )
    return Adaptation(differences / np.maximum(np.abs(coef[1:]), _LEAST_DENOMINATOR), delta_e, z_scores)


def _upper_half(values: Floats, weights: Floats) -> Flags:
    """The cut that divides the weight most evenly; of two such cuts, the one nearer the mean."""
    distinct, position = np.unique(values, return_inverse=True)
    if len(distinct) == 1:
        return position > 0
    below = np.cumsum(np.bincount(position, weights))[:-1] / weights.sum()
    return position > np.lexsort((np.abs(distinct[1:] + distinct[:-1]), np.abs(below - 0.5).round(9)))[0]


def _half(whole: Problem, rows: Flags, start: Floats) -> tuple[Floats, Floats, float]:
    half = replace(whole, design=whole.design[rows], events=whole.events[rows], weights=whole.weights[rows])
    coef, lower, _ = half.newton(start, 1e-9)
    return (
        coef[1:],
        inverse(lower).diagonal()[1:],
        misclassified(half.design @ coef, half.events, half.weights),
    )


def choose_pairs(
    tables: Adaptation, can_square: Flags, significance: float, most: int
) -> list[tuple[int, int]]:
    """Of the splits that lower the error and change a coefficient significantly, those with the largest Δa.

    A product of two inputs shows in the split on either, so a pair's two values of Δa are added.
    """
    passing = (tables.z_scores > -ndtri(significance / 2)) & (tables.delta_e[:, None] > 1e-12)
    passing[np.diag_indices(len(passing))] &= can_square
    merit = np.triu(np.where(passing | passing.T, tables.delta_a + tables.delta_a.T, 0.0))
    best = np.argsort(-merit, axis=None, kind="stable")[:most]
    return [divmod(int(k), len(merit)) for k in best if merit.flat[k] > 0]
