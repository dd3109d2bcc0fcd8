"""Rows that are nearly the same as others: one client seen again, or made up by oversampling."""

import numpy as np

from riskcard.evaluation.sample import Sample
from riskcard.evaluation.suspects.cases import Cases
from riskcard.evaluation.suspects.clients import likeness
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.threads import in_threads

MOST_ROWS = 2_000  # that are compared with each other; the rest join the nearest of them
_LEAST_INPUTS = 3
_ISOLATION = 0.7  # a cluster's own distances, as a share of its distance from the next
_LARGEST_CLUSTER = 1 / 6  # of the rows
_LEAST_COVERED, _LIKE_OUTCOMES = 0.25, 0.3
_MOST_LEVELS = 30  # of a category, that distances take in
_NEAREST, _STRAIGHT = 30, 0.998  # the cosine at which two neighbours lie on opposite sides
_LEAST_MADE_UP, _LOPSIDED, _MOST_OVERSHOOT = 0.25, 5.0, 2.0
_LEAST_OTHERS, _MOST_SWEEPS = 20, 5
_BLOCK = 1_000


def similar_rows(sample: Sample) -> Ints | None:
    """A group for each row of the table, if many lie in tight clusters that share their outcome."""
    sample = sample.recorded()
    chosen = Cases.of(sample, one_a_client=True, most=MOST_ROWS)
    if len(chosen.codes) < _LEAST_INPUTS or len(chosen) < 2 / _LARGEST_CLUSTER:
        return None
    clusters = _tight_clusters(_points(chosen))
    if _covered(clusters) < _LEAST_COVERED or likeness(clusters, chosen.outcomes).mean() < _LIKE_OUTCOMES:
        return None
    # With few inputs, rows fall into clusters by chance. Shuffling each input by itself shows how many.
    by_chance = _covered(_tight_clusters(_points(chosen, shuffled=True)))
    if _covered(clusters) - by_chance < _LEAST_COVERED:
        return None
    groups = np.arange(len(sample.frame)) + len(chosen)
    if len(chosen) == MOST_ROWS:
        everyone = Cases.of(sample)
        points, place = _points(everyone), np.empty(len(sample.frame), dtype=np.int64)
        place[everyone.rows] = np.arange(len(everyone))
        groups[everyone.rows] = clusters[_nearest(points, points[place[chosen.rows]], 1)[:, 0]]
    groups[chosen.rows] = clusters
    return groups


def _covered(clusters: Ints) -> float:
    return float(np.mean(np.bincount(clusters)[clusters] > 1))


def _points(cases: Cases, shuffled: bool = False) -> Floats:
    columns = []
    for j, codes in enumerate(cases.codes):
        order = np.arange(len(cases))
        if shuffled:  # seeded by the column's own values, so that its place and name do not matter
            order = np.random.default_rng(
                round(1e3 * abs(float(cases.ranks[:, j] @ np.sin(order))))
            ).permutation(order)
        many = cases.is_text(j) and codes.max() > 1
        if many and codes.max() < _MOST_LEVELS:
            columns += [codes[order] == level for level in range(codes.max() + 1)]
        elif not many:
            # A rare value's standardised rank is huge, and would part two rows by itself.
            columns.append(cases.ranks[order, j] * min(1.0, 3.5 / max(np.ptp(cases.ranks[:, j]), 1e-9)))
    return np.transpose(columns).astype(np.float64).reshape(len(cases), -1)


def _tight_clusters(points: Floats) -> Ints:
    """The largest clusters of average linkage that lie well apart from all else. Other rows stay alone."""
    from scipy.cluster.hierarchy import linkage

    count = len(points)
    merges = linkage(points, "average") if points.size else np.empty((0, 4))
    cluster, next_height = np.full(2 * count - 1, -1), np.zeros(2 * count - 1)
    for k in range(len(merges) - 1, -1, -1):
        left, right, height, size = merges[k].tolist()
        node = count + k
        if (
            cluster[node] < 0
            and size <= _LARGEST_CLUSTER * count
            and 0 < height < _ISOLATION * next_height[node]
        ):
            cluster[node] = node
        for child in (int(left), int(right)):
            cluster[child], next_height[child] = cluster[node], height
    own = cluster[:count]
    return np.unique(np.where(own < 0, np.arange(count), own), return_inverse=True)[1]


