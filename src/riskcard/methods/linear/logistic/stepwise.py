"""Stepwise selection by AIC or BIC. An input enters or leaves with all its levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.methods.linear.coding import Coding
from riskcard.methods.linear.logistic.fitted import Step
from riskcard.methods.linear.logistic.maximum import Problem, inverse
from riskcard.numerics.arrays import Floats, plain
from riskcard.numerics.newton import cholesky, information, likelihood, solve

_MOST_TRIED = 30  # with more candidates than this, only a shortlist is refitted
_SHORTLIST = 4
_TIE = 1e-4


@dataclass(frozen=True, eq=False)
class _Model:
    inputs: frozenset[int]
    coef: Floats  # for the whole design, with 0 for inputs left out
    criterion: float


@dataclass(frozen=True, eq=False)
class Search:
    coding: Coding
    design: Floats
    events: Floats
    weights: Floats
    price: float  # of a coefficient: 2 for AIC, log(rows) for BIC

    def run(self, direction: str) -> tuple[list[int], tuple[Step, ...]]:
        """The inputs kept, and the steps that led to them."""
        everything = frozenset(range(len(self.coding.spans)))
        model = self._fit(
            frozenset() if direction == "forward" else everything, np.zeros(self.design.shape[1])
        )
        path = [Step("", model.criterion)]
        while True:
            movable = {"backward": model.inputs, "forward": everything - model.inputs, "both": everything}
            trials = {
                j: self._fit(model.inputs ^ {j}, model.coef) for j in self._tried(model, movable[direction])
            }
            best = min((trial.criterion for trial in trials.values()), default=np.inf)
            if not best < model.criterion + _TIE:
                break
            j = self._break_tie(model, [j for j, trial in trials.items() if trial.criterion < best + _TIE])
            # An input that others determine costs nothing, so it leaves at no gain; none enters at no gain.
            if j not in model.inputs and best > model.criterion - 2 * _TIE:
                break
            path.append(Step(f"{'-' if j in model.inputs else '+'} {self.coding.schema.names[j]}", best))
            model = trials[j]
        return sorted(model.inputs), tuple(path)

    def _fit(self, inputs: frozenset[int], near: Floats) -> _Model:
        columns = self.coding.columns_of(sorted(inputs))
        design = np.take(self.design, columns, axis=1)
        problem = Problem(design, self.events, self.weights, np.zeros((len(columns),) * 2))
        start = near[columns]
        if problem.log_likelihood(start) < problem.log_likelihood(0 * start):
            start = 0 * start
        coef, lower, _ = problem.newton(start, _TIE / 1000)
        if not np.isfinite(lower.diagonal()).all():
            lower = cholesky(information(design, self.weights))
        whole = np.zeros(len(near))
        whole[columns] = coef
        rank = np.count_nonzero(np.isfinite(lower.diagonal()))
        return _Model(inputs, whole, float(self.price * rank - 2 * problem.log_likelihood(coef)))

    def _break_tie(self, model: _Model, tied: Sequence[int]) -> int:
        """Leaving comes before entering. The input weakest on its own leaves, or the strongest enters."""
        if len(tied) == 1:
            return tied[0]
        leaving = [j for j in tied if j in model.inputs]
        alone = {j: self._fit(frozenset([j]), 0 * model.coef).criterion for j in leaving or tied}
        return (max if leaving else min)(alone, key=alone.__getitem__)

    def _tried(self, model: _Model, movable: frozenset[int]) -> list[int]:
        """Every candidate, or the few that Wald and score tests make the most promising."""
        if len(movable) <= _MOST_TRIED:
            return sorted(movable)
        _, gradient, curvature = likelihood(self.design, self.events, self.weights, model.coef)
        hessian = information(self.design, curvature) + 1e-6 * self.coding.metric
        columns = self.coding.columns_of(sorted(model.inputs))
        inside, covariance = np.ix_(columns, columns), np.zeros_like(hessian)
        covariance[inside] = inverse(cholesky(plain(hessian[inside])))
        unexplained = hessian - hessian @ covariance @ hessian

        def change(j: int) -> float:
            span = self.coding.spans[j]
            sign, matrix, vector = (
                (1, covariance, model.coef) if j in model.inputs else (-1, unexplained, gradient)
            )
            statistic = vector[span] @ solve(cholesky(plain(matrix[span, span])), vector[span])
            return sign * (statistic - self.price * (span.stop - span.start))

        return sorted(movable, key=change)[:_SHORTLIST]
