"""The best split that one column offers a node."""

import math

from riskcard.methods.trees.records import BEYOND, STAY, TIE, GrowthRules, Rows, SortedRows, Work
from riskcard.methods.trees.splitting.cuts import rows_to_reach, scan, scan_two_classes
from riskcard.methods.trees.splitting.subsets import best_subset, count_levels
from riskcard.numerics.arrays import Floats
from riskcard.numerics.jit import borrowing_kernel


@borrowing_kernel
def count_known(rows: Rows, column: Floats) -> int:
    known = len(rows)
    while known and math.isnan(column[rows[known - 1]]):
        known -= 1
    return known


@borrowing_kernel
def search_column(
    sample: SortedRows, settings: GrowthRules, work: Work, j: int, rows: Rows, counts: Floats, bar: float
) -> tuple[float, float, int, int]:
    """The gain (0 if none is above `bar`), the cut, the side for blanks (STAY if the search did not
    place them), and how many of `work.levels` describe the split of a category."""
    column, labels, sizes, mass = sample.values[j], sample.labels, sample.weights, work.mass
    known = count_known(rows, column)
    if known == 0 or column[rows[0]] == column[rows[-1]]:
        return 0.0, 0.0, STAY, 0
    left, blanks, totals = work.tally[0], work.tally[1], work.tally[2]
    blank_size = 0.0
    for k in range(len(counts)):
        blanks[k] = 0.0
    for row in rows[known:]:
        blanks[labels[row]] += mass[row]
        blank_size += sizes[row]
    for k in range(len(counts)):
        totals[k] = counts[k] if settings.place_blanks else counts[k] - blanks[k]
    if not settings.place_blanks:
        rows = rows[:known]
    if sample.is_category[j]:
        count = count_levels(rows, column, labels, mass, sizes, work.levels, work.level_mass)
        gain = best_subset(
            work.levels[:count], work.level_mass, work.ranking, left, totals, settings, sample.n_log_n, bar
        )
        if known < len(rows):
            return gain, math.nan, work.levels[count - 1].side, count - 1
        return gain, math.nan, STAY, count

    best, cut, blank_side = 0.0, 0.0, STAY
    for blanks_left in range(1 + (known < len(rows))):
        scanned = rows[:known] if blanks_left else rows
        first = rows_to_reach(scanned, sizes, settings.min_leaf - blanks_left * blank_size, False) - 1
        stop = min(known, len(scanned) - rows_to_reach(scanned, sizes, settings.min_leaf, True))
        for k in range(len(counts)):
            left[k] = blanks_left * blanks[k]
        if len(counts) == 2 and not settings.entropy:
            gain, at = scan_two_classes(scanned, column, first, stop, work.signed, left, totals, bar)
        else:
            gain, at, _ = scan(
                scanned,
                column,
                first,
                stop,
                labels,
                mass,
                left,
                totals,
                settings.entropy,
                sample.n_log_n,
                bar,
            )
        if at >= 0:
            best, bar = gain, gain * (1 + TIE)
            cut = (column[rows[at]] + column[rows[at + 1]]) / 2 if at + 1 < known else BEYOND
            blank_side = 1 - blanks_left if known < len(rows) else STAY
    return best, cut, blank_side, 0
