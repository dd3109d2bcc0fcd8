"""A card's interactions: what two inputs add together, beyond their own tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskcard.core.table import Table
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Schema

_ROUNDING = 1e-13  # of a pair's largest singular value


@dataclass(frozen=True, eq=False)
class Product:
    """weight × left × right. The two tables may be of one input."""

    weight: float
    left: Table
    right: Table

    @property
    def width(self) -> int:
        """How many coefficients it has."""
        return 1

    @property
    def layers(self) -> tuple["Product", ...]:
        return (self,)

    def at(self, x: Floats, z: Floats) -> Floats:
        """The log-odds where the left input is x and the right is z. The two are broadcast together."""
        return self.weight * (self.left(x) * self.right(z))

    def shape(self, matrix: Floats) -> Floats:
        return self.left(matrix[:, self.left.column]) * self.right(matrix[:, self.right.column])

    def design(self, matrix: Floats) -> Floats:
        return self.shape(matrix)[:, None]

    def ignorance(self, matrix: Floats) -> Floats:
        """The variance from a side of which a row tells nothing."""
        sides = [(table, matrix[:, table.column]) for table in (self.left, self.right)]
        squares = [table(x) ** 2 + table.ignorance(x) ** 2 for table, x in sides]
        return self.weight**2 * (squares[0] * squares[1] - self.shape(matrix) ** 2).clip(0)

    def check(self, schema: Schema) -> None:
        self.left.check(schema)
        self.right.check(schema)
        if not np.isfinite(self.weight):
            raise ValueError("a product's weight must be finite")


@dataclass(frozen=True, eq=False)
class Pair:
    """A table of two inputs, interpolated along each as a `Table` is.

    With either input held at any value, it averages 0 over the training values of the other.
    """

    # These name the rows and the columns. Each cell is the standard deviation of its row or column.
    left: Table
    right: Table
    values: Floats  # [left's cell, right's cell]
    basis: Floats  # [left's cell, right's cell, coefficient]: how the values move with each coefficient

    @property
    def width(self) -> int:
        """How many coefficients it has."""
        return int(self.basis.shape[2])

    @cached_property
    def layers(self) -> tuple[Product, ...]:
        """Products that sum to it, the largest first. There is at least one."""
        rows, sizes, columns = np.linalg.svd(self.values, full_matrices=False)
        return tuple(
            Product(float(sizes[k]), self.left.holding(rows[:, k]), self.right.holding(columns[k]))
            for k in range(max(int((sizes > _ROUNDING * sizes[0]).sum()), 1))
        )

    def at(self, x: Floats, z: Floats) -> Floats:
        """The log-odds where the left input is x and the right is z. The two are broadcast together."""
        return self._interpolate(self.values[:, :, None], x, z)[..., 0]

    def design(self, matrix: Floats) -> Floats:
        return self._interpolate(self.basis, matrix[:, self.left.column], matrix[:, self.right.column])

    def _interpolate(self, cells: Floats, x: Floats, z: Floats) -> Floats:
        (row, down), (column, across) = self.left.place(x), self.right.place(z)
        # A new level reads zeros past the last cell, and its neighbour lies one further.
        stride = self.right.size + 2
        padded = np.zeros(((self.left.size + 2) * stride, cells.shape[2]))
        padded.reshape(-1, stride, cells.shape[2])[:-2, :-2] = cells
        corner = row * stride + column
        near, far = (
            padded.take(at, axis=0) * (1 - across[..., None])
            + padded.take(at + 1, axis=0) * across[..., None]
            for at in (corner, corner + stride)
        )
        return near + down[..., None] * (far - near)

    def ignorance(self, matrix: Floats) -> Floats:
        """The variance from an input of which a row tells nothing."""
        x, z = matrix[:, self.left.column], matrix[:, self.right.column]
        no_left, no_right = self.left.ignorance(x) > 0, self.right.ignorance(z) > 0
        either = no_left * self.right(z) + no_right * self.left(x)
        return np.where(no_left & no_right, self.left.spread, either) ** 2

    def check(self, schema: Schema) -> None:
        self.left.check(schema)
        self.right.check(schema)
        if self.left.column == self.right.column or self.left.extends or self.right.extends:
            raise ValueError("a pair needs two different inputs, and tables that end")
        shape = (self.left.size, self.right.size)
        fits = self.values.shape == shape and self.basis.ndim == 3 and self.basis.shape[:2] == shape
        if not (fits and self.width and np.isfinite(self.values).all() and np.isfinite(self.basis).all()):
            raise ValueError(f"a pair's table must be {shape[0]} × {shape[1]} numbers")


Joint = Product | Pair
