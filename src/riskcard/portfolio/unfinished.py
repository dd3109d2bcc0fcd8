"""Whether a panel's latest period is over."""

import numpy as np
from scipy.special import bdtr

from riskcard.numerics.arrays import Flags, Floats
from riskcard.portfolio.steps import Steps

_CHANCE_OF_NONE, _CHANCE_OF_FEW = 0.05, 0.01


def event_rate(events: Flags, among: Flags) -> float:
    return float(events[among].mean()) if among.any() else 0.0


def lacks_events(steps: Steps, events: Flags, known: Flags, rate: float) -> bool:
    """Whether it has under half the events that `rate` would give, and fewer than chance allows."""
    latest = known & (steps.step == 0)
    rows, seen = int(latest.sum()), int(events[latest].sum())
    return 2 * seen < rate * rows and bdtr(seen, rows, rate) < (_CHANCE_OF_FEW if seen else _CHANCE_OF_NONE)


def dates_stop_early(steps: Steps, events: Flags, dates: Floats) -> bool:
    """Whether its end dates all fall sooner in the period than those of other periods do."""
    waits = dates - steps.starts
    latest, earlier = waits[events & (steps.step == 0)], waits[events & (steps.step < 0)]
    if not len(latest) or not len(earlier):
        return False
    # Months differ in length, so their last days do not all come equally late.
    sooner = (np.sum(earlier <= latest.max() + 0.1 * steps.length) + 1) / (len(earlier) + 1)
    return bool(sooner ** len(latest) < _CHANCE_OF_NONE)
