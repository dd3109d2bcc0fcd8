"""C4.5's pruning, by an upper confidence limit on each leaf's errors."""

import math

import numpy as np

from riskcard.methods.trees.c45.fractional_rows import share_out, tally
from riskcard.methods.trees.records import TIE, Records, Rows
from riskcard.numerics.arrays import Floats
from riskcard.numerics.jit import borrowing_kernel, kernel

Confidence = tuple[float, float]  # the tail probability, and the normal deviate that leaves it
_MARGIN = 0.1  # of an error, in favour of the smaller tree


@borrowing_kernel
def _wilson_limit(rows: float, errors: float, z: float) -> float:
    rate = (errors + 0.5) / rows
    if rate >= 1:
        return rows
    width = z * math.sqrt(rate * (1 - rate) / rows + (z / rows) ** 2 / 4)
    return rows * (rate + z * z / (2 * rows) + width) / (1 + z * z / rows)


@borrowing_kernel
def likely_errors(rows: float, errors: float, confidence: Confidence) -> float:
    """The binomial limit is exact for no error and approximate from one up, with a line between them."""
    if rows <= 0:
        return 0.0
    if errors >= 1:
        return _wilson_limit(rows, errors, confidence[1])
    faultless = rows * (1 - confidence[0] ** (1 / rows))
    return faultless + errors * (max(_wilson_limit(rows, 1.0, confidence[1]), 1.0) - faultless)


@borrowing_kernel
def _as_leaf(counts: Floats, confidence: Confidence) -> float:
    total = largest = 0.0
    for count in counts:
        total, largest = total + count, max(largest, count)
    return likely_errors(total, total - largest, confidence)


@kernel
def _as_subtree(
    tests: Records,
    values: Floats,
    labels: Rows,
    top: int,
    rows: Rows,
    weights: Floats,
    counts: Floats,
    confidence: Confidence,
) -> float:
    """The likely errors if these rows went down from `top`. `counts` is scratch space."""
    waiting, errors = [(top, rows, weights)], 0.0
    while waiting:
        node, rows, weights = waiting.pop()
        test = tests[node]
        if test.branches == 0:
            tally(labels, rows, weights, counts)
            errors += _as_leaf(counts, confidence)
            continue
        starts, rows, weights = share_out(values[test.column], test.bound, test.branches, rows, weights)
        for branch in range(test.branches):
            start, stop = starts[branch], starts[branch + 1]
            if stop > start:
                waiting.append((test.first + branch, rows[start:stop], weights[start:stop]))
    return errors


@kernel
def prune(
    tests: Records,
    counts: Floats,
    values: Floats,
    labels: Rows,
    rows: Rows,
    weights: Floats,
    confidence: Confidence,
) -> None:
    """From the leaves up, replace each subtree by a leaf or by its largest branch where that is no worse.

    A raised branch takes all of the node's rows, and is pruned again.
    """
    errors, sizes, scratch = np.zeros(len(tests)), np.zeros(len(tests)), np.empty(counts.shape[1])
    waiting = [(np.int64(0), rows, weights)]  # ~node stands for a node whose children are done
    while waiting:
        node, rows, weights = waiting.pop()
        if node >= 0:
            test = tests[node]
            tally(labels, rows, weights, counts[node])
            errors[node], sizes[node] = _as_leaf(counts[node], confidence), 0.0
            for count in counts[node]:
                sizes[node] += count
            if test.branches:
                waiting.append((~node, rows, weights))
                starts, rows, weights = share_out(
                    values[test.column], test.bound, test.branches, rows, weights
                )
                for branch in range(test.branches):
                    start, stop = starts[branch], starts[branch + 1]
                    waiting.append((test.first + branch, rows[start:stop], weights[start:stop]))
            continue
        node = ~node
        largest, as_it_is = tests[node].first, 0.0
        for child in range(largest, largest + tests[node].branches):
            as_it_is += errors[child]
            if sizes[child] >= sizes[largest] * (1 - TIE):
                largest = child
        raised = _as_subtree(tests, values, labels, largest, rows, weights, scratch, confidence)
        if errors[node] <= min(as_it_is, raised) + _MARGIN:
            tests[node].branches = 0
        elif raised <= as_it_is + _MARGIN:
            tests[node] = tests[largest]
            waiting.append((node, rows, weights))
        else:
            errors[node] = as_it_is
