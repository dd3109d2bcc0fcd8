"""Many trees in one call, each on its own draw of clients."""

import numpy as np
from numpy.typing import NDArray

from riskcard.arrays import Flags, Ints
from riskcard.kernels.jit import borrowing_kernel
from riskcard.kernels.trees.chance import below
from riskcard.kernels.trees.grow import grow
from riskcard.kernels.trees.records import Grown, Sample, Settings, Work


@borrowing_kernel
def grow_bagged(
    sample: Sample,
    settings: Settings,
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
