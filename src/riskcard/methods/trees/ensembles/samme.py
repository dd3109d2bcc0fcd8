"""AdaBoost's rounds, in the form for any number of classes (SAMME)."""

import math

from riskcard.methods.trees.records import NODES, TIE, Grown, GrowthRules, SortedRows, Work
from riskcard.methods.trees.splitting.binary_tree import grow
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.jit import borrowing_kernel

_LEAST_ERROR = 1e-4  # a faultless tree gets a large say, not an infinite one


@borrowing_kernel
def _heaviest(counts: Floats) -> int:
    best = 0
    for k in range(1, len(counts)):
        if counts[k] > counts[best] * (1 + TIE):
            best = k
    return best


@borrowing_kernel
def grow_boosted(
    sample: SortedRows,
    settings: GrowthRules,
    work: Work,
    grown: Grown,
    rate: float,
    says: Floats,
    votes: Ints,
) -> bool:
    """Fill in each tree's say and each node's class. False if `grown.entries` ran out.

    Stops after a tree that is faultless, or no better than a guess; the latter has no say.
    """
    mass, n_classes = work.mass, grown.counts.shape[1]
    for tree in range(len(says)):
        root = grown.used[NODES]
        if not grow(sample, settings, work, grown):
            return False
        for node in range(root, grown.used[NODES]):
            votes[node] = _heaviest(grown.counts[node])
        total = wrong = 0.0
        for row in range(len(mass)):
            total += mass[row]
            wrong += mass[row] * (mass[row] > 0 and votes[work.home[row]] != sample.labels[row])
        error = max(wrong / total, _LEAST_ERROR)
        says[tree] = max(rate * math.log((1 - error) / error * (n_classes - 1)), 0.0)
        if wrong == 0 or says[tree] < TIE:
            break
        shrink = math.exp(-says[tree])
        scale = 1 / (wrong + shrink * (total - wrong))
        for row in range(len(mass)):
            if mass[row] > 0:
                mass[row] *= scale * (shrink if votes[work.home[row]] == sample.labels[row] else 1.0)
    return True
