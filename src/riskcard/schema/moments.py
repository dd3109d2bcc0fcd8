"""Each column's range, mean and spread in one pass over a table."""

import numpy as np

from riskcard.numerics.arrays import Floats
from riskcard.numerics.jit import kernel


@kernel
def column_moments(values: Floats, weights: Floats, origin: Floats) -> Floats:
    """Rows of the result: lowest, highest, mean, standard deviation and the weight of the blanks.

    Sums are taken about `origin`, any value near each column's middle, so that they do not cancel.
    """
    width = values.shape[1]
    result = np.zeros((5, width))
    low, high, first, second, blank = result[0], result[1], result[2], result[3], result[4]
    low[:] = np.inf
    high[:] = -np.inf
    total = 0.0
    for i in range(values.shape[0]):
        row, weight = values[i], weights[i]
        total += weight
        for j in range(width):
            value = row[j]
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
        for j in range(width):
            gap = row[j] - origin[j]
            known = gap == gap
            gap = gap if known else 0.0
            first[j] += weight * gap
            second[j] += weight * gap * gap
            blank[j] += 0.0 if known else weight
    for j in range(width):
        known_weight = total - blank[j]
        shift = first[j] / known_weight
        second[j] = np.sqrt(max(second[j] / known_weight - shift * shift, 0.0))
        first[j] = origin[j] + shift
    return result
