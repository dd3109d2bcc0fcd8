"""How well predictions held up, as charts."""

from dataclasses import replace

import numpy as np

from riskcard.evaluation.accuracy import METRICS, Accuracy
from riskcard.evaluation.drift import Drift
from riskcard.evaluation.standings import Comparison
from riskcard.report.charts.shapes import (
    GUIDE,
    Entry,
    Line,
    Plot,
    Ranking,
    Spread,
    bars,
    number_axis,
    share_axis,
)
from riskcard.schema.text import heading
from riskcard.scorecard.bands import percent

_DIAGONAL = np.array([0.0, 1.0])
_MOST_CELLS = 10  # of a drift chart


def _against_rest(accuracy: Accuracy) -> str:
    """Says what counts as the event where that is not plain."""
    event = accuracy.classes[accuracy.held_out.positive]
    return f" The event here is “{event}”, against all other classes." * (len(accuracy.classes) > 2)


def roc(accuracy: Accuracy) -> Plot:
    return Plot(
        "Catches against false alarms (ROC)",
        "The nearer the top left corner, the better the model tells clients apart." + _against_rest(accuracy),
        share_axis("False alarms, among clients without the event"),
        share_axis("Events caught"),
        [Line(accuracy.roc.x, accuracy.roc.y, "Model"), Line(_DIAGONAL, _DIAGONAL, "Chance", GUIDE)],
    )


def gains(accuracy: Accuracy) -> Plot:
    return Plot(
        "Where to look first (gains)",
        "How many of the events you reach by working down the list from the riskiest client."
        + _against_rest(accuracy),
        share_axis("Clients looked at, riskiest first"),
        share_axis("Events reached"),
        [Line(accuracy.gains.x, accuracy.gains.y, "Model"), Line(_DIAGONAL, _DIAGONAL, "Chance", GUIDE)],
    )


def calibration(accuracy: Accuracy) -> Plot:
    groups = [
        (b.predicted, b.observed.estimate, b.observed.low, b.observed.high) for b in accuracy.calibration.bins
    ]
    top = float(np.max(groups))
    return Plot(
        "Do the percentages come true? (calibration)",
        "Groups of clients with similar risks, and 95% intervals. On the line is right."
        + _against_rest(accuracy),
        share_axis("Risk given", top),
        share_axis("Share that had the event", top),
        [Line(_DIAGONAL, _DIAGONAL, "Perfect agreement", GUIDE)],
        dots=Spread(*np.array(groups).T),
    )


def cost(accuracy: Accuracy) -> Plot:
    curve = accuracy.cost_curve
    priced = accuracy.costs is not None and len(accuracy.classes) == 2
    lines = [Line(curve.thresholds, 100 * curve.cost, "Total cost" if priced else "All errors")]
    if not priced:
        lines += [
            Line(curve.thresholds, 100 * curve.missed, "Missed events", 1),
            Line(curve.thresholds, 100 * curve.false_alarms, "False alarms", 2),
        ]
    marks, advice = [], ""
    if accuracy.threshold is not None:
        marks = [
            (accuracy.threshold, f"Now {percent(accuracy.threshold)}"),
            (curve.best, f"Best {percent(curve.best)}"),
        ]
        advice = (
            " To act from the best, "
            f"put threshold = {curve.best:g} in the spec; with few rows it is partly luck."
        )
    return Plot(
        "Cost against threshold",
        "What acting on every client above a given risk would have cost."
        + " No costs were set, so each error counts as one." * (accuracy.costs is None)
        + advice
        + _against_rest(accuracy),
        share_axis("Act from this risk"),
        number_axis(
            f"{'Cost' if priced else 'Errors'} per 100 clients", 0, 100 * curve.cost.max(), widen=True
        ),
        lines,
        marks=marks,
    )


def accuracy_charts(accuracy: Accuracy) -> list[Plot]:
    return [chart(accuracy) for chart in (roc, calibration, gains, cost)]


def standings(comparison: Comparison) -> Ranking:
    gaps = [standing.difference for standing in comparison.standings]
    entries = [
        Entry(
            s.title,
            gap.estimate,
            f"{s.verdict.capitalize()} · {s.validation.estimates[comparison.metric].estimate:.2f}",
            (gap.low, gap.high),
            GUIDE * (s.verdict == "worse"),
        )
        for s, gap in zip(comparison.standings, gaps, strict=True)
    ]
    # One very poor method would otherwise squeeze all the rest into a corner.
    reach = 4 * float(np.median([max(-gap.low, gap.high) for gap in gaps])) or np.inf
    low, high = max(min(gap.low for gap in gaps), -reach), min(max(gap.high for gap in gaps), reach)
    metric = METRICS[comparison.metric]
    better = "higher" if comparison.metric == "auc" else "lower"
    axis = number_axis(f"{metric} minus the best method's; {better} is better", low, high, widen=True)
    caption = f"One whose interval reaches the line ties with the best. On the right is its {metric}."
    if any(not axis.low <= gap.estimate <= axis.high for gap in gaps):
        caption += " A dot at the very edge lies beyond it."
    return Ranking("How far each method is from the best", caption, axis, entries)


def drift(found: Drift) -> Ranking:
    moved = np.sort(np.argsort(-np.abs(np.subtract(found.after, found.before)), kind="stable")[:_MOST_CELLS])
    entries = [
        Entry(found.cells[k] if series else "", shares[k], f"{when} {percent(shares[k])}", series=series)
        for k in moved
        for when, shares, series in (("then", found.before, GUIDE), ("now", found.after, 0))
    ]
    caption = f"{replace(found, name=heading(found.name)).description} in training."
    return bars(heading(found.name), caption, entries)
