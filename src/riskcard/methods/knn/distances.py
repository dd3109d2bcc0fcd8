"""Finding nearest rows. Training rows lie in leaves, each stored column by column so that loops vectorise."""

import numpy as np
from numpy.typing import NDArray

from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.jit import kernel, vector_kernel

_TIE = 1e-9  # distances this close, relatively, are equal
_RUN = 64  # rows that one vectorised test can dismiss together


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
def _admit(rings: Floats, state: Ints, q: int, distance: float, label: int, weight: float) -> float:
    """Add a neighbour to a query's rings, and return the distance beyond which no row matters any more.

    A ring is a row holding one distance, its count of neighbours, and each class's weight among them.
    `state` has each query's number of rings and then their positions, nearest first, and then the free ones.
    The last ring holds the total count. Rings no longer needed to make up k are freed.
    """
    k, size = rings.shape[1] - 2, state[q, 0]
    low, high = 1, size + 1
    while low < high:
        middle = (low + high) >> 1
        nearer = rings[q, state[q, middle], 0] < distance * (1 - _TIE)
        low, high = (middle + 1, high) if nearer else (low, middle)
    ring = state[q, low]
    if low > size or rings[q, ring, 0] > distance * (1 + _TIE):
        size += 1
        for place in range(np.uint64(low + 1), np.uint64(size + 1)):
            ring, state[q, place] = state[q, place], ring
        state[q, low] = ring
        for c in range(rings.shape[2]):
            rings[q, ring, c] = 0.0
        rings[q, ring, 0] = distance
    count = min(max(weight, 1.0), k)  # a larger one would round the others out of the total
    rings[q, ring, 1] += count
    rings[q, ring, 2 + label] += weight
    total = rings[q, k + 1, 1] + count
    while size > k or (size > 1 and total - rings[q, state[q, size], 1] >= k - _TIE):
        total -= rings[q, state[q, size], 1]
        size -= 1
    state[q, 0], rings[q, k + 1, 1] = size, total
    return rings[q, state[q, size], 0] * (1 + _TIE) if total >= k - _TIE else np.inf


@vector_kernel
def nearest_by_euclid(
    queries: Floats,
    rough_queries: NDArray[np.float32],
    rows: Floats,
    rough_leaves: NDArray[np.float32],
    search: tuple[Ints, Floats, Ints, Floats, Ints, Ints],
    rings: Floats,
    state: Ints,
) -> None:
    """Fill each query's rings by squared distance.

    The product of the rough arrays is a lower bound on that distance, so only near rows are measured exactly.
    `search` holds the leaves in order, the least distance to each, and the rows' labels and weights; then
    two numbers for each query and for each row, such that rows that share either with a query are left out.
    """
    order, gaps, labels, weights, query_keys, row_keys = search
    bounds = np.full(len(queries), np.inf)
    leaf_size, widest = rough_leaves.shape[2], np.inf
    rough = np.empty((len(queries), leaf_size), np.float32)
    for leaf in order:
        if gaps[leaf] > widest:
            break
        np.dot(rough_queries, rough_leaves[leaf], rough)
        widest = 0.0
        for q in range(len(queries)):
            for start in range(0, leaf_size, _RUN):
                stop, bound, near = min(start + _RUN, leaf_size), np.float32(bounds[q]), False
                for cell in range(np.uint64(start), np.uint64(stop)):  # unsigned indices vectorise
                    near |= rough[q, cell] <= bound
                if not near:
                    continue
                for i in range(start, stop):
                    row = leaf * leaf_size + i
                    if rough[q, i] > bounds[q] or row >= len(rows) or _left_out(query_keys, row_keys, q, row):
                        continue
                    distance = 0.0
                    for j in range(rows.shape[1]):
                        distance += (rows[row, j] - queries[q, j]) ** 2
                    if distance <= bounds[q]:
                        bounds[q] = _admit(rings, state, q, distance, labels[row], weights[row])
            widest = max(widest, bounds[q])


@kernel
def nearest_by_gower(
    queries: Floats,
    leaves: Floats,
    scales: Floats,
    search: tuple[Ints, Floats, Ints, Floats, Ints, Ints],
    rings: Floats,
    state: Ints,
) -> None:
    """As `nearest_by_euclid`. Rows with nothing to compare are as far apart as rows can be."""
    order, gaps, labels, weights, query_keys, row_keys = search
    bounds = np.full(len(queries), np.inf)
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
                    bounds[q] = _admit(rings, state, q, distance, labels[row], weights[row])


@kernel
def _left_out(query_keys: Ints, row_keys: Ints, q: int, row: int) -> bool:
    if not len(query_keys):
        return False
    return query_keys[q, 0] == row_keys[row, 0] or query_keys[q, 1] == row_keys[row, 1]


@kernel
def votes_by_k(rings: Floats, state: Ints, ks: Ints) -> Floats:
    """For each query and each of the ascending ks, every class's weight among the neighbours and ties."""
    votes = np.zeros((len(rings), len(ks), rings.shape[2] - 2))
    for q in range(len(rings)):
        r, count = 0, 0.0
        for place in range(len(ks)):
            for c in range(votes.shape[2]):
                votes[q, place, c] = votes[q, place - 1, c] if place else 0.0
            while r < state[q, 0] and count < ks[place] - _TIE:
                ring = state[q, 1 + r]
                count += rings[q, ring, 1]
                for c in range(votes.shape[2]):
                    votes[q, place, c] += rings[q, ring, 2 + c]
                r += 1
    return votes
