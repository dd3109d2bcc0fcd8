"""Many trees in one call, each on its own draw of clients."""

import numpy as np
from numpy.typing import NDArray

from riskcard.methods.trees.records import Grown, GrowthRules, SortedRows, Work
from riskcard.methods.trees.splitting.binary_tree import grow
from riskcard.methods.trees.splitting.splitmix import below
from riskcard.numerics.arrays import Flags, Ints
from riskcard.numerics.jit import borrowing_kernel


@borrowing_kernel
def grow_bagged(
    sample: SortedRows,
    settings: GrowthRules,
    work: Work,
    grown: Grown,
    seeds: NDArray[np.uint64],
    clients: Ints,
    draws: Ints,
    out_of_bag: Flags,
) -> bool:
    """Grow a tree per seed. False if `grown.entries` ran out."""
    for tree in range(len(seeds)):
        work.random[0] = seeds[tree]
        for client in range(len(draws)):
            draws[client] = 0
        for _ in range(len(draws)):
            draws[below(work.random, len(draws))] += 1
        for row in range(len(clients)):
            work.mass[row] = draws[clients[row]] * sample.weights[row]
            out_of_bag[tree, row] = draws[clients[row]] == 0
        if not grow(sample, settings, work, grown):
            return False
    return True
