"""Round numbers to stand for exact ones, and the quantiles that they often stand for."""

from collections.abc import Sequence
from math import floor, log10

import numpy as np

from riskcard.numerics.arrays import Floats


def to_within(value: float, step: float) -> float:
    """The nearest multiple of the largest power of ten that is no more than `step`."""
    return round(float(value), -floor(log10(step))) + 0.0 if step > 0 else float(value)


def quantiles(values: Floats, weights: Floats, shares: Sequence[float]) -> Floats:
    """Of rows that stand for so many cases each. Equal weights give the usual, interpolated ones."""
    if (weights == weights[0]).all():
        return np.quantile(values, shares)
    return np.quantile(values, shares, weights=weights, method="inverted_cdf")
