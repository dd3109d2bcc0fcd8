"""(27) and (29): the candidate pairs' functions, and the score tests of them against a fit."""

from dataclasses import dataclass

import numpy as np

from riskcard.methods.risk.design import Design
from riskcard.methods.risk.likelihood import Posterior, inverse_factor
from riskcard.methods.risk.pair_shapes import JointColumns
from riskcard.methods.risk.sides import Sides
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.long_newton import cross
from riskcard.numerics.newton import cholesky
from riskcard.numerics.threads import in_blocks, in_threads

_BLOCK_CELLS = 1_000_000  # of the shortlist's columns, at a time


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The log posterior to second order about a fit, at that quadratic's maximum."""

    design: Design
    fit: Posterior
    curvature: Floats
    move: Floats  # from the fit to that maximum


def quadratic_at(design: Design, fit: Posterior, residuals: Floats, curvature: Floats) -> Quadratic:
    """Its Σ and V agree exactly, as those of a fit need not. Net information is then never negative."""
    root = inverse_factor(cholesky(design.cross(curvature) + np.diag(fit.site_precision)))
    gradient = design.sums(residuals) + fit.site_natural_mean - fit.site_precision * fit.mean
    move = (root @ gradient) @ root
    top = Posterior(fit.mean + move, root, fit.site_precision, fit.site_natural_mean)
    return Quadratic(design, top, curvature, move)


@dataclass(frozen=True, eq=False)
class Candidates:
    """A pair's functions are the products of a side of each input that have the most variance."""

    sides: Sides
    pairs: Ints  # two rows of positions among the sides' inputs
    left: Ints  # [pair, function]: columns of the sides' values
    right: Ints

    @classmethod
    def of(cls, sides: Sides, functions: int) -> "Candidates":
        (inputs, count), variances = sides.variances.shape, sides.variances
        a, b = pairs = np.array(np.nonzero(~np.tri(inputs, dtype=np.bool_)))
        products = (variances[a, :, None] * variances[b, None, :]).reshape(len(a), -1)
        left, right = np.divmod(np.argsort(-products, axis=1)[:, :functions], count)
        return cls(sides, pairs, a[:, None] * count + left, b[:, None] * count + right)

    def rough_tests(self, residuals: Floats, curvature: Floats) -> tuple[Floats, Floats]:
        """S and I of each [pair, function], where I takes no account of any other column."""
        values, functions = self.sides.values, (self.left, self.right)
        return cross(values, residuals)[functions], cross(values, curvature, squared=True)[functions]

    def net_information(self, at: Quadratic, pairs: Ints) -> tuple[Floats, Floats]:
        """J of (20) for each of these pairs alone, and how much of their S the fit's own move takes up."""
        shape, design = self.left[pairs].shape, at.design
        size = max(_BLOCK_CELLS // (shape[0] * shape[1]), design.width * 4)
        scale = np.sqrt(at.curvature).astype(self.sides.values.dtype)

        def block(start: int) -> tuple[Floats, Floats]:
            functions = self.functions(pairs, rows := slice(start, start + size))
            functions *= scale[rows]
            own = functions @ functions.mT
            functions *= scale[rows]
            return own, design.sums(functions.reshape(shape[0] * shape[1], -1), rows)

        own, shared = np.zeros((*shape, shape[1])), np.zeros((shape[0] * shape[1], design.width))
        for own_part, shared_part in in_threads(block, range(0, len(design), size)):
            own += own_part
            shared += shared_part
        explained = (shared @ at.fit.root.T).reshape(*shape, -1)
        return own - explained @ explained.mT, (shared @ at.move).reshape(shape)

    def functions(self, pairs: Ints, rows: slice) -> Floats:
        """[pair, function, row]."""
        values = np.ascontiguousarray(self.sides.values[rows].T)
        functions = values.take(self.left[pairs], axis=0)
        functions *= values.take(self.right[pairs], axis=0)
        return functions

    def columns(self, pairs: Ints, axes: Floats, kept: Flags) -> Floats:
        """The `kept` [pair, axis] of these sums of each pair's functions, as columns of the design."""
        values = self.sides.values
        turned, size = axes.mT.astype(values.dtype), max(_BLOCK_CELLS // kept.size, 256)
        return np.vstack(
            in_blocks(lambda rows: (turned @ self.functions(pairs, rows))[kept].T, len(values), size)
        )

    def joint(self, pair: int, axes: Floats, widths: Ints) -> JointColumns:
        """The same for one pair, in terms of the basis. `widths` counts each input's basis columns."""
        sides, (a, b) = self.sides, self.pairs[:, pair]
        first, second, count = int(sides.inputs[a]), int(sides.inputs[b]), sides.weights.shape[2]
        left = sides.weights[a, : widths[first]][:, self.left[pair] % count]
        right = sides.weights[b, : widths[second]][:, self.right[pair] % count]
        return JointColumns((first, second), (left[:, None, :] * right) @ axes)
