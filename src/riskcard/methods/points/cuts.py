"""Where an input may be cut: at round numbers, spread through its training values."""

import numpy as np

from riskcard.numerics.arrays import Floats, plain
from riskcard.numerics.jit import kernel
from riskcard.schema.units import DATE, DURATION

WINDOWS = 16
# Each window gets one cut. The outer two let a rare value be set apart.
_SHARES = np.array([0.005, *(np.arange(WINDOWS) + 0.5) / WINDOWS, 0.995])
# Each reaches halfway into its neighbours, to find a rounder number.
_SPANS = np.interp(np.arange(WINDOWS + 1) + np.array([[-0.5], [1.5]]), np.arange(WINDOWS + 2), _SHARES)
_HAIR, _DAY = 1e-9, 86_400
_CLOCK = (_DAY, 43_200, 21_600, 3600, 1800, 900, 300, 60, 30, 15, 5, 1)  # seconds
_MONTHS = (120, 60, 12, 6, 3, 1)


def windows(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Spans (low, high] between distinct rising values, with like shares of the rows. They may overlap."""
    if len(values) <= WINDOWS:
        return values[:-1], values[1:]
    ends = values[np.searchsorted(np.cumsum(shares), _SPANS * (shares.sum() * (1 - _HAIR)))]
    return tuple(ends[:, ends[0] < ends[1]])


def round_cuts(low: Floats, high: Floats, unit: str) -> list[float]:
    """The roundest cut in each span (low, high], as a person would choose it in this unit."""
    if unit not in (DATE, DURATION):
        return _decimal(plain(low), plain(high)).tolist()
    found = (_timed(*span, unit) for span in zip(low.tolist(), high.tolist(), strict=True))
    return [cut for cut in found if cut is not None]


@kernel
def _decimal(low: Floats, high: Floats) -> Floats:
    """A span as wide as a power of ten holds a multiple of it, and perhaps of 5 or 10 times that."""
    cuts, found = np.empty(len(low)), 0
    for k in range(len(low)):
        half = max(high[k] / 2 - low[k] / 2, 1e-12 * abs(high[k]), 1e-290) * (1 + 1e-6)
        power = np.floor(np.log10(half) + np.log10(2.0))
        # Only division gives the very number that 0.7 is read as.
        up, down = 10.0 ** max(power, 0.0), 10.0 ** max(-power, 0.0)
        first, last = np.floor(low[k] / up * down + 1e-6), np.floor(high[k] / up * down + 1e-6)
        count = min(np.floor((first + last) / 2) + 1, last)
        for multiple in (5.0, 10.0):
            if last // multiple * multiple > first:
                count = last // multiple * multiple
        cuts[found] = count * up / down + 0.0
        found += count > first
    return cuts[:found]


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
