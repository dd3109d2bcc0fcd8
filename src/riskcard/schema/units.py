"""A number in the unit that it was written in: 16%, €1,200, 12 kg, a date or a duration."""

import unicodedata
from math import floor

import numpy as np

DATE, DURATION = "date", "duration"  # both are held as days; a date counts them from 1970

Limits = tuple[tuple[str, float], ...]  # cells such as <5 or 10-20, each with the number that stands for it

_LONGEST_CLOCK = 4  # days
_LAST_DAY = 2_900_000


def affixes(unit: str) -> tuple[str, float, str]:
    """What goes before a number, what multiplies it, and what follows it."""
    if unit == "%":
        return "", 100.0, "%"
    signs = [k for k, letter in enumerate(unit) if unicodedata.category(letter) == "Sc"]
    return (unit[: signs[0] + 1], 1.0, unit[signs[0] + 1 :]) if signs else ("", 1.0, unit and f" {unit}")


def with_unit(value: float, unit: str) -> str:
    if unit == DATE:
        return str(np.datetime64(floor(value), "D")) if abs(value) < _LAST_DAY else _digits(value)
    sign, size = "-" * bool(value < 0), abs(value)
    if unit == DURATION:
        if size >= _LONGEST_CLOCK:
            return f"{sign}{_digits(size)} days"
        minutes, seconds = divmod(floor(size * 86_400 + 0.5), 60)
        return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    before, scale, after = affixes(unit)
    return f"{sign}{before}{_digits(size * scale)}{after}"


def _digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
