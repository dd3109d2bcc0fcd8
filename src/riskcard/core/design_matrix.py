"""An encoded table to a design matrix, in one pass."""

import numpy as np

from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.numerics.jit import kernel
from riskcard.numerics.threads import in_blocks
from riskcard.schema.design import Design


def expand(recipe: Design, matrix: Floats, *, intercept: bool = False) -> Floats:
    """The recipe's columns, after a column of ones if `intercept`."""
    matrix, out = plain(matrix), np.empty((len(matrix), intercept + len(recipe.source)))
    steps = (recipe.source, recipe.role, recipe.centre, 1 / recipe.scale, recipe.fill)
    in_blocks(lambda rows: _expand_rows(matrix[rows], *steps, out[rows]), len(matrix))
    return out


@kernel
def _expand_rows(
    matrix: Floats, source: Ints, role: Ints, centre: Floats, factor: Floats, fill: Floats, out: Floats
) -> None:
    """Write a `Design` into the last columns of `out`, and ones into any before them."""
    width = len(source)
    lead = out.shape[1] - width
    only_numbers = True
    for k in range(width):
        only_numbers &= source[k] == k and role[k] == -1
    for i in range(len(matrix)):
        for k in range(lead):
            out[i, k] = 1.0
        row, cells = matrix[i], out[i, lead:]
        if only_numbers:  # with no look-up, the loop vectorises
            for k in range(width):
                value = (row[k] - centre[k]) * factor[k]
                cells[k] = value if value == value else fill[k]
            continue
        for k in range(width):
            value = row[source[k]]
            mark = 1.0 if role[k] >= 0 and value == role[k] else 0.0
            known = ((value if role[k] == -1 else mark) - centre[k]) * factor[k]
            cells[k] = known if value == value else fill[k]
