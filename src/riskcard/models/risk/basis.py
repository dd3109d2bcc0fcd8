"""Each input's candidate shapes: a line on a robust scale, a few curves, levels, and blank."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from riskcard.arrays import Floats, Ints, plain
from riskcard.errors import RiskcardError
from riskcard.kernels.tables import fill_design, place_knots
from riskcard.models.blocks import in_blocks
from riskcard.models.card import Table
from riskcard.schema.columns import Schema

LINE, CURVE, LEVEL, BLANK = range(4)
MOST_COEFFICIENTS = 2_500

_EVEN = np.linspace(0.0, 1.0, 9)
# Quantiles for the knots: closer together in the tails, and short of the extremes.
_KNOT_SHARES = 0.012 + 0.976 * (0.25 * _EVEN + 0.75 * np.sin(np.pi * _EVEN / 2) ** 2)
_MOST_CURVES = 4
_WAVES = np.arange(1.0, _MOST_CURVES + 2)
_SOFT_CLIP = 3.0
_Z_SHARE = 0.4  # of the line; the rest is the normal score of the rank


@dataclass(frozen=True, eq=False)
class _Scales:
    """The inputs whose values have an order, padded to one number of knots."""

    inputs: Ints
    knots: Floats
    counts: Ints
    cells: Floats  # input × knot × function: the line, then the curves
    widths: Ints  # how many of the functions are in use
    skew: Floats
    distinct: Floats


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

    def design(self, matrix: Floats, spare: int = 0, dtype: type = np.float64) -> Floats:
        """A column per coefficient, then `spare` columns of zeros."""
        matrix, scales = plain(matrix), self.scales
        out: Floats = np.zeros((len(matrix), self.width + spare), dtype)
        tables = (scales.inputs, scales.knots, scales.counts, scales.cells, self.lines, scales.widths)
        in_blocks(lambda rows: fill_design(matrix[rows], *tables, out[rows]), len(matrix), None, 8_192)
        out[:, 0] = 1.0
        for j, shares in self.level_shares.items():
            out[:, self.starts[j] : self.starts[j] + len(shares)] = self._grid(j).interpolate(
                matrix[:, j], self.cells[j][:, : len(shares)]
            )
        for column in np.flatnonzero(self.kind == BLANK):
            j = self.owner[column]
            out[:, column] = np.isnan(matrix[:, j]) - self.schema.columns[j].blank_share
        return out

    @cached_property
    def _knots(self) -> dict[int, Floats]:
        scales = self.scales
        return {j: scales.knots[k, : scales.counts[k]] for k, j in enumerate(scales.inputs.tolist())}

    @cached_property
    def cells(self) -> list[Floats]:
        """For each input, its functions' values: a row per knot or level, then one for blank."""
        position = {j: k for k, j in enumerate(self.scales.inputs.tolist())}
        result = []
        for j, column in enumerate(self.schema.columns):
            size = len(column.levels) or len(self._knots.get(j, [column.low]))
            cells = np.zeros((size + 1, self.starts[j + 1] - self.starts[j]))
            if j in self.level_shares:
                cells[:size, :size] = np.eye(size) - self.level_shares[j]
            elif j in position:
                knots, width = self._knots[j], self.scales.widths[position[j]]
                shapes = self.scales.cells[position[j], : len(knots), :width]
                if size > len(knots):  # ordered levels outnumber the knots
                    shapes = np.array([np.interp(np.arange(size), knots, shape) for shape in shapes.T]).T
                cells[:size, :width] = shapes
            if column.blank_share:
                cells[:, -1] = -column.blank_share
                cells[-1, -1] += 1.0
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

    def table(self, j: int, values: Floats) -> Table:
        """Input j's table, from a value for each row of its `cells`."""
        column = self.schema.columns[j]
        knots = (
            np.empty(0) if column.levels else self._knots[j] if j in self._knots else np.array([column.low])
        )
        return Table(j, knots, values[:-1], float(values[-1]))

    def _grid(self, j: int) -> Table:
        return self.table(j, self.cells[j][:, 0])


