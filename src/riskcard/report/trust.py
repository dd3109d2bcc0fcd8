"""Accuracy in plain figures, ahead of the statistics."""

from dataclasses import dataclass

import numpy as np

from riskcard.evaluation.accuracy import Accuracy
from riskcard.evaluation.curves import observed_among
from riskcard.report.charts.shapes import Entry, Plot, Ranking, share_axis
from riskcard.report.charts.time_charts import band_courses
from riskcard.scorecard.bands import BandScale, percent

_FIRST_LOOK = 0.2  # the share of clients that a team might get to


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    meaning: str


def plain_figures(accuracy: Accuracy) -> list[Figure]:
    auc, calibration = accuracy.auc, accuracy.calibration
    plausible = f"Plausibly {auc.low:.0%} to {auc.high:.0%}; chance gives 50%."
    if len(accuracy.classes) > 2:
        commonest = np.bincount(accuracy.held_out.labels, accuracy.held_out.weights).max()
        return [
            Figure("Ranks correctly", f"{auc.estimate:.0%}", f"of pairs from two classes. {plausible}"),
            Figure(
                "Decides correctly",
                percent(1 - accuracy.error.estimate),
                f"of clients. Always naming the commonest class gives {percent(commonest)}.",
            ),
        ]
    reached = float(np.interp(_FIRST_LOOK, accuracy.gains.x, accuracy.gains.y))
    return [
        Figure("Ranks correctly", f"{auc.estimate:.0%}", f"of pairs in which one had the event. {plausible}"),
        Figure("Riskiest fifth", f"{reached:.0%}", "of all events fell in it. Picking blind gives 20%."),
        Figure(
            "Average risk given",
            percent(calibration.predicted),
            f"against {percent(calibration.observed.estimate)} that had the event.",
        ),
    ]


def rarely_decides(accuracy: Accuracy) -> bool:
    """Whether the threshold flags so few that its error is only the share of events again."""
    confusion, event = accuracy.confusion, accuracy.held_out.positive
    return len(accuracy.classes) == 2 and bool(confusion[:, event].sum() < confusion[event].sum() / 3)


def band_outcomes(accuracy: Accuracy, scale: BandScale, time_title: str = "Time") -> Ranking | Plot:
    held = accuracy.held_out
    if held.followed.survival is not None:
        return band_courses(held.followed, scale, time_title)
    bands, entries = scale.place(held.risks), []
    for band in np.unique(bands[:, held.weights > 0])[::-1]:
        rows = (bands == band) & (held.weights > 0)
        share = observed_among(held, rows)
        name = f"{scale.names[band]} ({max(rows.sum() / len(rows), 1):,.0f})"
        entries.append(Entry(name, share.estimate, percent(share.estimate), (share.low, share.high)))
    return Ranking(
        "How the bands turned out",
        "Of the rows put in each band before their outcome was seen, the share that had the event.",
        share_axis("", max(entry.interval[1] for entry in entries if entry.interval)),
        entries,
        guide=accuracy.calibration.observed.estimate,
    )
