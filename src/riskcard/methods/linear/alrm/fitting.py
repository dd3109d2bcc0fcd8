"""The paper's section 3 from end to end: initial states, changed states, and the constrained refit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from riskcard.core.joint import Product
from riskcard.core.table import Table
from riskcard.core.training import Training
from riskcard.methods.linear.alrm.constrained import StateError, constrained_fit
from riskcard.methods.linear.alrm.fitted import ALRMFit
from riskcard.methods.linear.alrm.search import misclassified
from riskcard.methods.linear.alrm.states import honour, judge
from riskcard.methods.linear.coding import Coding, grouped_inputs
from riskcard.methods.linear.logistic.notes import solution_notes
from riskcard.methods.linear.logistic.solution import Solution, solve_logistic
from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.schema.factors import Group
from riskcard.schema.knowledge import Placed

_DEFAULT_ROOM = 0.1  # the share of the removable state error that is left when epsilon is unset


@dataclass(frozen=True, eq=False)
class Fitting:
    data: Training
    groups: Sequence[Group]
    placed: list[Placed]
    given: Floats  # the user's states for the whole table, NaN where unknown

    @cached_property
    def coding(self) -> Coding:
        return Coding.of(self.data.schema, self.data.matrix, self.data.weights)

    @cached_property
    def design(self) -> Floats:
        return self.coding.design(self.data.matrix)

    @cached_property
    def _columns(self) -> Ints:
        """An input in several factors has coefficients in each."""
        return self.coding.columns_of(grouped_inputs(self.groups))

    @cached_property
    def _spans(self) -> list[slice]:
        widths = [len(self.coding.columns_of(group.columns)) - 1 for group in self.groups]
        return [slice(*pair) for pair in pairwise(np.cumsum([1, *widths]).tolist())]

    def sides(self) -> list[Table]:
        """Each input as one standardised column: a number as it is, and text by its fitted table."""
        data, coding, coef, sides = self.data, self.coding, np.empty(0), []
        if not all(map(coding.is_line, range(len(coding.spans)))):
            coef = solve_logistic(self.design, data.events, data.weights, coding.metric, ridge=1.0).coef
        for j, span in enumerate(coding.spans):
            own = np.eye(span.stop - span.start)[0] if coding.is_line(j) else coef[span]
            spread = np.sqrt(np.average((self.design[:, span] @ own) ** 2, weights=data.weights))
            sides.append(coding.table(j, own / spread if spread > 1e-9 else 0 * own, float(spread > 1e-9)))
        return sides

    def _extended(self, design: Floats, matrix: Floats, products: Sequence[Product]) -> Floats:
        shapes = (product.shape(matrix) for product in products)
        return plain(np.column_stack([np.take(design, self._columns, axis=1), *shapes]))

    def _metric(self, products: int) -> Floats:
        own = (self.coding.spans[j] for j in grouped_inputs(self.groups))
        return plain(block_diag(0.0, *(self.coding.metric[span, span] for span in own), *[1.0] * products))

    def fit(self, products: Sequence[Product], margin: float, epsilon: float | None, solver: str) -> ALRMFit:
        data, metric = self.data, self._metric(len(products))
        design = self._extended(self.design, data.matrix, products)
        initial = solve_logistic(design, data.events, data.weights, metric)
        self._note(initial)
        whole = data.schema.encode(data.table)
        coef, multiplier, before, after = initial.coef, 0.0, 0.0, 0.0
        if self.placed or not np.isnan(self.given).all():
            error = self._state_error(
                self._extended(self.coding.design(whole), whole, products), coef, margin
            )
            before = error(coef)
            if epsilon is None:
                epsilon = error.floor + max(_DEFAULT_ROOM * (before - error.floor), 1e-12)
            if before > epsilon:
                coef, multiplier = constrained_fit(initial.equivalent, metric, coef, error, epsilon, solver)
            after = error(coef)
        weighted = [
            replace(p, weight=float(d)) for p, d in zip(products, coef[len(self._columns) :], strict=True)
        ]
        # The states came from these same rows, so the constraint earns no narrower intervals.
        card = self.coding.card(self.groups, coef, initial.covariance, self.design, data.weights, weighted)
        findings = judge(self.placed, card, card.factor_scores(whole if self.placed else whole[:0]))
        wrong = misclassified(design @ coef, data.events, data.weights) / float(data.weights.sum())
        return ALRMFit(card, findings, wrong, before, after, float(epsilon or 0.0), multiplier, None)

    def _note(self, initial: Solution) -> None:
        data, inputs = self.data, self.coding.recipe.source[self._columns[1:] - 1]
        shared = len(self._columns) - self.design.shape[1]
        data.notes.extend(solution_notes(initial, data.schema, data.matrix, data.events, inputs, shared))

    def _state_error(self, design: Floats, coef: Floats, margin: float) -> StateError:
        """Over the training rows, and any others that the knowledge is about."""
        data = self.data
        states = np.column_stack([design[:, span] @ coef[span] for span in self._spans])
        states = np.where(np.isnan(self.given), states, self.given)
        weights = np.zeros(len(states))
        named = [rows for item in self.placed for rows in item.rows]
        weights[np.concatenate([np.flatnonzero(~np.isnan(self.given).all(axis=1)), *named])] = (
            data.weights.mean()
        )
        weights[data.rows] = data.weights
        spreads = np.sqrt(np.average(states[data.rows] ** 2, axis=0, weights=data.weights))
        states = honour(states, self.placed, self.groups, spreads, weights, margin)
        return StateError.of(design, self._spans, states, weights)
