"""Newton's method on a long table, where each information matrix costs as much as many gradients."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from riskcard.numerics.arrays import Floats, plain
from riskcard.numerics.newton import cholesky, information, likelihood, solve
from riskcard.numerics.threads import in_blocks

_THREADS_FROM = 20_000_000  # multiplications
_MOST_STEPS, _MOST_HALVINGS = 30, 20


def cross(design: Floats, weights: Floats, *, squared: bool = False) -> Floats:
    """designᵀ diag(weights) design, for a design of any length in single or double precision.

    With `squared`, each cell of the design is squared first.
    """

    def block(rows: slice) -> Floats:
        return information(design[rows] ** 2 if squared else design[rows], weights[rows])

    if design.size * design.shape[1] < _THREADS_FROM:
        return block(slice(None))
    return reduce(np.add, in_blocks(block, len(design), _block_rows(design)))


def _block_rows(design: Floats) -> int:
    """Enough blocks to share among threads, each worth the handing over."""
    return max(len(design) // 16 + 1, 500_000 // design.shape[1])


@dataclass(frozen=True, eq=False)
class Optimum:
    coef: Floats
    lower: Floats  # Cholesky factor of the penalised information, one `last_step` earlier
    log_likelihood: float
    last_step: Floats
    converged: bool


@dataclass(frozen=True, eq=False)
class Climb(ABC):
    """Maximise a log-likelihood − ½ aᵀ precision a + natural_meanᵀ a."""

    precision: Floats
    natural_mean: Floats

    @abstractmethod
    def likelihood(self, coef: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood, its score, and each row's curvature."""

    @abstractmethod
    def information(self, curvature: Floats) -> Floats:
        """The negative Hessian of the log-likelihood."""

    def climb(self, coef: Floats, lower: Floats | None, tolerance: float, shrink: float = 3.0) -> Optimum:
        """Step with the factor `lower`, or the latest one, while that works, and end with an exact step.

        `tolerance` is the gain that the last step may still have. A factor works while gains `shrink` so.
        """
        value, gradient, curvature = self._at(coef)
        gain = np.inf
        for left in reversed(range(_MOST_STEPS)):
            before, exact = gain, lower is None
            if lower is not None:
                gain = float((step := solve(lower, gradient)) @ gradient) / 2
            if lower is None or not (left and tolerance < gain < before / shrink):
                lower, exact = cholesky(self.information(curvature) + self.precision), True
                gain = float((step := solve(lower, gradient)) @ gradient) / 2
                if gain <= tolerance:
                    return Optimum(coef + step, lower, value + gain - self._prior(coef + step), step, True)
            for _ in range(_MOST_HALVINGS if exact else 1):
                if (reached := self._at(coef + step))[0] > value:
                    coef, (value, gradient, curvature) = coef + step, reached
                    break
                step = step / 2
            else:
                if exact:  # rounding hides any further gain
                    break
                lower = None
        assert lower is not None
        return Optimum(coef, lower, value - self._prior(coef), step, False)

    def _prior(self, coef: Floats) -> float:
        return float(coef @ (self.natural_mean - self.precision @ coef / 2))

    def _at(self, coef: Floats) -> tuple[float, Floats, Floats]:
        value, gradient, curvature = self.likelihood(coef)
        return value + self._prior(coef), gradient + self.natural_mean - self.precision @ coef, curvature


@dataclass(frozen=True, eq=False)
class LongProblem(Climb):
    """With the likelihood of these rows, read in threads."""

    design: Floats
    events: Floats
    weights: Floats

    def maximise(self, stride: int, tolerance: float, start: Floats) -> Optimum | None:
        """The first steps take the information of every `stride`-th row. None if they do not converge."""
        design, events = plain(self.design[::stride], self.design.dtype.type), plain(self.events[::stride])
        weights = self.weights[::stride] * (self.weights.sum() / self.weights[::stride].sum())
        if start[1:].any():
            lower = cholesky(cross(design, likelihood(design, events, weights, start)[2]) + self.precision)
        else:  # with nothing to start from, fit the sample, to a small part of its distance from the table
            sample = replace(self, design=design, events=events, weights=weights)
            if not (rough := sample.climb(start, None, len(start) * weights.mean() / 4)).converged:
                return None
            start, lower = rough.coef, rough.lower
        top = self.climb(start, lower, tolerance)
        return top if top.converged else None

    def likelihood(self, coef: Floats) -> tuple[float, Floats, Floats]:
        def block(rows: slice) -> tuple[float, Floats, Floats]:
            return likelihood(self.design[rows], self.events[rows], self.weights[rows], coef)

        parts = in_blocks(block, len(self.design), _block_rows(self.design))
        values, gradients, curvature = zip(*parts, strict=True)
        return sum(values), np.sum(gradients, axis=0), np.concatenate(curvature)

    def information(self, curvature: Floats) -> Floats:
        return cross(self.design, curvature)
