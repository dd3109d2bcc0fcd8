"""Each column's weighted median, by selection, which is several times quicker than sorting."""

import numpy as np

from riskcard.numerics.arrays import Floats
from riskcard.numerics.jit import vector_kernel


@vector_kernel
def column_medians(values: Floats, weights: Floats) -> Floats:
    """As if rows were repeated by their weights, which are above 0; NaN where all is blank."""
    rows, width = values.shape
    medians, cells, masses = np.empty(width), np.empty(rows), np.empty(rows)
    for j in range(width):
        count, total = 0, 0.0
        for i in range(rows):
            cells[count], masses[count] = values[i, j], weights[i]
            known = values[i, j] == values[i, j]
            total += weights[i] if known else 0.0
            count += known
        # Rounding must not decide whether exactly half of the weight lies on one side.
        short, past = total / 2 * (1 - 1e-12), total / 2 * (1 + 1e-12)
        lower, upper, passed, draw = np.nan, np.nan, 0.0, 1
        while count:
            draw = draw * 48_271 % 2_147_483_647  # no pattern in the rows can keep such pivots poor
            pivot, below, through = cells[draw % count], passed, passed
            for i in range(count):
                cell, mass = cells[i], masses[i]
                below += mass if cell < pivot else 0.0
                through += mass if cell <= pivot else 0.0
            lower = pivot if through >= short and not pivot > lower else lower
            upper = pivot if through > past else upper
            if below < short and through > past:
                break
            side, kept = (-1.0 if through > past else 1.0), 0
            passed = passed if through > past else through
            for i in range(count):
                cell = cells[i]
                cells[kept], masses[kept] = cell, masses[i]
                kept += side * cell > side * pivot
            count = kept
        medians[j] = (lower + upper) / 2
    return medians
