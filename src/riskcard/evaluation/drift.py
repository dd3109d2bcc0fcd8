"""Whether inputs have moved since training by more than so few clients would show by chance."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from riskcard.evaluation.ageing import rises_within_clients
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Column, Schema
from riskcard.schema.frame import UNSEEN

FALSE_ALERTS = 0.05  # the chance of any alert, over all inputs, when nothing has moved
LEAST_INDEX = 0.1  # a smaller stability index raises no alert, however many clients show it

_BINS = 5
_LEAST_EXPECTED = 4.0  # clients in a cell, for the chi-squared approximation


@dataclass(frozen=True)
class Sizes:
    """Of a number's values other than 0, whatever their sign: the scale that it is on."""

    low: float  # the 5th percentile
    median: float
    high: float  # the 99th
    zeros: float  # the share of values that are 0

    def __post_init__(self) -> None:
        if not 0 <= self.low <= self.median <= self.high or not self.median:
            raise ValueError("the sizes of an input must rise")

    @classmethod
    def of(cls, values: Floats) -> "Sizes | None":
        known = np.abs(values[~np.isnan(values)])
        if not known.any():
            return None
        low, median, high = np.quantile(known[known > 0], [0.05, 0.5, 0.99]).tolist()
        return cls(low, median, high, float(np.mean(known == 0)))

    @classmethod
    def guessed(cls, column: Column) -> "Sizes | None":
        """For a model with no profile of its training rows."""
        if column.low < 0 or column.typical <= 0:
            return None
        return cls(column.low or column.typical / 20, column.typical, column.high, float(column.low == 0))


@dataclass(frozen=True, eq=False)
class Histogram:
    """Shares of clients: one per level or span between cuts, then one for new levels and one for blank."""

    cuts: Floats  # a number equal to a cut is in the lower span
    shares: Floats
    sizes: Sizes | None = None
    rises: bool = False  # whether it grew from each row of a client to its next, as tenure does


@dataclass(frozen=True, eq=False)
class TrainingProfile:
    """All that a model file keeps of the training rows."""

    clients: float
    histograms: tuple[Histogram, ...]  # one per input

    def check(self, schema: Schema) -> None:
        if len(self.histograms) != len(schema.columns) or not self.clients > 0:
            raise ValueError("the summary needs a count of clients and a histogram for each input")
        for column, item in zip(schema.columns, self.histograms, strict=True):
            rising = item.cuts.ndim == 1 and np.isfinite(item.cuts).all() and (np.diff(item.cuts) > 0).all()
            if not rising or item.shares.shape != (_cell_count(column, item.cuts),):
                raise ValueError(f"the histogram of {column.name!r} needs rising cuts and a share per cell")
            if not ((item.shares >= 0).all() and abs(item.shares.sum() - 1) < 1e-6):
                raise ValueError(f"the shares of {column.name!r} must add up to 1")


@dataclass(frozen=True)
class Drift:
    name: str
    alert: bool
    p_value: float  # already allows for the number of inputs
    index: float  # the population stability index
    chance_index: float  # what it reads on average, for this many clients, when nothing has moved
    cells: tuple[str, ...]
    before: tuple[float, ...]
    after: tuple[float, ...]
    ageing: bool = False  # it has moved only as time moves it, which raises no alert

    @property
    def description(self) -> str:
        """The cell that grew most, in words."""
        i = int(np.argmax(np.subtract(self.after, self.before)))
        return (
            f"{self.name} is {self.cells[i]} for {self.after[i]:.0%} of clients, against {self.before[i]:.0%}"
        )


def profile_inputs(
    schema: Schema, matrix: Floats, clients: Ints, weights: Floats | None = None, times: Floats | None = None
) -> TrainingProfile:
    matrix, (shares, count) = schema.amounts(matrix), _client_shares(clients, weights)
    histograms = []
    for column, values in zip(schema.columns, matrix.T, strict=False):
        cuts = np.zeros(0) if column.levels else _cuts(values, shares)
        sizes = None if column.levels else Sizes.of(values)
        rises = times is not None and not column.levels and rises_within_clients(values, clients, times)
        histograms.append(Histogram(cuts, _histogram(column, cuts, values, shares), sizes, rises))
    return TrainingProfile(count, tuple(histograms))


