"""The prior: every input has its own unknown variance, and the inputs inform each other about its size.

Given what the outcomes say about one coefficient, its variance is integrated out on a grid. The Gaussian
prior with the same effect then stands in for it, as in expectation propagation.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from riskcard.arrays import Floats, Ints
from riskcard.kernels.posterior import scale_evidence
from riskcard.models.risk.basis import BLANK, CURVE, LEVEL, LINE, Basis
from riskcard.models.risk.settings import Settings

SHARED_EFFECTS = 4  # two axes of the correlations, the long tails, the stated directions

_LOG_GRID = np.arange(-7.0, 5.0)  # log variances, about the centre
_CENTRES = np.arange(-2.0, 3.0)  # in standard deviations
_LEAST_AXIS = 1.2  # an axis with a smaller eigenvalue is chance


@dataclass(frozen=True, eq=False)
class Prior:
    """Over the basis coefficients after the intercept, and then the shared effects."""

    settings: Settings
    loadings: Floats  # what each shared effect adds to each basis coefficient
    units: Floats  # each coefficient's variance at the centre of the grid
    signs: Floats
    slots: Ints  # 2 × group, plus 1 for a curve. Coefficients in one slot share a variance.

    @property
    def is_curve(self) -> Ints:
        return self.slots % 2

    def fold(self, coefficients: Floats) -> Floats:
        """Add the shared effects, along the last axis, into the basis coefficients that they move."""
        width = len(self.loadings)
        basis = (
            coefficients[..., :width] + coefficients[..., width : width + SHARED_EFFECTS] @ self.loadings.T
        )
        return np.concatenate([basis, coefficients[..., width + SHARED_EFFECTS :]], axis=-1)

    def first_guess(self) -> tuple[Floats, Floats]:
        """Precision and pull before the outcomes are seen."""
        precision = np.exp(-self.settings.curve * self.is_curve) / self.units
        return precision, 0.5 * self.signs * np.sqrt(precision)

    def revise(self, precision: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """The stand-in prior's precision and pull, given those of each coefficient's likelihood."""
        n_slots = int(self.slots.max()) // 2 * 2 + 2
        evidence, means, variances = scale_evidence(
            precision, pull, self.units, self.signs, self.slots, np.exp(_LOG_GRID), n_slots
        )
        chances = _variance_chances(evidence, self.settings)[self.slots]
        total = 1 / np.einsum("ik,ik->i", chances, variances)
        stand_in = np.maximum(total - precision, np.exp(-_LOG_GRID[-1]) / self.units)
        mean = np.einsum("ik,ik->i", chances, means)
        return stand_in, (mean * (stand_in + precision) - pull) * np.abs(self.signs)


def _variance_chances(log_evidence: Floats, settings: Settings) -> Floats:
    """Posterior over the grid for each slot, summed over the shared centre and the shared size of curves."""
    centre_prior, line_prior, curve_prior = _grid_priors(settings)
    evidence = np.exp(np.maximum(log_evidence - log_evidence.max(axis=1, keepdims=True), -200.0))
    lines, curves = evidence[::2], evidence[1::2]
    from_curves = curves @ curve_prior.transpose(0, 2, 1)  # curve size × group × line variance
    by_group = (from_curves * lines) @ line_prior.T  # curve size × group × centre
    shared = centre_prior + np.log(by_group).sum(axis=1)
    shared = np.exp(shared - shared.max())
    to_curves = (shared[:, None, :] / (by_group * shared.sum())) @ line_prior * lines
    evidence[1::2] = (to_curves @ curve_prior).sum(axis=0) * curves
    evidence[::2] = (to_curves * from_curves).sum(axis=0)
    return evidence


@lru_cache(maxsize=1)
def _grid_priors(settings: Settings) -> tuple[Floats, Floats, Floats]:
    def normal(centres: Floats, spread: float) -> Floats:
        density = np.exp(-(((_LOG_GRID - centres[..., None]) / spread) ** 2) / 2) + 1e-12
        return density / density.sum(axis=-1, keepdims=True)

    sizes = settings.curve + settings.curve_shared_doubt * np.array([[-1.0], [1.0]])
    curves = (sizes + settings.curve_per_line * _LOG_GRID).clip(_LOG_GRID[0], _LOG_GRID[-1])
    centres = settings.centre_doubt * _CENTRES
    lines = np.vstack(
        [
            normal(centres, settings.between_inputs),
            normal(centres + settings.even_shift, settings.even_between_inputs),
        ]
    )
    centre_prior = np.add.outer([0.0, settings.even_log_odds], -(_CENTRES**2) / 2).ravel()
    return centre_prior, lines, normal(curves, settings.curve_doubt)


def learn_prior(basis: Basis, gram: Floats, signs: Floats, settings: Settings) -> Prior:
    """From the covariance of the basis columns and each input's stated direction, never the outcomes."""
    main = np.flatnonzero((basis.kind != CURVE) & (basis.owner >= 0))
    covariance = gram[np.ix_(main, main)]
    spreads = np.sqrt(covariance.diagonal())
    correlation = covariance / np.outer(spreads, spreads)
    # An input's blank is a group of its own, apart from its line and curves or its levels.
    group = np.unique(2 * basis.owner[1:] + (basis.kind[1:] == BLANK), return_inverse=True)[1]
    main_group, scales = group[main - 1], basis.scales
    correlation[main_group[:, None] == main_group] = 0.0
    overlap = np.bincount(main_group, np.log1p((correlation**2).sum(axis=1))) / np.bincount(main_group)
    offsets = settings.correlated * overlap
    offsets[group[basis.lines - 1]] += settings.few_values * 2 / scales.distinct
    offsets[group[basis.kind[1:] == LEVEL]] += settings.category
    offsets[group[basis.kind[1:] == BLANK]] += settings.blank

    loadings = np.zeros((basis.width, SHARED_EFFECTS))
    sizes, axes = np.linalg.eigh(correlation)
    for k in range(min(2, len(main))):
        loadings[main, k] = axes[:, -1 - k] * np.sqrt(max(1 + sizes[-1 - k] - _LEAST_AXIS, 0.0))
    loadings[main, :2] *= np.where(basis.kind[main] == LINE, 1.0, 1.4)[:, None]
    loadings[basis.lines, 2] = np.tanh(scales.skew)
    loadings[basis.lines, 3] = signs[scales.inputs]

    centre = settings.centre + settings.centre_per_log_inputs * np.log(len(basis.schema.columns) / 2)
    shared = [settings.axes, settings.axes, settings.tails, settings.together]
    coefficient_signs = np.zeros(basis.width - 1 + SHARED_EFFECTS)
    coefficient_signs[basis.lines - 1], coefficient_signs[-1] = signs[scales.inputs], float(signs.any())
    slots = np.append(2 * group + (basis.kind[1:] == CURVE), 2 * (len(offsets) + np.arange(SHARED_EFFECTS)))
    return Prior(
        settings, loadings, np.exp(centre + np.append(offsets[group], shared)), coefficient_signs, slots
    )
