"""The likelihood (5) under the constraint (6), solved exactly or by update (7)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, pinvh

from riskcard.errors import RiskcardError
from riskcard.methods.linear.logistic.maximum import Problem, spanning_basis
from riskcard.numerics.arrays import Floats, plain
from riskcard.numerics.newton import information, likelihood, newton

_MOST_UPDATES = 200_000
_LOG_MULTIPLIERS = (-18.0, 25.0)
_TETHER = 1e-9  # to the last fit, so that steps stay finite where every risk is 0 or 1
_MULTIPLIER_PACE = 0.2  # the share of the way to (6) that one update of λ aims to go


@dataclass(frozen=True, eq=False)
class StateError:
    """The left side of (6) per row, for coefficients a: (a − best)ᵀ curve (a − best) + floor."""

    curve: Floats
    best: Floats
    floor: float

    @classmethod
    def of(cls, design: Floats, spans: Sequence[slice], states: Floats, weights: Floats) -> "StateError":
        """`spans` are each factor's columns of the design."""
        width, shares = design.shape[1], weights / weights.sum()
        curve, best, floor = np.zeros((width, width)), np.zeros(width), 0.0
        for span, state in zip(spans, states.T, strict=True):
            inputs = design[:, span]
            curve[span, span] = (inputs.T * shares) @ inputs
            best[span] = pinvh(curve[span, span], rtol=1e-11) @ ((shares * state) @ inputs)
            floor += float(shares @ (state - inputs @ best[span]) ** 2)
        return cls(curve, best, floor)

    def __call__(self, coef: Floats) -> float:
        gap = coef - self.best
        return float(gap @ self.curve @ gap) + self.floor


def constrained_fit(
    problem: Problem, metric: Floats, start: Floats, error: StateError, epsilon: float, solver: str
) -> tuple[Floats, float]:
    """The coefficients and λ. `start` is the fit with no constraint, and breaks it."""
    if epsilon <= error.floor:
        raise RiskcardError(
            f"No coefficients bring the state error down to epsilon = {epsilon:.6g}: the least possible is "
            f"{error.floor:.6g}. Raise epsilon, or leave it unset."
        )
    total = problem.weights.sum()
    gram = information(problem.design, problem.weights)
    basis = spanning_basis(gram + total * error.curve, metric)
    curve = total * basis.T @ error.curve @ basis
    # In these coordinates the likelihood's greatest curvature and the constraint's are both diagonal.
    greatest = basis.T @ (gram / 4 + problem.precision) @ basis
    bends, axes = eigh(curve, curve + greatest)
    change, back = basis @ axes, axes.T @ (curve + greatest) @ np.linalg.pinv(basis)
    turned = Problem(
        problem.design @ change, problem.events, problem.weights, change.T @ problem.precision @ change
    )
    bends = np.where(bends > 1e-12, bends, 0.0)
    best = total * (change.T @ error.curve @ error.best) / np.where(bends > 0, bends, np.inf)
    solve = _by_root_search if solver == "newton" else _by_update
    coef, multiplier = solve(turned, back @ start, bends, best, total * (epsilon - error.floor))
    return change @ coef, multiplier


def _by_root_search(
    problem: Problem, coef: Floats, bends: Floats, best: Floats, room: float
) -> tuple[Floats, float]:
    """At a fixed λ the Lagrangian is a ridge fit, and its state error falls as λ rises."""
    from scipy.optimize import brentq  # slow to import, and needed only where the constraint binds

    rows = (problem.design, problem.events, problem.weights)

    def excess(log_multiplier: float) -> float:
        nonlocal coef
        held = 2 * np.exp(log_multiplier) * bends
        precision = plain(problem.precision + np.diag(held + _TETHER))
        natural_mean = held * best + _TETHER * coef
        coef = newton(*rows, precision, natural_mean, coef, 1e-15, 100)[0]
        return float(np.log(bends @ (coef - best) ** 2 / room + 1e-300))

    low, high = _LOG_MULTIPLIERS
    root = low if excess(low) <= 0 else high if excess(high) >= 0 else brentq(excess, low, high, xtol=1e-9)
    excess(root)
    return coef, float(np.exp(root))


def _by_update(
    problem: Problem, coef: Floats, bends: Floats, best: Floats, room: float
) -> tuple[Floats, float]:
    """Update (7), with +2λ and λ kept at or above 0, and the largest step sizes μ that are safe."""
    multiplier = 0.0
    for _ in range(_MOST_UPDATES):
        slope = (
            likelihood(problem.design, problem.events, problem.weights, coef)[1] - problem.precision @ coef
        )
        ascent = slope + 2 * multiplier * bends * (best - coef)
        pace = 1 / (1 - bends + 2 * multiplier * bends + 1e-3)
        coef = coef + pace * ascent
        natural_mean = bends * (best - coef)
        excess = natural_mean @ (best - coef) - room
        if np.abs(ascent).max() < 1e-9 and (abs(excess) < 1e-9 * room or (excess < 0 and not multiplier)):
            return coef, float(multiplier)
        multiplier = max(0.0, multiplier + float(_MULTIPLIER_PACE * excess / (4 * pace @ natural_mean**2)))
    raise RiskcardError(f"Update (7) did not settle in {_MOST_UPDATES:,} steps. Use solver='newton'.")
