"""The prior, (6) to (10): each group has its own unknown variance, and the groups inform each other of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from riskcard.methods.risk.basis import BLANK, CURVE, LEVEL, LINE, Basis, Step
from riskcard.methods.risk.design import inserted
from riskcard.methods.risk.settings import Settings
from riskcard.methods.risk.sites import Variances
from riskcard.numerics.arrays import Floats, Ints

SHARED_EFFECTS = 4  # two axes of the correlations, the long tails, the stated directions
_ABSENT = 1e-6  # stands for a variance of 0, which no site can have


@dataclass(frozen=True, eq=False)
class Prior:
    """Over the basis coefficients after the intercept, and then the shared effects."""

    settings: Settings
    loadings: Floats  # what each shared effect adds to each basis coefficient
    units: Floats  # a of (7): each coefficient's variance at the centre of the grid
    signs: Floats  # the side of a half-normal, or 0
    slots: Ints  # 2 × group, plus 1 for a curve. Coefficients in one slot share a variance.
    # The prior log odds of each step, in the coefficients' order. Steps have the slot −1.
    step_log_odds: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def is_curve(self) -> Ints:
        return np.maximum(self.slots, 0) % 2

    @cached_property
    def variances(self) -> Variances:
        return hyperprior(self.settings)

    def fold(self, coefficients: Floats) -> Floats:
        """Add the shared effects, along the last axis, into the basis coefficients that they move."""
        width = len(self.loadings)
        basis = coefficients[..., width : width + SHARED_EFFECTS] @ self.loadings.T
        basis += coefficients[..., :width]
        rest = coefficients[..., width + SHARED_EFFECTS :]
        return np.concatenate([basis, rest], axis=-1) if rest.size else basis

    def first_sites(self) -> tuple[Floats, Floats]:
        """τ and ν before the outcomes are seen."""
        precision = np.exp(-self.settings.curve * self.is_curve) / self.units
        return precision, self.settings.first_mean * self.signs * np.sqrt(precision)

    def with_steps(
        self, steps: Sequence[Step], before: Ints, signs: Floats, variance: float, log_odds: float
    ) -> "Prior":
        """(26). The steps' coefficients go `before` these."""
        settings, count = self.settings, len(steps)
        shares = np.array([step.share for step in steps]) / (1 - 2 * settings.step_tail)
        order, earlier = inserted(len(self.units), before - 1), np.flatnonzero(self.slots < 0)
        return replace(
            self,
            loadings=np.insert(self.loadings, before, 0.0, axis=0),
            units=np.append(self.units, np.full(count, variance))[order],
            signs=np.append(self.signs, signs)[order],
            slots=np.append(self.slots, np.full(count, -1))[order],
            step_log_odds=np.insert(
                self.step_log_odds, earlier.searchsorted(before - 1), log_odds + np.log(shares.clip(max=1.0))
            ),
        )


def learn_prior(basis: Basis, gram: Floats, signs: Floats, settings: Settings) -> Prior:
    """From the covariance of the basis columns and each input's stated direction, never the outcomes."""
    # An input's blank is a group of its own, apart from its line and curves or its levels.
    keys = 2 * basis.owner + (basis.kind == BLANK)
    group = (keys[1:] != keys[:-1]).cumsum() - 1
    main = (basis.kind[1:] != CURVE).nonzero()[0] + 1
    covariance, own = gram.take(main, axis=0).take(main, axis=1), group[main - 1]
    spreads = np.sqrt(covariance.diagonal())
    correlation = covariance / (spreads[:, None] * spreads)
    correlation[own[:, None] == own] = 0.0
    offsets = _offsets(basis, group, main, correlation, settings)
    # (7)
    centre = settings.centre + settings.centre_per_log_inputs * np.log(len(basis.schema.columns) / 2)
    shared = [settings.axes, settings.axes, settings.tails, settings.together]
    units = np.exp(centre + np.append(offsets[group], shared))
    # (9)
    sides = np.zeros(basis.width - 1 + SHARED_EFFECTS)
    sides[basis.lines - 1], sides[-1] = signs[basis.scales.inputs], float(signs.any())
    slots = np.append(2 * group + (basis.kind[1:] == CURVE), 2 * (len(offsets) + np.arange(SHARED_EFFECTS)))
    return Prior(settings, _loadings(basis, main, correlation, signs, settings), units, sides, slots)


def _offsets(basis: Basis, group: Ints, main: Ints, correlation: Floats, settings: Settings) -> Floats:
    """(6), for each group. `correlation` is between the `main` columns."""
    redundancy = np.log1p((correlation**2).sum(axis=1))
    offsets = settings.correlated * np.bincount(group[main - 1], redundancy) / np.bincount(group[main - 1])
    offsets[group[basis.lines - 1]] += settings.few_values * 2 / basis.scales.distinct
    offsets[group[basis.kind[1:] == LEVEL]] += settings.category
    offsets[group[basis.kind[1:] == BLANK]] += settings.blank
    return offsets


def _loadings(basis: Basis, main: Ints, correlation: Floats, signs: Floats, settings: Settings) -> Floats:
    """(8)."""
    loadings = np.zeros((basis.width, SHARED_EFFECTS))
    sizes, axes = np.linalg.eigh(correlation)
    # The diagonal is 0 here, and so each eigenvalue is 1 short of the correlations' own.
    largest = axes[:, :-3:-1] * np.sqrt(np.maximum(1 + sizes[:-3:-1] - settings.least_eigenvalue, 0.0))
    by_kind = np.where(basis.kind[main] == LINE, 1.0, settings.indicator_loading)
    loadings[main, : largest.shape[1]] = largest * by_kind[:, None]
    loadings[basis.lines, 2] = np.tanh(basis.scales.skew)
    loadings[basis.lines, 3] = signs[basis.scales.inputs]
    return loadings


@lru_cache(maxsize=1)
def hyperprior(settings: Settings) -> Variances:
    """(10)."""
    grid = np.arange(settings.grid[0], settings.grid[1] + 1.0)

    def normal(means: Floats, sd: float) -> Floats:
        density = np.exp(-(((grid - means[..., None]) / sd) ** 2) / 2) + settings.least_density
        return density / density.sum(axis=-1, keepdims=True)

    steps = np.arange(-settings.centre_steps, settings.centre_steps + 1.0)
    uneven = normal(settings.centre_sd * steps, settings.between_inputs)
    even = normal(settings.centre_sd * steps + settings.even_shift, settings.even_between_inputs)
    curve_sizes = settings.curve + settings.curve_shared_sd * np.array([[-1.0], [1.0]])
    curves = normal((curve_sizes + settings.curve_per_line * grid).clip(grid[0], grid[-1]), settings.curve_sd)
    components = np.add.outer([0.0, settings.even_log_odds], -(steps**2) / 2).ravel()
    step_grid = np.array([_ABSENT, *settings.step_sizes])
    return Variances(np.exp(grid), components, np.vstack([uneven, even]), curves, step_grid)
