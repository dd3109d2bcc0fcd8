"""CHAID's choice of a split: merge each column's levels while they are alike, then test what is left."""

import math

import numpy as np
from numpy.typing import NDArray

from riskcard.arrays import Flags, Floats, Ints
from riskcard.kernels.jit import kernel
from riskcard.kernels.trees.chi_square import log_groupings, log_tail, pearson
from riskcard.kernels.trees.records import TIE, Rows


@kernel
def _most_alike(
    table: Floats, sizes: Floats, live: Ints, ordered: bool, likeness: Floats, small: int
) -> tuple[int, int, float]:
    """The places in `live` of the two groups that differ least, and their log p. If `small` is a place,
    it is one of the two. `likeness` remembers each pair's log p; above 0 it is yet to be worked out."""
    best, pair, blank = (-1, -1, -math.inf), np.empty(2, dtype=np.int64), len(table) - 1
    for a in range(len(live)):
        for b in range(a + 1, len(live)):
            may_merge = not ordered or b == a + 1 or live[b] == blank
            if may_merge and (small < 0 or small in (a, b)):
                pair[0], pair[1] = live[a], live[b]
                if likeness[pair[0], pair[1]] > 0:
                    statistic, freedom = pearson(table, sizes, pair)
                    likeness[pair[0], pair[1]] = log_tail(statistic if statistic > 1e-16 else 0.0, freedom)
                if likeness[pair[0], pair[1]] > best[2] + TIE:
                    best = (a, b, likeness[pair[0], pair[1]])
    return best


@kernel
def _merge(
    table: Floats, ordered: bool, alpha: float, min_leaf: float, owner: Ints
) -> tuple[float, int, int]:
    """Merge lines of the table, whose last is for blanks, and number each level's group in `owner` (−1 if
    absent). Gives the statistic, its degrees of freedom and the number of groups."""
    sizes, live, count = np.zeros(len(table)), np.empty(len(table), dtype=np.int64), 0
    for level in range(len(table)):
        for amount in table[level]:
            sizes[level] += amount
        owner[level], live[count] = level if sizes[level] > 0 else -1, level
        count += sizes[level] > 0
    likeness = np.full((len(table), len(table)), 1.0)
    while count > 1:
        a, b, log_p = _most_alike(table, sizes, live[:count], ordered, likeness, np.int64(-1).item())
        if log_p <= math.log(alpha) or count == 2:
            small = 0
            for i in range(count):
                small = i if sizes[live[i]] < sizes[live[small]] * (1 - TIE) else small
            if sizes[live[small]] >= min_leaf - TIE:
                break
            a, b, _ = _most_alike(table, sizes, live[:count], ordered, likeness, small)
        kept, gone = live[a], live[b]
        sizes[kept] += sizes[gone]
        for k in range(table.shape[1]):
            table[kept, k] += table[gone, k]
        for level in range(len(table)):
            likeness[kept, level] = likeness[level, kept] = 1.0
            owner[level] = kept if owner[level] == gone else owner[level]
        count -= 1
        for i in range(b, count):
            live[i] = live[i + 1]
    for group in range(count):
        for level in range(len(table)):
            owner[level] = group if owner[level] == live[group] else owner[level]
    statistic, freedom = pearson(table, sizes, live[:count])
    return statistic, freedom, count


@kernel
def best_grouping(
    codes: NDArray[np.int16],
    level_counts: Ints,
    ordered: Flags,
    preference: Ints,
    labels: Rows,
    weights: Floats,
    rows: Ints,
    n_classes: int,
    alpha_merge: float,
    min_leaf: float,
    bonferroni: bool,
) -> tuple[int, Ints, float, int, float]:
    """The most significant column, or −1; each of its codes' group; its statistic, freedom and log p.

    A column's blanks have the code after its last level.
    """
    best = (-1, np.empty(0, dtype=np.int64), 0.0, 0, math.inf)
    for j in preference:
        table, column = np.zeros((level_counts[j] + 1, n_classes)), codes[j]
        for row in rows:
            table[column[row], labels[row]] += weights[row]
        owner = np.empty(len(table), dtype=np.int64)
        statistic, freedom, groups = _merge(table, ordered[j], alpha_merge, min_leaf, owner)
        if groups < 2:
            continue
        log_p, present = log_tail(statistic, freedom), 0
        for group in owner:
            present += int(group >= 0)
        if bonferroni:
            log_p += log_groupings(present, groups, ordered[j], owner[-1] >= 0)
        if log_p + 1e-9 * (1 + abs(log_p)) < best[4]:
            best = (j, owner, statistic, freedom, log_p)
    return best
