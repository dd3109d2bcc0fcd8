"""One two-class machine from scikit-learn's solver, and the calibration of its decision values."""

import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from riskcard.core.class_priors import row_counts
from riskcard.errors import RiskcardError
from riskcard.methods.linear.logistic.maximum import Problem
from riskcard.methods.svm.kernel import Kernel, Points
from riskcard.numerics.arrays import Flags, Floats, Ints, logit

_MOST_PRECOMPUTED = 3_000  # rows; up to here one kernel matrix serves every fold and pair of classes
_MOST_PRECISE = 500  # rows; up to here the solver runs until row order no longer shows
_HARD_COST = 1e6  # times the inverse of the kernel's scale: no separable table's multipliers come near it
_MOST_HARD_STEPS = 1_000_000
_ENOUGH_HELD_OUT = 2_000  # rows, to fit two numbers
_LEAST_SLOPE = 0.01


@dataclass(frozen=True, eq=False)
class Machine:
    support: Ints  # rows
    duals: Floats  # α y
    intercept: float


@dataclass(frozen=True, eq=False)
class Solver:
    kernel: Kernel
    points: Points
    weights: Floats
    cost: float | None  # C; None for a hard margin

    @cached_property
    def _matrix(self) -> Floats | None:
        return self.kernel(self.points, self.points) if len(self.weights) <= _MOST_PRECOMPUTED else None

    @cached_property
    def radius(self) -> float:
        return self.kernel.radius(self.points)

    def solve(self, rows: Ints, second: Flags) -> Machine:
        """Decision values above 0 favour the rows where `second` is true."""
        kernel, hard = self.kernel, self.cost is None
        if not self.radius < 1e15:
            raise RiskcardError("The kernel's values are too large. Standardise, or lower degree or gamma.")
        cost = self.cost or _HARD_COST / (self.radius**2 or 1.0)
        solver = SVC(
            C=cost,
            kernel=kernel.name if self._matrix is None else "precomputed",
            gamma=kernel.gamma,
            degree=kernel.degree,
            coef0=kernel.coef0,
            tol=1e-7 if len(self.weights) <= _MOST_PRECISE else 1e-3,
            max_iter=_MOST_HARD_STEPS if hard else -1,
            random_state=0,
        )
        inputs = self.points[rows] if self._matrix is None else self._matrix[rows].take(rows, axis=1)
        # Running out of steps means that there is no hard margin, which the error below says.
        quiet = (
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning) if hard else nullcontext()
        )
        with config_context(assume_finite=True, skip_parameter_validation=True), quiet:
            solver.fit(
                inputs if inputs.shape[1] else np.zeros((len(rows), 1)),
                second[rows],
                None if hard else self.weights[rows],
            )
        duals = solver.dual_coef_.toarray() if issparse(solver.dual_coef_) else solver.dual_coef_
        machine = Machine(rows[solver.support_], duals[0], float(solver.intercept_[0]))
        if hard and (np.where(second[rows], 1, -1) * self.decisions(machine, rows)).min() < 0.9:
            raise RiskcardError(
                "This kernel does not separate the classes, so there is no hard margin. Use margin='soft'."
            )
        return machine

    def decisions(self, machine: Machine, rows: Ints) -> Floats:
        if self._matrix is None:
            vectors = self.points[machine.support]
            return self.kernel.sums(self.points[rows], vectors, machine.duals) + machine.intercept
        return (machine.duals @ self._matrix[machine.support])[rows] + machine.intercept

    def margin(self, machine: Machine) -> float:
        """1 / |w|: how far the rows on the margin lie from the hyperplane. 0 if there is no hyperplane."""
        square = float(machine.duals @ (self.decisions(machine, machine.support) - machine.intercept))
        return square**-0.5 if square > 1e-12 else 0.0

    def held_out(self, rows: Ints, second: Flags, folds: Ints) -> tuple[Ints, Floats] | None:
        """Rows and their decision values from machines that never saw them; None if a class is too small."""
        if min(len(np.unique(folds[rows[second[rows] == side]])) for side in (False, True)) < 3:
            return None
        held, values = [], []
        for fold in np.unique(folds[rows]):
            held.append(rows[folds[rows] == fold])
            values.append(self.decisions(self.solve(rows[folds[rows] != fold], second), held[-1]))
            seen = np.bincount(second[np.concatenate(held)], minlength=2)
            if seen.sum() >= _ENOUGH_HELD_OUT and seen.min() >= _ENOUGH_HELD_OUT / 10:
                break
        return np.concatenate(held), np.concatenate(values)


def calibrate(values: Floats, second: Flags, weights: Floats) -> tuple[float, float]:
    """Platt's offset and slope: a logistic fit to targets just short of 0 and 1, so that it is finite."""
    weights = row_counts(weights)
    seconds, firsts = weights @ second, weights @ ~second
    targets = np.where(second, (seconds + 1) / (seconds + 2), 1 / (firsts + 2))
    middle = float(np.average(values, weights=weights))
    design = np.column_stack([np.ones(len(values)), values - middle])
    offset, slope = Problem(design, targets, weights, np.diag([0.0, 1e-3])).newton(np.zeros(2), 1e-14)[0]
    if slope < _LEAST_SLOPE:  # the machine has no skill, which is no reason to turn it round
        offset, slope = logit(np.average(targets, weights=weights)), _LEAST_SLOPE
    return float(offset - slope * middle), float(slope)
