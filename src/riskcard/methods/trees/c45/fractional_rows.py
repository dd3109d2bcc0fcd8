"""Rows going down a C4.5 tree. One with a blank takes every branch, in proportion to the others."""

import math

import numpy as np

from riskcard.methods.trees.records import Rows
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.jit import kernel

# A test of a category has a blank `bound`, and a branch for each code.
TEST = np.dtype(
    [
        ("column", np.int64),
        ("first", np.int64),
        ("branches", np.int64),
        ("cut", np.float64),
        ("bound", np.float64),
    ]
)


@kernel
def share_out(
    column: Floats, bound: float, branches: int, rows: Rows, weights: Floats
) -> tuple[Ints, Rows, Floats]:
    """Where each branch's stretch starts, and the rows and weights of all the stretches."""
    taken, starts = np.empty(len(rows), dtype=np.int64), np.zeros(branches + 1, dtype=np.int64)
    shares, blanks, known = np.zeros(branches), 0, 0.0
    for i in range(len(rows)):
        value = column[rows[i]]
        if math.isnan(value):
            taken[i], blanks = -1, blanks + 1
        else:
            taken[i] = int(value) if math.isnan(bound) else int(value >= bound)
            starts[taken[i] + 1] += 1
            shares[taken[i]] += weights[i]
            known += weights[i]
    ends = np.empty(branches, dtype=np.int64)
    for branch in range(branches):
        shares[branch] = shares[branch] / known if known else 1 / branches
        ends[branch] = starts[branch]
        starts[branch + 1] += starts[branch] + blanks * (shares[branch] > 0)
    new_rows, new_weights = np.empty(starts[-1], dtype=np.uint32), np.empty(starts[-1])
    for i in range(len(rows)):
        blank = taken[i] < 0
        for branch in range(0 if blank else taken[i], branches if blank else taken[i] + 1):
            if not blank or shares[branch] > 0:
                new_rows[ends[branch]] = rows[i]
                new_weights[ends[branch]] = weights[i] * shares[branch] if blank else weights[i]
                ends[branch] += 1
    return starts, new_rows, new_weights


@kernel
def tally(labels: Rows, rows: Rows, weights: Floats, counts: Floats) -> None:
    for k in range(len(counts)):
        counts[k] = 0.0
    for i in range(len(rows)):
        counts[labels[rows[i]]] += weights[i]
