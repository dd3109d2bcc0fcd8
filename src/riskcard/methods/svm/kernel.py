"""Kernels: inner products in a space that is never built."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn.utils.extmath import row_norms

from riskcard.numerics.arrays import Floats

Points = Any  # a dense array, or a sparse matrix of counts

_BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
class Kernel:
    """x·z, (gamma x·z + coef0)^degree or exp(−gamma |x − z|²), under the solver's names for them."""

    name: Literal["linear", "poly", "rbf"]
    gamma: float
    degree: int
    coef0: float

    def __call__(self, left: Points, right: Points) -> Floats:
        products = left @ right.T
        if self.name != "rbf":
            return self._of_products(products if isinstance(products, np.ndarray) else products.toarray())
        products -= row_norms(left, squared=True)[:, None] / 2
        products -= row_norms(right, squared=True) / 2
        products *= 2 * self.gamma
        return np.exp(products.clip(-700.0, 0.0, out=products), out=products)

    def _of_products(self, products: Floats) -> Floats:
        if self.name == "linear":
            return products
        base, power = self.gamma * products + self.coef0, np.ones_like(products)
        for _ in range(self.degree):  # many times faster than a general power
            power *= base
        return power

    def radius(self, points: Points) -> float:
        """Of a ball about the origin of the kernel's space that holds every point."""
        return (
            1.0
            if self.name == "rbf"
            else float(np.sqrt(self._of_products(row_norms(points, squared=True)).max()))
        )

    def sums(self, points: Points, vectors: Points, duals: Floats) -> Floats:
        """Σ duals × kernel(point, vector), in bounded memory."""
        if self.name == "linear":
            return points @ (vectors.T @ duals)
        step = max(_BLOCK_CELLS // len(duals), 64)
        blocks = range(0, max(len(points), 1), step)
        return np.concatenate([self(points[start : start + step], vectors) @ duals for start in blocks])
