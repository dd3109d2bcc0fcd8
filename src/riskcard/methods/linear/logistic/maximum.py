"""The maximum of the likelihood, and whether there is one."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, lapack

from riskcard.numerics.arrays import Floats
from riskcard.numerics.long_newton import LongProblem
from riskcard.numerics.newton import likelihood, newton
from riskcard.numerics.threads import in_blocks

_MOST_STEPS = 100
_LONG_FROM = 20_000_000  # multiplications in one information matrix
_SAMPLE_ROWS_A_COLUMN = 400
# A Newton step that moves no row's log-odds by 1 proves that the classes overlap: the residuals it predicts
# keep their signs and still balance. Under separation every step moves some row by 1 or more.
_SAFE_MOVE = 0.5


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows, and a ridge penalty of ½ aᵀ precision a."""

    design: Floats
    events: Floats
    weights: Floats
    precision: Floats

    def newton(
        self, start: Floats, tolerance: float, most_steps: int = _MOST_STEPS
    ) -> tuple[Floats, Floats, bool]:
        centred = np.zeros(len(start))
        return newton(
            self.design, self.events, self.weights, self.precision, centred, start, tolerance, most_steps
        )

    def log_likelihood(self, coef: Floats) -> float:
        return likelihood(self.design, self.events, self.weights, coef)[0]


@dataclass(frozen=True, eq=False)
class Maximum:
    coef: Floats
    lower: Floats  # Cholesky factor of the information there
    log_likelihood: float
    separated: bool  # the likelihood keeps rising as the coefficients run off

    @property
    def collinear(self) -> bool:
        """Whether some column may be determined by the others."""
        return not least_novelty(self.lower) > 1e-7


def least_novelty(lower: Floats) -> Floats:
    """The smallest share of a column that earlier columns leave unexplained, for each Cholesky factor."""
    pivots = np.diagonal(lower, axis1=-2, axis2=-1)
    with np.errstate(invalid="ignore"):
        shares = (pivots**2 / np.einsum("...j,...j", lower, lower)).min(axis=-1)
    return np.fmax(shares, 0.0)  # an infinite pivot gives NaN


def inverse(lower: Floats) -> Floats:
    """Of the matrix whose Cholesky factor is `lower`."""
    root = lapack.dtrtri(lower, lower=1)[0]
    return root.T @ root


def maximise(problem: Problem) -> Maximum:
    rows, width = problem.design.shape
    if rows * width**2 > _LONG_FROM:
        long = LongProblem(
            problem.precision, np.zeros(width), problem.design, problem.events, problem.weights
        )
        stride = max(rows // max(_SAMPLE_ROWS_A_COLUMN * width, rows // 32), 1)
        # A last step this small moves log-odds by about 3e-5, and leaves an error of that squared.
        top = long.maximise(stride, 1e-10 * problem.weights.sum(), np.zeros(width))
        if top and _largest_move(problem.design, top.last_step) < _SAFE_MOVE:
            return Maximum(top.coef, top.lower, top.log_likelihood, separated=False)
    near = problem.newton(np.zeros(width), 1e-9 * problem.weights.mean())[0]
    coef, lower, _ = problem.newton(near, np.inf, 1)
    moved = _largest_move(problem.design, coef - near)
    separated = not (moved < _SAFE_MOVE or problem.precision.any())
    return Maximum(coef, lower, problem.log_likelihood(coef), separated)


def _largest_move(design: Floats, step: Floats) -> float:
    return float(np.max(in_blocks(lambda rows: np.abs(design[rows] @ step).max(), len(design))))


def spanning_basis(gram: Floats, metric: Floats) -> Floats:
    """Columns that span the smallest coefficients, by `metric`, for every fit the design can give.

    `gram` is the design's weighted cross-product, intercept first. Unlike dropping the later of two
    collinear columns, this does not depend on their order.
    """
    centred = gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / gram[0, 0]
    sizes, directions = eigh(centred, metric[1:, 1:], check_finite=False)
    kept = directions[:, sizes > 1e-11 * gram.diagonal().max()]
    basis = np.zeros((len(gram), 1 + kept.shape[1]))
    basis[0, 0], basis[1:, 1:] = 1.0, kept
    return basis
