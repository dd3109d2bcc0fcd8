"""One-dimensional densities: normal ones, and sums of Gaussian kernels."""

import numpy as np

from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.elementary import decay
from riskcard.numerics.jit import kernel, vector_kernel

_REACH = 8.0  # bandwidths; a kernel further away adds under 1e-13 of its peak


@vector_kernel
def normal_log_densities(matrix: Floats, means: Floats, sharpness: Floats, logs: Floats) -> Floats:
    """For each class and row, Σ logs − ½ ((x − mean) sharpness)² over the cells that are not blank."""
    totals = np.empty((len(means), len(matrix)))
    for i in range(len(matrix)):
        for k in range(len(means)):
            total = 0.0
            for j in range(matrix.shape[1]):
                gap = (matrix[i, j] - means[k, j]) * sharpness[k, j]
                total += logs[k, j] - gap * gap / 2 if gap == gap else 0.0
            totals[k, i] = total
    return totals


@kernel
def distinct_values(ascending: Floats, counts: Floats) -> tuple[Floats, Floats, Ints]:
    """Each sorted row's distinct values and their counts, end to end, and where each row's begin."""
    values, totals = np.empty(ascending.size), np.zeros(ascending.size)
    starts, found = np.zeros(len(ascending) + 1, np.int64), 0
    for j in range(len(ascending)):
        for i in range(ascending.shape[1]):
            value = ascending[j, i]
            if value != value:
                break
            if i == 0 or value != values[found - 1]:
                values[found] = value
                found += 1
            totals[found - 1] += counts[j, i]
        starts[j + 1] = found
    return values[:found], totals[:found], starts


@kernel
def quartile_ranges(values: Floats, counts: Floats, starts: Ints) -> Floats:
    """Of each run of `distinct_values`, interpolated between ranks as R's default quantile is."""
    ranges = np.zeros(len(starts) - 1)
    for j in range(len(ranges)):
        total, below = 0.0, 0.0
        for i in range(starts[j], starts[j + 1]):
            total += counts[i]
        # A quantile is the mean of the values over one unit of rank.
        lower, upper = (total - 1) / 4, 3 * (total - 1) / 4
        for i in range(starts[j], starts[j + 1]):
            above = below + counts[i]
            share = max(min(above, upper + 1) - max(below, upper), 0.0)
            share -= max(min(above, lower + 1) - max(below, lower), 0.0)
            if share != 0.0:
                ranges[j] += share * (values[i] - values[(starts[j] + starts[j + 1]) // 2])
            below = above
    return ranges


@kernel
def _first_from(ascending: Floats, value: float) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@vector_kernel
def kernel_sums(points: Floats, centres: Floats, shares: Floats, bandwidth: float) -> Floats:
    """The density at each point, from ascending centres."""
    densities, sharpness = np.empty(len(points)), np.sqrt(0.5) / bandwidth
    for i in range(len(points)):
        point, first, last = points[i], 0, len(centres)
        if last > 128:
            first = _first_from(centres, point - _REACH * bandwidth)
            last = _first_from(centres, point + _REACH * bandwidth)
        near, weight, total = centres[first:last], shares[first:last], 0.0
        for k in range(len(near)):
            gap = (near[k] - point) * sharpness
            total += weight[k] * decay(min(gap * gap, 200.0))
        densities[i] = total * sharpness / np.sqrt(np.pi)
    return densities
