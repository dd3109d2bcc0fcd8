"""Firth's fit, and profile intervals for it or for the plain likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack, null_space

from riskcard.methods.linear.logistic.maximum import Problem
from riskcard.numerics.arrays import Floats, plain, sigmoid
from riskcard.numerics.newton import cholesky, information, likelihood, solve

_MOST_STEPS = 500
_MOST_HALVINGS = 30
_MEMORY = 8  # pairs of steps and gradient changes that correct the Hessian
_BLOCK_ROWS = 4_096


@dataclass(frozen=True, eq=False)
class Point:
    coef: Floats
    value: float
    gradient: Floats
    curvature: Floats  # of each row; together they approximate the objective's Hessian
    leverage: Floats


Objective = Callable[[Problem, Floats], Point]


def plain_point(problem: Problem, coef: Floats) -> Point:
    value, gradient, curvature = likelihood(problem.design, problem.events, problem.weights, coef)
    return Point(coef, value, gradient, curvature, np.zeros(len(curvature)))


def firth_point(problem: Problem, coef: Floats) -> Point:
    """The log-likelihood plus half the log-determinant of the information."""
    design = problem.design
    value, gradient, curvature = likelihood(design, problem.events, problem.weights, coef)
    lower = cholesky(information(design, curvature))
    half_log_determinant = np.log(lower.diagonal()).sum()
    root, leverage = lapack.dtrtri(lower, lower=1)[0].T, curvature.copy()
    for start in range(0, len(design), _BLOCK_ROWS):
        whitened = design[start : start + _BLOCK_ROWS] @ root
        leverage[start : start + _BLOCK_ROWS] *= np.einsum("ij,ij->i", whitened, whitened)
    gradient += (leverage * (0.5 - sigmoid(design @ coef))) @ design
    value = value + half_log_determinant if half_log_determinant < np.inf else -np.inf
    return Point(coef, value, gradient, curvature * (1 + leverage / problem.weights), leverage)


def with_pseudo_rows(problem: Problem, leverage: Floats) -> Problem:
    """Half of each row's leverage as an event and half as none: the plain fit of these rows is Firth's."""
    weights = problem.weights + leverage
    return replace(
        problem, events=(problem.weights * problem.events + leverage / 2) / weights, weights=weights
    )


def climb(problem: Problem, objective: Objective, start: Floats, free: Floats | None = None) -> Point:
    """Maximise along the columns of `free`, or in every direction.

    Scoring steps alone crawl under separation, where their Hessian is poor, so L-BFGS corrects it.
    """
    free = np.eye(len(start)) if free is None else free
    point, history, gain = objective(problem, start), list[tuple[Floats, Floats, float]](), np.inf
    for _ in range(_MOST_STEPS):
        if gain > 0.01:
            lower = cholesky(plain(free.T @ information(problem.design, point.curvature) @ free))
        gradient = point.gradient @ free
        step = _corrected_step(lower, gradient, history[-_MEMORY:])
        if not 1e-17 < (gain := float(step @ gradient)) < np.inf:
            break
        for _ in range(_MOST_HALVINGS):
            trial = objective(problem, point.coef + free @ step)
            if trial.value >= point.value - 1e-12 * (1 + abs(point.value)):
                break
            step /= 2
        else:
            break
        change = gradient - trial.gradient @ free
        if gain < 1 and (agreement := float(step @ change)) > 0:
            history.append((step, change, agreement))
        point = trial
    return point


def _corrected_step(lower: Floats, gradient: Floats, history: list[tuple[Floats, Floats, float]]) -> Floats:
    shares = []
    for step, change, agreement in reversed(history):
        shares.append(step.dot(gradient) / agreement)
        gradient = gradient - shares[-1] * change
    direction = solve(lower, gradient)
    for step, change, agreement in history:
        direction += (shares.pop() - change.dot(direction) / agreement) * step
    return direction


@np.errstate(over="ignore", invalid="ignore")  # a trial limit may lie where every risk is 0 or 1
def profile(
    problem: Problem,
    objective: Objective,
    coef: Floats,
    covariance: Floats,
    contrast: Floats,
    quantile: float,
) -> tuple[float, float, float]:
    """The limits of contrastᵀa at a normal quantile, and the likelihood-ratio statistic for its being 0."""
    top, centre = objective(problem, coef).value, float(contrast @ coef)
    error = float(np.sqrt(contrast @ covariance @ contrast))
    along, free = covariance @ contrast / error**2, null_space(contrast[None])

    def held_at(value: float, start: Floats) -> Point:
        return climb(problem, objective, start + along * (value - contrast @ start), free)

    def limit(side: int) -> float:
        inside, outside, distance, start = 0.0, np.inf, quantile * error, coef
        for _ in range(_MOST_STEPS):
            point = held_at(centre + side * distance, start)
            root = np.sqrt(2 * max(top - point.value, 0.0))
            if abs(root - quantile) < 1e-8 or outside - inside < 1e-9 * error:
                break
            if root < quantile:
                inside, start = distance, point.coef
            else:
                outside = distance
            # Newton's method on the root of the deviance, which is nearly straight, kept inside a bracket.
            slope = -side * point.gradient @ along
            guess = distance + (quantile - root) * root / slope if slope > 0 else np.inf
            highest = min(outside, 3 * distance)
            distance = guess if inside < guess < highest else (inside + highest) / 2
        return centre + side * distance

    # The penalised likelihood can have several peaks, so 0 is approached in stages from the top.
    start = coef
    for value in np.linspace(centre, 0.0, 2 + min(int(abs(centre) / error / 2), 10))[1:]:
        start = held_at(value, start).coef
    return limit(-1), limit(1), 2 * max(top - objective(problem, start).value, 0.0)
