"""The card: an intercept, a small table per input, and a few products of two tables.

Python, SQL, the workbook and the report's what-if all evaluate these same tables.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from riskcard.numerics.arrays import Floats, Ints, sigmoid
from riskcard.schema.columns import Column, Schema
from riskcard.schema.frame import UNSEEN

_CHUNK_CELLS = 500_000  # keeps the work on a chunk of rows in cache
_ENDLESS = 2e150  # past any training range, and short of overflow
_FAR_FROM_ZERO = 1e4  # in log-odds; a line measured from so far away would lose its digits


@dataclass(frozen=True, eq=False)
class Table:
    """A function of one input, in log-odds from the average client.

    A number is interpolated between `knots`, and the table is flat beyond them. One that `extends` is an
    endless straight line through at most two knots. Text has no knots and a value per level; a level new
    to the model scores 0. A special code is no amount, and has a value of its own.
    """

    column: int  # position in the schema
    knots: Floats
    values: Floats
    blank: float
    extends: bool = False
    codes: tuple[float, ...] = ()
    code_values: tuple[float, ...] = ()
    spread: float = 0.0  # its standard deviation over the training rows
    learnt_blank: bool = True  # whether any of them was blank

    @classmethod
    def of(
        cls, j: int, column: Column, knots: Floats, cells: Floats, spread: float, extends: bool = False
    ) -> "Table":
        """`cells` are the values at the knots or levels, then at each code, and last at blank."""
        size = len(cells) - len(column.codes) - 1
        special = column.codes, tuple(cells[size:-1].tolist())
        return cls(
            j, knots, cells[:size], float(cells[-1]), extends, *special, spread, column.blank_share > 0
        )

    def __call__(self, x: Floats) -> Floats:
        if not len(self.knots):
            cells = np.append(self.values, [self.blank, 0.0])  # UNSEEN, being −1, picks the last
            return cells[np.where(np.isnan(x), -2.0, x).astype(np.int64)]
        inside = (
            self.values[0] + self.slope * np.clip(x - self.knots[0], -_ENDLESS, _ENDLESS)
            if self.extends
            else np.interp(x, self.knots, self.values)
        )
        for code, value in zip(self.codes, self.code_values, strict=True):
            inside[x == code] = value
        return np.where(np.isnan(x), self.blank, inside)

    def ignorance(self, x: Floats) -> Floats:
        """How far the true entry may be from the one given: the table's spread, where x tells nothing."""
        unknown = np.isnan(x) & (not self.learnt_blank)
        return np.where(unknown if len(self.knots) else unknown | (x == UNSEEN), self.spread, 0.0)

    @property
    def slope(self) -> float:
        """Of a table that extends; 0 if it has one knot."""
        return float((self.values[-1] - self.values[0]) / ((self.knots[-1] - self.knots[0]) or 1.0))

    def interpolate(self, x: Floats, cells: Floats) -> Floats:
        """Evaluate several functions on this grid. `cells` has a row per value, per code, and for blank."""
        blank = np.isnan(x)
        if not len(self.knots):
            return np.vstack([cells, 0.0 * cells[0]])[np.where(blank, -2.0, x).astype(np.int64)]
        if self.codes:
            size = len(self.knots)
            found = replace(self, codes=()).interpolate(x, np.vstack([cells[:size], cells[-1]]))
            for code, row in zip(self.codes, cells[size:], strict=False):
                found[x == code] = row
            return found
        # A broken line is a sum of ramps, and one product then serves every function.
        ramps = np.empty((len(self.knots) + 1, len(x)))
        np.subtract(np.where(blank, self.knots[0], x), self.knots[:-1, None], out=ramps[:-2])
        widths = np.diff(self.knots)[:, None]
        np.clip(ramps[:-2], *((-_ENDLESS, _ENDLESS) if self.extends else (0.0, widths)), out=ramps[:-2])
        ramps[-2], ramps[-1] = ~blank, blank
        return (np.vstack([np.diff(cells[:-1], axis=0) / widths, cells[0], cells[-1]]).T @ ramps).T

    def check(self, schema: Schema) -> None:
        if not 0 <= self.column < len(schema.columns):
            raise ValueError("a table refers to an input that does not exist")
        column = schema.columns[self.column]
        size = len(column.levels) or len(self.knots)
        shapes = self.values.shape == (size,) and self.knots.shape == (0 if column.levels else size,)
        if not (size and shapes and np.isfinite([*self.values, *self.knots, self.blank]).all()):
            raise ValueError(f"the table of {column.name!r} needs one number for each knot or level")
        if self.codes != column.codes or len(self.code_values) != len(self.codes) or not self.spread >= 0:
            raise ValueError(f"the table of {column.name!r} needs a value for each code, and a spread")
        if (np.diff(self.knots) <= 0).any() or (self.extends and len(self.knots) > 2):
            raise ValueError(f"the knots of {column.name!r} must rise, and be two for a straight line")


@dataclass(frozen=True, eq=False)
class Term:
    """One input's part in one factor."""

    factor: int
    table: Table
    # How the table moves with each of its coefficients: a row per value, per code, and for blank.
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
    margin: float | None = None  # of an interval about `spread`, which leaves out 0 if there is evidence

    @property
    def interval(self) -> tuple[float, float] | None:
        """What one standard deviation of its fitted score may truly add to the log-odds."""
        return None if self.margin is None else (self.spread - self.margin, self.spread + self.margin)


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
        total = np.empty(len(matrix))
        for rows in _chunks(len(matrix), matrix.shape[1]):
            total[rows] = self._sum_tables(matrix[rows]) + self.product_scores(matrix[rows]).sum(axis=1)
        return total + self.intercept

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
        return np.vstack([np.ones(len(matrix)), *terms, *(p.shape(matrix) for p in self.products)]).T

    def standard_errors(self, matrix: Floats) -> Floats:
        """Of each row's log-odds."""
        variances = np.empty(len(matrix))
        for rows in _chunks(len(matrix), len(self.covariance)):
            design = self.design(matrix[rows]).T
            variances[rows] = np.einsum("ji,ji->i", self.covariance @ design, design)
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
            sides = [(table, matrix[:, table.column]) for table in (product.left, product.right)]
            squares = [table(x) ** 2 + table.ignorance(x) ** 2 for table, x in sides]
            variances[rows] += product.weight**2 * (
                squares[0] * squares[1] - product.shape(matrix) ** 2
            ).clip(0)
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

    def product_names(self, schema: Schema) -> list[tuple[str, str]]:
        return [(schema.names[p.left.column], schema.names[p.right.column]) for p in self.products]

    def check(self, schema: Schema) -> None:
        for term in self.terms:
            term.table.check(schema)
            fits = (
                term.basis.ndim == 2 and len(term.basis) == len(term.table.values) + len(term.table.codes) + 1
            )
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


def _chunks(rows: int, width: int) -> Iterator[slice]:
    step = max(_CHUNK_CELLS // max(width, 1), 2048)
    return (slice(start, start + step) for start in range(0, rows, step))
