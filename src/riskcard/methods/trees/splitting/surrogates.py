"""The split of another column that best mimics the primary one, for rows where that is blank."""

import math

from riskcard.methods.trees.records import TIE, Records, Rows
from riskcard.methods.trees.splitting.impurity import apart
from riskcard.numerics.arrays import Floats
from riskcard.numerics.jit import borrowing_kernel

_LEAST_ROWS = 2  # a surrogate that sends one row the other way has shown nothing


@borrowing_kernel
def mimic_cut(rows: Rows, column: Floats, lean: Floats, sides: Floats) -> tuple[float, float, int]:
    """The weight that agrees, the cut, and 1 if low values go to side 1.

    `sides` holds the weight that the primary split sends each way.
    """
    balance = size = 0.0  # of the rows below the cut, side 0 less side 1
    best, where, flipped = 0.0, -1, 0
    bar = max(sides[0], sides[1]) * (1 + TIE)
    for i in range(len(rows) - 1):
        balance += lean[rows[i]]
        size += abs(lean[rows[i]])
        agreeing = max(sides[1] + balance, sides[0] - balance)
        if agreeing <= bar or min(size, sides[0] + sides[1] - size) < _LEAST_ROWS - TIE:
            continue
        if apart(column[rows[i]], column[rows[i + 1]]):
            best, where, flipped = agreeing, i, int(agreeing != sides[1] + balance)
            bar = best * (1 + TIE)
    return best, (column[rows[where]] + column[rows[where + 1]]) / 2, flipped


@borrowing_kernel
def mimic_subset(
    rows: Rows, column: Floats, lean: Floats, sides: Floats, levels: Records
) -> tuple[float, int]:
    """The weight that agrees when each level goes where most of it went, and the number of levels.

    It is refused if it turns on a single row: fewer than two go one way, and fewer than two disagree.
    """
    count, last = 0, math.nan
    for row in rows:
        if lean[row] != 0:
            if column[row] != last:
                levels[count].code, levels[count].share, levels[count].rows = column[row], 0.0, 0.0
                count, last = count + 1, column[row]
            levels[count - 1].share += lean[row]
            levels[count - 1].rows += abs(lean[row])
    total, agreeing, right = sides[0] + sides[1], sides[1], 0.0
    for i in range(count):
        balance = levels[i].share
        levels[i].side = sides[1] > sides[0] + TIE * total if abs(balance) <= TIE * total else balance < 0
        agreeing += max(balance, 0.0)
        right += levels[i].rows * levels[i].side
    refused = max(min(right, total - right), total - agreeing) < _LEAST_ROWS - TIE
    return 0.0 if refused else agreeing, count


@borrowing_kernel
def add_sides(rows: Rows, lean: Floats, sign: float, sides: Floats) -> None:
    for row in rows:
        sides[0] += sign * max(lean[row], 0.0)
        sides[1] += sign * max(-lean[row], 0.0)
