"""The likelihood of the outcomes, and the Gaussian posterior that it gives with a set of sites."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.linalg import lapack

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
    """(11)."""

    is_long: ClassVar[bool] = False

    design: Floats
    events: Floats
    weights: Floats

    def step(self, start: Posterior, steps: int = 1, claims: Gaussian | None = None) -> Posterior:
        """Newton steps (12) under `start`'s sites and those of any claims."""
        precision, natural_mean = np.diag(start.site_precision), start.site_natural_mean
        if claims is not None:
            precision, natural_mean = precision + claims[0], natural_mean + claims[1]
        mean, lower = self._newton((precision, natural_mean), start.mean, steps)
        return replace(start, mean=mean, root=inverse_factor(lower))

    def _newton(self, prior: Gaussian, start: Floats, steps: int) -> tuple[Floats, Floats]:
        """The coefficients, and the Cholesky factor of the Hessian."""
        return newton(plain(self.design), self.events, self.weights, *prior, start, 1e-9, steps)[:2]

    def log_odds(self, coefficients: Floats) -> Floats:
        return plain(np.einsum("ij,j->i", self.design, coefficients.astype(self.design.dtype)))

    def risks(self, coefficients: Floats) -> Floats:
        return sigmoid(self.log_odds(coefficients))

    def working(self, fit: Posterior) -> tuple[Floats, Floats]:
        """Each row's weighted residual, and its curvature: the diagonal of V."""
        risks = self.risks(fit.mean)
        return self.weights * (self.events - risks), self.weights * risks * (1 - risks)

    def log_evidence(self, fit: Posterior) -> float:
        """(21)."""
        value, precision = likelihood(self.design, self.events, self.weights, fit.mean)[0], fit.site_precision
        sites = fit.mean @ (fit.site_natural_mean - precision * fit.mean / 2) + np.log(precision).sum() / 2
        return float(value + sites + np.log(fit.root.diagonal()).sum())


def inverse_factor(lower: Floats) -> Floats:
    """The root of the covariance, from the Cholesky factor of the Hessian, which it overwrites."""
    return lapack.dtrtri(lower.T, overwrite_c=True)[0].T
