"""Kernel density estimates: exact for up to a few hundred distinct values, and on a grid beyond."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskcard.core.fitted import require
from riskcard.methods.bayes.densities import distinct_values, kernel_sums, quartile_ranges
from riskcard.numerics.arrays import Floats, plain

_MOST_EXACT = 500
_STEPS = 8  # grid points a bandwidth
_REACH = 6  # bandwidths of grid on each side of a value
_TIED = 1e-12  # a quartile range below this many standard deviations is 0


@dataclass(frozen=True, eq=False)
class Kernels:
    """One input's density in one class."""

    centres: Floats  # ascending
    shares: Floats
    bandwidth: float
    gridded: bool

    def __call__(self, x: Floats) -> Floats:
        return np.interp(x, *self._table, left=0.0, right=0.0) if self.gridded else self._exact(x)

    def _exact(self, x: Floats) -> Floats:
        return kernel_sums(plain(x), self.centres, self.shares, self.bandwidth)

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """Knots only near the data, so that far outliers cost no resolution."""
        middle = self.centres[len(self.centres) // 2]
        occupied = np.unique(np.round((self.centres - middle) / self.bandwidth))
        cells = np.unique(occupied[:, None] + np.arange(-_REACH, _REACH + 1))
        knots = middle + self.bandwidth * (cells[:, None] + np.arange(_STEPS) / _STEPS).ravel()
        return knots, self._exact(knots)

    def check(self) -> None:
        paired = self.centres.ndim == 1 and len(self.centres) and self.centres.shape == self.shares.shape
        require(paired and 0 < self.bandwidth < np.inf, "a density needs centres, shares and a bandwidth")
        ordered = np.isfinite(self.centres).all() and (np.diff(self.centres) >= 0).all()
        require(ordered and (self.shares >= 0).all(), "a density's centres must rise, with shares from 0 up")


def estimate_kernels(
    values: Floats, counts: Floats, means: Floats, spreads: Floats, widen: float
) -> list[Kernels]:
    """A density for each column of one class's rows, with R's nrd0 bandwidth times `widen`."""
    columns = plain(values.T)
    if (counts == counts[0]).all():
        ascending, repeated = np.sort(columns), np.full(columns.shape, counts[0])
    else:
        order = np.argsort(columns)
        ascending, repeated = np.take_along_axis(columns, order, axis=1), counts[order]
    distinct, totals, starts = distinct_values(ascending, repeated)
    robust = quartile_ranges(distinct, totals, starts) / 1.34
    scales = np.where(robust > _TIED * spreads, np.minimum(spreads, robust), spreads)
    densities = []
    for j, scale in enumerate(scales.tolist()):
        centres, own = distinct[starts[j] : starts[j + 1]], totals[starts[j] : starts[j + 1]]
        if not len(centres):
            densities.append(Kernels(means[j : j + 1], np.ones(1), scale, gridded=False))
            continue
        count = float(own.sum())
        bandwidth = widen * 0.9 * scale * count**-0.2
        if gridded := len(centres) > _MOST_EXACT:
            centres, own = _binned(centres, own, bandwidth / _STEPS)
        densities.append(Kernels(centres.copy(), own / count, bandwidth, gridded))
    return densities


def _binned(values: Floats, counts: Floats, width: float) -> tuple[Floats, Floats]:
    """The values in each bin, merged at their mean."""
    offsets = values - (middle := values[len(values) // 2])
    bins = np.floor(offsets / width)
    first = np.append(0, 1 + np.flatnonzero(bins[1:] != bins[:-1]))
    totals = np.add.reduceat(counts, first)
    return middle + np.add.reduceat(counts * offsets, first) / totals, totals
