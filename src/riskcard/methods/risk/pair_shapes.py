"""The design's columns of two inputs, as sums of products of those inputs' basis columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.methods.risk.basis import Basis
from riskcard.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class JointColumns:
    inputs: tuple[int, int]
    # [the first's basis column, the second's, design column]. Basis columns past the end take no part.
    shapes: Floats


def product_of_lines(a: int, b: int) -> JointColumns:
    return JointColumns((a, b), np.ones((1, 1, 1)))


@dataclass(frozen=True, eq=False)
class PairShapes:
    """All the columns of one pair of inputs."""

    inputs: tuple[int, int]
    shapes: Floats  # [the first's basis column, the second's, coefficient]
    coefficients: Ints  # where they lie, once the shared effects are added in

    def cells(self, basis: Basis) -> Floats:
        """[the first's cell, the second's, coefficient]."""
        left, right = (basis.cells[j] for j in self.inputs)
        return right @ np.tensordot(left, self.shapes, 1)

    def spread(self, basis: Basis, gram: Floats, mean: Floats) -> float:
        """Its table's standard deviation, over every combination of the two inputs' training values."""
        left, right = (gram[basis.span(j), basis.span(j)] for j in self.inputs)
        weights = self.shapes @ mean[self.coefficients]
        return float(np.sqrt(max(float(np.vdot(left @ weights, weights @ right)), 0.0)))


def worth_showing(
    pairs: Sequence[PairShapes], basis: Basis, gram: Floats, mean: Floats, least: float
) -> list[PairShapes]:
    """Those whose spread is above the `least`, the largest first."""
    spreads = {pair: pair.spread(basis, gram, mean) for pair in pairs}
    return sorted((pair for pair in pairs if spreads[pair] > least), key=lambda pair: -spreads[pair])


def by_pair(joint: Sequence[JointColumns], basis: Basis) -> list[PairShapes]:
    """In the order in which each pair first entered."""
    pairs: dict[tuple[int, int], PairShapes] = {}
    start = basis.width
    for columns in joint:
        (first, second, count), sizes = columns.shapes.shape, np.diff(basis.starts)[list(columns.inputs)]
        shapes, coefficients = np.zeros((*sizes, count)), np.arange(start, start := start + count)
        shapes[:first, :second] = columns.shapes
        if earlier := pairs.get(columns.inputs):
            shapes, coefficients = (
                np.dstack([earlier.shapes, shapes]),
                np.append(earlier.coefficients, coefficients),
            )
        pairs[columns.inputs] = PairShapes(columns.inputs, shapes, coefficients)
    return list(pairs.values())
