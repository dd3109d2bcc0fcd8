"""Whether rows with the same inputs are one case copied, or separate cases that coarse inputs cannot part."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.frame import Frame

_BY_CHANCE = 0.01  # pairs of identical rows to be expected, below which any such pair is a copy
_NAMING = 0.9  # a column of whole numbers or text with this share of distinct values names rows
_EXCESS, _LEAST_EXTRA, _MOSTLY = 3.0, 5, 0.7


@dataclass(frozen=True, eq=False)
class Patterns:
    """The rows' distinct combinations of inputs, leaving aside ids and counters."""

    codes: Ints  # [column, row]: each cell's position among its column's values
    labels: Ints
    weights: Floats

    @classmethod
    def of(cls, frame: Frame, labels: Ints, weights: Floats) -> "Patterns | None":
        """None where some measurement differs in every row, as in most tables."""
        columns = []
        for values in frame.recorded().values.T:
            distinct, codes = np.unique(values, return_inverse=True)
            measured = (distinct[:-1] != distinct[:-1].round()).any()
            if measured and len(distinct) == len(values):
                return None
            if measured or len(distinct) <= max(_NAMING * len(values), 20):
                columns.append(codes)
        return cls(np.array(columns), labels, weights) if columns else None

    @cached_property
    def _parts(self) -> Ints:
        """Summed over columns, these tell patterns apart; the sums wrap round."""
        salts = np.random.default_rng(0).integers(2**62, size=(len(self.codes), 1)) * 2 + 1
        return self.codes * salts

    @cached_property
    def pattern(self) -> Ints:
        return np.unique(self._parts.sum(axis=0), return_inverse=True)[1]

    @property
    def repeat(self) -> bool:
        return bool(self.pattern.max() + 1 < len(self.pattern))

    def are_copies(self) -> bool:
        """Whether the cases that share a pattern, counted by weight, are too many for chance.

        Chance repeats come with more that differ in just one input, and disagree on the outcome. Copies
        do not.
        """
        agreeing = [np.square(np.bincount(codes) / len(codes)).sum() for codes in self.codes]
        expected = self.weights.sum() ** 2 / 2 * np.prod(agreeing)
        if expected < _BY_CHANCE:
            return True
        cases = np.bincount(self.pattern, self.weights)
        extra = np.maximum(cases - 1, 0)
        if extra.sum() < _LEAST_EXTRA or extra @ cases / 2 < _EXCESS * expected:
            return False
        first = np.unique(self.pattern, return_index=True)[1]
        mixed = np.bincount(self.pattern, self.labels != self.labels[first][self.pattern]) > 0
        parts, neighbours = self._parts[:, first], np.zeros(len(cases))
        for without_one in parts.sum(axis=0) - parts:
            family = np.unique(without_one, return_inverse=True)[1]
            neighbours += np.bincount(family)[family] - 1
        return bool(extra[~mixed & (neighbours < cases)].sum() >= _MOSTLY * extra.sum())


def merged(first: Ints, second: Ints) -> Ints:
    """Groups numbered from 0, in which rows are together if either grouping has them so."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, second + first.max() + 1)), (size, size))
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]
