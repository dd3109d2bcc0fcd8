"""How a card's risk grows with time."""

from dataclasses import dataclass

import numpy as np

from riskcard.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Course:
    """The odds of the event by each time, as a multiple of those by the horizon. They are linear between."""

    horizon: float
    times: Floats  # from 0
    odds: Floats

    def __post_init__(self) -> None:
        if not (
            self.times.ndim == 1
            and self.times.shape == self.odds.shape
            and self.horizon in self.times[1:]
            and (np.diff(self.times) > 0).all()
            and (np.diff(self.odds, prepend=0.0) >= 0).all()
        ):
            raise ValueError("a course needs rising times that include its horizon, and odds that never fall")

    def at(self, times: Floats) -> Floats:
        return np.interp(times, self.times, self.odds)

    def risks(self, log_odds: Floats, times: Floats) -> Floats:
        """[row, time], from the log-odds at the horizon."""
        odds = np.exp(log_odds.clip(-600, 600))[:, None] * self.at(times)
        return odds / (1 + odds)

    def ahead(self, risks: Floats, gone: Floats) -> Floats:
        """Of the event within one more horizon, for rows that have `gone` so long without it.

        Where that would run past the last time, the last whole horizon stands in.
        """
        start = np.minimum(gone, self.times[-1] - self.horizon)
        before, after = (1 - risks + risks * self.at(time) for time in (start, start + self.horizon))
        return 1 - before / after.clip(1e-300)
