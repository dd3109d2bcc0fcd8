"""The card: an intercept, a small table per input, and a few products of two tables.

Python, SQL, the workbook and the report's what-if all evaluate these same tables.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from riskcard.arrays import Floats, Ints, sigmoid
from riskcard.schema.columns import UNSEEN, Schema

_CHUNK_CELLS = 500_000  # keeps the basis of a chunk of rows in cache


@dataclass(frozen=True, eq=False)
class Table:
    """A function of one input, in log-odds from the average client.

    A number is interpolated between `knots`. Beyond them the table is flat or, if `extends`, keeps the slope
    of its end segments. Text has no knots and a value per level; a level new to the model scores 0.
    """

    column: int  # position in the schema
    knots: Floats
    values: Floats
    blank: float
    extends: bool = False

    def __call__(self, x: Floats) -> Floats:
        if len(self.knots) and not self.extends:
            return np.where(np.isnan(x), self.blank, np.interp(x, self.knots, self.values))
        return self.interpolate(x, np.append(self.values, self.blank)[:, None])[:, 0]

    def interpolate(self, x: Floats, cells: Floats) -> Floats:
        """Evaluate several functions on this grid. `cells` has a row per value, then one for blank."""
        padded = np.vstack([cells, np.zeros(cells.shape[1])])
        blank = np.isnan(x)
        if len(self.knots) < 2:
            level = np.zeros(len(x)) if len(self.knots) else np.where(x == UNSEEN, -1.0, x)
            return padded[np.where(blank, -2.0, level).astype(np.int64)]
        left: Ints = np.searchsorted(self.knots[1:-1], x, side="right")
        along = (x - self.knots[left]) / np.diff(self.knots)[left]
        if not self.extends:
            along = along.clip(0.0, 1.0)
        left[blank], along[blank] = len(self.knots), 0.0
        return padded[left] + along[:, None] * np.diff(padded, axis=0)[left]

    def check(self, schema: Schema) -> None:
        if not 0 <= self.column < len(schema.columns):
            raise ValueError("a table refers to an input that does not exist")
        column = schema.columns[self.column]
        size = len(column.levels) or len(self.knots)
        shapes = self.values.shape == (size,) and self.knots.shape == (0 if column.levels else size,)
        if not (size and shapes and np.isfinite([*self.values, *self.knots, self.blank]).all()):
            raise ValueError(f"the table of {column.name!r} needs one number for each knot or level")
        if (np.diff(self.knots) <= 0).any():
            raise ValueError(f"the knots of {column.name!r} must rise")


@dataclass(frozen=True, eq=False)
class Term:
    """One input's part in one factor."""

    factor: int
    table: Table
    # How the table moves with each of its coefficients: a row per value, then one for blank.
    basis: Floats


@dataclass(frozen=True, eq=False)
class Product:
    """An interaction: weight × left × right. The two tables may be of one input."""

    weight: float
    left: Table
    right: Table

    def shape(self, matrix: Floats) -> Floats:
        return self.left(matrix[:, self.left.column]) * self.right(matrix[:, self.right.column])


@dataclass(frozen=True)
class CardFactor:
    name: str
    label: str
    levels: tuple[str, ...]  # lowest risk first; see `level_cuts`
    spread: float  # standard deviation of its score over the training rows, whose mean is 0
    has_evidence: bool  # whether the data or knowledge tell its score apart from nothing


@dataclass(frozen=True, eq=False)
class Card:
    intercept: float
    factors: tuple[CardFactor, ...]
    terms: tuple[Term, ...]
    products: tuple[Product, ...]
    # Of the coefficients: the intercept, each term's basis columns in turn, then each product's weight.
    covariance: Floats

    def shifted(self, shift: float) -> "Card":
        return replace(self, intercept=self.intercept + shift)

    def factor_scores(self, matrix: Floats) -> Floats:
        """The hidden variables of equation (4): a column per factor."""
        scores = np.zeros((len(self.factors), len(matrix)))
        for term in self.terms:
            scores[term.factor] += term.table(matrix[:, term.table.column])
        return scores.T

    def product_scores(self, matrix: Floats) -> Floats:
        scores = [product.weight * product.shape(matrix) for product in self.products]
        return np.array(scores).reshape(len(scores), len(matrix)).T

    def log_odds(self, matrix: Floats) -> Floats:
        return (
            self.intercept + self.factor_scores(matrix).sum(axis=1) + self.product_scores(matrix).sum(axis=1)
        )

    def design(self, matrix: Floats) -> Floats:
        """How each row's log-odds moves with each coefficient."""
        terms = [term.table.interpolate(matrix[:, term.table.column], term.basis) for term in self.terms]
        return np.column_stack([np.ones(len(matrix)), *terms, *(p.shape(matrix) for p in self.products)])

    def standard_errors(self, matrix: Floats) -> Floats:
        """Of each row's log-odds."""
        variances = np.empty(len(matrix))
        step = max(_CHUNK_CELLS // len(self.covariance), 256)
        for start in range(0, len(matrix), step):
            design = self.design(matrix[start : start + step])
            variances[start : start + step] = np.einsum("ij,ij->i", design @ self.covariance, design)
        return np.sqrt(np.maximum(variances, 0.0))

    def interval(self, matrix: Floats, level: float = 0.9) -> tuple[Floats, Floats]:
        """The lowest and highest plausible risk of each row."""
        log_odds = self.log_odds(matrix)
        margin = NormalDist().inv_cdf(0.5 + level / 2) * self.standard_errors(matrix)
        return sigmoid(log_odds - margin), sigmoid(log_odds + margin)

    def spans(self) -> Iterator[slice]:
        """Where each term's coefficients lie in `covariance`."""
        start = 1
        for term in self.terms:
            yield slice(start, start := start + term.basis.shape[1])

    def table_errors(self) -> list[Floats]:
        """For each term, the standard error of each value and then of blank."""
        return [
            np.sqrt(np.maximum(((term.basis @ self.covariance[span, span]) * term.basis).sum(axis=1), 0.0))
            for term, span in zip(self.terms, self.spans(), strict=True)
        ]

    def product_names(self, schema: Schema) -> list[tuple[str, str]]:
        return [(schema.names[p.left.column], schema.names[p.right.column]) for p in self.products]

    def check(self, schema: Schema) -> None:
        for term in self.terms:
            term.table.check(schema)
            fits = term.basis.ndim == 2 and len(term.basis) == len(term.table.values) + 1
            if not (fits and np.isfinite(term.basis).all() and 0 <= term.factor < len(self.factors)):
                raise ValueError(f"the term of {schema.names[term.table.column]!r} does not fit its table")
        for product in self.products:
            product.left.check(schema)
            product.right.check(schema)
        if any(len(factor.levels) < 2 or not factor.spread >= 0 for factor in self.factors):
            raise ValueError("every factor needs two or more levels and a spread of 0 or more")
        size = 1 + sum(term.basis.shape[1] for term in self.terms) + len(self.products)
        if self.covariance.shape != (size, size) or not np.isfinite(self.covariance).all():
            raise ValueError(f"the covariance must be {size} × {size} numbers")
        if not np.isfinite([self.intercept, *(product.weight for product in self.products)]).all():
            raise ValueError("the intercept and the weights must be finite")
