"""ROC, gains, calibration and cost as plain data, for the event against the rest."""

from dataclasses import dataclass

import numpy as np

from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.intervals import Estimate, wilson
from riskcard.numerics.arrays import Flags, Floats, logit, sigmoid

_GRID = np.linspace(0.0, 1.0, 101)
_NEWTON_STEPS = 12
_CLIENTS_A_BIN, _MOST_BINS = 15, 10


@dataclass(frozen=True, eq=False)
class Curve:
    x: Floats
    y: Floats


@dataclass(frozen=True)
class CalibrationBin:
    predicted: float  # mean risk
    observed: Estimate  # share of events
    rows: int


@dataclass(frozen=True)
class Calibration:
    bins: tuple[CalibrationBin, ...]
    predicted: float
    observed: Estimate
    slope: float | None  # 1 is right, less is too bold; None if risks are all alike or separate the classes


@dataclass(frozen=True, eq=False)
class CostCurve:
    """Per row, the share of missed events, of false alarms, and their cost, at each threshold."""

    thresholds: Floats
    missed: Floats
    false_alarms: Floats
    cost: Floats

    @property
    def best(self) -> float:
        """The threshold that would have cost least; of several, the middle one."""
        cheapest = self.thresholds[self.cost <= self.cost.min() + 1e-12]
        return float(cheapest[len(cheapest) // 2].clip(0.01, 0.99))


def roc(held: HeldOut) -> Curve:
    """Events caught (y) against false alarms (x). Small folds leave its area a little nearer 0.5 than AUC."""
    return Curve(_reached(held, ~held.events), _reached(held, held.events))


def gains(held: HeldOut) -> Curve:
    """Events caught (y) against the share of rows looked at, riskiest first (x)."""
    return Curve(_GRID, _reached(held, held.events))


def _reached(held: HeldOut, chosen: Flags) -> Floats:
    """The share of the chosen rows among the riskiest of each fold, since folds' risks are not comparable."""
    reached, amounts = np.zeros(len(_GRID)), (held.weights, held.weights * chosen)
    for risks, folds in zip(held.risks, held.folds, strict=True):
        for fold in np.unique(folds):
            rows = folds == fold
            step = np.unique(-risks[rows], return_inverse=True)[1] + 1
            looked_at, found = (np.cumsum(np.bincount(step, weights[rows])) for weights in amounts)
            reached += np.interp(_GRID, looked_at / looked_at[-1], found)
    return reached / reached[-1] if reached[-1] else _GRID


def calibration(held: HeldOut) -> Calibration:
    risks = held.risks
    count = int(np.clip(held.effective_clients() // _CLIENTS_A_BIN, 2, _MOST_BINS))
    place = np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks)

    def summarise(chosen: Flags) -> CalibrationBin:
        predicted = np.average(risks, weights=chosen * held.weights)
        return CalibrationBin(
            float(predicted), observed_among(held, chosen), round(chosen.sum() / len(risks))
        )

    whole = summarise(place >= 0)
    bins = tuple(summarise(place == i) for i in np.unique(place))
    return Calibration(bins, whole.predicted, whole.observed, _slope(held))


def observed_among(held: HeldOut, chosen: Flags) -> Estimate:
    """The share of events among those chosen by [repeat, row].

    Each repeat counts, as in every other figure.
    """
    weights = chosen.mean(axis=0) * held.weights
    clients = np.mean([held.effective_clients(rows) for rows in chosen])
    return wilson(weights @ held.events / weights.sum(), max(float(clients), 1.0))


def _slope(held: HeldOut) -> float | None:
    """Of the outcome's log-odds on the predicted log-odds."""
    from scipy.optimize import minimize

    repeats = len(held.risks)
    log_odds = logit(held.risks.clip(1e-6, 1 - 1e-6)).ravel()
    events, weights = np.tile(held.events, repeats), np.tile(held.weights, repeats) / repeats
    lower, upper = log_odds[~events], log_odds[events]
    if not (len(lower) and len(upper) and lower.max() > upper.min() and upper.max() > lower.min()):
        return None
    design = np.stack([np.ones(len(log_odds)), log_odds - log_odds.mean()])

    def loss(line: Floats) -> tuple[float, Floats]:
        fitted = line @ design
        misses = weights * (sigmoid(fitted) - events)
        return float(weights @ (np.logaddexp(0, fitted) - events * fitted)), design @ misses

    return float(minimize(loss, [log_odds.mean(), 1.0], jac=True, tol=1e-8).x[1])


def recalibration(held: HeldOut) -> tuple[Floats, Floats]:
    """The line from the log-odds given to those that came true, and its covariance.

    A weak prior that the risks are right keeps it finite where they separate the classes.
    """
    design = np.column_stack([np.ones(held.risks.size), logit(held.risks.clip(1e-6, 1 - 1e-6)).ravel()])
    cases = np.tile(held.weights, len(held.risks)) * held.effective_clients() / len(held.risks)
    events, right = np.tile(held.events, len(held.risks)), np.array([0.0, 1.0])
    line = np.array([0.0, 0.0])
    for _ in range(_NEWTON_STEPS):
        chances = sigmoid(design @ line)
        covariance = np.linalg.inv((design.T * (cases * chances * (1 - chances))) @ design + np.eye(2))
        line = line + covariance @ (design.T @ (cases * (events - chances)) + right - line)
    return line, covariance.astype(np.float64)


def cost_curve(held: HeldOut, costs: Floats | None) -> CostCurve:
    """Without costs, each error costs 1."""
    reached = np.searchsorted(_GRID, held.risks.ravel(), side="right")

    def passed_over(side: Flags) -> Floats:
        weights = np.tile(held.weights * side, len(held.risks)) / len(held.risks)
        return np.cumsum(np.bincount(reached, weights, len(_GRID) + 1))

    missed, cleared = passed_over(held.events), passed_over(~held.events)
    missed, false_alarms = missed[:-1], cleared[-1] - cleared[:-1]
    if costs is None or len(costs) > 2:
        return CostCurve(_GRID, missed, false_alarms, missed + false_alarms)
    event, other = held.positive, 1 - held.positive
    cost = costs[event, other] * missed + costs[other, event] * false_alarms
    return CostCurve(_GRID, missed, false_alarms, cost)
