"""How much purer a split makes a node: the lecture's Q(t), times the node's mass."""

import math

from riskcard.methods.trees.records import SAME
from riskcard.numerics.arrays import Floats
from riskcard.numerics.jit import borrowing_kernel


@borrowing_kernel
def apart(lower: float, upper: float) -> bool:
    """Whether a cut can pass between two neighbouring values. A blank is apart from everything."""
    return not upper - lower <= SAME * abs(lower)


@borrowing_kernel
def x_log_x(x: float, known: Floats) -> float:
    whole = int(x)
    if whole == x and 0 <= whole < len(known):
        return known[whole]
    return x * math.log(x) if x > 0 else 0.0


@borrowing_kernel
def information(counts: Floats, known: Floats) -> float:
    """The entropy in nats, times the total."""
    total = parts = 0.0
    for count in counts:
        total += count
        parts += x_log_x(count, known)
    return x_log_x(total, known) - parts


@borrowing_kernel
def purity(left: Floats, totals: Floats, entropy: bool, known: Floats) -> float:
    """A split's gain is its purity less that of `left` = `totals`, which is no split."""
    left_mass = right_mass = left_sum = right_sum = 0.0
    for k in range(len(totals)):
        here, there = left[k], totals[k] - left[k]
        left_mass += here
        right_mass += there
        left_sum += x_log_x(here, known) if entropy else here * here
        right_sum += x_log_x(there, known) if entropy else there * there
    if entropy:
        return left_sum + right_sum - x_log_x(left_mass, known) - x_log_x(right_mass, known)
    return left_sum / left_mass + (right_sum / right_mass if right_mass > SAME * left_mass else 0.0)
