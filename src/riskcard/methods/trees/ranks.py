"""Where each cell stands in its column, in terms that no unit, name or row order can change."""

import math

from riskcard.methods.trees.records import Rows
from riskcard.methods.trees.splitting.impurity import apart
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.jit import borrowing_kernel


@borrowing_kernel
def find_places(
    values: Floats,
    order: Rows,
    is_category: Flags,
    shares: Floats,
    events: Floats,
    places: Floats,
    distinct: Ints,
) -> None:
    """A number's place is the share of weight below it; a level's mixes its share and its event rate."""
    for j in range(len(values)):
        rows, column = order[j], values[j]
        start, below, run, run_events = 0, 0.0, 0.0, 0.0
        for i in range(len(rows)):
            value = column[rows[i]]
            if math.isnan(value):
                places[j, rows[i]] = -0.37
                continue
            run += shares[rows[i]]
            run_events += shares[rows[i]] * events[rows[i]]
            if i + 1 == len(rows) or apart(value, column[rows[i + 1]]):
                place = 0.61 * run + run_events / run if is_category[j] else below + run / 2
                for row in rows[start : i + 1]:
                    places[j, row] = place
                distinct[j] += 1
                start, below, run, run_events = i + 1, below + run, 0.0, 0.0
