"""From a table of points to a card, whose intervals allow for all that the points leave out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskcard.core.card import Card, CardFactor, Term
from riskcard.core.points import Binned, PointsTable
from riskcard.core.table import Table
from riskcard.core.training import Training
from riskcard.methods.points.objective import one_hot
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Column

_CHUNK_CELLS = 2_000_000
_OPTIMISM = 6.0  # new rows are fitted worse, by 2 d / n; a step chosen from many counts 3 toward d
_RIDGE = 0.05  # of each bin's share, so that bins which coincide by chance get no wild variances


def as_card(points: PointsTable, teacher: Card, data: Training, taught: Floats) -> Card:
    """`taught` is the teacher's log-odds for each row. Factors with no input on the card are left out."""
    weights, inputs = data.weights / data.weights.sum(), points.inputs
    starts = np.cumsum([1, *(len(own.points) for own in inputs)])  # the intercept comes first
    places = np.array(
        [np.zeros(len(weights), np.int64), *(own.place(data.matrix[:, own.column]) for own in inputs)]
    )
    places = places.T + np.append(0, starts[:-1])
    shares = np.bincount(places.ravel(), np.repeat(weights, places.shape[1]), starts[-1]).astype(np.float64)
    values = np.array([points.base, *(p for own in inputs for p in own.points)], dtype=np.float64)
    totals = values[places].sum(axis=1)
    covariance = _covariance(teacher, data.matrix, places, weights, shares)
    misfit = weights @ (points.intercept + points.slope * totals - taught) ** 2
    chosen = len(points.rules) or sum(own.ordinary - 1 for own in inputs)
    covariance[0, 0] += misfit * (1 + _OPTIMISM * chosen / data.weights.sum())

    position = {own.column: k for k, own in enumerate(inputs)}
    wanted = [term for term in teacher.terms if term.table.column in position]
    homes = Counter(term.table.column for term in wanted)
    kept = sorted({term.factor for term in wanted})
    terms, order, scores = [], [0], np.zeros((len(kept), len(weights)))
    for term in wanted:
        j, f = term.table.column, kept.index(term.factor)
        span = slice(*starts[position[j] : position[j] + 2].tolist())
        terms.append(
            _term(f, inputs[position[j]], data.schema.columns[j], shares[span], points.slope, homes[j])
        )
        scores[f] += terms[-1].table(data.matrix[:, j])
        order += range(span.start, span.stop)
    factors = _factors([teacher.factors[f] for f in kept], np.sqrt(scores**2 @ weights).tolist())
    intercept = points.intercept + points.slope * float(weights @ totals)
    return Card(intercept, factors, tuple(terms), (), covariance[np.ix_(order, order)], points)


def _term(factor: int, own: Binned, column: Column, shares: Floats, slope: float, homes: int) -> Term:
    values = slope * (np.array(own.points) - shares @ own.points) / homes
    # The first knot only stands for all that lies below the first cut.
    first = [min(column.low, own.edges[0] - abs(own.edges[0]) - 1)] if own.cuts else [column.low]
    knots = np.zeros(0) if own.groups else np.append(first, own.edges)
    table = Table.of(own.column, column, knots, values[own.cells], float(np.sqrt(shares @ values**2)))
    table = replace(table, stepped=not own.groups, unseen=float(values[-1]) if own.groups else 0.0)
    return Term(factor, table, (np.eye(len(shares)) - shares)[own.cells] / homes)


def _factors(taught: Sequence[CardFactor], spreads: Sequence[float]) -> tuple[CardFactor, ...]:
    """Points add no evidence, so each factor's margin stays the same share of its spread."""
    return tuple(
        replace(
            factor,
            spread=spread,
            has_evidence=factor.has_evidence and spread > 1e-9,
            margin=factor.margin * spread / factor.spread if factor.margin and factor.spread else None,
        )
        for factor, spread in zip(taught, spreads, strict=True)
    )


def _covariance(teacher: Card, matrix: Floats, places: Ints, weights: Floats, shares: Floats) -> Floats:
    """The teacher's, projected on the bins. The intercept carries the variance that they cannot."""
    size, width = len(shares), len(teacher.covariance)
    gram, cross, whole = np.zeros((size, size)), np.zeros((size, width)), 0.0
    centre, step = np.append(0.0, shares[1:]), max(_CHUNK_CELLS // (size + width), 256)
    for first in range(0, len(weights), step):
        rows = slice(first, first + step)
        bins = one_hot(places[rows], size, np.ones(len(weights[rows]))) - centre
        design, weighted = teacher.design(matrix[rows]), bins.T * weights[rows]
        gram += weighted @ bins
        cross += weighted @ design
        whole += weights[rows] @ np.einsum("ik,ik->i", design @ teacher.covariance, design)
    projection = np.linalg.solve(gram + np.diag(_RIDGE * centre + 1e-12), cross)
    covariance = projection @ teacher.covariance @ projection.T
    covariance[0, 0] += max(whole - (covariance * gram).sum(), 0.0)
    return covariance
