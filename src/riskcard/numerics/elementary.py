"""Exponential and logarithm as polynomials. A loop that calls them vectorises; one that calls libm cannot.

docs/speed.md says what the benchmarks lose without them.
"""

import math

import numpy as np

from riskcard.numerics.arrays import Floats
from riskcard.numerics.jit import kernel

_EXP_SERIES = np.array([1 / math.factorial(k) for k in range(12, -1, -1)])
_ATANH_SERIES = 2 / np.arange(31, 0, -2)
# log 2 in two parts, the first with so few bits that its multiples are exact.
_LOG2_HIGH = math.floor(math.log(2) * 2**32) / 2**32
_LOG2_LOW = 1.9082149292705877e-10


@kernel
def decay(x: float) -> float:
    """exp(−x) for x ≥ 0, to within a few units in the last place, and never below exp(−700)."""
    x = 700.0 if x > 700.0 else x
    halvings = np.floor(x * (1 / math.log(2)) + 0.5)
    rest = (halvings * _LOG2_HIGH - x) + halvings * _LOG2_LOW
    total = 0.0
    for k in range(len(_EXP_SERIES)):
        total = total * rest + _EXP_SERIES[k]
    # Adding 2⁵² leaves a whole number in the low bits, from where it shifts into the exponent.
    bits = np.float64(2.0**52 + 1023 - halvings).view(np.int64) << 52
    return total * np.int64(bits).view(np.float64)


@kernel
def log_one_plus(x: float) -> float:
    """log(1 + x) for x from 0 to 1, as 2 atanh(x / (2 + x))."""
    ratio = x / (2.0 + x)
    total = 0.0
    for k in range(len(_ATANH_SERIES)):
        total = total * (ratio * ratio) + _ATANH_SERIES[k]
    return total * ratio


@kernel
def exponentiate(logs: Floats, deepest: float) -> float:
    """Each row in place, as shares of its highest and none below exp(−deepest). Sums the highest."""
    total = 0.0
    for i in range(len(logs)):
        highest = -np.inf
        for k in range(logs.shape[1]):
            highest = max(highest, logs[i, k])
        for k in range(logs.shape[1]):
            logs[i, k] = math.exp(max(logs[i, k] - highest, -deepest))
        total += highest
    return total
