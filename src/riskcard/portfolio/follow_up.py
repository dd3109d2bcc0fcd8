"""How long each row of a panel was followed, and what that tells of the event within a horizon."""

from dataclasses import dataclass

import numpy as np

from riskcard.numerics.arrays import Flags, Floats
from riskcard.portfolio.steps import Steps


@dataclass(frozen=True, eq=False)
class FollowUp:
    periods: Floats  # finished ones, from the row's own to its event or its censoring; 0 tells nothing
    event: Flags  # whether the last of them holds the event

    @classmethod
    def to_end(cls, steps: Steps, end: Floats, known: Flags, closed: float) -> "FollowUp":
        """`end` is the step of each client's event, or inf. `closed` is the last finished step."""
        until = np.minimum(np.minimum(steps.last(known), end), closed)
        periods = np.where(known & steps.placed, np.maximum(until - steps.step + 1, 0), 0.0)
        return cls(periods, (periods > 0) & (end <= closed))

    @classmethod
    def to_next_event(cls, steps: Steps, events: Flags, known: Flags, closed: float) -> "FollowUp":
        """Where events recur, one may have passed unseen in a gap, so a gap censors."""
        rows = np.flatnonzero(known & (steps.step <= closed))
        cells, cell = np.unique(np.c_[steps.codes[rows], steps.step[rows]], axis=0, return_inverse=True)
        hit = np.bincount(cell, events[rows], len(cells)) > 0
        goes_on = (np.diff(cells, axis=0, append=np.full((1, 2), np.nan)) == (0, 1)).all(axis=1)
        stops = np.flatnonzero(hit | ~goes_on)
        stop = stops[stops.searchsorted(cell)]
        periods, event = np.zeros(len(known)), np.zeros(len(known), dtype=np.bool_)
        periods[rows], event[rows] = stop - cell + 1, hit[stop]
        return cls(periods, event)

    def within(self, horizon: int) -> Flags:
        return self.event & (self.periods <= horizon)

    def weights(self, horizon: int) -> Floats:
        """The actuarial rule: a row censored after k of the horizon's periods is k / horizon of a non-event.

        It is exact where the odds grow in step with time. It estimates nothing, so no fold learns of another.
        """
        return np.where(self.event | (self.periods == 0), 1.0, np.minimum(self.periods / horizon, 1.0))

    def life_table_risk(self, horizon: int, weights: Floats) -> float:
        """Kaplan-Meier, over all rows."""
        lags = np.minimum(self.periods, horizon + 1).astype(np.int64)
        at_risk = np.bincount(lags, weights, horizon + 2)[::-1].cumsum()[::-1]
        hazards = np.bincount(lags, weights * self.event, horizon + 2) / np.maximum(at_risk, 1e-300)
        return float(1 - np.prod(1 - hazards[1 : horizon + 1]))
