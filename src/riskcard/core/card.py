"""The card: an intercept, a small table per input, and a few interactions of two.

Python, SQL, the workbook and the report's what-if all evaluate these same tables.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from riskcard.core.joint import Joint
from riskcard.core.points import PointsTable
from riskcard.core.table import Table
from riskcard.numerics.arrays import Floats, Ints, sigmoid
from riskcard.numerics.threads import in_blocks
from riskcard.schema.columns import Schema
from riskcard.schema.frame import UNSEEN

_CHUNK_CELLS = 500_000  # keeps the work on a chunk of rows in cache
_FAR_FROM_ZERO = 1e4  # in log-odds; a line measured from so far away would lose its digits


@dataclass(frozen=True, eq=False)
class Term:
    """One input's part in one factor."""

    factor: int
    table: Table
    # How the table moves with each of its coefficients: a row per value, per code, and for blank.
    basis: Floats


@dataclass(frozen=True)
class CardFactor:
    name: str
    label: str
    levels: tuple[str, ...]  # lowest risk first; see `level_cuts`
    spread: float  # standard deviation of its score over the training rows, whose mean is 0
    has_evidence: bool  # whether the data or knowledge tell its score apart from nothing
    margin: float | None = None  # of an interval about `spread`, which leaves out 0 if there is evidence
    # A factor with no column has its own cuts between `levels`, and a count of outcomes behind its weight.
    cuts: tuple[float, ...] = ()
    outcomes: int | None = None

    @property
    def interval(self) -> tuple[float, float] | None:
        """What one standard deviation of its fitted score may truly add to the log-odds."""
        return None if self.margin is None else (self.spread - self.margin, self.spread + self.margin)


