"""Sending rows down flat trees."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcard.methods.trees.records import SPREAD, STAY, Records, Rows
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.jit import borrowing_kernel

# All that an ordinary step needs, in a quarter of a cache line. A leaf's `first` is its line of values.
STEP = np.dtype([("bound", np.float64), ("column", np.int32), ("first", np.uint32)])
LEAF, DONE = -1, -2  # in place of a column; the last step is DONE, and belongs to no tree
BLANK_BIT = 63


class Paths(NamedTuple):
    """`flat.Trees`, with its running totals worked out."""

    steps: Records
    # A shortcut for two-way splits, with a bit for each level and one for a blank:
    settled: NDArray[np.uint64]  # per node: whether its first question settles the branch
    second: NDArray[np.uint64]  # and whether that is branch 1
    branches: Ints
    answers: Ints
    values: Floats
    weights: Floats
    splits: Ints  # each node's place among those that split
    blanks: Ints
    asked: Ints  # where each split's questions start, and where the last one's end
    columns: Ints
    bounds: Floats
    tables: Ints  # where each question's entries start, and where the last one's end
    keys: Floats
    routes: Ints


@borrowing_kernel
def _look_up(keys: Floats, routes: Ints, value: float) -> int:
    low, high = 0, len(keys)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if keys[middle] <= value else (low, middle)
    return routes[low] if keys[low] == value or math.isnan(keys[0]) else -1


@borrowing_kernel
def _spread(paths: Paths, node: int, cells: Floats, sums: Floats, waiting: Ints, parts: Floats) -> None:
    """Add the values of every leaf that a row reaches in part."""
    waiting[0], parts[0], count = node, 1.0, 1
    while count:
        count -= 1
        node, part = waiting[count], parts[count]
        branch = _branch(paths, node, cells) if paths.branches[node] else STAY
        if branch == STAY:
            for k in range(len(sums)):
                sums[k] += part * paths.values[paths.answers[node], k]
            continue
        first = np.int64(paths.steps[node].first)
        for child in range(first, first + paths.branches[node]):
            if branch == SPREAD or branch == child - first:
                share = paths.weights[child] / paths.weights[node] if branch == SPREAD else 1.0
                waiting[count], parts[count] = child, part * share
                count += 1


@borrowing_kernel
def _branch(paths: Paths, node: int, cells: Floats) -> int:
    """The answer to the first of the node's questions that the row can answer."""
    split = paths.splits[node]
    for question in range(paths.asked[split], paths.asked[split + 1]):
        value = cells[paths.columns[question]]
        if math.isnan(value):
            continue
        start, stop = paths.tables[question], paths.tables[question + 1]
        if start == stop:
            return int(value >= paths.bounds[question])
        branch = _look_up(paths.keys[start:stop], paths.routes[start:stop], value)
        if branch >= 0:
            return branch
    return paths.blanks[split]


@borrowing_kernel
def _descend(
    paths: Paths, matrix: Floats, rows: Rows, nodes: Rows, sums: Floats, waiting: Ints, parts: Floats
) -> None:
    """Move each row from its split to a child. One that stops or spreads is done with, and is marked so."""
    steps = paths.steps
    for i in range(len(rows)):
        row, node = rows[i], nodes[i]
        step = steps[node]
        value = matrix[row, np.uint32(step.column)]
        branch = int(value >= step.bound)
        if math.isnan(value) or math.isnan(step.bound):
            bit = np.uint64(value if 0 <= value < BLANK_BIT else BLANK_BIT)
            branch = int(paths.second[node] >> bit & np.uint64(1) != 0)
            if not paths.settled[node] >> bit & np.uint64(1):
                branch = _branch(paths, np.int64(node).item(), matrix[row])
            if branch < 0:
                _spread(paths, np.int64(node).item(), matrix[row], sums[row], waiting, parts)
                branch = len(steps) - 1 - step.first
        nodes[i] = step.first + branch


@borrowing_kernel
def walk(
    paths: Paths,
    roots: Ints,
    matrix: Floats,
    wanted: Flags,
    sums: Floats,
    moving: Rows,
    waiting: Ints,
    parts: Floats,
) -> None:
    """Add each tree's values to `sums`, for the rows that `wanted[tree]` marks, or all if it is empty.

    A block of rows goes down a level at a time. Their steps do not wait for each other, as one row's do.
    """
    steps, values = paths.steps, paths.values
    rows, nodes, ended_rows, ended_nodes = moving[0], moving[1], moving[2], moving[3]
    for start in range(0, len(matrix), len(rows)):
        for tree in range(len(roots)):
            count = ended = np.uint64(0)
            for row in range(start, min(start + len(rows), len(matrix))):
                rows[count], nodes[count] = row, roots[tree]
                count += np.uint64(len(wanted) == 0 or wanted[tree, row])
            while count:
                going, count = count, np.uint64(0)
                for i in range(going):
                    here, node = rows[i], nodes[i]
                    column = steps[node].column
                    rows[count] = ended_rows[ended] = here
                    nodes[count] = ended_nodes[ended] = node
                    count += np.uint64(column >= 0)
                    ended += np.uint64(column == LEAF)
                _descend(paths, matrix, rows[:count], nodes[:count], sums, waiting, parts)
            for i in range(ended):
                for k in range(values.shape[1]):
                    sums[ended_rows[i], k] += values[steps[ended_nodes[i]].first, k]
