"""Whether a saved model's accuracy and calibration held once later outcomes came in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import hypot, log

import numpy as np

from riskcard.core.fitted import FittedModel
from riskcard.errors import counted
from riskcard.evaluation.accuracy import Accuracy
from riskcard.evaluation.fingerprints import Fingerprints, Rows
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.metrics import auc_trials
from riskcard.export.model_file import SavedModel
from riskcard.messages import Note
from riskcard.numerics.arrays import Flags, Floats, Ints, logit
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.timeline import later_than
from riskcard.schema.factors import judged_factors
from riskcard.schema.knowledge import Clients
from riskcard.schema.outcome import NO_OUTCOME
from riskcard.schema.survival import Survival
from riskcard.schema.text import match_name

# Enough outcomes show up any gap, however slight. Smaller ones than these are no reason to fit again.
_AUC_THAT_MATTERS, _ODDS_THAT_MATTER = 0.02, log(1.25)


_MOST_CASES = 1_000_000
_FEWEST_OUTCOMES, _FEWEST_OF_A_CLASS = 20, 5  # for any verdict, and for one on the ranking


@dataclass(frozen=True, eq=False)
class OutcomeCheck:
    """Accuracy on outcomes that training never saw; `SavedModel.accuracy` has what validation promised."""

    accuracy: Accuracy
    ranking_held: bool | None  # None where it cannot be judged
    calibration_held: bool | None
    verdict: str


def outcome_rows(fitted: FittedModel, portfolio: Portfolio, matrix: Floats) -> tuple[Ints, Rows]:
    """The positions of the rows whose outcome counts, and those rows."""
    position = {label: i for i, label in enumerate(fitted.classes)}
    labels = np.array([position.get(cell, NO_OUTCOME) for cell in portfolio.outcome.tolist()])
    rows = np.flatnonzero((labels != NO_OUTCOME) & (portfolio.weights is None or portfolio.weights > 0))
    judged = tuple(
        j for j, name in enumerate(fitted.schema.names) if name in judged_factors(portfolio.spec.factors)
    )
    return rows, Rows(
        matrix[rows], labels[rows], None if portfolio.ids is None else portfolio.clients.take(rows), judged
    )


def judge_outcomes(
    saved: SavedModel, tables: Sequence[tuple[Portfolio, Floats]], notes: list[Note]
) -> OutcomeCheck | None:
    """None until the tables hold outcomes that training never saw. One that is in both counts once."""
    fitted, parts, weights, times = saved.fitted, list[Rows](), [], []
    for portfolio, matrix in tables:
        places, rows = outcome_rows(fitted, portfolio, matrix)
        if not len(places):
            continue
        own = np.ones(len(places)) if portfolio.weights is None else portfolio.weights[places]
        new = ~_seen(saved, portfolio, places, rows, own, notes)
        if old := int(np.sum(~new)):
            text = (
                f"Accuracy leaves out {counted(old, 'outcome')} in {portfolio.source.name} that training saw."
            )
            if portfolio.periods is None and portfolio.ids is not None:
                text += " With no period, that goes by client. To judge the same clients again, give both "
                notes.append(Note(text + "tables a period column, and fit again.", "old_outcomes"))
            else:
                notes.append(Note(text, "old_outcomes", level="detail"))
        for other in parts:
            if new.any():
                new[new] = ~Fingerprints.of(other).seen(rows.take(new))
        if new.any():
            parts.append(rows.take(new))
            weights.append(own[new])
            times += [] if portfolio.lengths is None else [portfolio.lengths[places[new]]]
    if not parts:
        return None
    held = _held_out(fitted, parts, np.concatenate(weights))
    counts = _cases(held.sample_weights)
    if times:
        ended, horizon = held.labels == fitted.positive, float(saved.spec.horizon or 0)
        survival = Survival(np.concatenate(times)[held.rows], ended, held.sample_weights, horizon)
        if survival.survived.sum() < _FEWEST_OF_A_CLASS:
            text = (
                "Too few of the new rows have been followed to the horizon for their outcomes to be judged."
            )
            notes.append(Note(text, "short_follow_up"))
            return None
        held, counts = held.at_horizon(survival), counts[survival.censoring_weights > 0]
    accuracy = Accuracy(held, fitted.classes, fitted.threshold, fitted.costs)
    cases = np.bincount(held.labels, counts).astype(np.float64)
    if (count := round(cases.sum())) < _FEWEST_OUTCOMES:
        text = (
            f"{counted(count, 'new outcome')} cannot judge the model: that takes at least {_FEWEST_OUTCOMES}."
        )
        return OutcomeCheck(accuracy, None, None, text)
    if not (held.events.any() or (tables[0][0].outcome == fitted.classes[fitted.positive]).any()):
        text = (
            "No row of this table has the event, as when only the clients who stayed are exported. "
            "Such outcomes cannot judge the model."
        )
        notes.append(Note(text, "only_stayers", [str(saved.spec.target)], level="warning"))
        return None
    if held.events.all():
        text = (
            "Every new outcome is the event, as when the clients who stayed are still blank or pending. "
            "Once their period is over, give them their outcome too."
        )
        notes.append(Note(text, "only_events", [str(saved.spec.target)], level="warning"))
        return None
    ranking_held, ranking = _ranking(accuracy, saved, cases)
    calibration_held, calibration = _calibration(accuracy)
    verdict = f"On {counted(count, 'new outcome')}, {ranking}, and {calibration}."
    return OutcomeCheck(accuracy, ranking_held, calibration_held, verdict)


def _cases(weights: Floats) -> Floats:
    """Whole weights count cases. Any others only say how much each row matters."""
    return weights if (weights == weights.round()).all() else np.ones(len(weights))


def _seen(
    saved: SavedModel, portfolio: Portfolio, places: Ints, rows: Rows, weights: Floats, notes: list[Note]
) -> Flags:
    new = later_than(portfolio.clients, saved.trained_until)[places]
    if saved.trained_on is not None:
        seen, dated = saved.trained_on.seen(rows), portfolio.periods is not None
        if saved.spec.id and not match_name(saved.spec.id, [portfolio.spec.id or ""]):
            # Without training's id, the period has to tell, or else the inputs.
            seen |= ~new if dated else saved.trained_on.seen(replace(rows, clients=None))
        is_later = dated and new.all()
        return seen | (not is_later and _trained_on(saved.fitted, rows.matrix, rows.labels, weights))
    # A bare estimator, or a model file of version 1, has no fingerprints.
    if _trained_on(saved.fitted, rows.matrix[new], rows.labels[new], weights[new]):
        new[:] = False
    if new.any() and (saved.trained_until is None or portfolio.periods is None):
        text = (
            "This model cannot tell its training rows from others, so every outcome counts as new. "
            "Fit it again, and it can."
        )
        notes.append(Note(text, "undated_outcomes", level="warning"))
    return ~new


def _held_out(fitted: FittedModel, parts: Sequence[Rows], weights: Floats) -> HeldOut:
    probabilities = fitted.probabilities(np.concatenate([part.matrix for part in parts]))
    order, labels = np.arange(len(weights)), np.concatenate([part.labels for part in parts])
    names = [np.full(len(part.labels), None) if part.clients is None else part.clients.ids for part in parts]
    # A count stands for so many cases, each a client of its own.
    clients = Clients(np.concatenate(names)).codes
    if (cases := _cases(weights)).max() > 1 and cases.sum() <= _MOST_CASES and parts[0].clients is None:
        order = np.repeat(order, cases.astype(np.int64))
        weights, clients = np.ones(len(order)), np.arange(len(order))
    scored = (
        probabilities[order][None],
        fitted.decide(probabilities)[order][None],
        np.zeros((1, len(order)), dtype=np.int64),
    )
    return HeldOut(order, labels[order], weights, clients, fitted.positive, *scored, refitted=False)


def _trained_on(fitted: FittedModel, matrix: Floats, labels: Ints, weights: Floats) -> bool:
    """Whether these are the training rows, by their outcomes and the means of at least half their columns."""
    if not np.allclose(np.bincount(labels, weights, len(fitted.classes)), fitted.class_weights, rtol=1e-9):
        return False
    matrix = matrix[:, : len(fitted.schema.columns)]
    means = (weights @ np.nan_to_num(matrix)) / np.maximum(weights @ ~np.isnan(matrix), 1e-300)
    same = np.isclose(means, [column.mean for column in fitted.schema.columns], rtol=1e-9, atol=1e-12)
    return bool(same.mean() >= 0.5)


def _ranking(accuracy: Accuracy, saved: SavedModel, cases: Floats) -> tuple[bool | None, str]:
    if not auc_trials(accuracy.held_out):
        return None, "all alike, the ranking cannot be judged"
    if np.sort(cases)[-2] < _FEWEST_OF_A_CLASS:
        return None, "nearly all alike, the ranking cannot be judged"
    found, promised = accuracy.auc, saved.accuracy.get("auc")
    if promised is None:
        return None, f"AUC is {found:.2f}"
    figures = f"AUC {found.estimate:.2f} against {promised.estimate:.2f} in validation"
    if not saved.supported:
        if found.low > 0.5:
            return None, f"the model ranks better than chance, which it had not shown before ({figures})"
        return (
            False,
            f"the model never ranked clients clearly better than chance, and still does not ({figures})",
        )
    margin = hypot(found.high - found.estimate, promised.estimate - promised.low)
    held = promised.estimate - found.estimate <= max(margin, _AUC_THAT_MATTERS)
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
