"""A panel's rows, counted in whole periods."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.schema.knowledge import Clients
from riskcard.schema.periods import calendar_day, is_dated
from riskcard.schema.text import as_text, is_blank

_DAYS_IN = {"day": 1, "week": 7, "month": 30.44, "quarter": 91.31, "half-year": 182.62, "year": 365.25}
_NUMBERED_DATE = re.compile(r"((?:19|20)\d\d)(?:([1-4])|(\d\d)(\d\d)?)?")


@dataclass(frozen=True, eq=False)
class Steps:
    """The latest period is step 0, and the one before it -1. A row with no period is NaN."""

    codes: Ints  # each row's client
    step: Floats
    starts: Floats  # when each row begins: days from 1970 if `dated`, or else the period's number
    length: float  # of a period, in the units of `starts`
    dated: bool
    shared: bool  # whether clients are recorded at the same times, unlike patients' visits

    @classmethod
    def of(cls, clients: Clients, length: float | None = None) -> "Steps | None":
        """None unless some client has rows in two periods, or training has told the `length`."""
        if clients.periods is None or clients.times is None or np.isnan(clients.times).all():
            return None
        days = _days(clients.periods, clients.times)
        starts = clients.times if days is None else days
        order = np.lexsort((starts, clients.codes))
        gaps = np.diff(starts[order])[np.diff(clients.codes[order]) == 0]
        if length is None and not (gaps > 0).any():
            return None
        length = length or float(np.quantile(gaps[gaps > 0], 0.5, method="lower"))
        times = np.unique(starts[~np.isnan(starts)])
        shared = len(times) == 1 or bool(np.median(np.diff(times)) > 0.75 * length)
        step = np.full(len(starts), np.nan)
        rows = order[~np.isnan(starts[order])]
        if shared:
            count = np.append(0, np.cumsum(np.round(np.diff(times) / length)))
            step[rows] = count[times.searchsorted(starts[rows])] - count[-1]
        else:
            step[rows] = _own_steps(clients.codes[rows], starts[rows], length)
        return cls(clients.codes, step, starts, length, days is not None, shared)

    def last(self, among: Flags) -> Floats:
        """For each row, its client's last step among these rows, or -inf."""
        return highest(self.codes, self.step, among)

    def first(self, among: Flags) -> Floats:
        """For each row, its client's first step among these rows, or inf."""
        return -highest(self.codes, -self.step, among)

    def clients(self, among: Flags) -> int:
        return len(np.unique(self.codes[among]))

    @cached_property
    def placed(self) -> Flags:
        return ~np.isnan(self.step)

    @cached_property
    def final(self) -> Floats:
        """For each row, the last step in which its client has one."""
        return self.last(self.placed)

    @property
    def unit(self) -> str:
        names = (name for name, days in _DAYS_IN.items() if abs(self.length / days - 1) < 0.09)
        return next(names, "period") if self.dated else "period"

    @property
    def end(self) -> float:
        """When the period after the latest would begin."""
        latest = float(np.nanmax(self.starts))
        if self.unit in ("day", "week", "period"):
            return latest + self.length
        day = np.datetime64(int(latest), "D")
        month = day.astype("M8[M]")
        later = month + np.timedelta64(round(self.length / _DAYS_IN["month"]), "M")
        return float((later.astype("M8[D]") + (day - month.astype("M8[D]"))).astype(np.int64))


def highest(codes: Ints, values: Floats, among: Flags) -> Floats:
    """For each row, its client's highest value among these rows, or -inf."""
    top = np.full(len(codes), -np.inf)
    np.fmax.at(top, codes[among], values[among])
    return top[codes]


def numbered_day(label: str) -> float | None:
    """Days from 1970 to the start of 2024, 20241 (a quarter), 202403 or 20240331."""
    if not (found := _NUMBERED_DATE.fullmatch(label)):
        return None
    year, quarter, month, day = found.groups()
    return calendar_day(f"{year}-{3 * int(quarter) - 2 if quarter else month or 1}-{day or 1}", None)


def _days(periods: NDArray[Any], times: Floats) -> Floats | None:
    """None where the periods belong to no calendar."""
    cells = periods.tolist()
    labels = {label: as_text(label) for label in set(cells) if not is_blank(label)}
    if any(map(is_dated, labels.values())):
        return times
    days = {label: numbered_day(text) for label, text in labels.items()}
    return None if None in days.values() else np.array([days.get(cell) for cell in cells], dtype=np.float64)


def _own_steps(codes: Ints, starts: Floats, length: float) -> Floats:
    """Counted back from each client's last row. The rows come sorted by client and time."""
    gaps = np.diff(starts)
    count = np.append(0, np.cumsum(np.maximum(np.round(gaps / length), gaps > 0) * (np.diff(codes) == 0)))
    last = codes.searchsorted(codes, "right") - 1
    return count - count[last] - np.floor((starts.max() - starts[last]) / length)