def find_drift(
    schema: Schema,
    summary: TrainingProfile,
    matrix: Floats,
    clients: Ints,
    weights: Floats | None = None,
    ageing: Collection[str] = (),
    historic: Collection[str] = (),
) -> list[Drift]:
    """Every input, the clearest change first. `ageing` are those known to rise with time.

    Training's first period has no history, so the blanks of the `historic` inputs tell nothing.
    """
    matrix, (shares, count) = schema.amounts(matrix), _client_shares(clients, weights)
    size = 1 / (1 / count + 1 / summary.clients)
    found = []
    for column, histogram, values in zip(schema.columns, summary.histograms, matrix.T, strict=False):
        before, after = histogram.shares, _histogram(column, histogram.cuts, values, shares)
        if column.name in historic and before[-1] < 1:
            before = np.append(before[:-1] * (1 - after[-1]) / (1 - before[-1]), after[-1])
        pooled = (before * summary.clients + after * count) / (summary.clients + count)
        p_value = _p_value(after - before, pooled, size, column.kind != "category")
        p_value = min(p_value * len(schema.columns), 1.0)
        used = pooled > 0
        # Half a client in each cell keeps an empty one from making the index infinite.
        old, new = before[used] + 0.5 / summary.clients, after[used] + 0.5 / count
        old, new = old / old.sum(), new / new.sum()
        index = float((new - old) @ np.log(new / old))
        cells = tuple(
            name for name, kept in zip(_cell_names(column, histogram.cuts), used, strict=True) if kept
        )
        alert = p_value < FALSE_ALERTS and index >= LEAST_INDEX
        rose = np.cumsum(before - after)[:-2].sum() > 0
        aged = bool(alert and rose and (histogram.rises or column.name in ageing))
        shown = tuple(before[used].tolist()), tuple(after[used].tolist())
        found.append(
            Drift(
                column.name, alert and not aged, p_value, index, (len(cells) - 1) / size, cells, *shown, aged
            )
        )
    return sorted(found, key=lambda drift: (not drift.alert, drift.p_value, -drift.index))


def _client_shares(clients: Ints, weights: Floats | None) -> tuple[Floats, float]:
    """Each row's share, and the effective number of clients. A client's rows together count as one."""
    shares = (1.0 if weights is None else weights) / np.bincount(clients)[clients]
    shares = shares / shares.sum()
    return shares, float(1 / (np.bincount(clients, shares) ** 2).sum())


def _cuts(values: Floats, shares: Floats) -> Floats:
    """Quintiles. A value that fills one alone, as 0 often does, gets a span to itself."""
    known = ~np.isnan(values) & (shares > 0)
    if not known.any():
        return np.zeros(0)
    levels = np.arange(1, _BINS) / _BINS
    cuts = np.unique(np.quantile(values[known], levels, weights=shares[known], method="inverted_cdf"))
    common = [cut for cut in cuts if shares[values == cut].sum() >= shares[known].sum() / _BINS]
    return np.union1d(cuts, np.nextafter(common, -np.inf))


def _cell_count(column: Column, cuts: Floats) -> int:
    return (len(column.levels) or len(cuts) + 1) + 2


def _histogram(column: Column, cuts: Floats, values: Floats, shares: Floats) -> Floats:
    count = _cell_count(column, cuts)
    cells = np.where(values == UNSEEN, count - 2, values) if column.levels else np.searchsorted(cuts, values)
    cells = np.where(np.isnan(values), count - 1, cells).astype(np.int64)
    return np.bincount(cells, shares, count).astype(np.float64)


def _cell_names(column: Column, cuts: Floats) -> list[str]:
    def span(low: float, high: float) -> str:
        if np.nextafter(low, np.inf) == high:
            return column.show(high)
        if high == np.inf:
            return "given" if low == -np.inf else f"over {column.show(low)}"
        opens_common = np.nextafter(high, np.inf) in cuts
        end = column.show(np.nextafter(high, np.inf) if opens_common else high)
        if low == -np.inf:
            return f"under {end}" if opens_common else f"up to {end}"
        return f"between {column.show(low)} and {end}"

    names = column.levels or [span(*ends) for ends in pairwise([-np.inf, *cuts, np.inf])]
    return [*names, "a new level", "blank"]


def _p_value(change: Floats, pooled: Floats, size: float, ordered: bool) -> float:
    """Pearson's test of any change and, where cells have an order, a sharper rank test of a shift."""
    from scipy.special import chdtrc

    merged = _merge_rare(pooled * size)
    cell_change, cell_share = np.bincount(merged, change), np.bincount(merged, pooled)
    if len(cell_share) < 2:
        return 1.0
    any_change = float(chdtrc(len(cell_share) - 1, size * (cell_change**2 / cell_share).sum()))
    known = pooled[:-2]
    ranks = np.cumsum(known) - known / 2 - known.sum() / 2
    if not ordered or (variance := known @ ranks**2) < 1e-12:
        return any_change
    return 2 * min(any_change, float(chdtrc(1, size * (change[:-2] @ ranks) ** 2 / variance)))


def _merge_rare(expected: Floats) -> Ints:
    """A group for each cell, the rarest joined until every group is expected to hold enough clients."""
    groups, group, held = np.empty(len(expected), dtype=np.int64), 0, 0.0
    for cell in np.argsort(expected, kind="stable"):
        groups[cell] = group
        if (held := held + expected[cell]) >= _LEAST_EXPECTED:
            group, held = group + 1, 0.0
    return groups.clip(max=max(group - 1, 0))
