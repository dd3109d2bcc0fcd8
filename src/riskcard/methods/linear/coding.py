"""From a table to a centred design, and from its coefficients back to a card. Shared with `ALRM`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc, chdtri

from riskcard.core.card import Card, CardFactor, Product, Table, Term
from riskcard.core.design_matrix import expand
from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.numerics.newton import cholesky, solve
from riskcard.schema.columns import Schema
from riskcard.schema.design import AS_NUMBER, IS_BLANK, Design
from riskcard.schema.factors import Group

_EVIDENCE_LEVEL = 0.1  # of a factor's Wald test; the card's intervals are 90% too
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
        # Text that was never blank in training scores a blank as it does a new level: as the average.
        fill = np.where((recipe.role >= 0) & (blank_share == 0), 0.0, recipe.fill - means)
        return cls(schema, replace(recipe, centre=recipe.centre + means * recipe.scale, fill=fill))

    def design(self, matrix: Floats) -> Floats:
        return expand(self.recipe, matrix, intercept=True)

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
        """Each input's design columns at its knots or levels, and then at blank."""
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
                bases.append(at_ends[int(column.low == column.high) :, own].copy())
        return bases

    def _knots(self, j: int) -> Floats:
        column = self.schema.columns[j]
        return np.array([] if column.levels else sorted({column.low, column.high}), dtype=np.float64)

    def table(self, j: int, coef: Floats) -> Table:
        """An input's table, from the coefficients of its own columns."""
        cells = self.bases[j] @ coef
        return Table(j, self._knots(j), cells[:-1], float(cells[-1]), not self.schema.columns[j].levels)

    def is_line(self, j: int) -> bool:
        """Whether the input has a column for its number, which is then its first."""
        return not self.schema.columns[j].levels and self.recipe.role[self.spans[j].start - 1] != IS_BLANK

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
                own = coef[start : (start := start + self.bases[j].shape[1])]
                terms.append(Term(g, self.table(j, own), self.bases[j]))
            own = coef[first:start]
            spread = self._spread(group, own, design, weights)
            evident = _is_evident(own, covariance[first:start, first:start])
            factors.append(CardFactor(group.name, group.label, group.levels, spread, evident))
        return Card(float(coef[0]), tuple(factors), tuple(terms), tuple(products), covariance)

    def _spread(self, group: Group, coef: Floats, design: Floats, weights: Floats) -> float:
        if len(coef) == len(group.columns) == 1 and self.is_line(group.columns[0]):
            return float(abs(coef[0]))  # the column is standardised
        scores = design[:, self.columns_of(group.columns)[1:]] @ coef
        return float(np.sqrt(weights @ scores**2 / weights.sum()))


def grouped_inputs(groups: Sequence[Group]) -> list[int]:
    """Every group's inputs in turn. An input in several groups appears once for each."""
    return [j for group in groups for j in group.columns]


def _is_evident(coef: Floats, covariance: Floats) -> bool:
    if len(coef) == 1:
        return bool(0 < _EVIDENT_SQUARE * covariance[0, 0] < coef[0] ** 2)
    lower = cholesky(plain(covariance))
    freedom = np.count_nonzero(lower.diagonal() < np.inf)
    return bool(freedom and chdtrc(freedom, coef @ solve(lower, coef)) < _EVIDENCE_LEVEL)
