"""Naive Bayes on numbers and text together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskcard.core.class_priors import check_priors, class_priors, posteriors, row_counts
from riskcard.core.estimator import Classifier
from riskcard.core.exhibits import Curves, Exhibit
from riskcard.core.fitted import Predictor, require
from riskcard.core.training import Training
from riskcard.methods.bayes.densities import normal_log_densities
from riskcard.methods.bayes.kde import Kernels, estimate_kernels
from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.schema.columns import Schema
from riskcard.schema.moments import column_moments

# A kernel density never falls below this share of a flat one over the training range. Otherwise the far
# tail of one narrow kernel would decide the class.
_DENSITY_FLOOR = 1e-3
_NO_SPREAD = 1e-7  # of the input's overall standard deviation
_RAREST = 1e-100  # stands for a frequency of 0, so that a row which no class can produce still has an answer
_CURVE_POINTS = 81
_FEW_VALUES, _ROWS_A_VALUE = 10, 4


@dataclass(frozen=True, eq=False)
class Frequencies:
    column: int
    shares: Floats  # a row per class and a column per level
    values: tuple[float, ...] = ()  # for numbers: those that are the levels, rising

    def positions(self, x: Floats) -> Ints:
        """−1 for a blank. A new number counts as the nearest known one."""
        if self.values:
            cuts = np.add(self.values[1:], self.values[:-1]) / 2
            x = np.where(np.isnan(x), np.nan, cuts.searchsorted(x))
        return np.nan_to_num(x, nan=-1).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Densities:
    column: int
    floor: float
    by_class: tuple[Kernels, ...]


@dataclass(frozen=True, eq=False)
class NaiveFit(Predictor):
    priors: Floats
    frequencies: tuple[Frequencies, ...]
    kernels: tuple[Densities, ...]
    normal_columns: Ints
    means: Floats  # a row per class and a column for each of `normal_columns`
    spreads: Floats

    @property
    def holds_rows(self) -> bool:  # type: ignore[override]
        """Kernel centres are training values, though each input's are sorted apart from the others'."""
        return bool(self.kernels)

    def probabilities(self, matrix: Floats) -> Floats:
        numbers = _columns(matrix, self.normal_columns)
        totals = normal_log_densities(numbers, self.means, 1 / self.spreads, -np.log(self.spreads))
        for table in self.frequencies:
            logs = np.column_stack([np.log(np.maximum(table.shares, _RAREST)), np.zeros(len(totals))])
            totals += logs.take(table.positions(matrix[:, table.column]), axis=1)
        for densities in self.kernels:
            x = plain(matrix[:, densities.column])
            logs = np.log(np.maximum([density(x) for density in densities.by_class], densities.floor))
            totals += np.where(np.isnan(x), 0.0, logs)
        return posteriors(totals, self.priors)

    def check(self, schema: Schema, n_classes: int) -> None:
        check_priors(self.priors, n_classes)
        require(self.normal_columns.ndim == 1, "the normal densities need a list of inputs")
        numbers = [*self.normal_columns.tolist(), *(densities.column for densities in self.kernels)]
        used = [*numbers, *(table.column for table in self.frequencies)]
        require(
            all(0 <= j < len(schema.columns) for j in used), "a density is of an input that does not exist"
        )
        shaped = self.means.shape == self.spreads.shape == (n_classes, len(self.normal_columns))
        require(
            shaped and np.isfinite(self.means).all() and (self.spreads > 0).all(), "a normal density is amiss"
        )
        for table in self.frequencies:
            levels = schema.level_counts[table.column] or len(table.values)
            fits = levels and table.shares.shape == (n_classes, levels) and (table.shares >= 0).all()
            require(fits, "every level needs a frequency in each class")
        for densities in self.kernels:
            require(
                len(densities.by_class) == n_classes and densities.floor > 0, "every class needs a density"
            )
            for density in densities.by_class:
                density.check()

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        found: dict[int, tuple[Any, Any]] = {
            t.column: (column.levels or tuple(map(column.show, t.values)), t.shares)
            for t in self.frequencies
            for column in [schema.columns[t.column]]
        }
        counted = {*found}
        for densities in self.kernels:
            x = _where_rows_are(densities.by_class)
            found[densities.column] = x.tolist(), np.array([density(x) for density in densities.by_class])
        for j, means, spreads in zip(self.normal_columns.tolist(), self.means.T, self.spreads.T, strict=True):
            x = _grid(schema, j)
            gaps = (x - means[:, None]) / spreads[:, None]
            found[j] = x.tolist(), np.exp(-(gaps**2) / 2) / (spreads[:, None] * np.sqrt(2 * np.pi))
        return [
            Curves(
                schema.names[j],
                f"{'Share of each level' if j in counted else 'Density'} in each class.",
                x,
                dict(zip(classes, heights.tolist(), strict=True)),
            )
            for j, (x, heights) in sorted(found.items())
        ]


def _where_rows_are(by_class: Sequence[Kernels]) -> Floats:
    """The middle 90% of every class. Out to a lone outlier, a grid would step over all the rest."""
    ends = [
        np.quantile(own.centres, [0.05, 0.95], weights=own.shares, method="inverted_cdf")
        + own.bandwidth * np.array([-1, 1])
        for own in by_class
    ]
    return np.unique(np.concatenate([np.linspace(low, high, _CURVE_POINTS) for low, high in ends]))


def _grid(schema: Schema, j: int) -> Floats:
    column = schema.columns[j]
    reach = 4 * column.spread
    return np.linspace(
        max(column.low, column.typical - reach), min(column.high, column.typical + reach), _CURVE_POINTS
    )


def _columns(matrix: Floats, columns: Ints) -> Floats:
    every = np.array_equal(columns, np.arange(matrix.shape[1]))
    return plain(matrix) if every else matrix.take(columns, axis=1)


@dataclass(repr=False, eq=False)
class NaiveBayes(Classifier):
    """Treats the inputs as independent within each class. A blank is skipped.

    Parameters
    ----------
    density : {"kde", "gaussian"}, default "kde"
        Of numbers: Gaussian kernels, or one normal distribution. Text is described by its frequencies and,
        with kernels, so is a number that takes ten values or fewer, such as 0 and 1 or a small count.
    smoothing : float, default 1
        The count added to each level in each class.
    bandwidth : float, default 1
        Multiplies each kernel density's bandwidth, which is R's nrd0.
    priors : list of float, optional
        One for each class, in sorted order. Defaults to their shares in the sample.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Examples
    --------
    >>> import riskcard
    >>> X, y = [["late"], ["late"], ["prompt"], ["prompt"]], ["yes", "yes", "no", "no"]
    >>> riskcard.NaiveBayes().fit(X, y).predict_proba([["late"]]).round(2).tolist()
    [[0.25, 0.75]]
    """

    method = "naive-bayes"

    density: str = "kde"
    smoothing: float = 1.0
    bandwidth: float = 1.0
    priors: Any = None

    def _fit(self, data: Training) -> NaiveFit:
        self._check_choice("density", "kde", "gaussian")
        self._check_number("smoothing", least=0)
        self._check_number("bandwidth", above=0)
        priors, counts = class_priors(self.priors, self.base_rate, data), row_counts(data.weights)
        numbers = {j: c for j, c in enumerate(data.schema.columns) if not c.levels and c.spread > 0}
        levels: dict[int, tuple[float, ...]] = dict.fromkeys(
            np.flatnonzero(data.schema.level_counts).tolist(), ()
        )
        if self.density == "kde":
            levels |= _few_values(data.matrix, [*numbers], float(counts.sum()))
        numbers = {j: column for j, column in numbers.items() if j not in levels}
        frequencies = tuple(self._frequencies(data, counts, j, own) for j, own in levels.items())
        columns = np.array([*numbers], dtype=np.int64)
        overall = plain(np.reshape([(c.mean, c.spread) for c in numbers.values()], (-1, 2)).T)
        values, normals, kernels = _columns(data.matrix, columns), [], []
        for k in range(data.n_classes):
            rows = np.flatnonzero(data.labels == k)
            own = (values.take(rows, axis=0), counts[rows])
            normals.append(_normal(*own, overall))
            if self.density == "kde":
                kernels.append(estimate_kernels(*own, *normals[-1], self.bandwidth))
        means, spreads = plain(np.swapaxes(normals, 0, 1))
        if self.density == "gaussian":
            return NaiveFit(priors, frequencies, (), columns, means, spreads)
        densities = tuple(
            Densities(j, _DENSITY_FLOOR / (column.high - column.low), by_class)
            for (j, column), by_class in zip(numbers.items(), zip(*kernels, strict=True), strict=True)
        )
        return NaiveFit(priors, frequencies, densities, columns[:0], means[:, :0], spreads[:, :0])

    def _frequencies(self, data: Training, counts: Floats, j: int, values: tuple[float, ...]) -> Frequencies:
        levels, known = int(data.schema.level_counts[j]) or len(values), ~np.isnan(data.matrix[:, j])
        x = data.matrix[known, j]
        cells = data.labels[known] * levels + (np.searchsorted(values, x) if values else x.astype(np.int64))
        table = (
            np.bincount(cells, counts[known], data.n_classes * levels).reshape(-1, levels) + self.smoothing
        )
        table[~table.any(axis=1)] = 1.0
        return Frequencies(j, table / table.sum(axis=1, keepdims=True), values)


def _few_values(matrix: Floats, columns: list[int], rows: float) -> dict[int, tuple[float, ...]]:
    """The values of the numbers that have few.

    A kernel on each would be a spike, as sharp as its ties are many.
    """
    most = min(_FEW_VALUES, rows / _ROWS_A_VALUE)
    head = np.sort(matrix[:64, columns], axis=0)
    found = {}
    for j in np.compress((np.diff(head, axis=0) > 0).sum(axis=0) < most, columns).tolist():
        if len(values := np.unique(matrix[~np.isnan(matrix[:, j]), j])) <= most:
            found[j] = tuple(values.tolist())
    return found


def _normal(values: Floats, counts: Floats, overall: Floats) -> tuple[Floats, Floats]:
    """Means and n − 1 standard deviations. Where a class has none, it takes those of all rows."""
    _, _, means, spreads, blank = column_moments(values, counts, overall[0])
    known = counts.sum() - blank
    spreads = spreads * np.sqrt(known.clip(min=2.0) / (known.clip(min=2.0) - 1))
    has_values = known > 1e-9
    varies = has_values & (spreads > _NO_SPREAD * overall[1])
    return np.where(has_values, means, overall[0]), np.where(varies, spreads, overall[1])
