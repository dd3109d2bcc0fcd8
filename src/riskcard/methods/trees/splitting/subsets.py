"""The best way to part the levels of a category in two."""

import math

from riskcard.methods.trees.records import TIE, GrowthRules, Records, Rows
from riskcard.methods.trees.splitting.impurity import purity
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.jit import borrowing_kernel


@borrowing_kernel
def count_levels(
    rows: Rows, column: Floats, labels: Rows, mass: Floats, sizes: Floats, levels: Records, level_mass: Floats
) -> int:
    """Tally the levels present, which lie in runs, and say how many there are. Blanks make one more."""
    count, last = 0, -2.0
    for row in rows:
        code = -1.0 if math.isnan(column[row]) else column[row]
        if code != last:
            levels[count].code, levels[count].rows = code, 0.0
            for k in range(level_mass.shape[1]):
                level_mass[count, k] = 0.0
            count, last = count + 1, code
        levels[count - 1].rows += sizes[row]
        level_mass[count - 1, labels[row]] += mass[row]
    return count


@borrowing_kernel
def _rank_by_share(levels: Records, level_mass: Floats, k: int, ranking: Ints) -> None:
    """A Shell sort by the share of class k. Equal shares keep their order."""
    for i in range(len(levels)):
        total = 0.0
        for amount in level_mass[i]:
            total += amount
        levels[i].share = math.floor(level_mass[i, k] / total / TIE + 0.5) * len(levels) + i
        ranking[i] = i
    gap = len(levels)
    while gap > 1:
        gap = max(gap * 3 // 7, 1)
        for i in range(gap, len(levels)):
            moving, at = ranking[i], i
            while at >= gap and levels[ranking[at - gap]].share > levels[moving].share:
                ranking[at] = ranking[at - gap]
                at -= gap
            ranking[at] = moving


@borrowing_kernel
def _moving_level(step: int, every_subset: bool, ranking: Ints) -> int:
    """In a Gray code, which visits every subset, the lowest set bit of the step changes side."""
    if not every_subset:
        return ranking[step - 1]
    bit = 0
    while not step >> bit & 1:
        bit += 1
    return bit


@borrowing_kernel
def best_subset(
    levels: Records,
    level_mass: Floats,
    ranking: Ints,
    left: Floats,
    totals: Floats,
    settings: GrowthRules,
    n_log_n: Floats,
    bar: float,
) -> float:
    """The greatest gain above `bar`, else 0. Sets each level's `side`.

    With two classes the best subset is a cut in the levels ranked by one class's share. With more classes
    and too many levels to try every subset, the ranking by each class is tried.
    """
    count, n_classes = len(levels), len(totals)
    every_subset = n_classes > 2 and count <= settings.exhaustive and not settings.one_level
    steps = count + 1 if settings.one_level else 1 << (count - 1) if every_subset else count
    unsplit = purity(totals, totals, settings.entropy, n_log_n)
    size = best = 0.0
    for i in range(count):
        size += levels[i].rows
    best_step = best_class = 0
    for by in range(n_classes - 1 if n_classes == 2 or every_subset or settings.one_level else 0, n_classes):
        _rank_by_share(levels, level_mass, by, ranking)
        left_size = 0.0
        for step in range(1, steps):
            if step == 1 or settings.one_level:
                left_size = 0.0
                for k in range(n_classes):
                    left[k] = 0.0
            i = _moving_level(step, every_subset, ranking)
            sign = -1.0 if every_subset and step >> (i + 1) & 1 else 1.0
            left_size += sign * levels[i].rows
            for k in range(n_classes):
                left[k] += sign * level_mass[i, k]
            if min(left_size, size - left_size) >= settings.min_leaf - TIE:
                gain = purity(left, totals, settings.entropy, n_log_n) - unsplit
                if gain > bar + 1e-13 * abs(unsplit):
                    best, bar, best_step, best_class = gain, gain * (1 + TIE), step, by
    if best and n_classes > 2:
        _rank_by_share(levels, level_mass, best_class, ranking)
    for i in range(count):
        if every_subset:
            levels[i].side = 1 - ((best_step ^ best_step >> 1) >> i & 1)
        else:
            levels[ranking[i]].side = i != best_step - 1 if settings.one_level else i >= best_step
    return best
