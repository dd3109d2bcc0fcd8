"""Pearson's test, and Bonferroni's multiplier for a test chosen among many. All in logarithms, since
the p-values of a large table underflow."""

import math

import numpy as np

from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.jit import borrowing_kernel, kernel


@borrowing_kernel
def _log_sum(a: float, b: float) -> float:
    high = max(a, b)
    return high if min(a, b) == -math.inf else high + math.log1p(math.exp(-abs(a - b)))


@borrowing_kernel
def log_tail(statistic: float, freedom: int) -> float:
    """log P(χ² ≥ statistic). Two more degrees of freedom add one term to the tail."""
    if freedom < 1 or statistic <= 0:
        return 0.0
    half = statistic / 2
    if freedom % 2 == 0:
        total = -half
    elif half < 600:
        total = math.log(math.erfc(math.sqrt(half)))
    else:
        total = -half - math.log(math.pi * half) / 2 + math.log1p(-0.5 / half + 0.75 / half**2)
    for lower in range(2 - freedom % 2, freedom, 2):
        total = _log_sum(total, lower / 2 * math.log(half) - half - math.lgamma(lower / 2 + 1))
    return min(total, 0.0)


@borrowing_kernel
def pearson(table: Floats, sizes: Floats, groups: Ints | tuple[int, int]) -> tuple[float, int]:
    """The statistic and degrees of freedom for these lines of the table, over the classes that occur."""
    total = statistic = 0.0
    for group in groups:
        total += sizes[group]
    classes = 0
    for k in range(table.shape[1]):
        share = 0.0
        for group in groups:
            share += table[group, k] / total
        if share > 0:
            classes += 1
            for group in groups:
                statistic += (table[group, k] - share * sizes[group]) ** 2 / (share * sizes[group])
    return statistic, (classes - 1) * (len(groups) - 1)


@borrowing_kernel
def _log_choose(n: int, k: int) -> float:
    return (
        math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0) if 0 <= k <= n else -math.inf
    )


@kernel
def log_groupings(levels: int, groups: int, ordered: bool, floating: bool) -> float:
    """In how many ways the levels can be merged into so many groups. A floating level has no place in the
    order: it stands alone or joins any group."""
    if ordered and floating:
        joined = math.log(groups) + _log_choose(levels - 2, groups - 1)
        return _log_sum(_log_choose(levels - 2, groups - 2), joined)
    if ordered:
        return _log_choose(levels - 1, groups - 1)
    ways = np.full(groups + 1, -math.inf)  # Stirling numbers of the second kind
    ways[0] = 0.0
    for _ in range(levels):
        for count in range(groups, 0, -1):
            ways[count] = _log_sum(math.log(count) + ways[count], ways[count - 1])
        ways[0] = -math.inf
    return ways[groups]
