"""Shortcuts for long tables. They save time and memory, and are no part of the method."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from riskcard.methods.risk.basis import Basis
from riskcard.methods.risk.likelihood import Gaussian, Likelihood, inserted
from riskcard.methods.risk.spells import Spells
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.long_newton import LongProblem
from riskcard.numerics.newton import cholesky, solve
from riskcard.numerics.threads import in_blocks

_SINGLE_PRECISION_CELLS = 5_000_000
_LONG_ROWS, _LONG_ROWS_A_COLUMN = 2_000, 10
_LEAST_COLUMNS, _MOST_COLUMNS = 100, 400  # counted in judging a table's length
_SAMPLE_ROWS_A_COLUMN = 40
_QUADRATIC_REACH = 0.15  # the typical change in log-odds up to which the likelihood counts as quadratic
_FEW_ROWS = 25.0  # summed curvature; a coefficient that rests on less is watched on its own
_LAST_GAIN, _MOST_STEPS = 0.05, 50


def design_type(rows: int, basis: Basis) -> type:
    """Single precision halves the time and memory of a large design, and errs far less than its rows do."""
    return np.float32 if rows * min(basis.width, _MOST_COLUMNS) > _SINGLE_PRECISION_CELLS else np.float64


def likelihood_of(
    design: Floats, events: Floats, weights: Floats, basis: Basis, spells: Spells | None = None
) -> Likelihood:
    """One that takes the shortcuts, where the rows so outweigh the prior that revising it moves little."""
    if weights.sum() < max(_LONG_ROWS, _LONG_ROWS_A_COLUMN * design.shape[1]):
        return Likelihood(design, events, weights, spells=spells)
    return LongLikelihood(design, events, weights, basis.ranges, spells=spells)


def with_columns(
    outcomes: Likelihood, columns: Floats, basis: Basis, before: Ints | None = None
) -> Likelihood:
    """The new columns go last, or `before` the given ones."""
    design = outcomes.design
    wider = np.empty((len(design), design.shape[1] + columns.shape[1]), design.dtype)

    def fill(rows: slice) -> None:
        if before is None:
            np.concatenate([design[rows], columns[rows]], 1, wider[rows])
        else:
            both = np.concatenate([design[rows], columns[rows]], 1, dtype=design.dtype)
            both.take(inserted(design.shape[1], before), 1, wider[rows], "clip")

    in_blocks(fill, len(wider))
    return likelihood_of(wider, outcomes.events, outcomes.weights, basis, outcomes.spells)


@dataclass(frozen=True, eq=False)
class _Quadratic:
    """The log-likelihood to second order about `centre`."""

    centre: Floats
    precision: Floats
    natural_mean: Floats

    def holds_at(self, mean: Floats, ranges: Floats) -> bool:
        move = mean - self.centre
        # A rare level can move far while the typical row stays where it was.
        own = slice(1, 1 + len(ranges))
        rare = self.precision.diagonal()[own] < _FEW_ROWS * ranges**2
        if (rare & (np.abs(move[own]) * ranges > 2 * _QUADRATIC_REACH)).any():
            return False
        # The intercept's precision is the sum of all the rows' curvatures.
        return bool(move @ self.precision @ move < _QUADRATIC_REACH**2 * self.precision[0, 0])


@dataclass(eq=False)
class LongLikelihood(Likelihood):
    """Goes straight to the maximum, and reads the rows again only when the last quadratic no longer holds."""

    is_long: ClassVar[bool] = True

    ranges: Floats  # of the basis columns, which follow the intercept's
    _quadratic: _Quadratic | None = None

    def _newton(self, prior: Gaussian, start: Floats, steps: int) -> tuple[Floats, Floats]:
        precision, natural_mean = prior
        if (known := self._quadratic) is not None:
            lower = cholesky(known.precision + precision)
            if known.holds_at(mean := solve(lower, known.natural_mean + natural_mean), self.ranges):
                return mean, lower
        top = None
        if self.design.dtype == np.float32:
            stride = max(len(self.design) // (_SAMPLE_ROWS_A_COLUMN * max(len(start), _LEAST_COLUMNS)), 1)
            problem = LongProblem(self.design, self.events, self.weights, precision, natural_mean)
            top = problem.maximise(stride, _LAST_GAIN * self.weights.mean(), start)
        mean, lower = (top.coef, top.lower) if top else super()._newton(prior, start, _MOST_STEPS)
        total = lower @ lower.T
        self._quadratic = _Quadratic(mean, total - precision, total @ mean - natural_mean)
        return mean, lower
