"""Where an input may be cut: at round numbers, spread through its training values."""

import numpy as np

from riskcard.numerics.arrays import Floats
from riskcard.schema.units import DATE, DURATION

WINDOWS = 16
# Each window gets one cut. The outer two let a rare value be set apart.
_SHARES = np.array([0.005, *(np.arange(WINDOWS) + 0.5) / WINDOWS, 0.995])
_SPANS = np.interp(np.arange(WINDOWS + 1) + np.array([[-0.5], [1.5]]), np.arange(WINDOWS + 2), _SHARES)
_HAIR, _DAY = 1e-9, 86_400
_CLOCK = (_DAY, 43_200, 21_600, 3600, 1800, 900, 300, 60, 30, 15, 5, 1)  # seconds
_MONTHS = (120, 60, 12, 6, 3, 1)


def windows(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Spans (low, high] between distinct rising values, each with a like share of the rows."""
    if len(values) <= WINDOWS:
        return values[:-1], values[1:]
    ends = values[np.searchsorted(np.cumsum(shares), _SPANS * (shares.sum() * (1 - _HAIR)))]
    return tuple(ends[:, ends[0] < ends[1]])


def round_cuts(low: Floats, high: Floats, unit: str) -> list[float]:
    """The roundest cut in each span (low, high], as a person would choose it in this unit."""
    if unit not in (DATE, DURATION):
        return _decimal(low, high).tolist()
    found = (_timed(*span, unit) for span in zip(low.tolist(), high.tolist(), strict=True))
    return [cut for cut in found if cut is not None]


def _decimal(low: Floats, high: Floats) -> Floats:
    """A span as wide as a power of ten holds a multiple of it, and perhaps of 5 or 10 times that."""
    width = np.maximum(high / 2 - low / 2, np.maximum(1e-12 * np.abs(high), 1e-290)) * (1 + 1e-6)
    power = np.floor(np.log10(width) + np.log10(2))
    # Only division gives the very number that 0.7 is read as.
    up, down = 10.0 ** power.clip(0), 10.0 ** (-power).clip(0)
    first, last = (np.floor(end / up * down + 1e-6) for end in (low, high))
    count = np.minimum(np.floor((first + last) / 2) + 1, last)
    for multiple in (5, 10):
        rounder = last // multiple * multiple
        count = np.where(rounder > first, rounder, count)
    return (count * up / down + 0.0)[count > first]


def _timed(low: float, high: float, unit: str) -> float | None:
    if unit == DURATION and high - low >= 1:
        return float(_decimal(np.array([low]), np.array([high]))[0])
    if unit == DATE and abs(high) < 700_000:
        month = np.datetime64(int(high // 1), "D").astype("datetime64[M]").astype(int)
        for months in _MONTHS:
            if (
                day := np.datetime64(int(month // months * months), "M").astype("datetime64[D]").astype(int)
            ) > low:
                return float(day)
    first, last = (np.floor(end * _DAY + 1e-3) for end in (low, high))
    return next((float(last // step * step / _DAY) for step in _CLOCK if last // step * step > first), None)
