"""The prior, (6) to (10): each group has its own unknown variance, and the groups inform each other of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from riskcard.methods.risk.basis import BLANK, CURVE, LEVEL, LINE, Basis, Step
from riskcard.methods.risk.evidence import variance_evidence
from riskcard.methods.risk.likelihood import inserted
from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Flags, Floats, Ints

SHARED_EFFECTS = 4  # two axes of the correlations, the long tails, the stated directions
_ABSENT = 1e-6  # stands for a variance of 0, which no site can have

_Cavities = tuple[Floats, Floats, Floats, Floats]  # each coefficient's s, q, a and side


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

    @property
    def is_curve(self) -> Ints:
        return self.slots.clip(0) % 2

    def fold(self, coefficients: Floats) -> Floats:
        """Add the shared effects, along the last axis, into the basis coefficients that they move."""
        width = len(self.loadings)
        basis = (
            coefficients[..., :width] + coefficients[..., width : width + SHARED_EFFECTS] @ self.loadings.T
        )
        return np.concatenate([basis, coefficients[..., width + SHARED_EFFECTS :]], axis=-1)

    def first_sites(self) -> tuple[Floats, Floats]:
        """τ and ν before the outcomes are seen."""
        precision = np.exp(-self.settings.curve * self.is_curve) / self.units
        return precision, self.settings.first_mean * self.signs * np.sqrt(precision)

    def proposed_sites(self, precision: Floats, natural_mean: Floats) -> tuple[Floats, Floats]:
        """τ′ and ν′ of (15), from each coefficient's cavity."""
        cavities = precision, natural_mean, self.units, self.signs
        if not len(self.step_log_odds):
            return self._group_sites(cavities, self.slots)
        proposed, steps, others = np.empty((2, len(precision))), self.slots < 0, self.slots >= 0
        proposed[:, others] = self._group_sites(_chosen(cavities, others), self.slots[others])
        proposed[:, steps] = self._step_sites(_chosen(cavities, steps))
        return proposed[0], proposed[1]

    def _group_sites(self, cavities: _Cavities, slots: Ints) -> tuple[Floats, Floats]:
        grid = np.exp(_hyperprior(self.settings).grid)
        evidence, *moments = variance_evidence(*cavities, slots, grid, int(slots.max()) // 2 * 2 + 2)
        return _matched(cavities, variance_posterior(evidence, self.settings)[slots], moments, grid[-1])

    def _step_sites(self, cavities: _Cavities) -> tuple[Floats, Floats]:
        """(26)."""
        grid, count = np.array([_ABSENT, *self.settings.step_sizes]), len(self.step_log_odds)
        evidence, *moments = variance_evidence(*cavities, np.arange(count), grid, count)
        evidence[:, 0] += np.log(len(grid) - 1) - self.step_log_odds
        chances = np.exp(evidence - evidence.max(axis=1, keepdims=True))
        return _matched(cavities, chances / chances.sum(axis=1, keepdims=True), moments, grid[-1])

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


def _chosen(cavities: _Cavities, which: Flags) -> _Cavities:
    return cavities[0][which], cavities[1][which], cavities[2][which], cavities[3][which]


def _matched(
    cavities: _Cavities, chances: Floats, moments: Sequence[Floats], top: float
) -> tuple[Floats, Floats]:
    """(15), from each variance's probability and moments, on a grid that ends at `top`."""
    precision, natural_mean, units, signs = cavities
    mean, variance = (np.einsum("ik,ik->i", chances, part) for part in moments)
    site = np.maximum(1 / variance - precision, 1 / (top * units))
    return site, (mean * (site + precision) - natural_mean) * np.abs(signs)


def learn_prior(basis: Basis, gram: Floats, signs: Floats, settings: Settings) -> Prior:
    """From the covariance of the basis columns and each input's stated direction, never the outcomes."""
    # An input's blank is a group of its own, apart from its line and curves or its levels.
    group = np.unique(2 * basis.owner[1:] + (basis.kind[1:] == BLANK), return_inverse=True)[1]
    main = np.flatnonzero((basis.kind != CURVE) & (basis.owner >= 0))
    covariance = gram[np.ix_(main, main)]
    spreads = np.sqrt(covariance.diagonal())
    correlation = covariance / np.outer(spreads, spreads)
    correlation[group[main - 1, None] == group[main - 1]] = 0.0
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
    for k in range(min(2, len(main))):
        # The diagonal is 0 here, and so each eigenvalue is 1 short of the correlations' own.
        loadings[main, k] = axes[:, -1 - k] * np.sqrt(max(1 + sizes[-1 - k] - settings.least_eigenvalue, 0.0))
    loadings[main, :2] *= np.where(basis.kind[main] == LINE, 1.0, settings.indicator_loading)[:, None]
    loadings[basis.lines, 2] = np.tanh(basis.scales.skew)
    loadings[basis.lines, 3] = signs[basis.scales.inputs]
    return loadings


@dataclass(frozen=True, eq=False)
class _Hyperprior:
    """(10). A component is one choice of μ and of whether effects are even."""

    grid: Floats
    components: Floats  # log probabilities, up to a constant
    lines: Floats  # [component, ℓ]
    curves: Floats  # [γ, ℓ, k]


@lru_cache(maxsize=1)
def _hyperprior(settings: Settings) -> _Hyperprior:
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
    return _Hyperprior(grid, components, np.vstack([uneven, even]), curves)


def variance_posterior(log_evidence: Floats, settings: Settings) -> Floats:
    """Each slot's posterior over the grid, with the shared unknowns of (10) summed out."""
    prior = _hyperprior(settings)
    evidence = np.exp(np.maximum(log_evidence - log_evidence.max(axis=1, keepdims=True), -200.0))
    lines, curves = evidence[::2], evidence[1::2]
    from_curves = curves @ prior.curves.transpose(0, 2, 1)  # [γ, group, ℓ]
    marginals = (from_curves * lines) @ prior.lines.T  # [γ, group, component]
    shared = prior.components + np.log(marginals).sum(axis=1)
    shared = np.exp(shared - shared.max())
    to_curves = (shared[:, None, :] / (marginals * shared.sum())) @ prior.lines * lines
    evidence[1::2] = (to_curves @ prior.curves).sum(axis=0) * curves
    evidence[::2] = (to_curves * from_curves).sum(axis=0)
    return evidence
