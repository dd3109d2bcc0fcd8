"""The search for neighbours. Rows are cut into boxes, and one too far from a batch of queries is skipped."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.methods.knn.distances import nearest_by_euclid, nearest_by_gower, votes_by_k
from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.numerics.threads import in_blocks

LEAF_ROWS = 256
_BATCH_ROWS = 64
_SAMPLE_ROWS = 64  # enough to tell a box's widest column
_NO_KEYS = np.empty((0, 2), np.int64)


def box_order(points: Floats, scales: Floats | None, size: int) -> Ints:
    """An order in which each run of `size` rows lies close together: the leaves of a k-d tree."""
    order, parts = np.arange(len(points)), [(0, len(points))]
    while parts and points.shape[1]:
        start, stop = parts.pop()
        if stop - start > size:
            rows, middle = order[start:stop], -(-(stop - start) // (2 * size)) * size
            sample = np.nan_to_num(points[rows[:: -(-len(rows) // _SAMPLE_ROWS)]])
            widths = np.ptp(sample, axis=0)
            widest = (widths if scales is None else np.minimum(widths * scales, 1.0)).argmax()
            order[start:stop] = rows[np.argpartition(points[rows, widest], middle)]
            parts += [(start, start + middle), (start + middle, stop)]
    return order


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Training rows in `box_order`. With `scales` the distance is Gower's, and without it Euclid's."""

    points: Floats
    labels: Ints
    weights: Floats
    n_classes: int
    scales: Floats | None

    def votes(self, queries: Floats, ks: Ints, keys: tuple[Ints, Ints] = (_NO_KEYS, _NO_KEYS)) -> Floats:
        """[query, k, class]. `keys` has two numbers per query and row; rows sharing one do not vote."""
        votes = np.empty((len(queries), len(ks), self.n_classes))
        large = len(self.points) > LEAF_ROWS
        order = box_order(queries, self.scales, _BATCH_ROWS) if large else np.arange(len(queries))
        leaves, (query_keys, row_keys) = self._leaves, keys

        def batch(part: slice) -> None:
            if not len(rows := order[part]):
                return
            points, rings = queries[rows], np.zeros((len(rows), ks[-1] + 2, self.n_classes + 2))
            state = np.tile(np.append(0, np.arange(ks[-1] + 1)), (len(rows), 1))
            gaps, visits = self._visits(points)
            search = (
                visits,
                gaps,
                self.labels,
                self.weights,
                query_keys[rows] if len(query_keys) else _NO_KEYS,
                row_keys,
            )
            if self.scales is None:
                nearest_by_euclid(
                    points, _rough(points, query=True), self.points, leaves, search, rings, state
                )
            else:
                nearest_by_gower(points, leaves, self.scales, search, rings, state)
            votes[rows] = votes_by_k(rings, state, ks)

        worth_threads = len(queries) * len(self.points) > 2_000_000
        in_blocks(batch, len(queries), _BATCH_ROWS if large else 1024, worth_threads=worth_threads)
        return votes

    @cached_property
    def _leaves(self) -> NDArray[Any]:
        """[leaf, column, row]; the last row is repeated to fill the last leaf."""
        cells = _rough(self.points, query=False) if self.scales is None else self.points
        size = min(LEAF_ROWS, len(cells))
        count = -(-len(cells) // size)
        filled = cells.take(np.arange(count * size), axis=0, mode="clip")
        return plain(filled.reshape(count, size, cells.shape[1]).transpose(0, 2, 1), cells.dtype.type)

    @cached_property
    def _boxes(self) -> tuple[Floats, Floats]:
        starts = np.arange(0, len(self.points), LEAF_ROWS)
        return np.minimum.reduceat(self.points, starts), np.maximum.reduceat(self.points, starts)

    def _visits(self, queries: Floats) -> tuple[Floats, Ints]:
        """The least possible distance to each leaf, and the leaves from the nearest. Blanks give no bound."""
        if len(self.points) <= LEAF_ROWS:
            return np.zeros(1), np.zeros(1, np.int64)
        low, high = self._boxes
        gaps = np.fmax(np.maximum(low - queries.max(axis=0), queries.min(axis=0) - high), 0.0)
        if self.scales is None:
            least = np.einsum("ij,ij->i", gaps, gaps)
        else:
            least = np.minimum(gaps * self.scales, 1.0).sum(axis=1) / max(len(self.scales), 1)
        offsets = low + high - 2 * queries.mean(axis=0)
        return least, np.lexsort((np.einsum("ij,ij->i", offsets, offsets), least))


def _rough(points: Floats, *, query: bool) -> NDArray[np.float32]:
    """Rows whose product is |q|² + |t|² − 2 q·t in single precision, less what rounding could have added."""
    rough = np.ones((len(points), points.shape[1] + 2), np.float32)
    slack = 4 * rough.shape[1] * float(np.finfo(np.float32).eps)
    rough[:, :-2] = -2 * points if query else points
    rough[:, -1 if query else -2] = np.einsum("ij,ij->i", points, points) * (1 - slack)
    return rough
