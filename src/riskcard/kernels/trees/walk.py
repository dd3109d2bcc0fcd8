"""Sending rows down flat trees."""

import math
from typing import NamedTuple

import numpy as np

from riskcard.arrays import Flags, Floats, Ints
from riskcard.kernels.trees.records import SPREAD, STAY, Records, Rows, borrowing_kernel

# All that an ordinary step needs, in a quarter of a cache line. A leaf's `first` is its line of values.
STEP = np.dtype([("bound", np.float64), ("column", np.int32), ("first", np.uint32)])


class Paths(NamedTuple):
    """`models.tree.flat.Trees`, with its running totals worked out."""

    steps: Records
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
    steps, values, rows, nodes = paths.steps, paths.values, moving[0], moving[1]
    ended_rows, ended_nodes = moving[2], moving[3]
    for start in range(0, len(matrix), len(rows)):
        for tree in range(len(roots)):
            count = ended = np.uint64(0)
            for row in range(start, min(start + len(rows), len(matrix))):
                rows[count], nodes[count] = row, roots[tree]
                count += np.uint64(len(wanted) == 0 or wanted[tree, row])
            if steps[roots[tree]].column < 0:
                for i in range(count):
                    ended_rows[i], ended_nodes[i] = rows[i], nodes[i]
                count, ended = ended, count
            while count:
                going, count = count, np.uint64(0)
                for i in range(going):
                    here, node = rows[i], nodes[i]
                    step = steps[node]
                    value = matrix[here, np.uint32(step.column)]
                    branch = np.int64(value >= step.bound)
                    if math.isnan(value) or math.isnan(step.bound):
                        branch = _branch(paths, np.int64(node), matrix[here])
                        if branch < 0:
                            _spread(paths, np.int64(node), matrix[here], sums[here], waiting, parts)
                            continue
                    child = np.uint32(step.first + branch)
                    rows[count] = ended_rows[ended] = here
                    nodes[count] = ended_nodes[ended] = child
                    count += np.uint64(steps[child].column >= 0)
                    ended += np.uint64(steps[child].column < 0)
            for i in range(ended):
                for k in range(values.shape[1]):
                    sums[ended_rows[i], k] += values[steps[ended_nodes[i]].first, k]