def interpolated_rows(sample: Sample) -> Flags | None:
    """The rows of one outcome that lie between others, as SMOTE makes them, if there are many."""
    cases = Cases.of(sample.recorded(), one_a_client=True)
    made_up = np.zeros(len(sample.frame), dtype=np.bool_)
    on_lines, off_the_grid = in_threads(lambda search: search(cases), (_on_lines, _off_the_grid))
    # Nobody adds to an outcome until it is far the commonest, but its rows crowd each other as made-up ones
    # do.
    sizes = np.bincount(cases.labels)
    balanced = sizes <= _MOST_OVERSHOOT * np.sort(sizes)[-2:][0]
    made_up[cases.rows] = (on_lines | off_the_grid) & balanced[cases.labels]
    return made_up if made_up.any() else None


def _off_the_grid(cases: Cases) -> Flags:
    """Rows of one outcome with values such as 41.37, where the other outcomes have only whole steps."""
    found = np.zeros(len(cases), dtype=np.bool_)
    for own in cases.outcomes.T > 0:
        odd = np.zeros(len(cases), dtype=np.bool_)
        for j, x in enumerate(cases.frame.values.T):
            if cases.frame.levels[j] or (~np.isnan(x[~own])).sum() < _LEAST_OTHERS:
                continue
            if len(grid := np.unique(x[~own & ~np.isnan(x)])) < 2:
                continue
            steps = (x - grid[0]) / np.diff(grid).min()
            between = np.abs(steps - steps.round()) > 1e-4
            if not between[~own].any() and 2 * len(np.unique(x[between])) > max(between.sum(), _LEAST_OTHERS):
                odd |= between
        found |= odd & (_LEAST_MADE_UP <= odd[own].mean() < 0.95)
    return found


def _on_lines(cases: Cases) -> Flags:
    values, made_up = cases.frame.values, np.zeros(len(cases), dtype=np.bool_)
    fine = [
        j
        for j, codes in enumerate(cases.codes)
        if not cases.frame.levels[j] and codes.max() >= 20 and codes.min() >= 0
    ]
    if len(fine) <= _LEAST_INPUTS:
        return made_up
    points = (values[:, fine] - values[:, fine].mean(axis=0)) / values[:, fine].std(axis=0)
    classes = [np.flatnonzero(cases.labels == label) for label in np.unique(cases.labels)]
    shares = np.array([_are_between(points[rows[:200]], points[rows]).mean() for rows in classes])
    for k in np.flatnonzero(shares >= max(_LEAST_MADE_UP, _LOPSIDED * shares.min())):
        # Made-up rows crowd out the ends of their lines, which come within reach as those are taken away.
        for _ in range(_MOST_SWEEPS):
            left = classes[k][~made_up[classes[k]]]
            if not (found := _are_between(points[left], points[left])).any():
                break
            made_up[left] = found
    return made_up


def _are_between(asked: Floats, points: Floats) -> Flags:
    found = []
    for start in range(0, len(asked), _BLOCK):
        block = asked[start : start + _BLOCK]
        ways = points[_nearest(block, points, _NEAREST)] - block[:, None]
        ways /= np.maximum(np.linalg.norm(ways, axis=2, keepdims=True), 1e-12)
        found.append((ways @ ways.transpose(0, 2, 1)).min(axis=(1, 2)) < -_STRAIGHT)
    return np.concatenate(found)


def _nearest(asked: Floats, points: Floats, count: int) -> Ints:
    count, step, lengths = min(count, len(points)), max(5_000_000 // len(points), 1), (points**2).sum(axis=1)
    blocks = (lengths - 2 * asked[start : start + step] @ points.T for start in range(0, len(asked), step))
    return np.concatenate([np.argpartition(block, count - 1, axis=1)[:, :count] for block in blocks])
