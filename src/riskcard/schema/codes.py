"""Special codes: numbers such as −9 or 999 that stand in a column of amounts and are none."""

from statistics import median

import numpy as np

from riskcard.numerics.arrays import Floats

# Runs of nines, with either sign. Nobody means them as amounts when they lie far from all other values.
_NINES = [10.0**digits - 1 for digits in range(2, 11)] + [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
SENTINELS = frozenset([*_NINES, *(-nines for nines in _NINES)])
LEAST_SENTINEL = min(_NINES)
# Surveys and credit bureaus count down from those, repeat a digit, or use one digit.
_KIN = [nines - less for nines in _NINES[:9] for less in (1, 2, 3)]
_KIN += [digit * nines / 9 for nines in _NINES[:4] for digit in (7, 8)]
CANDIDATES = SENTINELS | {*_KIN, *(-kin for kin in _KIN), 7.0, 8.0, 9.0, *np.arange(-9.0, 0.0).tolist()}

_NEIGHBOURS = 5  # the distinct values at an end that show how closely a column's values lie there
_LEAST_ROWS = 3  # at codes, where the gap alone does not settle it
_SPIKE = 4.0  # times as many rows as any neighbour has, for a code with no gap
_MANY_VALUES, _CROWD = 10, 15
_EDGE = 0.03  # of the rows, at the last point of a scale


def find_codes(values: Floats, weights: Floats) -> tuple[float, ...]:
    """The candidates at either end of a column that stand apart from its other values."""
    known = ~np.isnan(values)
    distinct, which = np.unique(values[known], return_inverse=True)
    rows = np.bincount(which, weights[known]).astype(np.float64)
    # A far code at one end would hide a nearer one at the other, so each end is judged without the other's.
    low = _run(distinct, -1)
    high = _codes_at_top(distinct[low:], rows[low:], negated=False)
    kept = slice(len(distinct) - high)
    low = _codes_at_top(-distinct[kept][::-1], rows[kept][::-1], negated=True)
    return (*distinct[:low].tolist(), *distinct[len(distinct) - high :].tolist())


def stray_codes(low: float, high: float) -> list[float]:
    """The sentinels that cannot be amounts of a column whose training values ran from `low` to `high`."""
    width = high - low
    return sorted(
        code for code in SENTINELS if code > high + width or code < (0 if low >= 0 else low - width)
    )


def _run(values: Floats, sign: int) -> int:
    """How many candidates of that sign the values begin with."""
    return next(
        (k for k, value in enumerate(values.tolist()) if value * sign <= 0 or value not in CANDIDATES),
        len(values),
    )


def _codes_at_top(rising: Floats, rows: Floats, negated: bool) -> int:
    """How many of the highest values are codes. A column's low end comes `negated`."""
    sign = -1 if negated else 1
    for count in range(min(_run(sign * rising[::-1], sign), len(rising) - 2), 0, -1):
        if _stand_apart(rising[:-count], rows[:-count], rising[-count:], rows[-count:], negated):
            return count
    return 0


def _stand_apart(rest: Floats, rows: Floats, codes: Floats, code_rows: Floats, negated: bool) -> bool:
    gap, width, step = codes[0] - rest[-1], rest[-1] - rest[0], median(np.diff(rest[-_NEIGHBOURS:]).tolist())
    crosses_zero = negated and rest[-1] <= 0  # the column has no other negative value
    if 2 * np.isin((rest[rest > 0] * 100).round() % 1000, (900, 999)).sum() > len(rest):
        return False  # prices end in 9
    if codes[0] in SENTINELS and (crosses_zero or gap > width):
        return bool(code_rows.sum() > 1 or codes[0] > 100 or negated)
    repeated = code_rows.max() >= _LEAST_ROWS
    if crosses_zero:
        # Where many rows stop short at 0, even one far below it is no part of a tail.
        crowded = gap >= _NEIGHBOURS * step and rest[-1] == 0 and rows[rest > -gap].sum() >= _CROWD
        spike = len(rest) >= _MANY_VALUES and code_rows.max() > _SPIKE * rows[-_NEIGHBOURS:].max()
        return bool(crowded or (repeated and (gap >= 2 * step or spike)))
    if codes[0] < 10:
        # Beyond a short scale. A count's thin tail leaves gaps too, but few rows lie at its edge.
        scale = (
            not negated and step == 1 and rest[0] >= 0 and rows[-1] >= max(_LEAST_ROWS, _EDGE * rows.sum())
        )
        return bool(repeated and scale and codes[-1] >= 9 and gap >= 3 + (code_rows.sum() < 2 * _LEAST_ROWS))
    return bool(
        repeated and gap >= _NEIGHBOURS * step and gap >= width / (4 if codes[-1] in SENTINELS else 1)
    )
