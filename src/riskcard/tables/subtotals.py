"""Totals that look like any other row, and are known only because they add up."""

import numpy as np
import polars as pl

from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.tables.grid import is_empty
from riskcard.tables.layout import TOTAL, Layout
from riskcard.tables.numbers import parse_numbers

_MOST_COLUMNS = 5  # enough to tell, and a long file with a few blank names is not parsed twice over


def summing_rows(grid: pl.DataFrame, layout: Layout) -> Ints:
    """Rows labelled as a total, or with no text at all, most of whose numbers are sums of the rows above."""
    if not (texts := [name for name in layout.names if name not in layout.numeric]):
        return np.zeros(0, dtype=np.int64)
    labelled = pl.any_horizontal(pl.col(name).str.contains(TOTAL) for name in texts[:3])
    kinds = grid.select(labelled=labelled.fill_null(False), bare=pl.all_horizontal(map(is_empty, texts)))
    suspect = (kinds["labelled"] | kinds["bare"]).to_numpy()
    if not 0 < 2 * suspect.sum() < len(grid):
        return np.zeros(0, dtype=np.int64)
    suspects = grid.filter(suspect)
    matches, amounts = np.zeros((2, len(suspects)))
    filled = {
        n: suspects[n].str.contains("[1-9]").fill_null(False) for n in layout.names if n in layout.numeric
    }
    for name in [name for name in filled if filled[name].any()][:_MOST_COLUMNS]:
        matches += _adds_up(grid[name], suspect)
        amounts += filled[name].to_numpy()
    found = (2 * matches > amounts) & (kinds["labelled"].to_numpy()[suspect] | (matches > 1))
    # Among many clients with a blank, a few will add up by chance.
    return np.flatnonzero(suspect)[found & (2 * found.sum() > len(found))]


def _adds_up(cells: pl.Series, suspect: Flags) -> Flags:
    numbers = parse_numbers(cells)
    return _is_sum(numbers.with_point.to_numpy(), suspect) | _is_sum(numbers.with_comma.to_numpy(), suspect)


def _is_sum(values: Floats, suspect: Flags) -> Flags:
    """For each suspect: whether it is the sum of several numbers, since the last suspect or since the top."""
    parts = np.where(suspect, 0.0, np.nan_to_num(values).clip(-1e100, 1e100))
    sums, counts = parts.cumsum()[suspect], (parts != 0).cumsum()[suspect]
    spans = ((sums, counts), (np.diff(sums, prepend=0.0), np.diff(counts, prepend=0)))
    own = values[suspect]
    matches = [np.isclose(own, total, rtol=1e-4) & (count > 1) for total, count in spans]
    return np.any(matches, axis=0) & (own != 0)
