"""Growing and pruning one C4.5 tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskcard.core.training import Training
from riskcard.methods.trees.c45.fractional_rows import TEST, share_out
from riskcard.methods.trees.c45.gain_ratio import best_test, narrow
from riskcard.methods.trees.c45.pruning import Confidence, prune
from riskcard.methods.trees.flat import smoothed, totals
from riskcard.methods.trees.nodes import Node
from riskcard.methods.trees.questions import bounds_of
from riskcard.methods.trees.records import SPREAD, TIE, Records
from riskcard.methods.trees.sorting import Sorted
from riskcard.numerics.arrays import Flags, Floats, Ints

_LEAF = (-1, 0, 0, np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class TreeMaker:
    """Makes a tree for any weighting of the training rows."""

    data: Training
    table: Sorted
    min_leaf: float
    confidence: Confidence | None  # None leaves the tree unpruned
    smoothing: float

    def tree(self, weights: Floats) -> Node:
        tests, counts = self._grow(weights)
        _collapse(tests, counts)
        if self.confidence is not None:
            sample = self.table.sample
            prune(tests, counts, self._values, sample.labels, sample.order[-1], weights, self.confidence)
        return self._link(tests, counts)

    @cached_property
    def _values(self) -> Floats:
        return self.table.recoded()

    @cached_property
    def _ascending(self) -> Floats:
        return np.take_along_axis(self._values, self.table.sample.order[:-1], axis=1)

    @cached_property
    def _averaged(self) -> Flags:
        """A category with very many levels has a gain too high to set the average, unless all are such."""
        few = ~self.table.sample.is_category | (
            self.data.schema.level_counts < 0.3 * self.table.sample.weights.sum()
        )
        return few | ~few.any()

    def _grow(self, weights: Floats) -> tuple[Records, Floats]:
        sample, n_classes = self.table.sample, self.data.n_classes
        level_counts = self.data.schema.level_counts
        mass, marks = np.empty(len(weights)), np.zeros(len(weights), dtype=np.uint8)
        tests: list[tuple[int, int, int, float, float]] = [_LEAF]
        counts = {}
        waiting = [(0, sample.order[:-1], sample.order[-1], weights)]
        while waiting:
            node, order, rows, weights = waiting.pop()
            counts[node] = totals(sample.labels[rows], weights, n_classes)
            listed = counts[node].tolist()
            if sum(listed) < 2 * self.min_leaf - TIE or max(listed) >= sum(listed) * (1 - TIE):
                continue
            order = narrow(order, rows, weights, mass, marks)
            j, middle = best_test(
                sample, order, mass, counts[node], level_counts, self._averaged, self.min_leaf
            )
            if j < 0:
                continue
            branches, cut = (
                (int(level_counts[j]), np.nan) if sample.is_category[j] else (2, self._cut(j, middle))
            )
            bound = float(bounds_of(np.array(cut), inclusive=True))
            tests[node] = (j, len(tests), branches, cut, bound)
            starts, rows, weights = share_out(self._values[j], bound, branches, rows, weights)
            # The largest branch waits longest, so that few nodes' sorted rows are held at once.
            for branch in np.argsort(starts[:-1] - starts[1:]).tolist():
                stretch = slice(starts[branch], starts[branch + 1])
                waiting.append((len(tests) + branch, order, rows[stretch], weights[stretch]))
            tests += [_LEAF] * branches
        return np.array(tests, dtype=TEST), np.array([counts[node] for node in range(len(tests))])

    def _cut(self, j: int, middle: float) -> float:
        """The greatest training value up to the middle of the gap, so that a rule quotes a real value."""
        ascending = self._ascending[j]
        return float(ascending[ascending.searchsorted(bounds_of(np.array(middle), inclusive=True)) - 1])

    def _link(self, tests: Records, counts: Floats) -> Node:
        """Levels that no row brought to a node share one last branch, with the node's own probabilities."""
        sizes = counts.sum(axis=1)
        values = smoothed(np.where(sizes[:, None] > 0, counts, 1.0), counts[0], self.smoothing)
        root = Node(sizes[0], values[0], counts=counts[0])
        waiting = [(root, 0)]
        while waiting:
            node, at = waiting.pop()
            column, first, branches, cut, _ = tests[at].item()
            if not branches:
                continue
            node.column, node.cut, node.blank = column, cut, SPREAD
            children: Ints = np.arange(first, first + branches)
            if column in self.table.level_orders:
                children = first + np.argsort(self.table.level_orders[column])
                filled = sizes[children] > 0
                node.table = [*enumerate(np.where(filled, np.cumsum(filled) - 1, filled.sum()).tolist())]
                children = np.append(children[filled], children[~filled][:1])
            for child in children.tolist():
                node.children.append(
                    Node(sizes[child], values[child] if sizes[child] else node.values, counts=counts[child])
                )
                if sizes[child]:
                    waiting.append((node.children[-1], child))
        return root


def _collapse(tests: Records, counts: Floats) -> None:
    """Undo the splits whose subtrees put no training row right."""
    errors = (counts.sum(axis=1) - counts.max(axis=1)).tolist()
    first, branches = tests["first"], tests["branches"]
    for node in np.flatnonzero(branches)[::-1].tolist():
        below = sum(errors[first[node] : first[node] + branches[node]])
        if below >= errors[node] - 1e-3:
            branches[node] = 0
        else:
            errors[node] = below
