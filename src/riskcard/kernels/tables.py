"""Loops over the piecewise-linear tables of a card."""

import numpy as np

from riskcard.arrays import Floats, Ints
from riskcard.kernels.jit import borrowing_kernel, kernel


@kernel
def place_knots(
    ascending: Floats, weights: Floats, shares: Floats
) -> tuple[Floats, Ints, Floats, Floats, Floats]:
    """Knots for each row of sorted values: every distinct value if they are few, else the `shares` quantiles.

    Returns the knots, how many each input has, their mid-ranks from 0 to 1, the mean products of their hat
    functions, and each input's count of distinct values. `weights` has one row, or a row per input.
    """
    inputs, most = len(ascending), len(shares)
    knots, ranks = np.zeros((inputs, most)), np.zeros((inputs, most))
    counts, distinct = np.zeros(inputs, np.int64), np.zeros(inputs)
    overlap = np.zeros((inputs, most, most))
    for j in range(inputs):
        x, weight = ascending[j], weights[j % len(weights)]
        known, total = 0, 0.0
        while known < len(x) and x[known] == x[known]:
            distinct[j] += known == 0 or x[known] != x[known - 1]
            total += weight[known]
            known += 1
        count, share, passed, below, tied = 0, 0, 0, 0.0, 0.0
        for i in range(known):
            tied += weight[i]
            if i + 1 < known and x[i + 1] == x[i]:
                continue
            passed += 1
            # Half by weight and half by distinct value, so that a spike cannot take all the knots.
            reached = ((below + tied) / total + passed / distinct[j]) / 2
            wanted = distinct[j] <= most
            while share < most and shares[share] < reached - 1e-12:
                share += 1
                wanted = True
            if wanted:
                knots[j, count], ranks[j, count] = x[i], (below + tied / 2) / total
                count += 1
            below, tied = below + tied, 0.0
        counts[j] = count
        left = 0
        for i in range(known):
            while left < count - 2 and x[i] > knots[j, left + 1]:
                left += 1
            along = min(max((x[i] - knots[j, left]) / (knots[j, left + 1] - knots[j, left]), 0.0), 1.0)
            part = weight[i] / total
            overlap[j, left, left] += part * (1 - along) * (1 - along)
            overlap[j, left + 1, left + 1] += part * along * along
            overlap[j, left, left + 1] += part * along * (1 - along)
        for k in range(count - 1):
            overlap[j, k + 1, k] = overlap[j, k, k + 1]
    return knots, counts, ranks, overlap, distinct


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
