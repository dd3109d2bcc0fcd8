"""ROC, gains, calibration and cost as plain data, for the event against the rest."""

from dataclasses import dataclass, replace

import numpy as np

from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.intervals import Estimate, Measure, wilson
from riskcard.numerics.arrays import Flags, Floats, logit, plain, sigmoid

_GRID = np.linspace(0.0, 1.0, 101)
_MOST_STEPS = 100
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
        for fold in np.unique(folds[held.weights > 0]):
            rows = folds == fold
            step = np.unique(-risks[rows], return_inverse=True)[1] + 1
            looked_at, found = (np.cumsum(np.bincount(step, weights[rows])) for weights in amounts)
            reached += np.interp(_GRID, looked_at / looked_at[-1], found)
    return reached / reached[-1] if reached[-1] else _GRID


def calibration(held: HeldOut) -> Calibration:
    risks, counts = held.risks, held.weights > 0
    count = int(np.clip(held.effective_clients() // _CLIENTS_A_BIN, 2, _MOST_BINS))
    place = np.searchsorted(np.quantile(risks[:, counts], np.arange(1, count) / count), risks)
    place[:, ~counts] = -1

    def summarise(chosen: Flags) -> CalibrationBin:
        predicted = np.average(risks, weights=chosen * held.weights)
        return CalibrationBin(
            float(predicted), observed_among(held, chosen), round(chosen.sum() / len(risks))
        )

    whole = summarise(place >= 0)
    bins = tuple(summarise(place == i) for i in np.unique(place[:, counts]))
    slope = calibration_slope(held)
    return Calibration(bins, whole.predicted, whole.observed, None if slope is None else slope.value)


def observed_among(held: HeldOut, chosen: Flags) -> Estimate:
    """The share of events among those chosen by [repeat, row].

    Each repeat counts, as in every other figure.
    """
    weights = chosen.mean(axis=0) * held.weights
    clients = np.mean([held.effective_clients(rows) for rows in chosen])
    return wilson(weights @ held.events / weights.sum(), max(float(clients), 1.0))


def _log_odds(held: HeldOut) -> Floats:
    return logit(held.risks.clip(1e-6, 1 - 1e-6))


def calibration_slope(held: HeldOut) -> Measure | None:
    """Of the outcome's log-odds on the predicted log-odds. None if risks are alike or part the classes."""
    log_odds, counts = _log_odds(held), held.weights > 0
    lower, upper = log_odds[:, counts & ~held.events], log_odds[:, counts & held.events]
    if not (lower.size and upper.size and lower.max() > upper.min() and upper.max() > lower.min()):
        return None
    centre = log_odds[:, counts].mean()
    change = _correction(held, np.stack([np.ones_like(log_odds), log_odds - centre]))
    return replace(change, value=1 + change.value)


def calibration_intercept(held: HeldOut) -> Measure | None:
    """What must be added to every log-odds for the risks to be right on average. None with one outcome."""
    if not (held.weights[held.events].any() and held.weights[~held.events].any()):
        return None
    return _correction(held, np.ones((1, *held.risks.shape)))


def _correction(held: HeldOut, terms: Floats) -> Measure:
    """The coefficient of the last of these [term, repeat, row], when all are added to the log-odds given."""
    line, covariance, influence = _refit(held, terms, 1.0, 0.0)
    by_client = np.bincount(np.tile(held.clients, len(held.risks)), covariance[-1] @ influence)
    return Measure(float(line[-1]), by_client.astype(np.float64), held.widening)


def recalibration(held: HeldOut) -> tuple[Floats, Floats]:
    """The line from the log-odds given to those that came true, and its covariance.

    A weak prior that the risks are right keeps it finite where they separate the classes.
    """
    terms = np.stack([np.ones(held.risks.shape), _log_odds(held)])
    change, covariance, _ = _refit(held, terms, held.effective_clients(), 1.0)
    return change + np.array([0.0, 1.0]), covariance


def _refit(held: HeldOut, terms: Floats, cases: float, precision: float) -> tuple[Floats, Floats, Floats]:
    """What to add of each term, its covariance, and each row's score. The rows count as so many `cases`.

    It is not `numerics.newton`, which would make `review` wait for Numba.
    """
    repeats = len(held.risks)
    given, design = _log_odds(held).ravel(), terms.reshape(len(terms), -1)
    events, weights = np.tile(held.events, repeats), np.tile(held.weights, repeats) * cases / repeats

    def loss(line: Floats) -> float:
        fitted = given + line @ design
        return float(weights @ (np.logaddexp(0, fitted) - events * fitted) + precision * line @ line / 2)

    line = np.zeros(len(design))
    for _ in range(_MOST_STEPS):
        chances = sigmoid(given + line @ design)
        scores = design * (weights * (events - chances))
        hessian = (design * (weights * chances * (1 - chances))) @ design.T + precision * np.eye(len(line))
        covariance = np.linalg.pinv(hessian)
        step, before = covariance @ (scores.sum(axis=1) - precision * line), loss(line)
        # Risks that are far too bold make a full step overshoot.
        while loss(line + step) > before + 1e-14 * cases:
            step = step / 2
        line = line + step
        if np.abs(step).max() < 1e-9:
            break
    return line, plain(covariance), scores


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