def learn_basis(schema: Schema, matrix: Floats, weights: Floats) -> Basis:
    is_levels = schema.is_category & (schema.level_counts > 2)
    varies = np.array([column.low < column.high for column in schema.columns], dtype=np.bool_)
    has_blanks = np.array([column.blank_share > 0 for column in schema.columns], dtype=np.bool_)
    inputs = np.flatnonzero(varies & ~is_levels)
    # Columns: how many coefficients of each kind every input has.
    sizes = np.zeros((len(schema.columns), 4), dtype=np.int64)
    sizes[inputs, LINE], sizes[:, LEVEL], sizes[:, BLANK] = 1, schema.level_counts * is_levels, has_blanks
    if sizes.sum() > MOST_COEFFICIENTS:
        raise RiskcardError(
            f"The inputs and their levels come to {sizes.sum():,}; the limit is {MOST_COEFFICIENTS:,}. "
            "Ignore some columns or group their levels."
        )
    # Few rows can tell nothing about the curves of very many inputs, which would only cost time.
    room = min(max(300.0, weights.sum() / 25), MOST_COEFFICIENTS - sizes[:, LEVEL:].sum())
    scales = _learn_scales(
        matrix, weights, inputs, int(np.clip(room // max(len(inputs), 1) - 1, 0, _MOST_CURVES))
    )
    sizes[inputs, CURVE] = scales.widths - 1
    shares = {}
    for j in np.flatnonzero(is_levels).tolist():
        known = ~np.isnan(matrix[:, j])
        shares[j] = np.bincount(matrix[known, j].astype(np.int64), weights[known]) / weights[known].sum()
    owner, kind = np.divmod(np.repeat(np.arange(sizes.size), sizes.ravel()), 4)
    starts = np.cumsum(np.append(1, sizes.sum(axis=1)))
    return Basis(schema, scales, shares, starts, np.append(-1, owner), np.append(-1, kind))


def _knots(matrix: Floats, weights: Floats, inputs: Ints) -> tuple[Floats, Ints, Floats, Floats, Floats]:
    columns = plain(np.take(matrix, inputs, axis=1).T)
    if (weights == weights[0]).all():
        columns.sort()
        return place_knots(columns, plain(weights[None, :]), _KNOT_SHARES)
    order = columns.argsort()
    return place_knots(np.take_along_axis(columns, order, axis=1), weights[order], _KNOT_SHARES)


def _learn_scales(matrix: Floats, weights: Floats, inputs: Ints, curves: int) -> _Scales:
    at_once = max(400_000 // len(matrix), 1)
    parts = in_blocks(lambda some: _knots(matrix, weights, inputs[some]), len(inputs), None, at_once)
    knots, counts, ranks, overlap, distinct = map(np.concatenate, zip(*parts, strict=True))
    mass = overlap.sum(axis=2)

    def standard(values: Floats) -> Floats:
        values = values - (mass * values).sum(axis=1, keepdims=True)
        return values / np.sqrt(np.einsum("jk,jkl,jl->j", values, overlap, values))[:, None]

    in_use = np.arange(knots.shape[1]) < counts[:, None]
    z = standard(np.where(in_use, knots - knots[:, :1], 0.0))
    clipped = standard(np.tanh(z / _SOFT_CLIP))
    line = standard(_Z_SHARE * clipped + (1 - _Z_SHARE) * standard(ndtri(ranks.clip(1e-9, 1 - 1e-9))))
    span = clipped.max(axis=1, keepdims=True) - clipped[:, :1]
    place = (ranks + (clipped - clipped[:, :1]) / span) / 2
    # Cosines with falling amplitudes, as in a random walk, less what the line and the intercept explain.
    waves = np.cos(np.pi * place[:, :, None] * _WAVES) * (np.sqrt(8.0) / _WAVES)
    waves -= mass[:, None, :] @ waves
    waves -= line[:, :, None] * (line[:, None, :] @ overlap @ waves)
    axes = np.linalg.eigh(waves.transpose(0, 2, 1) @ overlap @ waves)[1][:, :, ::-1]
    # An input that is nearly always one value has less to say, so its standard units overstate it.
    commonest = mass.max(axis=1, initial=0.0).clip(0.5, 1 - 1e-12)
    line *= ((4 * commonest * (1 - commonest)) ** 0.3)[:, None]
    cells = np.concatenate([line[:, :, None], waves @ axes[:, :, :_MOST_CURVES]], axis=2)
    widths = 1 + np.minimum(counts - 2, curves)
    return _Scales(inputs, knots, counts, plain(cells), widths, (mass * z**3).sum(axis=1), distinct)
