"""Charts as plain data. The templates draw them as SVG, and `painting` draws them with matplotlib."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Any

import numpy as np

from riskcard.numerics.arrays import Floats
from riskcard.report.words import amount
from riskcard.scorecard.bands import fine_percent

GUIDE = -1  # the series of a line that is there to be compared with, such as chance


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]

    def place(self, values: Any) -> Any:
        """From 0 at the low end to 100 at the high end."""
        return (100 * (np.asarray(values) - self.low) / (self.high - self.low)).clip(0, 100).round(2)


@dataclass(frozen=True, eq=False)
class Line:
    x: Floats
    y: Floats
    name: str = ""
    series: int = 0  # picks the colour and the dashes


@dataclass(frozen=True, eq=False)
class Spread:
    """An uncertain y at each x."""

    x: Floats
    y: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    caption: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    ribbon: Spread | None = None
    dots: Spread | None = None
    marks: Sequence[tuple[float, str]] = ()  # labelled places along x
    key: str = ""  # what the lines' names are values of


@dataclass(frozen=True)
class Entry:
    name: str
    value: float
    text: str
    interval: tuple[float, float] | None = None  # with one, a dot and whiskers; without, a bar
    series: int = 0


@dataclass(frozen=True, eq=False)
class Ranking:
    """A row per name."""

    title: str
    caption: str
    axis: Axis
    entries: Sequence[Entry]
    guide: float = 0.0  # where the bars start
    key: Sequence[str] = ()  # the name of each series


def _step(span: float, most: int) -> float:
    power = 10.0 ** floor(log10(span / most))
    return next(power * k for k in (1, 2, 5, 10) if span / (power * k) <= most * (1 + 1e-9))


def number_axis(
    label: str,
    low: float,
    high: float,
    *,
    widen: bool = False,
    least_step: float = 0.0,
    show: Callable[[float], str] | None = None,
) -> Axis:
    """Round ticks between the ends, or with `widen`, ends moved out to the nearest ticks."""
    high = high if high > low else low + max(1.0, abs(low))
    step = max(_step(high - low, 5), least_step)
    if widen:
        low, high = floor(low / step + 1e-9) * step, ceil(high / step - 1e-9) * step
    places = [k * step for k in range(ceil(low / step - 1e-9), floor(high / step + 1e-9) + 1)]
    short = max(-low, high) >= 1e4 and len(set(map(amount, places))) == len(places)
    show = show or (amount if short else "{:,.10g}".format)
    return Axis(label, low, high, tuple((place, show(place)) for place in places))


def share_axis(label: str, high: float = 1.0) -> Axis:
    """Percents from 0 up to at least `high`."""
    if high > 0.8:
        return Axis(label, 0.0, 1.0, tuple((k / 4, f"{25 * k}%") for k in range(5)))
    return number_axis(label, 0.0, max(high, 1e-4), widen=True, show=fine_percent)


def bars(title: str, caption: str, entries: Sequence[Entry]) -> Ranking:
    values = [0.0, *(entry.value for entry in entries)]
    return Ranking(title, caption, Axis("", min(values), max(values) or 1.0, ()), entries)


def trace(plot: Plot, x: Floats, y: Floats) -> str:
    """SVG points in a 100 × 100 box, whose y runs downward."""
    places = zip(plot.x.place(x).tolist(), (100 - plot.y.place(y)).tolist(), strict=True)
    return " ".join(f"{across:.4g},{down:.4g}" for across, down in places)
