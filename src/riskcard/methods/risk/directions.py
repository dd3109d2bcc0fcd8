"""(38): the guarantee that a stated direction holds everywhere, through curves, steps and pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.methods.risk.basis import Basis
from riskcard.methods.risk.likelihood import Posterior
from riskcard.methods.risk.pair_shapes import PairShapes
from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.nonnegative import nonnegative_least_squares

_SLACK = 1e-11  # log-odds by which a segment may run the wrong way, for rounding
_RIDGE = 1e-13


@dataclass(frozen=True, eq=False)
class _Rises:
    """How far the log-odds move the stated way over each segment of one input, for each coefficient."""

    span: slice
    own: Floats  # [segment, coefficient]
    pairs: list[tuple[Ints, Floats]]  # each one's coefficients, and [segment, partner's cell, coefficient]

    def worst(self, mean: Floats) -> Floats:
        """A row for each segment, at the partners' least favourable cells. No client lies beyond those."""
        rows, segments = np.zeros((len(self.own), len(mean))), np.arange(len(self.own))
        rows[:, self.span] = self.own
        for coefficients, rises in self.pairs:
            rows[:, coefficients] = rises[segments, (rises @ mean[coefficients]).argmin(axis=1)]
        return rows


def _rises(basis: Basis, j: int, sign: float, pairs: Sequence[PairShapes]) -> _Rises:
    def along(cells: Floats) -> Floats:
        return sign * np.diff(cells[: -1 - len(basis.schema.columns[j].codes)], axis=0)

    own = [pair for pair in pairs if j in pair.inputs]
    joint = [(p.coefficients, along(p.cells(basis).swapaxes(0, p.inputs.index(j)))) for p in own]
    return _Rises(basis.span(j), along(basis.cells[j]), joint)


def hold_directions(
    basis: Basis, signs: Floats, pairs: Sequence[PairShapes], mean: Floats, covariance: Floats
) -> Floats:
    """The combinations of partners are too many to list, so each is imposed once a solution breaks it."""
    inputs = [_rises(basis, j, signs[j], pairs) for j in np.flatnonzero(signs).tolist()]
    imposed: dict[bytes, Floats] = {}
    held = mean
    while True:
        rows = np.vstack([rises.worst(held) for rises in inputs])
        if all(row.tobytes() in imposed for row in rows[rows @ held < -_SLACK]):
            return held
        imposed |= {row.tobytes(): row for row in (rows[rows @ held < 0] if imposed else rows)}
        held = nearest_allowed(mean, covariance, np.array(list(imposed.values())), held)


def nearest_allowed(mean: Floats, covariance: Floats, rows: Floats, guess: Floats) -> Floats:
    """The most probable coefficients for which rows @ coefficients ≥ 0, found through the dual.

    The rows that the `guess` breaks or only just keeps are tried first.
    """
    if (rows @ mean >= 0).all():
        return mean
    moves = rows @ covariance
    lengths = np.sqrt(np.einsum("ij,ij->i", moves, rows).clip(0))
    moves, rows = (part[lengths > 0] / lengths[lengths > 0, None] for part in (moves, rows))
    # Rows outnumber the coefficients that they bind, so their products need a ridge.
    overlap, shortfall = moves @ rows.T + _RIDGE * np.eye(len(rows)), -rows @ mean
    return mean + nonnegative_least_squares(overlap, shortfall, rows @ guess < _SLACK) @ moves


def opposed_directions(basis: Basis, signs: Floats, fit: Posterior, settings: Settings) -> tuple[str, ...]:
    """The inputs whose line the outcomes put clearly on the other side."""
    precision, natural_mean = (part[basis.lines] for part in fit.cavity())
    opposed = signs[basis.scales.inputs] * natural_mean < -settings.opposed_z * np.sqrt(precision)
    return tuple(basis.schema.names[j] for j in basis.scales.inputs[opposed])
