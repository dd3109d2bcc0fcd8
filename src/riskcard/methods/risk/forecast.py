"""Log-odds straight from the coefficients, for a fold that would use its card only once."""

from collections.abc import Sequence

import numpy as np

from riskcard.methods.risk.basis import Basis
from riskcard.methods.risk.pair_shapes import PairShapes
from riskcard.numerics.arrays import Floats
from riskcard.schema.frame import UNSEEN

_BLOCK_CELLS = 2_000_000


def log_odds(basis: Basis, pairs: Sequence[PairShapes], mean: Floats, matrix: Floats) -> Floats:
    """(1), as the card that `assemble` makes of these would give it."""
    total, size = np.empty(len(matrix)), _BLOCK_CELLS // basis.width
    for start in range(0, len(matrix), size):
        design = _design(basis, matrix[start : start + size])
        own = total[start : start + size]
        own[:] = design @ mean[: basis.width]
        for pair in pairs:
            left, right = (design[:, basis.span(j)] for j in pair.inputs)
            own += np.einsum("ik,ik->i", left @ (pair.shapes @ mean[pair.coefficients]), right)
    return total


def _design(basis: Basis, matrix: Floats) -> Floats:
    """A new level scores 0."""
    design = basis.design(matrix)
    for j in basis.schema.level_counts.nonzero()[0].tolist():
        design[matrix[:, j] == UNSEEN, basis.span(j)] = 0.0
    return design
