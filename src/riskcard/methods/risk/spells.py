"""Follow-up time by proportional odds, in which only the intercept changes with time.

The chance of an event between two times is, but for a factor that no input affects, the chance of none by the
first times the chance of one by the second. So each row is a few logistic terms with offsets.
docs/calculations.md gives the method.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from riskcard.core.course import Course
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.survival import Survival

_SPANS = 6  # on each side of the horizon
_LATER_SHARE = 0.6  # of what happens after the horizon, since odds are never quite proportional
_MOST_ROUNDS, _SETTLED = 200, 1e-5


@dataclass(frozen=True, eq=False)
class Spells:
    """The terms."""

    course: Course
    rows: Ints
    ends: Floats  # the time by which a term has, or has not, had the event
    events: Floats
    shares: Floats  # of its row's weight

    @classmethod
    def of(cls, survival: Survival) -> "Spells":
        """With Kaplan and Meier's course, which is that of rows that are all alike."""
        grid, horizon = _grid(survival), survival.horizon
        events = survival.events & (survival.times <= grid[-1])
        after = grid.searchsorted(survival.times).clip(1, len(grid) - 1)
        free = np.where(events, grid[after - 1], np.minimum(survival.times, grid[-1]))
        share = np.where(survival.survived, _LATER_SHARE, 1.0)
        kinds = [
            (free > 0, free, 0.0, share),
            (events, grid[after], 1.0, share),
            (survival.survived, horizon, 0.0, 1 - share),
        ]
        terms = [
            [np.flatnonzero(chosen), *(np.broadcast_to(cells, chosen.shape)[chosen] for cells in rest)]
            for chosen, *rest in kinds
        ]
        risks = np.append(0.0, survival.risk_by(grid[1:]))
        odds = risks / (1 - risks).clip(1e-12)
        course = Course(horizon, grid, odds / odds[grid.searchsorted(horizon)])
        return cls(course, *map(np.concatenate, zip(*terms, strict=True)))

    @cached_property
    def offsets(self) -> Floats:
        return np.log(self.course.at(self.ends).clip(1e-300))

    def refitted(self, log_odds: Floats, weights: Floats) -> tuple["Spells", float]:
        """With the likeliest course for these log-odds; and what that adds to them at the horizon.

        Each round maximises a minorant of the likelihood, as Hunter and Lange (2002) do.
        """
        grid, odds = self.course.times, np.exp(log_odds.clip(-30, 30))[self.rows]
        weights, size, span = (
            weights[self.rows] * self.shares,
            len(grid) - 1,
            grid.searchsorted(self.ends) - 1,
        )
        part = (self.ends - grid[span]) / np.diff(grid)[span]
        counts = np.bincount(span, weights * self.events, size)
        rises = np.diff(self.course.odds)
        for _ in range(_MOST_ROUNDS):
            slopes = weights * odds / (1 + odds * (rises.cumsum()[span] - (1 - part) * rises[span]))
            within = np.bincount(span, slopes, size)
            exposure = within[::-1].cumsum()[::-1] - within + np.bincount(span, slopes * part, size)
            before, rises = rises, counts / exposure.clip(1e-300)
            if np.abs(rises - before).sum() < _SETTLED * rises.sum():
                break
        reached = np.append(0.0, rises.cumsum())
        scale = reached[grid.searchsorted(self.course.horizon)]
        return replace(self, course=replace(self.course, odds=reached / scale)), float(np.log(scale))


def _grid(survival: Survival) -> Floats:
    """0, the horizon, and quantiles of the events' times on each side of it. Every span holds an event."""
    knots = [0.0, survival.horizon]
    # The odds would be infinite by a time that no row outlasts.
    later = survival.events & ~survival.happened & (survival.times < survival.times.max())
    for side in (survival.happened, later):
        if side.any():
            times, shares = survival.times[side], np.arange(1, _SPANS + 1) / _SPANS
            found = np.quantile(times, shares, weights=survival.weights[side], method="inverted_cdf")
            knots += [*found[(found < times.max()) | (found > survival.horizon)]]
    return np.unique(knots)
