"""Inputs that are, or restate, how long each row was followed. That is known only once follow-up is over."""

import re
from collections.abc import Iterator

import numpy as np

from riskcard.evaluation.suspects.cases import Cases
from riskcard.evaluation.suspects.inputs import BEYOND_CHANCE, log_chance
from riskcard.numerics.arrays import Flags, Floats

_HEADER = re.compile(r"(?i)time|tenure|dura|follow|surviv|(?<![a-z])(day|week|month|year)s(?![a-z])")
_LEAST_VALUES, _LEAST_EVENTS = 15, 10
_NEAR_ZERO = 0.2  # of the median
_SHORTEST, _LONGEST = 0.1, 0.25  # shares of the rows
_STARK_ODDS, _STARK_SHARE = 25.0, 0.8
_UNLIKELY = np.log(0.05)  # is enough where the header hints, which earns only a note
_RESTATED = 0.95  # a correlation of ranks


def possible_times(cases: Cases, events: Flags) -> Iterator[tuple[str, bool]]:
    """Each column that looks like a length of follow-up, and whether that is sure.

    Lengths start near 0, and the shortest end in the event more often than the longest. So do many honest
    inputs, such as an income. It takes a stark contrast or a header that hints at time, and both to be sure.
    """
    for j, name in enumerate(cases.frame.names):
        if cases.frame.levels[j] is not None:
            continue
        x = cases.frame.values[:, j]
        x, ended = x[~np.isnan(x)], events[~np.isnan(x)]
        if len(np.unique(x)) < _LEAST_VALUES or not 0 <= x.min() <= _NEAR_ZERO * np.median(x):
            continue
        short, long = x <= np.quantile(x, _SHORTEST), x >= np.quantile(x, 1 - _LONGEST)
        odds = [((ended & side).sum() + 0.5) / ((~ended & side).sum() + 0.5) for side in (short, long)]
        if odds[0] > odds[1] and (chance := log_chance(ended[short | long], short[short | long])) < _UNLIKELY:
            stark = odds[0] >= _STARK_ODDS * odds[1] and ended[short].mean() >= _STARK_SHARE
            stark = bool(stark and chance < BEYOND_CHANCE)
            hinted = bool(_HEADER.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
            if stark or hinted:
                yield name, stark and hinted


def restating(cases: Cases, events: Flags, times: Floats) -> Iterator[str]:
    """Among the events alone, since a date of entry honestly tells how long the others could be followed."""
    if events.sum() >= _LEAST_EVENTS:
        ranks = cases.with_columns({"": times}).ranks[events]
        ranks = ranks - ranks.mean(axis=0)
        sizes = np.linalg.norm(ranks, axis=0).clip(1e-9)
        likeness = np.abs(ranks[:, -1] @ ranks) / sizes / sizes[-1]
        yield from (name for name, r in zip(cases.frame.names, likeness, strict=False) if r >= _RESTATED)
