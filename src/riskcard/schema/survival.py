"""Follow-up that may end before the event does, and what it tells of the event by a horizon."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from riskcard.errors import RiskcardError
from riskcard.messages import Remedy
from riskcard.numerics.arrays import Flags, Floats, Ints, plain
from riskcard.schema.frame import as_column

ROUND_DAYS = (1, 2, 3, 7, 14, 30, 60, 90, 180, 365, 730, 1095, 1825, 3650, 7300)
ROUND_MONTHS = (1, 2, 3, 6, 12, 18, 24, 36, 60, 120, 240)
_ROUND_NUMBERS = tuple(float(f"{digit}e{power}") for power in range(-9, 10) for digit in (1, 2, 3, 5))


@dataclass(frozen=True, eq=False)
class Survival:
    """An event at the horizon itself is within it, and a row censored then was followed throughout."""

    times: Floats
    events: Flags  # whether follow-up ended in the event
    weights: Floats
    horizon: float

    def take(self, rows: Ints | Flags) -> "Survival":
        return replace(self, times=self.times[rows], events=self.events[rows], weights=self.weights[rows])

    @cached_property
    def happened(self) -> Flags:
        return self.events & (self.times <= self.horizon)

    @cached_property
    def survived(self) -> Flags:
        return ~self.happened & (self.times >= self.horizon)

    @cached_property
    def _life_table(self) -> tuple[Floats, Ints, Floats, Floats, Floats]:
        """The distinct times, each row's place among them, and the weight at risk, ending and censored."""
        times, place = np.unique(self.times, return_inverse=True)
        ended, censored = (
            plain(np.bincount(place, self.weights * side)) for side in (self.events, ~self.events)
        )
        return times, place, (ended + censored)[::-1].cumsum()[::-1].clip(1e-300), ended, censored

    def risk_by(self, moments: Floats) -> Floats:
        """Kaplan and Meier's estimate."""
        times, _, at_risk, ended, _ = self._life_table
        return np.append(0.0, 1 - np.cumprod(1 - ended / at_risk))[times.searchsorted(moments, "right")]

    @property
    def risk(self) -> float:
        return float(self.risk_by(np.array([self.horizon]))[0])

    @property
    def log_odds_variance(self) -> float:
        """Greenwood's, of the log-odds of `risk`."""
        times, _, at_risk, ended, _ = self._life_table
        steps = (ended / at_risk / (at_risk - ended).clip(1e-300))[times <= self.horizon]
        return float(steps.sum() / max(self.risk, 1e-150) ** 2)

    @cached_property
    def censoring_weights(self) -> Floats:
        """1 ÷ each row's chance of being followed until its outcome showed; 0 if it was not.

        Where an event and a censoring share a time, the event comes first. So weighed, the rows' share of
        events is `risk`.
        """
        times, _, at_risk, ended, censored = self._life_table
        followed = np.append(1.0, np.cumprod(1 - censored / (at_risk - ended).clip(1e-300)))
        chances = followed[times.searchsorted(np.minimum(self.times, self.horizon))]
        return (self.happened | self.survived) / chances.clip(1e-300)

    def censoring_weights_within(self, groups: Ints) -> Floats:
        """From each group's own follow-up, which may be shorter than another's.

        A group of which no row outlasts the horizon, though some might have, tells nothing of it.
        """
        weights = np.zeros(len(groups))
        for group in np.unique(groups):
            own = self.take(rows := groups == group)
            if own.survived.any() or own.happened.all():
                weights[rows] = own.censoring_weights
        return weights

    def check(self) -> None:
        """Refuse a horizon of which the rows tell nothing."""
        counts = self.weights > 0
        if not (self.survived & counts).any():
            text = f"The horizon is {self.horizon:,g}, but no row was followed so long without the event."
            purpose = "Shorten it"
        elif not (self.happened & counts).any():
            text, purpose = f"The horizon is {self.horizon:,g}, but no event comes so soon.", "Lengthen it"
        else:
            return
        raise RiskcardError(text, "bad_horizon", (), Remedy(purpose, "horizon", self.round_horizon()))

    def round_horizon(self, choices: tuple[float, ...] = ()) -> float:
        """The round number nearest the median time of the events, with events before it and rows after."""
        counts = self.weights > 0
        times = self.times[self.events & counts]
        middle = np.quantile(times, 0.5, weights=self.weights[self.events & counts], method="inverted_cdf")
        longest = self.times[counts].max()
        for options in (choices, _ROUND_NUMBERS):
            if able := [option for option in options if times.min() <= option < longest]:
                return min(able, key=lambda option: abs(np.log(option / max(middle, 1e-300))))
        return float(middle)


def survival_of(
    times: Floats, events: Flags, weights: Floats, horizon: float | None, choices: tuple[float, ...] = ()
) -> Survival:
    """Checked, and with a round horizon where none is given: one of `choices`, if any will do."""
    if horizon is not None and not (isinstance(horizon, Real) and 0 < horizon < np.inf):
        raise RiskcardError(f"horizon must be a number above 0, not {horizon!r}.")
    survival = Survival(times, events, weights, float(horizon or 0.0))
    survival = survival if horizon else replace(survival, horizon=survival.round_horizon(choices))
    survival.check()
    return survival


def check_times(times: Any, needed: Flags) -> Floats:
    """One length of follow-up for each row. Only a row that is not `needed` may lack it."""
    cells = as_column("time", times, len(needed))
    if cells.dtype.kind == "m":
        cells = cells / np.timedelta64(1, "D")
    try:
        if cells.dtype.kind == "M":
            raise TypeError
        array = plain(cells)
    except (TypeError, ValueError):
        raise RiskcardError("time must hold lengths of follow-up, as numbers.", "bad_time") from None
    if (bad := np.flatnonzero(needed & ~(np.isfinite(array) & (array >= 0)))).size:
        text = f"A row with an outcome needs a time of 0 or more, but row {bad[0] + 1} has {array[bad[0]]}."
        raise RiskcardError(text, "bad_time")
    return array


def cannot_use_time(subject: str) -> RiskcardError:
    text = f"{subject} cannot use follow-up time, and would take a censored row for one with no event."
    return RiskcardError(text, "cannot_use_time", (), Remedy("Use the default", "method", "risk"))
