"""From a table to a centred design, and from its coefficients back to a card. Shared with `ALRM`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import chdtri

from riskcard.core.card import Card, CardFactor, Term
from riskcard.core.design_matrix import expand
from riskcard.core.joint import Product
from riskcard.core.table import Table
from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.numerics.newton import cholesky, solve
from riskcard.schema.columns import Schema
from riskcard.schema.design import AS_NUMBER, FIRST_CODE, Design
from riskcard.schema.factors import Group

_EVIDENCE_LEVEL = 0.05  # of a factor's Wald test
_EVIDENT_SQUARE = chdtri(1, _EVIDENCE_LEVEL)


@dataclass(frozen=True, eq=False)
class Coding:
    """The design's columns: the intercept, then each input's, with a mean of 0 over the training rows."""

    schema: Schema
    recipe: Design

    @classmethod
    def of(cls, schema: Schema, matrix: Floats, weights: Floats) -> "Coding":
        recipe = Design.of(schema, drop_first=True)
        blank_share = np.array([column.blank_share for column in schema.columns])[recipe.source]
        means = blank_share * recipe.fill
        for j in np.flatnonzero(schema.level_counts > 1):
            known = ~np.isnan(matrix[:, j])
            counts = np.bincount(matrix[known, j].astype(np.int64), weights[known])
            means[(recipe.source == j) & (recipe.role >= 0)] = counts[1:] / weights.sum()
        means[recipe.role <= FIRST_CODE] = [
            share for column in schema.columns for share in column.code_shares
        ]
        # Text that was never blank in training scores a blank as it does a new level: as the average.
        fill = np.where((recipe.role >= 0) & (blank_share == 0), 0.0, recipe.fill - means)
        return cls(schema, replace(recipe, centre=recipe.centre + means * recipe.scale, fill=fill))

    def design(self, matrix: Floats) -> Floats:
        design = expand(self.recipe, matrix, intercept=True)
        for j, column in enumerate(self.schema.columns):
            for k, code in enumerate(column.codes):
                design[matrix[:, j] == code, self.spans[j]] = self.bases[j][k - len(column.codes) - 1]
        return design

    @cached_property
    def spans(self) -> list[slice]:
        """Each input's columns in the design."""
        edges = 1 + np.searchsorted(self.recipe.source, np.arange(len(self.schema.columns) + 1))
        return [slice(*pair) for pair in pairwise(edges.tolist())]

    def columns_of(self, inputs: Sequence[int]) -> Ints:
        """The intercept's column, then those of the inputs, in the order given."""
        found = (k for j in inputs for k in range(self.spans[j].start, self.spans[j].stop))
        return np.array([0, *found], dtype=np.int64)

    @cached_property
    def metric(self) -> Floats:
        """The size of the coefficients is aᵀ metric a, whichever level of a text input is the reference."""
        metric = np.diag(np.append(0.0, np.ones(len(self.recipe.source))))
        for j in np.flatnonzero(self.schema.level_counts):
            span = self.spans[j]
            metric[span, span] -= 1 / (span.stop - span.start + 1)
        return metric

    @cached_property
    def to_user_units(self) -> Floats:
        """Turns the design's coefficients into those of raw numbers and 0/1 marks."""
        change = np.diag(np.append(1.0, 1 / self.recipe.scale))
        change[0, 1:] = -self.recipe.centre / self.recipe.scale
        return change

    @cached_property
    def bases(self) -> list[Floats]:
        """Each input's design columns at its knots or levels, at each code, and at blank."""
        recipe, columns, bases = self.recipe, self.schema.columns, []
        ends = np.array([(column.low, column.high) for column in columns]).reshape(-1, 2)[recipe.source].T
        raw = np.where(recipe.role == AS_NUMBER, ends, 0.0)
        at_ends = np.vstack([(raw - recipe.centre) / recipe.scale, recipe.fill])
        for column, span in zip(columns, self.spans, strict=True):
            own = slice(span.start - 1, span.stop - 1)
            if column.levels:
                marks = np.arange(len(column.levels))[:, None] == recipe.role[own]
                bases.append(np.vstack([(marks - recipe.centre[own]) / recipe.scale[own], recipe.fill[own]]))
            else:
                cells = at_ends[int(column.low == column.high) :, own]
                if column.codes:  # the number is then at its mean, and only that code's mark is set
                    marks = FIRST_CODE - np.arange(len(column.codes))[:, None] == recipe.role[own]
                    coded = np.where(recipe.role[own] == AS_NUMBER, cells[-1], marks - recipe.centre[own])
                    cells = np.vstack([cells[:-1], coded, cells[-1]])
                bases.append(cells.copy())
        return bases

    def _knots(self, j: int) -> Floats:
        column = self.schema.columns[j]
        return np.array([] if column.levels else sorted({column.low, column.high}), dtype=np.float64)

    def table(self, j: int, coef: Floats, spread: float) -> Table:
        """An input's table, from the coefficients of its own columns."""
        column = self.schema.columns[j]
        return Table.of(j, column, self._knots(j), self.bases[j] @ coef, spread, not column.levels)

    def is_line(self, j: int) -> bool:
        """Whether the input has a column for its number, which is then its first."""
        return not self.schema.columns[j].levels and self.recipe.role[self.spans[j].start - 1] == AS_NUMBER

    def card(
        self,
        groups: Sequence[Group],
        coef: Floats,
        covariance: Floats,
        design: Floats,
        weights: Floats,
        products: Sequence[Product] = (),
    ) -> Card:
        """`coef` holds the intercept, then every group's inputs in turn; `covariance` the products too."""
        factors, terms, start = [], [], 1
        for g, group in enumerate(groups):
            first = start
            for j in group.columns:
                own = coef[start : start + self.bases[j].shape[1]]
                start += len(own)
                terms.append(
                    Term(g, self.table(j, own, self._spread([j], own, design, weights)), self.bases[j])
                )
            own = coef[first:start]
            spread = (
                terms[-1].table.spread
                if len(group.columns) == 1
                else self._spread(group.columns, own, design, weights)
            )
            margin = _margin(spread, own, covariance[first:start, first:start])
            factors.append(
                CardFactor(group.name, group.label, group.levels, spread, spread > (margin or np.inf), margin)
            )
        return Card(float(coef[0]), tuple(factors), tuple(terms), tuple(products), covariance)

    def _spread(self, inputs: Sequence[int], coef: Floats, design: Floats, weights: Floats) -> float:
        if len(coef) == len(inputs) == 1 and self.is_line(inputs[0]):
            return float(abs(coef[0]))  # the column is standardised
        scores = design[:, self.columns_of(inputs)[1:]] @ coef
        return float(np.sqrt(weights @ scores**2 / weights.sum()))


def grouped_inputs(groups: Sequence[Group]) -> list[int]:
    """Every group's inputs in turn. An input in several groups appears once for each."""
    return [j for group in groups for j in group.columns]


def _margin(spread: float, coef: Floats, covariance: Floats) -> float | None:
    """Scheffé's, which allows for the score's shape being fitted too. None where nothing is known."""
    if len(coef) == 1:
        wald, critical = coef[0] ** 2 / (covariance[0, 0] or np.inf), _EVIDENT_SQUARE
    else:
        lower = cholesky(plain(covariance))
        wald = coef @ solve(lower, coef)
        critical = chdtri(np.count_nonzero(lower.diagonal() < np.inf), _EVIDENCE_LEVEL)
    return float(spread * np.sqrt(critical / wald)) if wald > 0 else None
