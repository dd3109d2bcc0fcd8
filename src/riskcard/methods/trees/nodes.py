"""Trees as linked nodes, for the methods that build theirs a node at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from riskcard.methods.trees.flat import Trees, totals
from riskcard.methods.trees.questions import Questions
from riskcard.methods.trees.records import STAY
from riskcard.numerics.arrays import Floats, Ints


@dataclass(eq=False, repr=False)
class Node:
    """It asks by a `cut` or, where that is blank, by a `table` of keys and routes, as `Questions` does."""

    weight: float
    values: Floats
    column: int = -1
    cut: float = np.nan
    table: Sequence[tuple[float, int]] = ()
    blank: int = STAY
    children: list["Node"] = field(default_factory=list)
    counts: Floats | None = None  # of each class in training; `values` may be smoothed


def flatten(roots: Sequence[Node], inclusive: bool = False) -> Trees:
    nodes: list[Node] = []
    starts = []
    for root in roots:
        tree = [root]
        for node in tree:
            tree += node.children
        starts.append(len(nodes))
        nodes += tree
    splits = [node for node in nodes if node.children]
    entries = [entry for node in splits for entry in node.table]

    def whole(numbers: Sequence[int]) -> Ints:
        return np.array(numbers, dtype=np.int64)

    return Trees(
        roots=whole(starts),
        branches=whole([len(node.children) for node in nodes]),
        answers=np.arange(len(nodes)),
        values=np.array([node.values for node in nodes]),
        weights=np.array([node.weight for node in nodes], dtype=np.float64),
        asked=np.ones(len(splits), dtype=np.int64),
        blanks=whole([node.blank for node in splits]),
        questions=Questions(
            whole([node.column for node in splits]),
            np.array([node.cut for node in splits], dtype=np.float64),
            whole([len(node.table) for node in splits if node.table]),
            np.array([key for key, _ in entries], dtype=np.float64),
            whole([route for _, route in entries]),
        ),
        counts=np.array(
            [node.counts for node in nodes] if all(node.counts is not None for node in nodes) else []
        ),
        inclusive=inclusive,
    )


def gini_importances(trees: Trees, n_columns: int) -> Floats:
    """The impurity that each input's splits remove, for trees whose values are class shares."""
    impurity = np.append(trees.weights * (1 - (trees.values**2).sum(axis=1)), 0.0)
    splits, running = np.flatnonzero(trees.branches), np.append(0.0, np.cumsum(impurity))
    first = trees.first[splits]
    removed = impurity[splits] - (running[first + trees.branches[splits]] - running[first])
    return totals(trees.questions.columns, np.maximum(removed, 0.0), n_columns)
