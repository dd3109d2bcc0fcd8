"""A finite fit for any design: by maximum likelihood where that exists, else the nearest thing to it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from riskcard.methods.linear.logistic.firth import climb, firth_point, with_pseudo_rows
from riskcard.methods.linear.logistic.maximum import Problem, inverse, maximise, spanning_basis
from riskcard.numerics.arrays import Floats, plain
from riskcard.numerics.newton import cholesky, information, likelihood


@dataclass(frozen=True, eq=False)
class Solution:
    coef: Floats
    covariance: Floats
    log_likelihood: float
    kind: Literal["maximum likelihood", "Firth", "ridge"]
    # Its plain Newton fit is `coef`: it holds the ridge, or Firth's penalty as pseudo-rows.
    equivalent: Problem
    basis: Floats  # its columns span the coefficients that the data can tell apart
    runaway: Floats | None = None  # under separation, where maximum likelihood was heading
    too_wide: bool = False  # there are more coefficients than distinct rows

    @property
    def rank(self) -> int:
        return self.basis.shape[1]


def solve_logistic(
    design: Floats,
    events: Floats,
    weights: Floats,
    metric: Floats,
    *,
    ridge: float = 0.0,
    firth: bool = False,
) -> Solution:
    """`metric` measures the coefficients: for the ridge, and to choose among fits that are equally good."""
    width = design.shape[1]
    if too_wide := not ridge and _has_fewer_rows_than(design, events, width):
        # Firth's fit would reproduce the rows' noise. This prior gives the log-odds a variance of about 1.
        ridge, firth = width - 1.0, False
    problem = Problem(design, events, weights, ridge * metric)
    found, basis, reduced = maximise(problem), np.eye(width), problem
    if found.collinear and not ridge:
        basis = spanning_basis(information(design, weights), metric)
        reduced = Problem(design @ basis, events, weights, np.zeros((basis.shape[1],) * 2))
        found = maximise(reduced)
        # With collinear columns gone, only separation can make the information singular.
        found = replace(found, separated=found.separated or not np.isfinite(found.lower).all())
    runaway = basis @ found.coef if found.separated else None
    coef, lower, log_likelihood = found.coef, found.lower, found.log_likelihood
    if firth := firth or found.separated:
        point = climb(reduced, firth_point, np.zeros(len(coef)))
        coef, problem = point.coef, with_pseudo_rows(problem, point.leverage)
        log_likelihood, _, curvature = likelihood(reduced.design, events, weights, coef)
        lower = cholesky(information(reduced.design, curvature))
    kind: Literal["maximum likelihood", "Firth", "ridge"]
    kind = "Firth" if firth else "ridge" if ridge else "maximum likelihood"
    covariance = plain(basis @ inverse(lower) @ basis.T)
    return Solution(basis @ coef, covariance, log_likelihood, kind, problem, basis, runaway, too_wide)


def _has_fewer_rows_than(design: Floats, events: Floats, count: int) -> bool:
    """Counting repeated rows once, since they stand for weights."""
    seen = set()
    for row, event in zip(design, events, strict=True):
        seen.add((row.tobytes(), event))
        if len(seen) >= count:
            return False
    return True
