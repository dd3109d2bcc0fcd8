"""The one Newton solver for logistic models: the paper's equation (3), with a Gaussian prior."""

import numpy as np

from riskcard.numerics.arrays import Floats
from riskcard.numerics.elementary import decay, log_one_plus
from riskcard.numerics.jit import vector_kernel
from riskcard.numerics.routines import add_square, factorise

_CHUNK_ROWS = 512  # a chunk of the design stays in cache between its passes
_ONE_THREAD_PRODUCT = 262_144  # OpenBLAS starts threads for a product with more multiplications
_NARROW = 64  # up to so many columns, no product is worth those threads
_LAPACK_FROM = 40  # columns
_LEAST_PIVOT = 1e-12  # squared, and as a share of the diagonal
_REUSE_WIDTH = 32  # from here a new factor costs several times a new gradient
_MOST_HALVINGS = 30


@vector_kernel
def likelihood(design: Floats, events: Floats, weights: Floats, coef: Floats) -> tuple[float, Floats, Floats]:
    """The log-likelihood, its score, and each row's curvature, the diagonal of V."""
    rows, width = design.shape
    total, gradient, curvature = 0.0, np.zeros(width), np.empty(rows)
    work = np.empty(min(rows, _CHUNK_ROWS))
    for start in range(0, rows, _CHUNK_ROWS):
        stop = min(rows, start + _CHUNK_ROWS)
        chunk, happened, weight = design[start:stop], events[start:stop], weights[start:stop]
        working_weight = curvature[start:stop]
        for i in range(len(chunk)):
            log_odds = 0.0
            for j in range(width):
                log_odds += chunk[i, j] * coef[j]
            work[i] = log_odds
        for i in range(len(chunk)):
            log_odds = work[i]
            odds = decay(abs(log_odds))
            likelier = 1.0 / (1.0 + odds)
            risk = likelier if log_odds > 0 else odds * likelier
            lead = happened[i] - 1.0 if log_odds > 0 else happened[i]
            total += weight[i] * (lead * log_odds - log_one_plus(odds))
            working_weight[i] = weight[i] * odds * likelier * likelier
            work[i] = weight[i] * (happened[i] - risk)
        for i in range(len(chunk)):
            residual = work[i]
            for j in range(width):
                gradient[j] += residual * chunk[i, j]
    return total, gradient, curvature


