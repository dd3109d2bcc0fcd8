"""(28): the guarantee that a stated direction holds everywhere, through curves and products."""

from itertools import product

import numpy as np
from scipy.optimize import nnls

from riskcard.methods.risk.basis import Basis
from riskcard.methods.risk.likelihood import Posterior
from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Floats
from riskcard.numerics.newton import cholesky, solve


def direction_rows(basis: Basis, signs: Floats, pairs: list[tuple[int, int]]) -> Floats:
    """The directions hold exactly when these rows times the coefficients are all 0 or more.

    Between two knots the slope is linear in each partner's value, so the partners' extremes are the worst.
    """
    blocks = [np.zeros((0, basis.width + len(pairs)))]
    for j in np.flatnonzero(signs).tolist():
        steps = np.diff(basis.cells[j][: -1 - len(basis.schema.columns[j].codes)], axis=0)
        partners = {k: basis.cells[a + b - j][:, 0] for k, (a, b) in enumerate(pairs) if j in (a, b)}
        for extremes in product(*((side.min(), side.max()) for side in partners.values())):
            block = np.zeros((len(steps), basis.width + len(pairs)))
            block[:, basis.starts[j] : basis.starts[j + 1]] = steps
            block[:, [basis.width + k for k in partners]] = steps[:, :1] * extremes
            blocks.append(signs[j] * block)
    return np.vstack(blocks)


def nearest_allowed(mean: Floats, covariance: Floats, rows: Floats) -> Floats:
    """The most probable coefficients for which rows @ coefficients ≥ 0, found through the dual."""
    if (rows @ mean >= 0).all():
        return mean
    lower = cholesky(covariance)
    whitened = lower.T @ rows.T
    lengths = np.linalg.norm(whitened, axis=0)
    whitened = whitened[:, lengths > 0] / lengths[lengths > 0]
    multipliers = nnls(whitened, -lower.T @ solve(lower, mean), maxiter=30 * len(rows))[0]
    return mean + lower @ (whitened @ multipliers)


def opposed_directions(basis: Basis, signs: Floats, fit: Posterior, settings: Settings) -> tuple[str, ...]:
    """The inputs whose line the outcomes put clearly on the other side."""
    precision, natural_mean = (part[basis.lines] for part in fit.cavity())
    opposed = signs[basis.scales.inputs] * natural_mean < -settings.opposed_z * np.sqrt(precision)
    return tuple(basis.schema.names[j] for j in basis.scales.inputs[opposed])
