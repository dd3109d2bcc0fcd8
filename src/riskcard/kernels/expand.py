"""An encoded table to a design matrix, in one pass."""

from riskcard.arrays import Floats, Ints
from riskcard.kernels.jit import kernel


@kernel
def expand_rows(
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
