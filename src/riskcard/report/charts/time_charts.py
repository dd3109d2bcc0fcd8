"""What became of each band over time."""

from dataclasses import replace

import numpy as np

from riskcard.evaluation.held_out import HeldOut
from riskcard.report.charts.shapes import Line, Plot, number_axis, share_axis
from riskcard.scorecard.bands import BandScale, percent

_MOST_STEPS = 200
_LEAST_FOLLOWED = 3  # rows, below which a curve stops


def band_courses(followed: HeldOut, scale: BandScale, time_title: str) -> Plot:
    """A row counts in each band by the share of repeats that put it there."""
    survival, lines = followed.survival, list[Line]()
    assert survival is not None
    bands = scale.place(followed.risks)
    for band in np.unique(bands)[::-1]:
        shares = (bands == band).mean(axis=0)
        own = replace(survival, weights=survival.weights * shares).take(shares > 0)
        latest = np.argsort(-own.times, kind="stable")
        if not len(enough := latest[shares[shares > 0][latest].cumsum() >= _LEAST_FOLLOWED]):
            continue
        end = own.times[enough[0]]
        steps = np.unique([0.0, end, *own.times[own.events & (own.times <= end)]])
        steps = steps if len(steps) <= _MOST_STEPS else np.linspace(0.0, end, _MOST_STEPS)
        name = f"{scale.names[band]} ({shares.sum():,.0f})"
        name += f": {percent(own.risk)}" * bool(end >= own.horizon or own.risk == 1)
        lines.append(Line(steps.repeat(2)[1:], own.risk_by(steps).repeat(2)[:-1], name, len(lines)))
    return Plot(
        "How the bands turned out",
        "Of the rows put in each band before their outcome was seen, the share that had had the event, by "
        "Kaplan-Meier. The key gives each band's rows, and its share at the horizon.",
        number_axis(time_title, 0.0, max([survival.horizon, *(line.x[-1] for line in lines)])),
        share_axis("Had the event", max([0.0, *(line.y[-1] for line in lines)])),
        lines,
        marks=[(survival.horizon, "Horizon")],
    )
