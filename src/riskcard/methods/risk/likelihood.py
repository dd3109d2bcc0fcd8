"""The likelihood of the outcomes, and the Gaussian posterior that it gives with a set of sites."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.linalg import lapack

from riskcard.methods.risk.spells import Spells
from riskcard.numerics.arrays import Floats, Ints, plain, sigmoid
from riskcard.numerics.newton import likelihood, newton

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
        total = 1 / self.variances
        return np.maximum(total - self.site_precision, 0.0), self.mean * total - self.site_natural_mean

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


def inserted(size: int, before: Ints) -> Ints:
    """The order that moves items appended to `size` others to their places `before` those others."""
    return np.concatenate([np.arange(size), before - 0.5]).argsort(kind="stable")


@dataclass(eq=False)
class Likelihood:
    """(11). With `spells`, it is summed over those, and `events` are the ones by the horizon."""

    is_long: ClassVar[bool] = False

    design: Floats
    events: Floats
    weights: Floats
    spells: Spells | None = field(default=None, kw_only=True)

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats]:
        """The design, events and weights that the solver sees. Offsets are a last column."""
        if (spells := self.spells) is None:
            return plain(self.design), self.events, self.weights
        design = np.column_stack([self.design[spells.rows], spells.offsets])
        return plain(design), spells.events, self.weights[spells.rows] * spells.shares

    def _held(self, coefficients: Floats) -> Floats:
        return coefficients if self.spells is None else np.append(coefficients, 1.0)

    def step(self, start: Posterior, steps: int = 1, claims: Gaussian | None = None) -> Posterior:
        """Newton steps (12) under `start`'s sites and those of any claims."""
        precision, natural_mean = np.diag(start.site_precision), start.site_natural_mean
        if claims is not None:
            precision, natural_mean = precision + claims[0], natural_mean + claims[1]
        mean, lower = self._newton((precision, natural_mean), start.mean, steps)
        return replace(start, mean=mean, root=inverse_factor(lower))

    def _newton(self, prior: Gaussian, start: Floats, steps: int) -> tuple[Floats, Floats]:
        """The coefficients, and the Cholesky factor of the Hessian."""
        mean, lower, _ = newton(*self._terms, *prior, self._held(start), 1e-9, steps)
        return mean[: len(start)], plain(lower[: len(start), : len(start)])

    def log_odds(self, coefficients: Floats) -> Floats:
        return plain(np.einsum("ij,j->i", self.design, coefficients.astype(self.design.dtype)))

    def risks(self, coefficients: Floats) -> Floats:
        return sigmoid(self.log_odds(coefficients))

    def working(self, fit: Posterior) -> tuple[Floats, Floats]:
        """Each row's weighted residual, and its curvature: the diagonal of V."""
        if (spells := self.spells) is None:
            return _working(self.events, self.weights, self.risks(fit.mean))
        risks = sigmoid(self.log_odds(fit.mean)[spells.rows] + spells.offsets)
        residuals, curvature = (
            plain(np.bincount(spells.rows, part, len(self.events)))
            for part in _working(*self._terms[1:], risks)
        )
        return residuals, curvature

    def log_evidence(self, fit: Posterior) -> float:
        """(21)."""
        terms = (self.design, self.events, self.weights) if self.spells is None else self._terms
        value, precision = likelihood(*terms, self._held(fit.mean))[0], fit.site_precision
        sites = fit.mean @ (fit.site_natural_mean - precision * fit.mean / 2) + np.log(precision).sum() / 2
        return float(value + sites + np.log(fit.root.diagonal()).sum())


def _working(events: Floats, weights: Floats, risks: Floats) -> tuple[Floats, Floats]:
    return weights * (events - risks), weights * risks * (1 - risks)


def inverse_factor(lower: Floats) -> Floats:
    """The root of the covariance, from the Cholesky factor of the Hessian, which it overwrites."""
    return lapack.dtrtri(lower.T, overwrite_c=True)[0].T
