"""Each input's candidate shapes: a line on a robust scale, curves, steps, levels and blank. (2) to (5)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np
from scipy.special import ndtri

from riskcard.core.registry import MOST_INPUTS
from riskcard.core.table import Table
from riskcard.errors import RiskcardError
from riskcard.methods.risk.knots import fill_design, place_knots, standardised
from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.numerics.threads import in_blocks
from riskcard.schema.columns import Column, Schema

LINE, CURVE, LEVEL, BLANK, STEP = range(5)
MOST_COEFFICIENTS = MOST_INPUTS["risk"]

_BLOCK_ROWS, _SORTED_CELLS = 8_192, 400_000  # a thread's share at a time


@dataclass(frozen=True, eq=False)
class _Scales:
    """The inputs whose values have an order, padded to one number of knots."""

    inputs: Ints
    knots: Floats
    counts: Ints
    cells: Floats  # input × knot × function: the line, the curves, then any steps
    widths: Ints  # how many of the functions are in use
    skew: Floats
    distinct: Floats


@dataclass(frozen=True)
class Step:
    """A ramp that is 0 up to `low` and 1 from `high`, less its mean."""

    position: int  # among the ordered inputs
    low: float
    high: float
    share: float  # the prior probability that a threshold lies on the ramp
    log_bayes_factor: float


@dataclass(frozen=True, eq=False)
class Basis:
    """Coefficient 0 is the intercept. Every other column averages 0 over the training rows."""

    schema: Schema
    scales: _Scales
    level_shares: dict[int, Floats]  # for each category of three or more levels
    starts: Ints  # of each input's coefficients, and then the end
    owner: Ints  # each coefficient's input; −1 for the intercept
    kind: Ints

    @property
    def width(self) -> int:
        return len(self.kind)

    @cached_property
    def lines(self) -> Ints:
        """The coefficient of each ordered input's line."""
        return self.starts[self.scales.inputs]

    def design(
        self, matrix: Floats, spare: int = 0, dtype: type = np.float64, without: Sequence[int] = ()
    ) -> Floats:
        """A column per coefficient, `without` the levels of some categories, then `spare` columns of 0."""
        amounts, scales, starts = plain(self.schema.amounts(matrix)), self.scales, self.starts.copy()
        for j in without:
            starts[j + 1 :] -= len(self.level_shares[j])
        out: Floats = np.zeros((len(matrix), starts[-1] + spare), dtype)
        tables = (
            scales.inputs,
            scales.knots,
            scales.counts,
            scales.cells,
            starts[scales.inputs],
            scales.widths,
        )
        in_blocks(lambda rows: fill_design(amounts[rows], *tables, out[rows]), len(matrix), _BLOCK_ROWS)
        out[:, 0] = 1.0
        for j in self.level_shares.keys() - without:
            x, own = matrix[:, j, None], self.level_shares[j]
            out[:, starts[j] : starts[j] + len(own)] = (x == np.arange(len(own))) - own * (x >= 0)
        for j in set(self.owner[self.kind == BLANK].tolist()):
            x, column = matrix[:, j], self.schema.columns[j]
            shares = np.array(_special_shares(column))
            marks = [*(x == code for code in column.codes), np.isnan(x)][: len(shares)]
            out[:, starts[j + 1] - len(shares) : starts[j + 1]] = np.transpose(marks) - shares
        return out

    @cached_property
    def _knots(self) -> dict[int, Floats]:
        scales = self.scales
        return {j: scales.knots[k, : scales.counts[k]] for k, j in enumerate(scales.inputs.tolist())}

    @cached_property
    def cells(self) -> list[Floats]:
        """For each input, its functions' values: a row per knot, level or code, and for blank. See (5)."""
        position = {j: k for k, j in enumerate(self.scales.inputs.tolist())}
        result = []
        for j, column in enumerate(self.schema.columns):
            size = len(column.levels) or len(self._knots.get(j, [column.low]))
            cells = np.zeros((size + len(column.codes) + 1, self.starts[j + 1] - self.starts[j]))
            if j in self.level_shares:
                cells[:size, :size] = np.eye(size) - self.level_shares[j]
            elif j in position:
                knots, width = self._knots[j], self.scales.widths[position[j]]
                shapes = self.scales.cells[position[j], : len(knots), :width]
                if size > len(knots):  # ordered levels outnumber the knots
                    shapes = np.array([np.interp(np.arange(size), knots, shape) for shape in shapes.T]).T
                cells[:size, :width] = shapes
            if shares := _special_shares(column):
                cells[:, -len(shares) :] = np.eye(len(cells), len(shares), -size) - shares
            result.append(cells)
        return result

    @cached_property
    def ranges(self) -> Floats:
        """How far apart two rows can be in each column after the intercept's."""
        ranges = np.ones(self.width)
        for k in range(self.scales.widths.max(initial=0)):
            has = self.scales.widths > k
            shapes = self.scales.cells[has, :, k]
            in_use = np.arange(shapes.shape[1]) < self.scales.counts[has, None]
            ranges[self.lines[has] + k] = np.ptp(np.where(in_use, shapes, shapes[:, :1]), axis=1)
        return ranges[1:]

    def span(self, j: int) -> slice:
        """Input j's coefficients."""
        return slice(self.starts[j], self.starts[j + 1])

    def with_steps(
        self, steps: Sequence[Step], amounts: Floats, weights: Floats
    ) -> tuple["Basis", Ints, Floats]:
        """The larger basis, the coefficient that each step goes before, and the steps' columns.

        The steps are of different inputs, in order.
        """
        old, positions = self.scales, [step.position for step in steps]
        inputs, most_knots, most_widths = old.cells.shape
        knots, cells = np.zeros((inputs, most_knots + 2)), np.zeros((inputs, most_knots + 2, most_widths + 1))
        knots[:, :-2], cells[:, :-2, :-1] = old.knots, old.cells
        counts, widths, columns = old.counts.copy(), old.widths.copy(), []
        for k, step in zip(positions, steps, strict=True):
            own, x, ends = old.knots[k, : counts[k]], amounts[:, old.inputs[k]], (step.low, step.high)
            grid, known, ramp = np.union1d(own, ends), ~np.isnan(x), np.interp(x, ends, (0.0, 1.0))
            mean = weights[known] @ ramp[known] / weights[known].sum()
            shapes = [np.interp(grid, own, shape) for shape in old.cells[k, : len(own), : widths[k]].T]
            counts[k], widths[k], knots[k, : len(grid)] = len(grid), widths[k] + 1, grid
            cells[k, : len(grid), : widths[k]].T[:] = [*shapes, np.interp(grid, ends, (-mean, 1 - mean))]
            columns.append(np.where(known, ramp - mean, 0.0))
        before, owners = (self.lines + old.widths)[positions], old.inputs[positions]
        larger = replace(
            self,
            scales=replace(old, knots=knots, counts=counts, cells=cells, widths=widths),
            starts=self.starts + owners.searchsorted(np.arange(len(self.starts))),
            owner=np.insert(self.owner, before, owners),
            kind=np.insert(self.kind, before, STEP),
        )
        return larger, before, np.transpose(columns)

    def table(self, j: int, values: Floats, spread: float = 0.0) -> Table:
        """Input j's table, from a value for each row of its `cells`."""
        column = self.schema.columns[j]
        knots = (
            np.empty(0) if column.levels else self._knots[j] if j in self._knots else np.array([column.low])
        )
        return Table.of(j, column, knots, values, spread)


