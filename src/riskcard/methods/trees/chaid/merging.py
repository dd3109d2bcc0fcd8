"""CHAID's choice of a split: merge each column's levels while they are alike, then test what is left."""

import math

import numpy as np
from numpy.typing import NDArray

from riskcard.methods.trees.chaid.chi_square import log_groupings, log_tail, pearson
from riskcard.methods.trees.records import TIE, Rows
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.jit import borrowing_kernel, kernel


@borrowing_kernel
def _likeness(table: Floats, sizes: Floats, a: int, b: int) -> float:
    """Rises with the p-value for two groups' difference. With two classes the statistic alone tells."""
    statistic, freedom = pearson(table, sizes, (a, b))
    return -statistic if table.shape[1] == 2 else log_tail(statistic if statistic > 1e-16 else 0.0, freedom)


@borrowing_kernel
def _nearest(
    table: Floats, sizes: Floats, live: Ints, ordered: bool, at: int, start: int
) -> tuple[int, float]:
    """The group most like `live[at]`, among those from `start` on that it may join, and their likeness."""
    best, likeness, blank = -1, -math.inf, len(table) - 1
    for i in range(start, len(live)):
        if i != at and (not ordered or abs(i - at) == 1 or live[max(i, at)] == blank):
            candidate = _likeness(table, sizes, live[at], live[i])
            if candidate > likeness + TIE:
                best, likeness = live[i], candidate
    return best, likeness


@borrowing_kernel
def _next_pair(
    table: Floats,
    sizes: Floats,
    live: Ints,
    ordered: bool,
    alpha: float,
    min_leaf: float,
    partner: Ints,
    likeness: Floats,
) -> tuple[int, int]:
    """The two groups most alike or, if even they differ, a group too small and its nearest; else −1.

    Each group's nearest among the later ones is remembered in `partner`, where −1 asks for a new search.
    """
    best = small = 0
    for i in range(len(live)):
        group = live[i]
        if partner[group] < 0:
            partner[group], likeness[group] = _nearest(table, sizes, live, ordered, i, i + 1)
        best = i if likeness[group] > likeness[live[best]] + TIE else best
        small = i if sizes[group] < sizes[live[small]] * (1 - TIE) else small
    statistic, freedom = pearson(table, sizes, (live[best], partner[live[best]]))
    if len(live) > 2 and log_tail(statistic, freedom) > math.log(alpha):
        return live[best], partner[live[best]]
    if sizes[live[small]] >= min_leaf - TIE:
        return -1, -1
    other, _ = _nearest(table, sizes, live, ordered, small, np.int64(0).item())
    return min(live[small], other), max(live[small], other)


@kernel
def _merge(
    table: Floats, ordered: bool, alpha: float, min_leaf: float, owner: Ints
) -> tuple[float, int, int]:
    """Merge lines of the table, whose last is for blanks, and number each level's group in `owner` (−1 if
    absent). Gives the statistic, its degrees of freedom and the number of groups."""
    sizes, likeness, count = np.zeros(len(table)), np.zeros(len(table)), 0
    live, partner = np.empty(len(table), dtype=np.int64), np.empty(len(table), dtype=np.int64)
    for level in range(len(table)):
        for amount in table[level]:
            sizes[level] += amount
        owner[level], live[count], partner[level] = level if sizes[level] > 0 else -1, level, -1
        count += sizes[level] > 0
    while count > 1:
        kept, gone = _next_pair(table, sizes, live[:count], ordered, alpha, min_leaf, partner, likeness)
        if kept < 0:
            break
        sizes[kept] += sizes[gone]
        for k in range(table.shape[1]):
            table[kept, k] += table[gone, k]
        for level in range(len(table)):
            owner[level] = kept if owner[level] == gone else owner[level]
        count -= 1
        for i in range(count):
            group = live[i] = live[i + (live[i] >= gone)]
            if ordered or group == kept or (partner[group] == kept) | (partner[group] == gone):
                partner[group] = -1
            elif group < kept:
                merged = _likeness(table, sizes, group, kept)
                if merged > likeness[group] + TIE:
                    partner[group], likeness[group] = kept, merged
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
