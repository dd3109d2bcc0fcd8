"""Measures of accuracy. Each is averaged over repeats, not taken of averaged risks."""

import numpy as np

from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.intervals import Estimate, Measure
from riskcard.numerics.arrays import Flags, Floats, Ints

_LEAST_PROBABILITY = 1e-15
WORST_LOG_LOSS = float(-np.log(_LEAST_PROBABILITY))


def _measure(held: HeldOut, value: float, row_influence: Floats) -> Measure:
    return Measure(float(value), np.bincount(held.clients, row_influence).astype(np.float64), held.widening)


def _mean(held: HeldOut, losses: Floats) -> Measure:
    """Of a loss per repeat and row."""
    loss, weights = losses.mean(axis=0), held.weights
    centre = value = weights @ loss
    if held.base_rate is not None:  # the classes' shares are then given, and add no uncertainty
        totals = np.bincount(held.labels, weights)
        centre = np.bincount(held.labels, weights * loss)[held.labels] / totals[held.labels]
    return _measure(held, value, weights * (loss - centre))


def _surprise(held: HeldOut) -> Floats:
    given = held.probabilities[:, np.arange(len(held.labels)), held.labels]
    return -np.log(given.clip(_LEAST_PROBABILITY, 1.0))


def log_loss(held: HeldOut) -> Measure:
    return _mean(held, _surprise(held))


def brier(held: HeldOut) -> Measure:
    """The squared error of the risk; with more than two classes, summed over them."""
    classes = held.probabilities.shape[2]
    squares = ((held.probabilities - np.eye(classes)[held.labels]) ** 2).sum(axis=2)
    return _mean(held, squares / 2 if classes == 2 else squares)


def error(held: HeldOut) -> Measure:
    return _mean(held, (held.decisions != held.labels).astype(np.float64))


def skill(held: HeldOut) -> Measure:
    """1 − log loss ÷ the log loss of giving every client the class shares."""
    shares = np.bincount(held.labels, held.weights)
    ours, naive = log_loss(held), _mean(held, -np.log(shares[held.labels])[None])
    if naive.value < 1e-12:
        return Measure(0.0, 0 * ours.influence, held.widening)
    ratio = ours.value / naive.value
    return Measure(1 - ratio, (ratio * naive.influence - ours.influence) / naive.value, held.widening)


def auc(held: HeldOut) -> Measure:
    """The share of pairs put in the right order; with more classes, the mean of each against the rest.

    Only rows scored by the same fitted model are paired. Across folds, a model that learnt nothing but the
    share of events ranks every held-out event below every other row.
    """
    found = [area for label in _judged(held) if (area := _one_against_rest(held, label)) is not None]
    if not found:
        return _measure(held, 0.5, 0 * held.weights)
    values, influence = zip(*found, strict=True)
    return _measure(held, np.clip(np.mean(values), 0, 1), np.mean(influence, axis=0))


def gini(auc: Estimate) -> Estimate:
    """Twice AUC, less 1."""
    return Estimate(2 * auc.estimate - 1, 2 * auc.low - 1, 2 * auc.high - 1)


def ks(held: HeldOut) -> Estimate:
    """Kolmogorov-Smirnov: the most by which the share of events above a risk exceeds the share of others.

    With more classes, the mean of each against the rest.
    """
    sides = [(held.labels == label, held.probabilities[:, :, label]) for label in _judged(held)]
    found = [
        _widest_gap(risks, chosen, held.weights)
        for chosen, repeats in sides
        if held.weights[chosen].any() and held.weights[~chosen].any()
        for risks in repeats
    ]
    if not found:
        return Estimate(0.0, 0.0, 1.0)
    gaps, influence = zip(*found, strict=True)
    # Half of 1 + KS is the balanced accuracy at that risk: a share, with as many trials as AUC has.
    balanced = _measure(held, (1 + np.mean(gaps)) / 2, np.mean(influence, axis=0) / 2)
    gap = gini(balanced.share(auc_trials(held)))
    return Estimate(max(gap.estimate, 0.0), max(gap.low, 0.0), gap.high)


def _widest_gap(risks: Floats, chosen: Flags, weights: Floats) -> tuple[float, Floats]:
    """And each row's influence on it."""
    signed = np.where(chosen, weights / weights[chosen].sum(), -weights / weights[~chosen].sum())
    ranks = np.unique(-risks, return_inverse=True)[1]
    above = ranks <= np.cumsum(np.bincount(ranks, signed)).round(12).argmax()
    caught, alarms = signed @ (above & chosen), -signed @ (above & ~chosen)
    return caught - alarms, signed * (above - np.where(chosen, caught, alarms))


def net_benefit(held: HeldOut, threshold: float, everyone: bool = False) -> Measure:
    """Events caught per row by acting from this risk, or on `everyone`, less false alarms at its odds."""
    acted = ((held.risks >= threshold) | everyone).astype(np.float64)
    return _mean(held, acted * np.where(held.events, 1.0, -threshold / (1 - threshold)))


def auc_trials(held: HeldOut) -> float:
    """The most that AUC can be known to, as a count of coin tosses; 0 where no pair can be compared."""
    inverse, counts = [], held.weights > 0
    for label in _judged(held):
        chosen = held.labels == label
        if any(np.intersect1d(folds[chosen & counts], folds[~chosen & counts]).size for folds in held.folds):
            inverse.append(1 / held.effective_clients(chosen) + 1 / held.effective_clients(~chosen))
    # As AUC nears 1, Hanley and McNeil's variance nears AUC (1 − AUC) (1/m + 1/n) / 4.
    return 4 / float(np.mean(inverse)) if inverse else 0.0


def _judged(held: HeldOut) -> list[int]:
    classes = held.probabilities.shape[2]
    return [held.positive] if classes == 2 else list(range(classes))


def _one_against_rest(held: HeldOut, label: int) -> tuple[float, Floats] | None:
    chosen, weights = held.labels == label, held.sample_weights
    right, pairs = np.zeros(len(weights)), np.zeros(len(weights))
    for scores, folds in zip(held.probabilities[:, :, label], held.folds, strict=True):
        in_order, opposite = _placements(scores, folds, chosen, weights)
        right += weights * in_order
        pairs += weights * opposite
    if not (total := pairs[chosen].sum()):
        return None
    area = right[chosen].sum() / total
    return area, (right - area * pairs) / total


def _placements(scores: Floats, folds: Ints, chosen: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """For each row, the weight of its fold's other class that it is rightly ordered with, and all of it."""
    ranks = np.unique(scores, return_inverse=True)[1]
    cells, cell = np.unique(folds * len(scores) + ranks, return_inverse=True)

    def below(side: Flags) -> tuple[Floats, Floats]:
        tied, in_fold = (
            np.bincount(cell, weights * side),
            np.bincount(folds, weights * side).astype(np.float64),
        )
        earlier_folds = (np.cumsum(in_fold) - in_fold)[cells // len(scores)]
        return (np.cumsum(tied) - tied / 2 - earlier_folds)[cell], in_fold[folds]

    (others_below, others), (chosen_below, all_chosen) = below(~chosen), below(chosen)
    return np.where(chosen, others_below, all_chosen - chosen_below), np.where(chosen, others, all_chosen)
