"""The likelihood of the outcomes, and the Gaussian posterior that it gives with a set of sites."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from riskcard.methods.risk.design import Design, inserted
from riskcard.methods.risk.sites import cavities
from riskcard.methods.risk.spells import Spells
from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.numerics.newton import invert, likelihood, newton

_LAPACK_FROM = 300  # columns

Gaussian = tuple[Floats, Floats]  # a precision matrix, and its product with the mean


@dataclass(frozen=True, eq=False)
class Posterior:
    """Coefficients: the intercept, the basis, the shared effects, and then any interactions."""

    mean: Floats
    root: Floats  # root.T @ root is the covariance
    site_precision: Floats  # τ
    site_natural_mean: Floats  # ν: the site's mean times τ

    @property
    def variances(self) -> Floats:
        return np.einsum("ij,ij->j", self.root, self.root)

    def cavity(self) -> tuple[Floats, Floats]:
        """s and q of (13)."""
        return cavities(self.mean, self.root, self.site_precision, self.site_natural_mean)

    def widened(self, variances: Floats, before: Ints | None = None) -> "Posterior":
        """With more coefficients at 0, of these prior variances. They go last, or `before` the given ones."""
        places = np.full(len(variances), len(self.mean)) if before is None else before
        order = inserted(len(self.mean), places)
        parts = (
            (self.mean, 0 * variances),
            (self.site_precision, 1 / variances),
            (self.site_natural_mean, 0 * variances),
        )
        mean, precision, natural_mean = (np.concatenate(part)[order] for part in parts)
        return Posterior(mean, self.root, precision, natural_mean)


@dataclass(eq=False)
class Likelihood:
    """(11). With `spells`, it is summed over those, and `events` are the ones by the horizon."""

    is_long: ClassVar[bool] = False

    design: Design
    events: Floats
    weights: Floats
    spells: Spells | None = field(default=None, kw_only=True)
    _worked: tuple[Posterior, tuple[Floats, Floats]] | None = field(default=None, init=False)

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats]:
        """The design, events and weights that the solver sees. Offsets are a last column."""
        if (spells := self.spells) is None:
            return self.design.values, self.events, self.weights
        design = np.column_stack([self.design.values[spells.rows], spells.offsets])
        return plain(design), spells.events, self.weights[spells.rows] * spells.shares

    def _held(self, coefficients: Floats) -> Floats:
        return coefficients if self.spells is None else np.append(coefficients, 1.0)

    def step(self, start: Posterior, steps: int = 1, claims: Gaussian | None = None) -> Posterior:
        """Newton steps (12) under `start`'s sites and those of any claims."""
        precision, natural_mean = np.diag(start.site_precision), start.site_natural_mean
        if claims is not None:
            precision, natural_mean = precision + claims[0], natural_mean + claims[1]
        mean, lower = self._newton((precision, natural_mean), start.mean, steps)
        return Posterior(mean, inverse_factor(lower), start.site_precision, start.site_natural_mean)

    def _newton(self, prior: Gaussian, start: Floats, steps: int) -> tuple[Floats, Floats]:
        """The coefficients, and the Cholesky factor of the Hessian."""
        mean, lower, _ = newton(*self._terms, *prior, self._held(start), 1e-9, steps)
        return mean[: len(start)], plain(lower[: len(start), : len(start)])

    def value(self, coefficients: Floats) -> float:
        return likelihood(*self._terms, self._held(coefficients))[0]

    def slopes(self, log_odds: Floats) -> tuple[Floats, Floats]:
        """Each row's weighted residual, and its curvature: the diagonal of V."""
        if (spells := self.spells) is None:
            return _slopes(self.events, self.weights, log_odds)
        weights = self.weights[spells.rows] * spells.shares
        residuals, curvature = (
            plain(np.bincount(spells.rows, part, len(self.events)))
            for part in _slopes(spells.events, weights, log_odds[spells.rows] + spells.offsets)
        )
        return residuals, curvature

    def working(self, fit: Posterior) -> tuple[Floats, Floats]:
        """The `slopes` at a fit. One stage after another asks for those of the same one."""
        if self._worked is None or self._worked[0] is not fit:
            self._worked = fit, self.slopes(self.design.times(fit.mean))
        return self._worked[1]

    def log_evidence(self, fit: Posterior) -> float:
        """(21)."""
        value, precision = self.value(fit.mean), fit.site_precision
        sites = fit.mean @ (fit.site_natural_mean - precision * fit.mean / 2) + np.log(precision).sum() / 2
        return float(value + sites + np.log(fit.root.diagonal()).sum())


def _slopes(events: Floats, weights: Floats, log_odds: Floats) -> tuple[Floats, Floats]:
    risks = expit(log_odds)
    return weights * (events - risks), weights * risks * (1 - risks)


def inverse_factor(lower: Floats) -> Floats:
    """The root of the covariance, from the Cholesky factor of the Hessian, which it may overwrite."""
    if len(lower) < _LAPACK_FROM:
        return invert(lower)
    return lapack.dtrtri(lower.T, overwrite_c=True)[0].T
