"""(27): each input's sides, the few functions of it that a pair's table is built from."""

from dataclasses import dataclass

import numpy as np

from riskcard.methods.risk.basis import CURVE, STEP
from riskcard.methods.risk.model import Model
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.threads import in_blocks

_BLOCK_ROWS = 1_024  # they stay in cache from one input to the next


@dataclass(frozen=True, eq=False)
class Sides:
    """Every input has the same number, the largest first. Those that it lacks are 0."""

    inputs: Ints
    sizes: Floats  # the posterior mean square of each one's own table
    weights: Floats  # [input, its basis column, side]
    variances: Floats  # [input, side]; an input's sum to 1 or less
    values: Floats  # [row, input × side]


def learn_sides(model: Model, precision: type) -> Sides:
    """For the inputs that matter most, short of categories with very many levels."""
    basis, settings = model.basis, model.prior.settings
    widths = np.diff(basis.starts)
    inputs = np.flatnonzero((widths > 0) & (basis.schema.level_counts <= settings.pair_levels))
    most = int(widths[inputs].max(initial=1))
    # Each input's block of a matrix, padded to one size with the intercept's place and then with zeros.
    used = np.arange(most) < widths[inputs, None]
    own = (basis.starts[inputs, None] + np.arange(most)) * used
    block, both = (own[:, :, None], own[:, None, :]), used[:, :, None] & used[:, None, :]
    mean, root = model.prior.fold(model.fit.mean)[own], model.prior.fold(model.fit.root).T[own]
    gram = model.gram[block] * both
    moments = (mean[:, :, None] * mean[:, None, :] + settings.side_uncertainty * root @ root.mT) * both
    sizes = np.einsum("jkl,jkl->j", moments, gram)
    if len(inputs) > settings.pair_inputs:
        kept = np.sort(np.argsort(-sizes, kind="stable")[: settings.pair_inputs])
        inputs, own, sizes, gram, moments = inputs[kept], own[kept], sizes[kept], gram[kept], moments[kept]
    kinds = basis.kind[own]

    plain = np.where(kinds == CURVE, settings.side_curves, kinds != STEP)
    plain *= (1 - settings.side_fitted_share) / np.einsum("jk,jkk->j", plain, gram)[:, None]
    kernel = settings.side_fitted_share * moments / sizes[:, None, None]
    lower = np.linalg.cholesky(kernel + (plain + 1e-10)[:, :, None] * np.eye(most))
    variances, axes = np.linalg.eigh(lower.mT @ gram @ lower)
    count = min(most, settings.most_sides)
    variances = variances[:, ::-1][:, :count]
    real = variances > 1e-9  # levels' columns sum to 0, which leaves one side that is only rounding
    weights = (lower @ axes)[:, :, ::-1][:, :, :count] * real[:, None, :]
    return Sides(inputs, sizes, weights, variances * real, _values(model, inputs, weights.astype(precision)))


def _values(model: Model, inputs: Ints, weights: Floats) -> Floats:
    design, starts = model.outcomes.design, model.basis.starts
    firsts, widths = design.position(starts[inputs]).tolist(), np.diff(starts)[inputs].tolist()
    values = np.empty((len(design), len(inputs), weights.shape[2]), weights.dtype)

    def fill(rows: slice) -> None:
        columns = design.values[rows].astype(weights.dtype, copy=False)
        for k, (first, width) in enumerate(zip(firsts, widths, strict=True)):
            np.matmul(columns[:, first : first + width], weights[k, :width], values[rows, k])

    in_blocks(fill, len(design), _BLOCK_ROWS)
    return values.reshape(len(design), weights.shape[0] * weights.shape[2])
