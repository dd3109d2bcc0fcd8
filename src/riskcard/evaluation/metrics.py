"""AUC, log loss, Brier score, error and skill. Each is averaged over repeats, not taken of averaged risks."""

import numpy as np

from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.intervals import Measure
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


def auc_trials(held: HeldOut) -> float:
    """The most that AUC can be known to, as a count of coin tosses; 0 where no pair can be compared."""
    inverse = []
    for label in _judged(held):
        chosen = held.labels == label
        if np.intersect1d(held.folds[0, chosen], held.folds[0, ~chosen]).size:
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
