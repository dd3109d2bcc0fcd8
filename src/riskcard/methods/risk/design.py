"""The design X, and all that a fit does with it. A category of very many levels is not written out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.numerics.long_newton import cross
from riskcard.numerics.threads import in_blocks


def inserted(size: int, before: Ints) -> Ints:
    """The order that moves items appended to `size` others to their places `before` those others."""
    return np.concatenate([np.arange(size), before - 0.5]).argsort(kind="stable")


@dataclass(frozen=True, eq=False)
class Design:
    values: Floats  # in single or double precision

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def position(self, columns: Any) -> Any:
        """Where these columns are in `values`."""
        return columns

    def take(self, columns: Ints) -> Floats:
        return self.values.take(self.position(columns), axis=1)

    def times(self, coefficients: Floats) -> Floats:
        """X β, for one β or for one in each column."""
        return plain(self.values @ coefficients.astype(self.values.dtype, copy=False))

    def sums(self, factors: Floats, rows: slice = slice(None)) -> Floats:
        """F X over these rows, in the lower of their precisions. F is a vector, or has one in each row."""
        values = self.values[rows]
        precision = np.float64 if factors.dtype == values.dtype == np.float64 else np.float32
        return factors.astype(precision, copy=False) @ values.astype(precision, copy=False)

    def cross(self, weights: Floats) -> Floats:
        """Xᵀ diag(weights) X."""
        return cross(self.values, weights)

    def with_columns(self, columns: Floats, before: Ints | None = None) -> "Design":
        """The new columns go last, or `before` the given ones."""
        values = self.values
        wider = np.empty((len(values), values.shape[1] + columns.shape[1]), values.dtype)

        def fill(rows: slice) -> None:
            if before is None:
                np.concatenate([values[rows], columns[rows]], 1, wider[rows])
            else:
                both = np.concatenate([values[rows], columns[rows]], 1, dtype=values.dtype)
                both.take(inserted(values.shape[1], self.position(before)), 1, wider[rows], "clip")

        in_blocks(fill, len(wider))
        return replace(self, values=wider)


@dataclass(frozen=True, eq=False)
class WideDesign(Design):
    """`values` lacks the columns (5) of some categories. Those are sparse marks, less each level's share."""

    marks: Any  # [row, level of those categories]: 1 at each of the row's levels
    shares: Sequence[Floats]  # for each category
    levels: Ints  # the levels' places in X

    @classmethod
    def of(cls, values: Floats, codes: Floats, shares: Sequence[Floats], levels: Ints) -> "WideDesign":
        """`codes` has a column for each category."""
        from scipy.sparse import csr_array  # slow to import

        rows, category = np.nonzero(~np.isnan(codes))
        firsts = np.cumsum([0, *map(len, shares)])
        cells = rows, firsts[category] + codes[rows, category].astype(np.int64)
        marks = csr_array((np.ones(len(rows), np.float32), cells), (len(values), len(levels)))
        return cls(values, marks, shares, levels)

    @property
    def width(self) -> int:
        return int(self.values.shape[1] + len(self.levels))

    @cached_property
    def _written(self) -> Ints:
        """The places in X of the columns in `values`."""
        return np.delete(np.arange(self.width), self.levels)

    @cached_property
    def _spans(self) -> list[tuple[slice, Floats]]:
        ends = np.cumsum([*map(len, self.shares)]).tolist()
        return [(slice(end - len(own), end), own) for end, own in zip(ends, self.shares, strict=True)]

    def position(self, columns: Any) -> Any:
        return columns - self.levels.searchsorted(columns)

    def times(self, coefficients: Floats) -> Floats:
        effects = coefficients[self.levels]
        for span, shares in self._spans:
            effects[span] -= shares @ effects[span]
        return super().times(coefficients[self._written]) + self.marks @ effects

    def sums(self, factors: Floats, rows: slice = slice(None)) -> Floats:
        total = np.empty((self.width, *factors.shape[:-1]))
        total[self._written] = super().sums(factors, rows).T
        total[self.levels] = self._centred(self.marks[rows].T @ factors.T)
        return total.T

    def cross(self, weights: Floats) -> Floats:
        weighted, written, levels = self.marks.T * weights, self._written, self.levels
        across = self._centred(weighted @ self.values)
        total = np.empty((self.width, self.width))
        total[np.ix_(written, written)] = super().cross(weights)
        total[np.ix_(levels, written)], total[np.ix_(written, levels)] = across, across.T
        total[np.ix_(levels, levels)] = self._centred(self._centred((weighted @ self.marks).toarray()).T)
        return total

    def _centred(self, sums: Floats) -> Floats:
        """Turn sums over each level's marks, along the first axis, into sums over its column."""
        for span, shares in self._spans:
            sums[span] -= np.multiply.outer(shares, sums[span].sum(axis=0))
        return sums

    def with_columns(self, columns: Floats, before: Ints | None = None) -> "Design":
        moved = self.levels if before is None else self.levels + before.searchsorted(self.levels, "right")
        return replace(self, values=super().with_columns(columns, before).values, levels=moved)
