"""Finding nearest rows. Training rows lie in leaves, each stored column by column so that loops vectorise."""

import numpy as np
from numpy.typing import NDArray

from riskcard.arrays import Flags, Floats, Ints
from riskcard.kernels.jit import kernel, vector_kernel

_TIE = 1e-9  # distances this close, relatively, are equal
_RUN = 32  # rows that one vectorised test can dismiss together


@vector_kernel
def gower_row(row: Floats, columns: Floats, scales: Floats, weights: Floats, asymmetric: Flags) -> Floats:
    """The weighted mean of min(|difference| × scale, 1) to each row in `columns`, or NaN if none."""
    size = columns.shape[1]
    total, compared = np.zeros(size), np.zeros(size)
    for j in range(len(row)):
        value, scale, weight = row[j], scales[j], weights[j]
        least = 0.0 if asymmetric[j] and value == 0.0 else -1.0  # two absences say nothing
        for i in range(size):
            gap = abs(columns[j, i] - value) * scale
            counted = gap > least
            total[i] += weight * (gap if gap < 1.0 else 1.0) if counted else 0.0
            compared[i] += weight if counted else 0.0
    for i in range(size):
        total[i] /= compared[i]
    return total


@kernel
def _admit(ring: Floats, size: int, distance: float, label: int, weight: float, k: int) -> tuple[int, float]:
    """Add a neighbour to one query's rings, and drop those no longer needed to make up k.

    A ring is a row holding one distance, its count of neighbours, and each class's weight among them.
    Returns the number of rings, and the distance beyond which no row matters any more.
    """
    width, at = ring.shape[1], size
    while at > 0 and ring[at - 1, 0] >= distance * (1 - _TIE):
        at -= 1
    if at == size or ring[at, 0] > distance * (1 + _TIE):
        cells = ring.reshape(-1)
        for cell in range(size * width - 1, at * width - 1, -1):
            cells[cell + width] = cells[cell]
        for c in range(width):
            ring[at, c] = 0.0
        ring[at, 0] = distance
        size += 1
    ring[at, 1] += max(weight, 1.0)
    ring[at, 2 + label] += weight
    count = 0.0
    for r in range(size):
        count += ring[r, 1]
        if count >= k:
            return r + 1, ring[r, 0] * (1 + _TIE)
    return size, np.inf


@vector_kernel
def nearest_by_euclid(
    queries: Floats,
    rough_queries: NDArray[np.float32],
    rows: Floats,
    rough_leaves: NDArray[np.float32],
    search: tuple[Ints, Floats, Ints, Floats, Ints, Ints],
    rings: Floats,
) -> Ints:
    """Fill each query's rings by squared distance, and return how many it has.

    The product of the rough arrays is a lower bound on that distance, so only near rows are measured exactly.
    `search` holds the leaves in order, the least distance to each, and the rows' labels and weights; then
    two numbers for each query and for each row, such that rows that share either with a query are left out.
    """
    order, gaps, labels, weights, query_keys, row_keys = search
    sizes, bounds = np.zeros(len(queries), np.int64), np.full(len(queries), np.inf)
    leaf_size, widest = rough_leaves.shape[2], np.inf
    rough = np.empty((len(queries), leaf_size), np.float32)
    for leaf in order:
        if gaps[leaf] > widest:
            break
        np.dot(rough_queries, rough_leaves[leaf], rough)
        widest = 0.0
        for q in range(len(queries)):
            for start in range(0, leaf_size, _RUN):
                run, bound, far = rough[q, start : start + _RUN], np.float32(bounds[q]), np.int32(0)
                for i in range(len(run)):
                    far = np.int32(far + (run[i] > bound))
                if far == len(run):
                    continue
                for i in range(len(run)):
                    row = leaf * leaf_size + start + i
                    if run[i] > bounds[q] or row >= len(rows) or _left_out(query_keys, row_keys, q, row):
                        continue
                    distance = 0.0
                    for j in range(rows.shape[1]):
                        distance += (rows[row, j] - queries[q, j]) ** 2
                    if distance <= bounds[q]:
                        k = rings.shape[1] - 1
                        sizes[q], bounds[q] = _admit(
                            rings[q], sizes[q], distance, labels[row], weights[row], k
                        )
            widest = max(widest, bounds[q])
    return sizes


@kernel
def nearest_by_gower(
    queries: Floats,
    leaves: Floats,
    scales: Floats,
    search: tuple[Ints, Floats, Ints, Floats, Ints, Ints],
    rings: Floats,
) -> Ints:
    """As `nearest_by_euclid`. Rows with nothing to compare are as far apart as rows can be."""
    order, gaps, labels, weights, query_keys, row_keys = search
    sizes, bounds = np.zeros(len(queries), np.int64), np.full(len(queries), np.inf)
    equal, symmetric = np.empty(len(scales)), np.zeros(len(scales), np.bool_)
    for j in range(len(scales)):
        equal[j] = scales[j] > 0
    for leaf in order:
        first = leaf * leaves.shape[2]
        for q in range(len(queries)):
            if gaps[leaf] > bounds[q]:
                continue
            distances = gower_row(queries[q], leaves[leaf], scales, equal, symmetric)
            for row in range(first, min(first + len(distances), len(labels))):
                distance = distances[row - first] if distances[row - first] < 1.0 else 1.0
                if distance <= bounds[q] and not _left_out(query_keys, row_keys, q, row):
                    k = rings.shape[1] - 1
                    sizes[q], bounds[q] = _admit(rings[q], sizes[q], distance, labels[row], weights[row], k)
    return sizes


@kernel
def _left_out(query_keys: Ints, row_keys: Ints, q: int, row: int) -> bool:
    if not len(query_keys):
        return False
    return query_keys[q, 0] == row_keys[row, 0] or query_keys[q, 1] == row_keys[row, 1]


@kernel
def votes_by_k(rings: Floats, sizes: Ints, ks: Ints) -> Floats:
    """For each query and each of the ascending ks, every class's weight among the neighbours and ties."""
    votes = np.zeros((len(rings), len(ks), rings.shape[2] - 2))
    for q in range(len(rings)):
        r, count = 0, 0.0
        for place in range(len(ks)):
            for c in range(votes.shape[2]):
                votes[q, place, c] = votes[q, place - 1, c] if place else 0.0
            while r < sizes[q] and count < ks[place]:
                count += rings[q, r, 1]
                for c in range(votes.shape[2]):
                    votes[q, place, c] += rings[q, r, 2 + c]
                r += 1
    return votes
