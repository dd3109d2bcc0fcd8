"""Whether a saved model's accuracy and calibration held once later outcomes came in."""

from dataclasses import dataclass
from math import hypot, log

import numpy as np

from riskcard.core.fitted import FittedModel
from riskcard.errors import counted
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.metrics import auc_trials
from riskcard.evaluation.results import Accuracy
from riskcard.export.model_file import SavedModel
from riskcard.messages import Note
from riskcard.numerics.arrays import Floats, Ints, logit
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.timeline import later_than
from riskcard.schema.outcome import NO_OUTCOME

# Enough outcomes show up any gap, however slight. Smaller ones than these are no reason to fit again.
_AUC_THAT_MATTERS, _ODDS_THAT_MATTER = 0.02, log(1.25)


@dataclass(frozen=True, eq=False)
class OutcomeCheck:
    """Accuracy on outcomes that came after training; `SavedModel.accuracy` has what validation promised."""

    accuracy: Accuracy
    ranking_held: bool | None  # None where there is nothing to compare
    calibration_held: bool
    verdict: str


def judge_outcomes(
    saved: SavedModel, portfolio: Portfolio, matrix: Floats, notes: list[Note]
) -> OutcomeCheck | None:
    """None until there are outcomes that the model did not learn from."""
    fitted, clients = saved.fitted, portfolio.clients
    position = {label: i for i, label in enumerate(fitted.classes)}
    labels = np.array([position.get(cell, NO_OUTCOME) for cell in portfolio.outcome.tolist()])
    weights = np.ones(len(labels)) if portfolio.weights is None else portfolio.weights
    known = (labels != NO_OUTCOME) & (weights > 0)
    rows = np.flatnonzero(known & later_than(clients, saved.trained_until))
    if _trained_on(fitted, matrix[rows], labels[rows], weights[rows]):
        rows = rows[:0]
    if seen := known.sum() - len(rows):
        text = (
            f"Accuracy leaves out {counted(seen, 'outcome')} in {portfolio.source.name} "
            "that training covered."
        )
        notes.append(Note(text, "old_outcomes", level="detail"))
    if not len(rows):
        return None
    if saved.trained_until is None or portfolio.periods is None:
        text = "With no periods, every outcome counts as new. Any that training saw flatter the accuracy."
        notes.append(Note(text, "undated_outcomes", level="warning"))
    probabilities = fitted.probabilities(matrix[rows])
    scored = (
        probabilities[None],
        fitted.decide(probabilities)[None],
        np.zeros((1, len(rows)), dtype=np.int64),
    )
    held = HeldOut(
        rows, labels[rows], weights[rows], clients.take(rows).codes, fitted.positive, *scored, refitted=False
    )
    accuracy = Accuracy(held, fitted.classes, fitted.threshold, fitted.costs)
    (ranking_held, ranking), (calibration_held, calibration) = (
        _ranking(accuracy, saved),
        _calibration(accuracy),
    )
    verdict = f"On {counted(len(rows), 'new outcome')}, {ranking}, and {calibration}."
    return OutcomeCheck(accuracy, ranking_held, calibration_held, verdict)


def _trained_on(fitted: FittedModel, matrix: Floats, labels: Ints, weights: Floats) -> bool:
    """Whether these are the training rows themselves, which a table with no periods can show no other way."""
    if not np.allclose(np.bincount(labels, weights, len(fitted.classes)), fitted.class_weights, rtol=1e-9):
        return False
    matrix = matrix[:, : len(fitted.schema.columns)]
    means = (weights @ np.nan_to_num(matrix)) / np.maximum(weights @ ~np.isnan(matrix), 1e-300)
    return bool(np.allclose(means, [column.mean for column in fitted.schema.columns], rtol=1e-9, atol=1e-12))


def _ranking(accuracy: Accuracy, saved: SavedModel) -> tuple[bool | None, str]:
    if not auc_trials(accuracy.held_out):
        return None, "all alike, the ranking cannot be judged"
    found, promised = accuracy.auc, saved.accuracy.get("auc")
    if promised is None:
        return None, f"AUC is {found:.2f}"
    margin = hypot(found.high - found.estimate, promised.estimate - promised.low)
    held = promised.estimate - found.estimate <= max(margin, _AUC_THAT_MATTERS)
    figures = f"AUC {found.estimate:.2f} against {promised.estimate:.2f} in validation"
    return held, f"the ranking {'held, within chance' if held else 'got worse'} ({figures})"


def _calibration(accuracy: Accuracy) -> tuple[bool, str]:
    predicted, observed = accuracy.calibration.predicted, accuracy.calibration.observed
    figures = f"{predicted:.1%} expected, {observed.estimate:.1%} seen"
    matters = abs(logit(predicted) - logit(observed.estimate)) > _ODDS_THAT_MATTER
    if matters and not observed.low <= predicted <= observed.high:
        return False, f"the risks were too {'low' if predicted < observed.low else 'high'} ({figures})"
    if accuracy.overconfident:
        return False, f"the risks were too extreme, though right on average ({figures})"
    return True, f"calibration held ({figures})"
