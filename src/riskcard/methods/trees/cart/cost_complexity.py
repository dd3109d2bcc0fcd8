"""Cost-complexity: the penalty per leaf at which each split stops paying for itself."""

import numpy as np

from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.jit import kernel


@kernel
def complexities(first: Ints, risks: Floats, least: float) -> Floats:
    """For each node of a binary tree; 0 for leaves and for splits worth no more than `least`.

    A split is worth the risk that its subtree saves, per split in it. As in rpart, a child that is worth
    less than its parent counts as a leaf in that sum, and no split outlasts its parent.
    """
    worth, saved, splits = np.zeros(len(risks)), np.zeros(len(risks)), np.zeros(len(risks))
    for node in range(len(risks) - 1, -1, -1):
        if first[node] < 0:
            continue
        left, right = first[node], first[node] + 1
        saving = risks[node] - risks[left] - risks[right] + saved[left] + saved[right]
        count = 1 + splits[left] + splits[right]
        for child in (left, right) if worth[left] < worth[right] else (right, left):
            if saving / count > worth[child] * (1 + 1e-12):
                saving, count = saving - saved[child], count - splits[child]
        if saving / count > least:
            worth[node], saved[node], splits[node] = saving / count, saving, count
    for node in range(len(risks)):
        if first[node] >= 0:
            for child in range(first[node], first[node] + 2):
                worth[child] = min(worth[child], worth[node])
    return worth


@kernel
def add_upwards(first: Ints, counts: Floats) -> None:
    """Turn what ended at each node of a binary tree into what passed through it."""
    for node in range(len(first) - 1, -1, -1):
        if first[node] >= 0:
            for k in range(counts.shape[1]):
                counts[node, k] += counts[first[node], k] + counts[first[node] + 1, k]
