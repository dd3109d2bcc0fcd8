"""The likelihood of the outcomes, and the Gaussian posterior that it gives with a set of sites."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.linalg import lapack

from riskcard.numerics.arrays import Floats, plain, sigmoid
from riskcard.numerics.newton import likelihood, newton

Gaussian = tuple[Floats, Floats]  # a precision matrix, and its product with the mean


@dataclass(frozen=True, eq=False)
class Posterior:
    """Coefficients: the intercept, the basis, the shared effects, and then any products."""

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
        root = lapack.dtrtri(lower.T, overwrite_c=True)[0].T
        return Posterior(mean, root, start.site_precision, start.site_natural_mean)

    def _newton(self, prior: Gaussian, start: Floats, steps: int) -> tuple[Floats, Floats]:
        """The coefficients, and the Cholesky factor of the Hessian."""
        return newton(plain(self.design), self.events, self.weights, *prior, start, 1e-9, steps)[:2]

    def risks(self, coefficients: Floats) -> Floats:
        return sigmoid(plain(np.einsum("ij,j->i", self.design, coefficients.astype(self.design.dtype))))

    def log_evidence(self, fit: Posterior) -> float:
        """(21)."""
        value, precision = likelihood(self.design, self.events, self.weights, fit.mean)[0], fit.site_precision
        sites = fit.mean @ (fit.site_natural_mean - precision * fit.mean / 2) + np.log(precision).sum() / 2
        return float(value + sites + np.log(fit.root.diagonal()).sum())
