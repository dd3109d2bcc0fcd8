"""A small random generator (SplitMix64), so that each tree has a stream of its own on any thread."""

import numpy as np
from numpy.typing import NDArray

from riskcard.numerics.jit import borrowing_kernel


@borrowing_kernel
def below(state: NDArray[np.uint64], limit: int) -> int:
    """A whole number from 0 to `limit` − 1."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32)).item()
