"""Moving a node's rows to its children, keeping every column sorted."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.methods.trees.records import UNDECIDED, Records, Rows
from riskcard.numerics.arrays import Floats
from riskcard.numerics.jit import borrowing_kernel

Sides = NDArray[np.uint8]


@borrowing_kernel
def send(rows: Rows, column: Floats, question: Any, entries: Records, side: Sides, level_side: Sides) -> None:
    """Give a side to the undecided rows that can answer the question."""
    by_level = math.isnan(question.cut)
    listed = question.start + question.entries * by_level
    for i in range(question.start, listed):
        level_side[int(entries[i].key)] = entries[i].route
    for row in rows:
        if side[row] == UNDECIDED and not math.isnan(column[row]):
            value = column[row]
            side[row] = level_side[int(value)] if by_level else (value >= question.cut) ^ question.flipped
    for i in range(question.start, listed):
        level_side[int(entries[i].key)] = UNDECIDED


@borrowing_kernel
def partition(rows: Rows, side: Sides, spare: Rows) -> tuple[int, int]:
    """Side 0 first, then side 1, each in its old order. Writing every row to both saves a branch."""
    left = right = np.uint64(0)
    for i in range(len(rows)):
        row = rows[i]
        goes = side[row]
        rows[left] = spare[right] = row
        left += np.uint64(goes == 0)
        right += np.uint64(goes == 1)
    tail = rows[left:]
    for i in range(np.int64(right)):
        tail[i] = spare[i]
    return np.int64(left).item(), np.int64(right).item()


@borrowing_kernel
def select(rows: Rows, included: Sides, selected: Rows) -> int:
    count = np.uint64(0)
    for i in range(len(rows)):
        selected[count] = rows[i]
        count += np.uint64(included[rows[i]])
    return np.int64(count).item()
