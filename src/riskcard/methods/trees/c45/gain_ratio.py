"""C4.5's choice of a test: the best gain ratio among the tests with at least average gain."""

import math

import numpy as np

from riskcard.methods.trees.records import LEVEL, TIE, Rows, SortedRows
from riskcard.methods.trees.splitting.best_split import count_known
from riskcard.methods.trees.splitting.cuts import rows_to_reach, scan
from riskcard.methods.trees.splitting.impurity import information, x_log_x
from riskcard.methods.trees.splitting.partition import select
from riskcard.methods.trees.splitting.subsets import count_levels
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.jit import kernel

_NEAR_AVERAGE = 1e-3 * math.log(2)  # a thousandth of a bit per row


@kernel
def _test_levels(
    sample: SortedRows, j: int, rows: Rows, mass: Floats, totals: Floats, n_levels: int, min_leaf: float
) -> tuple[float, float]:
    """The gain of a branch per level (−1 unless two are large enough), and Σ n log n over the branches."""
    levels, level_mass = np.empty(n_levels, dtype=LEVEL), np.empty((n_levels, len(totals)))
    gain, spread, large = information(totals, sample.n_log_n), 0.0, 0
    for i in range(count_levels(rows, sample.values[j], sample.labels, mass, mass, levels, level_mass)):
        gain -= information(level_mass[i], sample.n_log_n)
        spread += x_log_x(levels[i].rows, sample.n_log_n)
        large += levels[i].rows >= min_leaf - TIE
    return max(gain, 0.0) if large >= 2 else -1.0, spread


@kernel
def _test_cut(
    sample: SortedRows, j: int, rows: Rows, mass: Floats, totals: Floats, known: float, min_leaf: float
) -> tuple[float, float, float]:
    """As `_test_levels`, and the cut. The gain pays for naming one cut of many (the MDL correction)."""
    column, least = sample.values[j], max(min_leaf, min(0.1 * known / len(totals), 25.0))
    first = rows_to_reach(rows, mass, least, False) - 1
    stop = len(rows) - rows_to_reach(rows, mass, least, True)
    left = np.zeros(len(totals))
    gain, at, choices = scan(
        rows,
        column,
        first,
        stop,
        sample.labels,
        mass,
        left,
        totals,
        np.bool_(True).item(),
        sample.n_log_n,
        0.0,
    )
    if at < 0 or gain - math.log(choices) <= TIE * known:
        return -1.0, 0.0, 0.0
    below = 0.0
    for row in rows[: at + 1]:
        below += mass[row]
    spread = x_log_x(below, sample.n_log_n) + x_log_x(known - below, sample.n_log_n)
    return gain - math.log(choices), spread, (column[rows[at]] + column[rows[at + 1]]) / 2


@kernel
def best_test(
    sample: SortedRows,
    order: Rows,
    mass: Floats,
    counts: Floats,
    level_counts: Ints,
    averaged: Flags,
    min_leaf: float,
) -> tuple[int, float]:
    """The column, or −1, and the middle of its best gap. Only `averaged` columns set the average gain.

    Gains are sums over the rows with a value, so blanks lessen them; blanks are also one more branch
    in the split's own information.
    """
    n_columns, total = len(level_counts), 0.0
    gains, ratios, cuts = np.empty(n_columns), np.zeros(n_columns), np.zeros(n_columns)
    totals, gain_sum, valid = np.empty(len(counts)), 0.0, 0
    for count in counts:
        total += count
    for j in range(n_columns):
        rows, blank = order[j], 0.0
        known = count_known(rows, sample.values[j])
        for k in range(len(counts)):
            totals[k] = counts[k]
        for row in rows[known:]:
            totals[sample.labels[row]] -= mass[row]
            blank += mass[row]
        if known < 2:
            gains[j], spread = -1.0, 0.0
        elif sample.is_category[j]:
            gains[j], spread = _test_levels(sample, j, rows[:known], mass, totals, level_counts[j], min_leaf)
        else:
            gains[j], spread, cuts[j] = _test_cut(
                sample, j, rows[:known], mass, totals, total - blank, min_leaf
            )
        if gains[j] >= 0:
            own = x_log_x(total, sample.n_log_n) - spread - x_log_x(blank, sample.n_log_n)
            ratios[j] = gains[j] / own
            gain_sum, valid = gain_sum + gains[j] * averaged[j], valid + averaged[j]
    best, bar = -1, 1e-6
    for j in sample.preference:
        if valid and ratios[j] > bar and gains[j] >= gain_sum / valid - _NEAR_AVERAGE * total:
            best, bar = j, ratios[j] * (1 + 1e-9)
    return best, cuts[best] if best >= 0 else 0.0


@kernel
def narrow(order: Rows, rows: Rows, weights: Floats, mass: Floats, marks: np.ndarray) -> Rows:
    """`order` for these rows alone, whose `mass` it sets. `marks` is all 0 before and after."""
    for i in range(len(rows)):
        marks[rows[i]], mass[rows[i]] = 1, weights[i]
    room = np.empty(len(order) * len(rows) + 1, dtype=np.uint32)  # `select` may write one past its end
    for j in range(len(order)):
        select(order[j], marks, room[j * len(rows) :])
    for row in rows:
        marks[row] = 0
    return room[:-1].reshape(len(order), len(rows))
