"""The best place to cut a column that has an order."""

from riskcard.methods.trees.records import SAME, TIE, Rows
from riskcard.methods.trees.splitting.impurity import apart, purity
from riskcard.numerics.arrays import Floats
from riskcard.numerics.jit import borrowing_kernel


@borrowing_kernel
def rows_to_reach(rows: Rows, sizes: Floats, wanted: float, from_end: bool) -> int:
    """How many rows, and at least one, make up a leaf of the wanted size; all of them if none do."""
    for taken in range(1, len(rows)):
        wanted -= sizes[rows[len(rows) - taken if from_end else taken - 1]]
        if wanted <= TIE:
            return taken
    return len(rows)


@borrowing_kernel
def scan_two_classes(
    rows: Rows,
    column: Floats,
    first: int,
    stop: int,
    signed: Floats,
    left: Floats,
    totals: Floats,
    bar: float,
) -> tuple[float, int]:
    """`scan` for Gini and two classes, which needs two running sums and no division."""
    mass, balance = totals[1] + totals[0], totals[1] - totals[0]
    left_mass, left_balance = left[1] + left[0], left[1] - left[0]
    best, where, limit = 0.0, -1, 2 * mass * bar
    for i in range(stop):
        step = signed[rows[i]]
        left_mass += abs(step)
        left_balance += step
        excess = left_balance * mass - balance * left_mass
        product = left_mass * (mass - left_mass)
        if excess * excess <= limit * product or i < first:
            continue
        if apart(column[rows[i]], column[rows[i + 1]]) and mass - left_mass > SAME * mass:
            best, where = excess * excess / product, i
            limit = best * (1 + TIE)
    return best / (2 * mass), where


@borrowing_kernel
def scan(
    rows: Rows,
    column: Floats,
    first: int,
    stop: int,
    labels: Rows,
    mass: Floats,
    left: Floats,
    totals: Floats,
    entropy: bool,
    n_log_n: Floats,
    bar: float,
) -> tuple[float, int, int]:
    """The greatest gain above `bar` from a cut after position `first` to `stop` − 1, that position
    (−1 for none), and how many cuts there were to choose from. The lowest of equal cuts wins."""
    unsplit = purity(totals, totals, entropy, n_log_n)
    best, where, choices = 0.0, -1, 0
    noise = 1e-13 * abs(unsplit)
    for i in range(stop):
        left[labels[rows[i]]] += mass[rows[i]]
        if i >= first and apart(column[rows[i]], column[rows[i + 1]]):
            choices += 1
            gain = purity(left, totals, entropy, n_log_n) - unsplit
            if gain > bar + noise:
                best, where, bar = gain, i, gain * (1 + TIE)
    return best, where, choices
