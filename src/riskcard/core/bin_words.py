"""Bins and rules in the user's words and units. A cut keeps every digit, since people add up by it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from math import isclose

import numpy as np

from riskcard.schema.columns import Column
from riskcard.schema.units import DATE, DURATION, affixes

BLANK, NEW_LEVEL = "blank", "any other"
_DAY = 86_400


def how_to_add(by_rules: bool) -> str:
    if by_rules:
        return (
            "Add the points of each rule that is true. More points mean more risk. "
            "A blank, a code or a new level meets only a rule that names it."
        )
    return (
        "Start from the base, and add the points of one line for each input. More points mean less risk. "
        "A blank or a level that no past case had gets that input's average points."
    )


def cut_words(cut: float, unit: str) -> str:
    if unit == DATE and -700_000 < cut < 2_900_000:
        return str(datetime(1970, 1, 1) + timedelta(seconds=round(cut * _DAY))).removesuffix(" 00:00:00")
    sign, size = "-" * (cut < 0), abs(cut)
    if unit == DURATION:
        if float(size).is_integer() and size:
            return f"{sign}{size:,.0f} day{'s' * (size != 1)}"
        minutes, seconds = divmod(round(size * _DAY, 6), 60)
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:02g}"
    before, scale, after = affixes("" if unit == DATE else unit)
    # A year has no comma.
    return f"{sign}{before}{size * scale:{',' * (size * scale >= 10_000)}.15g}{after}"


def range_words(column: Column, low: float | None, high: float | None) -> str:
    """From `low` up to but not including `high`. Cells such as <5 or 10-20 are named where they fall."""
    start, end = (None if cut is None else cut_words(cut, column.unit) for cut in (low, high))
    if start is None and end is None:
        return "any value"
    if is_flag(column) and 1 in (low, high) and None in (low, high):
        return "no (0)" if low is None else "yes (1)"
    if column.unit == DATE:
        words = (
            f"before {end}" if start is None else f"{start} " + (f"to before {end}" if end else "or later")
        )
    else:
        words = f"under {end}" if start is None else f"{start} " + (f"to under {end}" if end else "or more")
    bottom, top = -np.inf if low is None else low, np.inf if high is None else high
    named = [text for text, value in column.limits if bottom <= value < top]
    return f"{words} (includes {', '.join(named)})" if named else words


def is_flag(column: Column) -> bool:
    """Whether training held only 0 and 1, which alone give this spread."""
    ends = (column.low, column.high, column.unit) == (0, 1, "") and not column.levels
    return ends and isclose(column.spread**2, column.mean * (1 - column.mean), rel_tol=1e-9)


def bin_labels(column: Column, cuts: Sequence[float], groups: Sequence[int]) -> list[str]:
    """In the order of `Binned`."""
    if groups:
        return [*(", ".join(_members(column, groups, [k])) for k in range(max(groups) + 1)), BLANK, NEW_LEVEL]
    ranges = [range_words(column, *ends) for ends in zip((None, *cuts), (*cuts, None), strict=True)]
    return [*ranges, *map(column.show, column.codes), BLANK]


def rule_words(column: Column, cuts: Sequence[float], groups: Sequence[int], bins: Sequence[int]) -> str:
    """Such as "age is 60 or more, or blank". A rule's ranges adjoin."""
    ordinary = max(groups) + 1 if groups else len(cuts) + 1
    inside, labels = [k for k in bins if k < ordinary], bin_labels(column, cuts, groups)
    parts = [labels[k] for k in bins if k >= ordinary]
    if groups:
        *most, last = [*_members(column, groups, inside), *parts]
        return f"{column.name} is {', '.join(most)}{' or ' * bool(most)}{last}"
    if inside:
        parts.insert(0, range_words(column, (None, *cuts)[min(inside)], (*cuts, None)[max(inside)]))
    return f"{column.name} is {', or '.join(parts)}"


def level_words(level: str) -> str:
    """In quotes where it could be taken for two levels, or for a bin of ours."""
    return f"“{level}”" if "," in level or " or " in level or level.lower() in (BLANK, NEW_LEVEL) else level


def _members(column: Column, groups: Sequence[int], bins: Sequence[int]) -> list[str]:
    return [level_words(level) for level, k in zip(column.levels, groups, strict=True) if k in bins]
