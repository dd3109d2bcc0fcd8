"""Dropping the conditions that a rule does no worse without."""

import numpy as np
from numpy.typing import NDArray

from riskcard.methods.trees.c45.pruning import Confidence, likely_errors
from riskcard.methods.trees.records import TIE, Rows
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.jit import kernel

Bits = NDArray[np.uint64]  # row r is bit r % 64 of word r // 64


@kernel
def _tally_near_misses(
    meeting: Bits, conditions: Ints, kept: Flags, labels: Rows, weights: Floats, label: int, tallies: Floats
) -> None:
    """Line i: the weight, and the weight of other classes, of the rows that fail condition i alone.
    The last line is for the rows that fail none."""
    words = meeting.shape[1]
    once, twice = np.zeros(words, dtype=np.uint64), np.zeros(words, dtype=np.uint64)
    for i in range(len(conditions)):
        met = meeting[conditions[i]]
        for word in range(words if kept[i] else 0):
            twice[word] |= once[word] & ~met[word]
            once[word] |= ~met[word]
    for word in range(words):
        for i in range(len(conditions) + 1 if ~twice[word] else 0):
            if i == len(conditions):
                bits = ~once[word]
            else:
                bits = ~twice[word] & ~meeting[conditions[i], word] if kept[i] else np.uint64(0)
            row = 64 * word
            while bits and row < len(labels):
                if bits & np.uint64(1):
                    tallies[i, 0] += weights[row]
                    tallies[i, 1] += weights[row] * (labels[row] != label)
                bits, row = bits >> np.uint64(1), row + 1


@kernel
def generalise(
    meeting: Bits,
    conditions: Ints,
    kept: Flags,
    labels: Rows,
    weights: Floats,
    label: int,
    confidence: Confidence,
) -> None:
    """Clear `kept` for one condition after another, while the likely error rate does not rise."""
    for _ in range(len(conditions) - 1):
        tallies = np.zeros((len(conditions) + 1, 2))
        _tally_near_misses(meeting, conditions, kept, labels, weights, label, tallies)
        rows, errors = tallies[-1, 0], tallies[-1, 1]
        bar, dropped = likely_errors(rows, errors, confidence) / rows if rows else 1.0, -1
        for i in range(len(conditions)):
            wider = rows + tallies[i, 0]
            rate = likely_errors(wider, errors + tallies[i, 1], confidence) / wider if wider else 1.0
            if kept[i] and rate <= bar + TIE:
                bar, dropped = rate, i
        if dropped < 0:
            return
        kept[dropped] = False
