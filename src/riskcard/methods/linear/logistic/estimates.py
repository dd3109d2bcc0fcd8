"""The table of coefficients: errors, intervals and tests in the user's units."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, ndtr, xlogy

from riskcard.methods.linear.coding import Coding
from riskcard.methods.linear.logistic.firth import firth_point, plain_point, profile
from riskcard.methods.linear.logistic.fitted import Estimates
from riskcard.methods.linear.logistic.maximum import Problem
from riskcard.methods.linear.logistic.solution import Solution
from riskcard.numerics.arrays import Z_95, Floats, Ints

INTERCEPT = "(Intercept)"


def wald_estimates(
    solution: Solution, coding: Coding, columns: Ints, events: Floats, weights: Floats
) -> Estimates:
    """`columns` are the design's columns that the solution has coefficients for."""
    change, names = _change(coding, columns), [INTERCEPT, *coding.recipe.names(coding.schema)]
    coef = change @ solution.coef
    errors = np.sqrt(np.einsum("ij,ij->i", change @ solution.covariance, change).clip(min=0.0))
    total, deviance = weights.sum(), -2 * solution.log_likelihood
    counts = np.array([weights @ events, weights @ (1 - events)])
    # A ridge spends less than one degree of freedom on each coefficient.
    freedom = solution.rank - np.vdot(solution.covariance, solution.equivalent.precision)
    return Estimates(
        kind=solution.kind,
        intervals="wald",
        terms=tuple(names[k] for k in columns),
        coef=coef,
        errors=errors,
        low=coef - Z_95 * errors,
        high=coef + Z_95 * errors,
        p_values=2 * ndtr(-np.abs(coef) / np.where(errors > 0, errors, np.inf)),
        deviance=float(deviance),
        null_deviance=float(-2 * xlogy(counts, counts / total).sum()),
        aic=float(deviance + 2 * freedom),
        bic=float(deviance + np.log(total) * freedom),
    )


def profiled(
    wald: Estimates, solution: Solution, coding: Coding, columns: Ints, events: Floats, weights: Floats
) -> Estimates:
    """With profile intervals and likelihood-ratio tests in place of Wald's."""
    basis, back = solution.basis, np.linalg.pinv(solution.basis)
    problem = Problem(solution.equivalent.design @ basis, events, weights, np.zeros((solution.rank,) * 2))
    objective = firth_point if solution.kind == "Firth" else plain_point
    coef, covariance = back @ solution.coef, back @ solution.covariance @ back.T
    found = [
        profile(problem, objective, coef, covariance, contrast, Z_95) if error > 0 else (0.0, 0.0, 0.0)
        for contrast, error in zip(_change(coding, columns) @ basis, wald.errors, strict=True)
    ]
    low, high, statistics = np.array(found).T.copy()
    return replace(wald, intervals="profile", low=low, high=high, p_values=chdtrc(1, statistics))


def _change(coding: Coding, columns: Ints) -> Floats:
    return coding.to_user_units[columns][:, columns]