def _special_shares(column: Column) -> list[float]:
    """Of each code and then of blanks, if there are any. All have coefficients of the kind BLANK."""
    return [*column.code_shares, *[column.blank_share] * (column.blank_share > 0)]


def learn_basis(schema: Schema, matrix: Floats, weights: Floats, settings: Settings) -> Basis:
    is_levels = schema.is_category & (schema.level_counts > 2)
    varies = np.array([column.low < column.high for column in schema.columns], dtype=np.bool_)
    specials = [len(_special_shares(column)) for column in schema.columns]
    inputs = np.flatnonzero(varies & ~is_levels)
    # Columns: how many coefficients of each kind every input has.
    sizes = np.zeros((len(schema.columns), 4), dtype=np.int64)
    sizes[inputs, LINE], sizes[:, LEVEL], sizes[:, BLANK] = 1, schema.level_counts * is_levels, specials
    if sizes.sum() > MOST_COEFFICIENTS:
        raise RiskcardError(
            f"The inputs and their levels come to {sizes.sum():,}; the limit is {MOST_COEFFICIENTS:,}. "
            "Ignore some columns or group their levels.",
            "limit",
        )
    room = max(settings.least_columns, weights.sum() / settings.rows_per_column)
    room = min(room, MOST_COEFFICIENTS - sizes[:, LEVEL:].sum())
    growth = max(weights.sum() / settings.growth_rows, 1.0) ** settings.growth_power
    finer = min(int(settings.curves * growth), settings.fine_columns // max(len(inputs), 1) - 1)
    most_curves = min(max(finer, settings.curves), settings.most_curves)
    curves = int(min(max(room // max(len(inputs), 1) - 1, 0), most_curves))
    scales = _learn_scales(schema.amounts(matrix), weights, inputs, curves, settings)
    sizes[inputs, CURVE] = scales.widths - 1
    shares = {}
    for j in np.flatnonzero(is_levels).tolist():
        known = ~np.isnan(matrix[:, j])
        shares[j] = np.bincount(matrix[known, j].astype(np.int64), weights[known]) / weights[known].sum()
    owner, kind = np.divmod(np.repeat(np.arange(sizes.size), sizes.ravel()), 4)
    starts = np.cumsum(np.append(1, sizes.sum(axis=1)))
    return Basis(schema, scales, shares, starts, np.append(-1, owner), np.append(-1, kind))


@lru_cache(maxsize=16)
def _quantiles(count: int, evenness: float, margin: float) -> Floats:
    even = np.linspace(0.0, 1.0, count)
    return margin + (1 - 2 * margin) * (evenness * even + (1 - evenness) * np.sin(np.pi * even / 2) ** 2)


def _knots(
    columns: Floats, weights: Floats, count: int, settings: Settings
) -> tuple[Floats, Ints, Floats, Floats, Floats]:
    """(2), for an input in each row of `columns`, which is sorted in place."""
    quantiles = _quantiles(count, settings.knot_evenness, settings.knot_margin)
    if (weights == weights[0]).all():
        columns.sort()
        return place_knots(columns, plain(weights[None, :]), quantiles, settings.knot_row_share)
    order = columns.argsort()
    return place_knots(
        np.take_along_axis(columns, order, axis=1), weights[order], quantiles, settings.knot_row_share
    )


def _learn_scales(matrix: Floats, weights: Floats, inputs: Ints, curves: int, settings: Settings) -> _Scales:
    cosines = max(curves, settings.curves) + 1
    count = cosines + settings.spare_knots
    parts = in_blocks(
        lambda some: _knots(plain(np.take(matrix, inputs[some], axis=1).T), weights, count, settings),
        len(inputs),
        max(_SORTED_CELLS // len(matrix), 1),
    )
    knots, counts, ranks, gram, distinct = map(np.concatenate, zip(*parts, strict=True))
    mass, standard = gram.sum(axis=2), partial(standardised, gram)
    # (3)
    in_use = np.arange(knots.shape[1]) < counts[:, None]
    z = standard(np.where(in_use, knots - knots[:, :1], 0.0))
    clipped, normal_scores = standard(np.tanh(z / settings.soft_clip)), ndtri(ranks.clip(1e-9, 1 - 1e-9))
    line = standard(settings.z_share * clipped + (1 - settings.z_share) * standard(normal_scores))
    commonest = mass.max(axis=1, initial=0.0).clip(0.5, 1 - 1e-12)
    spike_factor = (4 * commonest * (1 - commonest)) ** settings.spike_power
    # (4)
    along = (clipped - clipped[:, :1]) / (clipped.max(axis=1, keepdims=True) - clipped[:, :1])
    place = settings.curve_rank_share * ranks + (1 - settings.curve_rank_share) * along
    frequencies = np.arange(1.0, cosines + 1)
    waves = np.cos(np.pi * place[:, :, None] * frequencies) * (
        np.sqrt(settings.squared_amplitude) / frequencies
    )
    waves -= mass[:, None, :] @ waves
    waves -= line[:, :, None] * (line[:, None, :] @ gram @ waves)
    axes = np.linalg.eigh(waves.transpose(0, 2, 1) @ gram @ waves)[1][:, :, ::-1]
    shapes = [(line * spike_factor[:, None])[:, :, None], waves @ axes[:, :, :curves]]
    widths, skew = 1 + np.minimum(counts - 2, curves), (mass * z * z * z).sum(axis=1)
    return _Scales(inputs, knots, counts, plain(np.concatenate(shapes, axis=2)), widths, skew, distinct)
