"""Compiled loops of the basis: placing knots by (2), and interpolating between them."""

import numpy as np

from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.jit import borrowing_kernel, kernel

AS_ZERO = 1e-152  # the slope between two smaller knots could overflow


@kernel
def place_knots(
    ascending: Floats, weights: Floats, shares: Floats, row_share: float
) -> tuple[Floats, Ints, Floats, Floats, Floats]:
    """Knots for each row of sorted values: every distinct value if they are few, else the `shares` quantiles.

    Returns the knots, how many each input has, their mid-ranks from 0 to 1, the mean products of their hat
    functions, and each input's count of distinct values. `weights` has one row, or a row per input.
    Values that are as good as 0 are overwritten with it.
    """
    inputs, most = len(ascending), len(shares)
    knots, ranks = np.zeros((inputs, most)), np.zeros((inputs, most))
    counts, distinct = np.zeros(inputs, np.int64), np.zeros(inputs)
    gram = np.zeros((inputs, most, most))
    for j in range(inputs):
        x, weight = ascending[j], weights[j % len(weights)]
        for i in range(len(x)):
            x[i] = 0.0 if abs(x[i]) < AS_ZERO else x[i]
        known, values, total = 1, 1, weight[0]
        while known < len(x) and x[known] == x[known]:
            values += x[known] != x[known - 1]
            total += weight[known]
            known += 1
        distinct[j] = values
        counts[j] = _choose(x[:known], weight, total, values, shares, row_share, knots[j], ranks[j])
        _hat_products(x[:known], weight, total, knots[j, : counts[j]], gram[j])
    return knots, counts, ranks, gram, distinct


@borrowing_kernel
def _choose(
    x: Floats,
    weight: Floats,
    total: float,
    values: int,
    shares: Floats,
    row_share: float,
    knots: Floats,
    ranks: Floats,
) -> int:
    count, share, passed, below, tied = 0, 0, 0, 0.0, 0.0
    by_weight, by_value = row_share / total, (1 - row_share) / values
    for i in range(len(x)):
        tied += weight[i]
        if i + 1 < len(x) and x[i + 1] == x[i]:
            continue
        passed += 1
        wanted = values <= len(shares)
        while share < len(shares) and shares[share] < (below + tied) * by_weight + passed * by_value - 1e-12:
            share += 1
            wanted = True
        if wanted:
            knots[count], ranks[count] = x[i], (below + tied / 2) / total
            count += 1
        below, tied = below + tied, 0.0
    return count


@borrowing_kernel
def _hat_products(x: Floats, weight: Floats, total: float, knots: Floats, out: Floats) -> None:
    i = 0
    for k in range(len(knots) - 1):
        start, width = knots[k], knots[k + 1] - knots[k]
        end = knots[k + 1] if k + 2 < len(knots) else np.inf
        left, both, right = 0.0, 0.0, 0.0
        while i < len(x) and x[i] <= end:
            along = min(max((x[i] - start) / width, 0.0), 1.0)
            left += weight[i] * (1 - along) * (1 - along)
            both += weight[i] * (1 - along) * along
            right += weight[i] * along * along
            i += 1
        out[k, k] += left / total
        out[k + 1, k + 1] = right / total
        out[k, k + 1] = out[k + 1, k] = both / total


@borrowing_kernel
def fill_design(
    matrix: Floats,
    inputs: Ints,
    knots: Floats,
    counts: Ints,
    cells: Floats,
    starts: Ints,
    widths: Ints,
    out: Floats,
) -> None:
    """Interpolate each input's `cells` (knot × function) into its columns of `out`. A blank gives zeros."""
    for i in range(len(matrix)):
        for j in range(len(inputs)):
            x, left = matrix[i, inputs[j]], 0
            for k in range(1, counts[j] - 1):
                left += x > knots[j, k]
            along = (x - knots[j, left]) / (knots[j, left + 1] - knots[j, left])
            right_part = min(max(along, 0.0), 1.0) if x == x else 0.0
            left_part = 1.0 - right_part if x == x else 0.0
            for k in range(widths[j]):
                out[i, starts[j] + k] = left_part * cells[j, left, k] + right_part * cells[j, left + 1, k]


@kernel
def standardised(gram: Floats, values: Floats) -> Floats:
    """std of (3), for each input's values at its knots. `gram` is as `place_knots` gives it."""
    result, knots = np.empty(values.shape), values.shape[1]
    for j in range(len(values)):
        mean, variance = 0.0, 0.0
        for a in range(knots):
            for b in range(knots):
                mean += gram[j, a, b] * values[j, a]
        for a in range(knots):
            for b in range(knots):
                variance += gram[j, a, b] * (values[j, a] - mean) * (values[j, b] - mean)
        for a in range(knots):
            result[j, a] = (values[j, a] - mean) / np.sqrt(variance)
    return result