@dataclass(frozen=True, eq=False)
class Card:
    intercept: float
    factors: tuple[CardFactor, ...]
    terms: tuple[Term, ...]
    products: tuple[Joint, ...]  # the interactions
    # Of the coefficients: the intercept, each term's basis columns in turn, then each interaction's.
    covariance: Floats
    # Of a card in whole points. They give its risks, and the terms say the same in log-odds.
    points: PointsTable | None = None

    def shifted(self, shift: float) -> "Card":
        if self.points is None:
            return replace(self, intercept=self.intercept + shift)
        points = self.points.shifted(shift)
        if points.scale is not None:  # the base moves by whole points
            shift = points.slope * (points.base - self.points.base)
        return replace(self, intercept=self.intercept + shift, points=points)

    def factor_scores(self, matrix: Floats) -> Floats:
        """The hidden variables of equation (4): a column per factor."""
        scores = np.zeros((len(self.factors), len(matrix)))
        for term in self.terms:
            scores[term.factor] += term.table(matrix[:, term.table.column])
        return scores.T

    def product_scores(self, matrix: Floats) -> Floats:
        """A column per interaction."""
        scores = [p.at(matrix[:, p.left.column], matrix[:, p.right.column]) for p in self.products]
        return np.array(scores).reshape(len(scores), len(matrix)).T

    def log_odds(self, matrix: Floats) -> Floats:
        if self.points is not None:
            return self.points.log_odds(self.points.totals(matrix))
        return self.intercept + _by_chunk(
            lambda rows: self._sum_tables(rows) + self.product_scores(rows).sum(axis=1),
            matrix,
            matrix.shape[1],
        )

    @cached_property
    def _lines(self) -> tuple[Ints, Floats, float, list[Table]]:
        """The straight lines' columns, slopes and sum at 0, and then the other tables."""
        lines = [
            term.table
            for term in self.terms
            if term.table.extends and len(term.table.knots) and not term.table.codes
        ]
        lines = [table for table in lines if abs(table.slope * table.knots[0]) < _FAR_FROM_ZERO]
        slopes, straight = np.array([table.slope for table in lines]), set(lines)
        start = sum(
            table.values[0] - slope * table.knots[0] for table, slope in zip(lines, slopes, strict=True)
        )
        others = [term.table for term in self.terms if term.table not in straight]
        return np.array([table.column for table in lines], dtype=np.int64), slopes, float(start), others

    def _sum_tables(self, matrix: Floats) -> Floats:
        columns, slopes, start, tables = self._lines
        # One pass serves all straight lines, unless a blank spoils it.
        total = (
            np.einsum("ij,j->i", matrix, np.bincount(columns, slopes, matrix.shape[1])) + start
            if len(slopes)
            else None
        )
        if total is None or np.isnan(total).any():
            tables, total = [term.table for term in self.terms], np.zeros(len(matrix))
        for table in tables:
            total += table(matrix[:, table.column])
        return total

    def design(self, matrix: Floats) -> Floats:
        """How each row's log-odds moves with each coefficient."""
        terms = [term.table.interpolate(matrix[:, term.table.column], term.basis).T for term in self.terms]
        return np.vstack([np.ones(len(matrix)), *terms, *(p.design(matrix).T for p in self.products)]).T

    def standard_errors(self, matrix: Floats) -> Floats:
        """Of each row's log-odds."""

        def variance(rows: Floats) -> Floats:
            design = self.design(rows).T
            return np.einsum("ji,ji->i", self.covariance @ design, design)

        variances = _by_chunk(variance, matrix, len(self.covariance))
        return np.sqrt(np.maximum(variances, 0.0) + self._ignorance(matrix))

    def _ignorance(self, matrix: Floats) -> Floats:
        """The variance from inputs that are blank as no training row was, or have a new level."""
        variances = np.zeros(len(matrix))
        if not len(rows := np.flatnonzero((np.isnan(matrix) | (matrix == UNSEEN)).any(axis=1))):
            return variances
        matrix, by_input = matrix[rows], np.zeros((matrix.shape[1], len(rows)))
        for term in self.terms:  # an input in several factors has the same shape in each
            by_input[term.table.column] += term.table.ignorance(matrix[:, term.table.column])
        variances[rows] = (by_input**2).sum(axis=0)
        for product in self.products:
            variances[rows] += product.ignorance(matrix)
        return variances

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

    def product_spans(self) -> Iterator[slice]:
        """Where each interaction's coefficients lie in `covariance`."""
        start = 1 + sum(term.basis.shape[1] for term in self.terms)
        for product in self.products:
            yield slice(start, start := start + product.width)

    def product_names(self, schema: Schema) -> list[tuple[str, str]]:
        return [(schema.names[p.left.column], schema.names[p.right.column]) for p in self.products]

    def check(self, schema: Schema) -> None:
        for term in self.terms:
            term.table.check(schema)
            fits = term.basis.ndim == 2 and len(term.basis) == term.table.size
            if not (fits and np.isfinite(term.basis).all() and 0 <= term.factor < len(self.factors)):
                raise ValueError(f"the term of {schema.names[term.table.column]!r} does not fit its table")
        for product in self.products:
            product.check(schema)
        if any(len(factor.levels) < 2 or not factor.spread >= 0 for factor in self.factors):
            raise ValueError("every factor needs two or more levels and a spread of 0 or more")
        if any(factor.cuts and len(factor.cuts) != len(factor.levels) - 1 for factor in self.factors):
            raise ValueError("a factor needs one cut fewer than levels")
        size = 1 + sum(term.basis.shape[1] for term in self.terms) + sum(p.width for p in self.products)
        if self.covariance.shape != (size, size) or not np.isfinite(self.covariance).all():
            raise ValueError(f"the covariance must be {size} × {size} numbers")
        if not np.isfinite(self.intercept):
            raise ValueError("the intercept must be finite")
        if self.points is not None:
            self.points.check(schema)
            if not self._tables_match(self.points, schema):
                raise ValueError("its tables do not agree with its points")

    def _tables_match(self, points: PointsTable, schema: Schema) -> bool:
        """On rows that between them fall in every bin."""
        size = max((len(own.points) + len(own.groups) for own in points.inputs), default=1)
        rows = np.empty((size, len(schema.columns)))
        for own in points.inputs:
            cells = [*range(int(UNSEEN), len(own.groups))] if own.groups else [-1e300, *own.cuts, *own.codes]
            rows[:, own.column] = np.resize([*cells, np.nan], size)
        summed = self.intercept + self.factor_scores(rows).sum(axis=1)
        return not self.products and np.allclose(summed, self.log_odds(rows), rtol=0, atol=1e-6)


def _by_chunk(work: Callable[[Floats], Floats], matrix: Floats, width: int) -> Floats:
    """A number for each row, from work that spreads a row over `width` cells."""
    size = max(_CHUNK_CELLS // max(width, 1), 2048)
    return np.concatenate(in_blocks(lambda rows: work(matrix[rows]), len(matrix), size))
