"""Newton's method on a long table, where each information matrix costs as much as many gradients."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from riskcard.numerics.arrays import Floats, plain
from riskcard.numerics.newton import cholesky, information, likelihood, solve
from riskcard.numerics.threads import in_blocks

_BLAS_FROM = 20_000_000  # multiplications
_CHUNK_ROWS = 1_024
_MOST_STEPS = 30


def cross(design: Floats, weights: Floats) -> Floats:
    """designᵀ diag(weights) design, for a design of any length in single or double precision."""
    if design.dtype == np.float64 and design.size * design.shape[1] < _BLAS_FROM:
        return information(design, weights)
    parts = in_blocks(lambda rows: _cross(design[rows], weights[rows]), len(design), _block_rows(design))
    return np.sum(parts, axis=0)


def _block_rows(design: Floats) -> int:
    """Enough blocks to share among threads, each worth the handing over."""
    return max(len(design) // 16 + 1, 500_000 // design.shape[1])


def _cross(design: Floats, weights: Floats) -> Floats:
    total, signed = np.zeros((design.shape[1],) * 2), weights.min() < 0
    factors = (weights if signed else np.sqrt(weights)).astype(design.dtype)[:, None]
    for start in range(0, len(design), _CHUNK_ROWS):
        chunk = design[start : start + _CHUNK_ROWS]
        scaled = chunk * factors[start : start + _CHUNK_ROWS]
        total += scaled.T @ (chunk if signed else scaled)  # BLAS halves the work of a square
    return total


@dataclass(frozen=True, eq=False)
class Optimum:
    coef: Floats
    lower: Floats  # Cholesky factor of the penalised information, one `last_step` earlier
    log_likelihood: float
    last_step: Floats


@dataclass(frozen=True, eq=False)
class LongProblem:
    """Maximise the log-likelihood − ½ aᵀ precision a + natural_meanᵀ a."""

    design: Floats
    events: Floats
    weights: Floats
    precision: Floats
    natural_mean: Floats

    def maximise(self, stride: int, tolerance: float, start: Floats) -> Optimum | None:
        """Step with the information of every `stride`-th row while that works, and end with an exact step.

        `tolerance` is the gain that the last step may still have. None if full steps do not converge.
        """
        design, events = plain(self.design[::stride], self.design.dtype.type), plain(self.events[::stride])
        weights = self.weights[::stride] * (self.weights.sum() / self.weights[::stride].sum())
        if start[1:].any():
            curvature = likelihood(design, events, weights, start)[2]
            return self._maximise(start, cholesky(cross(design, curvature) + self.precision), tolerance)
        # With nothing to start from, fit the sample, to a small part of its distance from the table.
        sample = replace(self, design=design, events=events, weights=weights)
        rough = sample._maximise(start, None, len(start) * weights.mean() / 4)
        return rough and self._maximise(rough.coef, rough.lower, tolerance)

    def _maximise(self, coef: Floats, lower: Floats | None, tolerance: float) -> Optimum | None:
        value, gradient, curvature = self._at(coef)
        gain = np.inf
        for _ in range(_MOST_STEPS):
            before, exact = gain, lower is None
            if lower is not None:
                gain = float((step := solve(lower, gradient)) @ gradient) / 2
            if lower is None or not tolerance < gain < before / 3:
                lower, exact = cholesky(cross(self.design, curvature) + self.precision), True
                gain = float((step := solve(lower, gradient)) @ gradient) / 2
                if gain <= tolerance:
                    return Optimum(coef + step, lower, value + gain - self._prior(coef + step), step)
            reached = self._at(coef + step)
            if reached[0] > value:
                coef, (value, gradient, curvature) = coef + step, reached
            elif exact:
                return None
            else:
                lower = None
        return None

    def _prior(self, coef: Floats) -> float:
        return float(coef @ (self.natural_mean - self.precision @ coef / 2))

    def _at(self, coef: Floats) -> tuple[float, Floats, Floats]:
        parts = in_blocks(partial(self._block, coef), len(self.design), _block_rows(self.design))
        values, gradients, curvature = zip(*parts, strict=True)
        gradient = sum(gradients) + self.natural_mean - self.precision @ coef
        return sum(values) + self._prior(coef), gradient, np.concatenate(curvature)

    def _block(self, coef: Floats, rows: slice) -> tuple[float, Floats, Floats]:
        return likelihood(self.design[rows], self.events[rows], self.weights[rows], coef)
