"""Weight of evidence and information value, as lenders define them."""

from dataclasses import dataclass

import numpy as np

from riskcard.numerics.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Evidence:
    shares: Floats  # of each bin's rows that had the event
    weights: Floats  # of evidence; above 0 is safer than average
    information_value: float


def weigh_bins(bins: Ints, events: Flags, weights: Floats, size: int) -> Evidence:
    """A bin with only one outcome is given half an average row of each, and an empty one weighs nothing."""
    counts = np.array([np.bincount(bins, weights * side, size) for side in (~events, events)])
    filled = counts.any(axis=0)
    padded = counts + np.where(counts.all(axis=0), 0.0, weights[weights > 0].mean() / 2)
    good, bad = padded / counts.sum(axis=1, keepdims=True)
    evidence = np.log(good / bad) * filled
    return Evidence(
        counts[1] / np.where(filled, counts.sum(axis=0), 1.0), evidence, float((good - bad) @ evidence)
    )