@vector_kernel
def information(design: Floats, curvature: Floats) -> Floats:
    """UᵀVU, for V of either sign. Each chunk's product is in the design's precision."""
    rows, width = design.shape
    step = _CHUNK_ROWS if width > _NARROW else min(_CHUNK_ROWS, _ONE_THREAD_PRODUCT // max(width * width, 1))
    total, part = np.zeros((width, width)), np.zeros((width, width), design.dtype)
    scaled, root = np.empty((min(rows, step), width), design.dtype), np.empty(1, design.dtype)
    for start in range(0, rows if width else 0, step):
        # A square takes half the work of a product. Rows that add go first, and those that subtract last.
        count, adding = min(step, rows - start), 0
        for i in range(count):
            weight = curvature[start + i]
            row, out = design[start + i], scaled[count - 1 - i + adding if weight < 0 else adding]
            root[0], adding = np.sqrt(abs(weight)), adding + (not weight < 0)
            factor = root[0]
            for j in range(width):
                out[j] = row[j] * factor
        add_square(scaled[:adding], 1.0, part)
        add_square(scaled[adding:count], -1.0, part)
        for i in range(width):
            for j in range(i + 1):
                total[i, j] += part[i, j]
                part[i, j] = 0.0
    for i in range(width):
        for j in range(i):
            total[j, i] = total[i, j]
    return total


@vector_kernel
def cholesky(matrix: Floats) -> Floats:
    """The lower factor. A column that earlier ones determine gets an infinite pivot, so solves give it 0."""
    size = len(matrix)
    lower = np.zeros((size, size))
    if size >= _LAPACK_FROM:
        for i in range(size):
            for j in range(i + 1):
                lower[i, j] = matrix[i, j]
        regular = factorise(lower)
        for i in range(size):
            regular &= lower[i, i] * lower[i, i] > _LEAST_PIVOT * matrix[i, i]
        if regular:
            return lower
    for i in range(size):
        row = lower[i]
        for j in range(i + 1):
            other, rest = lower[j], matrix[i, j]
            for k in range(j):
                rest -= row[k] * other[k]
            if j < i:
                row[j] = rest / other[j]
            else:
                row[i] = np.sqrt(rest) if rest > _LEAST_PIVOT * matrix[i, i] else np.inf
    return lower


@vector_kernel
def solve(lower: Floats, target: Floats) -> Floats:
    """The x for which lower @ lower.T @ x is the target."""
    size = len(target)
    x = np.empty(size)
    for i in range(size):
        row, rest = lower[i], target[i]
        for k in range(i):
            rest -= row[k] * x[k]
        x[i] = rest / row[i]
    for i in range(size - 1, -1, -1):
        row = lower[i]
        value = x[i] = x[i] / row[i]
        for k in range(i):
            x[k] -= row[k] * value
    return x


@vector_kernel
def invert(lower: Floats) -> Floats:
    """The inverse of a lower factor. Below a few hundred columns, this is quicker than LAPACK."""
    size = len(lower)
    inverse = np.zeros((size, size))
    for i in range(size):
        row, own, whole = inverse[i], lower[i], i - i % 4
        for k in range(0, whole, 4):  # four earlier rows in each pass
            a, b, c, d = own[k], own[k + 1], own[k + 2], own[k + 3]
            first, second, third, fourth = inverse[k], inverse[k + 1], inverse[k + 2], inverse[k + 3]
            for j in range(k + 4):
                row[j] -= a * first[j] + b * second[j] + c * third[j] + d * fourth[j]
        for k in range(whole, i):
            a, first = own[k], inverse[k]
            for j in range(k + 1):
                row[j] -= a * first[j]
        row[i], scale = 1.0, 1 / own[i]
        for j in range(i + 1):
            row[j] *= scale
    return inverse


@vector_kernel
def _penalised(
    design: Floats, events: Floats, weights: Floats, precision: Floats, natural_mean: Floats, coef: Floats
) -> tuple[float, Floats, Floats]:
    total, gradient, curvature = likelihood(design, events, weights, coef)
    for i in range(len(natural_mean)):
        penalty = 0.0
        for j in range(len(natural_mean)):
            penalty += precision[i, j] * coef[j]
        total += coef[i] * (natural_mean[i] - penalty / 2)
        gradient[i] += natural_mean[i] - penalty
    return total, gradient, curvature


@vector_kernel
def newton(
    design: Floats,
    events: Floats,
    weights: Floats,
    precision: Floats,
    natural_mean: Floats,
    start: Floats,
    tolerance: float,
    most_steps: int,
) -> tuple[Floats, Floats, bool]:
    """Maximise log-likelihood − ½ aᵀ precision a + natural_meanᵀ a.

    Returns the coefficients, the Cholesky factor of the penalised information where the last step began,
    and whether a step's predicted gain fell below `tolerance`. Coefficients beyond those of the prior are
    held where they start, which makes their columns offsets.
    """
    width = len(natural_mean)
    coef, trial = start.copy(), start.copy()
    value, gradient, curvature = _penalised(design, events, weights, precision, natural_mean, coef)
    lower = np.zeros((width, width))
    gain = 0.0
    for count in range(most_steps):
        # The last factor serves again while steps shrink fast, but never for the final step.
        reuse = width >= _REUSE_WIDTH and 0 < count < most_steps - 1
        shrunk = gain * min(width / 600, 0.3)  # the wider, the more a new factor is worth avoiding
        while True:
            if not reuse:
                hessian = information(design, curvature)
                for i in range(width):
                    for j in range(width):
                        hessian[i, j] += precision[i, j]
                lower = cholesky(hessian)
            step = solve(lower, gradient[:width])
            gain = 0.0
            for j in range(width):
                gain += step[j] * gradient[j] / 2
            if not reuse or tolerance <= gain < shrunk:
                break
            reuse = False
        length, before = 1.0, value
        for _ in range(_MOST_HALVINGS):
            for j in range(width):
                trial[j] = coef[j] + length * step[j]
            if gain < tolerance:
                return trial, lower, True
            value, gradient, curvature = _penalised(design, events, weights, precision, natural_mean, trial)
            if value >= before - 1e-12 * abs(before):
                break
            length /= 2
        coef, trial = trial, coef
    return coef, lower, False
