"""Shortcuts for long tables. They save time and memory, and are no part of the method."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from riskcard.methods.risk.basis import Basis
from riskcard.methods.risk.design import Design, WideDesign
from riskcard.methods.risk.likelihood import Gaussian, Likelihood
from riskcard.methods.risk.spells import Spells
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.long_newton import Climb, LongProblem, Optimum
from riskcard.numerics.newton import cholesky, likelihood, solve

_SINGLE_PRECISION_CELLS = 5_000_000
_LONG_ROWS, _LONG_ROWS_A_COLUMN = 2_000, 10
_LEAST_COLUMNS, _MOST_COLUMNS = 100, 400  # counted in judging a table's length
_SAMPLE_ROWS_A_COLUMN = 40
_WIDE_LEVELS = 100  # a long table does not write out the columns of a category with more
_QUADRATIC_REACH = 0.15  # the typical change in log-odds up to which the likelihood counts as quadratic
_FEW_ROWS = 25.0  # summed curvature; a coefficient that rests on less is watched on its own
_NEW_FACTOR_COLUMNS = 600  # gains must shrink by this over the width, for a factor to serve again
_LAST_GAIN, _EXACT_GAIN, _MOST_STEPS = 0.05, 1e-9, 50


def precision_for(cells: int) -> type:
    """Single precision halves the time and memory of a large matrix, and errs far less than its rows do."""
    return np.float32 if cells > _SINGLE_PRECISION_CELLS else np.float64


def design_of(basis: Basis, matrix: Floats, spare: int) -> Design:
    """A column per coefficient, then `spare` columns of zeros."""
    wide = [j for j, shares in basis.level_shares.items() if len(shares) > _WIDE_LEVELS]
    if len(matrix) < _LONG_ROWS or not wide:
        dtype = precision_for(len(matrix) * min(basis.width, _MOST_COLUMNS))
        return Design(basis.design(matrix, spare, dtype))
    shares = [basis.level_shares[j] for j in wide]
    levels = np.concatenate([basis.starts[j] + np.arange(len(basis.level_shares[j])) for j in wide])
    return WideDesign.of(basis.design(matrix, spare, without=wide), matrix[:, wide], shares, levels)


def likelihood_of(
    design: Design, events: Floats, weights: Floats, basis: Basis, spells: Spells | None = None
) -> Likelihood:
    """One that takes the shortcuts, where the rows so outweigh the prior that revising it moves little."""
    is_short = weights.sum() < max(_LONG_ROWS, _LONG_ROWS_A_COLUMN * design.width)
    if is_short and not isinstance(design, WideDesign):
        return Likelihood(design, events, weights, spells=spells)
    return LongLikelihood(design, events, weights, basis.ranges, spells=spells)


def with_columns(
    outcomes: Likelihood, columns: Floats, basis: Basis, before: Ints | None = None
) -> Likelihood:
    """The new columns go last, or `before` the given ones."""
    wider = outcomes.design.with_columns(columns, before)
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

    @property
    def _is_plain(self) -> bool:
        """Whether the design's values are the very terms that the solver's kernels take."""
        return self.spells is None and not isinstance(self.design, WideDesign)

    def value(self, coefficients: Floats) -> float:
        return (
            super().value(coefficients) if self._is_plain else self.value_at(self.design.times(coefficients))
        )

    def value_at(self, log_odds: Floats) -> float:
        events, weights = self.events, self.weights
        if (spells := self.spells) is not None:
            log_odds, events = log_odds[spells.rows] + spells.offsets, spells.events
            weights = weights[spells.rows] * spells.shares
        return likelihood(log_odds.reshape(-1, 1), events, weights, np.ones(1))[0]

    def _newton(self, prior: Gaussian, start: Floats, steps: int) -> tuple[Floats, Floats]:
        (precision, natural_mean), lower = prior, None
        if (known := self._quadratic) is not None:
            lower = cholesky(known.precision + precision)
            if known.holds_at(mean := solve(lower, known.natural_mean + natural_mean), self.ranges):
                return mean, lower
        top = self._climb(prior, start, lower)
        mean, lower = (top.coef, top.lower) if top else super()._newton(prior, start, _MOST_STEPS)
        total = lower @ lower.T
        self._quadratic = _Quadratic(mean, total - precision, total @ mean - natural_mean)
        return mean, lower

    def _climb(self, prior: Gaussian, start: Floats, lower: Floats | None) -> Optimum | None:
        """From the factor `lower`, where there is one. None leaves it to plain Newton steps."""
        design, is_single = self.design, self.design.values.dtype == np.float32
        # The wider the design, the longer an old factor is worth keeping.
        tolerance, shrink = _EXACT_GAIN, max(_NEW_FACTOR_COLUMNS / design.width, 3.0)
        if is_single or isinstance(design, WideDesign):
            tolerance, shrink = _LAST_GAIN * self.weights.mean(), 3.0
        if not self._is_plain:
            return _ByRow(*prior, self).climb(start, lower, tolerance, shrink)
        problem = LongProblem(*prior, *self._terms)
        if is_single:
            stride = max(len(design) // (_SAMPLE_ROWS_A_COLUMN * max(len(start), _LEAST_COLUMNS)), 1)
            return problem.maximise(stride, tolerance, start)
        top = problem.climb(start, lower, tolerance, shrink)
        return top if top.converged else None


@dataclass(frozen=True, eq=False)
class _ByRow(Climb):
    """Writes out neither a wide category's columns nor a copy of a row for each of its spells."""

    outcomes: LongLikelihood

    def likelihood(self, coef: Floats) -> tuple[float, Floats, Floats]:
        log_odds = self.outcomes.design.times(coef)
        residuals, curvature = self.outcomes.slopes(log_odds)
        return self.outcomes.value_at(log_odds), self.outcomes.design.sums(residuals), curvature

    def information(self, curvature: Floats) -> Floats:
        return self.outcomes.design.cross(curvature)
