"""Inputs that rise by construction, as tenure does. Their rise is no drift."""

import re

import numpy as np

from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Schema

_LEAST_RISES = 15
# A week, a month, a quarter, a half and a year, in days, weeks, months, quarters and years.
_SPANS = np.divide.outer([7, 30.4, 91.3, 182.6, 365.25], [1, 7, 30.4, 91.3, 365.25]).ravel()
_TIME_HEADER = re.compile(r"(?i)tenure|seniority|(?:day|week|month|year)s")


def rises_within_clients(values: Floats, clients: Ints, times: Floats) -> bool:
    """Whether it grew from each row of a client to its next, and as good as never fell."""
    order = np.lexsort((times, clients))
    steps = np.diff(values[order])[(np.diff(clients[order]) == 0) & (np.diff(times[order]) > 0)]
    steps = steps[~np.isnan(steps)]
    return bool((steps > 0).sum() >= _LEAST_RISES and np.mean(steps < 0) <= 0.02)


def ageing_inputs(schema: Schema, before: Floats, after: Floats, now: Floats) -> list[str]:
    """`before` and `after` are the same clients in two periods, and `now` is every client under review.

    Where no client can be followed, the values show only a shift, and the header has to say that it is
    one of time.
    """
    found = []
    for j, column in enumerate(schema.columns):
        steps, known = after[:, j] - before[:, j], now[~np.isnan(now[:, j]), j]
        if column.levels or not len(known):
            continue
        if len(steps := steps[~np.isnan(steps)]) >= _LEAST_RISES:
            ages = _one_span_later(steps, named=bool(_TIME_HEADER.search(column.name)))
        else:
            ages = (
                bool(_TIME_HEADER.search(column.name))
                and 0.8 < known.std() / (column.spread or np.inf) < 1.25
            )
        found += [column.name] if ages else []
    return found


def _one_span_later(steps: Floats, named: bool) -> bool:
    """Nearly all have risen alike and, unless it is `named` as a time, by as much as a calendar adds."""
    usual = float(np.median(steps))
    alike = np.abs(steps - usual) <= (max(0.1 * usual, 1) if (steps == steps.round()).all() else 0.2 * usual)
    return bool(
        usual > 0
        and np.mean(alike & (steps >= 0)) >= 0.9
        and (named or np.isclose(usual, _SPANS, rtol=0.1).any())
    )
