"""Inputs whose values are places in the calendar, whatever their header."""

import re

import numpy as np

from riskcard.numerics.arrays import Floats
from riskcard.schema.frame import Frame, recoded

BIRTH = re.compile(r"(?i)birth|born|\b[dy]ob\b")  # these never say when a row was recorded

_LEAST_PERIODS = 3
_STAMP = re.compile(
    r"(?:19[5-9]|20[0-6])\d(?:[1-4]|(?:0[1-9]|1[0-2])(?:[0-3]\d)?)?"
)  # 2021, 20213, 202109, 20210930
_COUNTED = re.compile(r"(?i)(?:[fc]y|wave|round|cohort|vintage) ?'?(\d+)")


def calendar_values(frame: Frame, j: int) -> Floats | None:
    values, levels = frame.values[:, j], frame.levels[j]
    if levels is not None:
        found = [
            number for level in levels if (number := _COUNTED.fullmatch(level) or _STAMP.fullmatch(level))
        ]
        places = [float(number[number.lastindex or 0]) for number in found]
        return recoded(values, places) if len(found) == len(levels) >= _LEAST_PERIODS else None
    if not np.fmin.reduce(values) >= 1950:
        return None
    distinct = np.unique(values[~np.isnan(values)])
    stamps = all(_STAMP.fullmatch(f"{value:.10g}") for value in distinct.tolist())
    return values if stamps and len(distinct) >= _LEAST_PERIODS else None
