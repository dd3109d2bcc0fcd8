"""Factors with no column, added to a finished card: (43)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from riskcard.core.card import Card, CardFactor, Term
from riskcard.core.findings import JudgedWeight
from riskcard.core.table import Table
from riskcard.core.training import Training
from riskcard.messages import Note
from riskcard.methods.risk.fitted import RiskFit
from riskcard.methods.risk.settings import Settings
from riskcard.methods.risk.spells import Spells
from riskcard.numerics.arrays import Floats, plain
from riskcard.schema.columns import Column, Schema
from riskcard.schema.factors import Factor, Factors, judged_factors
from riskcard.schema.frame import Frame
from riskcard.schema.judged import NOT_JUDGED, stated_ratio, stated_weight, steps_of
from riskcard.schema.knowledge import about_columns

_APART = 1e-6  # log-odds; keeps a judged score off 0, which is how every view knows a client that has none
_POINTS = (40, 40, 100)  # of each grid
_MOST_TURNS, _SETTLED = 50, 1e-6
_LARGEST_WEIGHT = 30.0  # times the stated one


@dataclass(frozen=True)
class _Weight:
    mean: float
    variance: float
    interval: tuple[float, float]


def schema_with(
    learn: Callable[[Frame, Floats], tuple[Schema, list[Note]]],
    known: Frame,
    weights: Floats,
    factors: Factors | None,
) -> tuple[Schema, list[Note]]:
    """Their columns go last, with every step, however few of those the training rows have."""
    if not (judged := {name: own for name, own in judged_factors(factors).items() if name in known.names}):
        return learn(known, weights)
    kept = [j for j, name in enumerate(known.names) if name not in judged]
    schema, notes = learn(known.select(kept), weights)
    columns = [*schema.columns]
    for name, factor in judged.items():
        steps = steps_of(factor)
        middle = float(np.abs([*steps.values()]).argmin())
        columns.append(Column(name, "ordered", tuple(steps), 0.0, len(steps) - 1.0, middle, 1.0, middle, 1.0))
    return replace(schema, columns=tuple(columns), names_in=known.names), notes


def fit_with(
    fit_columns: Callable[[Training], RiskFit], data: Training, factors: Factors | None, told: bool
) -> RiskFit:
    """They never change the other tables. A model that was `told` nothing gives them no weight."""
    if not (judged := judged_factors(factors)):
        return fit_columns(data)
    first = sum(name not in judged for name in data.schema.names)
    fit = fit_columns(
        replace(
            data,
            schema=replace(data.schema, columns=data.schema.columns[:first]),
            matrix=plain(data.matrix[:, :first]),
            statements=about_columns(data.statements, factors),
        )
    )
    whole, card = data.schema.encode(data.table), fit.card
    shapes = [_shape(factor, whole[:, j], data) for j, factor in enumerate(judged.values(), first)]
    cells = np.where(data.matrix[:, first:] >= 0, data.matrix[:, first:], -1).astype(np.int64).T
    scores = np.array([shape[own] for shape, own in zip(shapes, cells, strict=True)])
    stated = np.array([*map(stated_weight, judged.values())])
    weights = _weights(fit, scores, stated, data) if told else None
    found = []
    for k, (name, factor) in enumerate(judged.items()):
        weight, outcomes = (
            _Weight(0.0, 0.0, (0.0, 0.0)) if weights is None else weights[k],
            int((cells[k] >= 0).sum()),
        )
        card = _with_term(card, name, data.schema.columns[first + k], first + k, shapes[k], weight, outcomes)
        ratio, low, high = np.exp(np.ptp(shapes[k][:-1]) * np.array([weight.mean, *weight.interval])).tolist()
        found.append(JudgedWeight(name, stated_ratio(factor), ratio, (low, high), outcomes))
    return replace(fit, card=card, knowledge=replace(fit.knowledge, judged=tuple(found) if told else ()))


def _shape(factor: Factor, cells: Floats, data: Training) -> Floats:
    """z − m for each step, and then 0 for a row that has none."""
    steps, has = np.array([*steps_of(factor).values()]), cells >= 0
    weights: Floats = np.ones(len(cells))
    if has[data.rows].any():
        weights = np.bincount(data.rows, data.weights, len(cells)).astype(np.float64)
    else:
        weights[data.rows] = 0.0
    if (times := data.clients.times) is not None:
        weights *= np.isin(times, times[has & (weights > 0)])
    has &= weights > 0
    centre = weights[has] @ steps[cells[has].astype(np.int64)] / (weights.sum() or 1.0)
    return np.append(steps - centre, 0.0)


def _weights(fit: RiskFit, scores: Floats, stated: Floats, data: Training) -> list[_Weight]:
    log_odds, events, weights = fit.card.log_odds(data.matrix), data.events, data.weights
    if data.survival is not None and fit.course is not None:  # each row is then a few logistic terms
        terms = replace(Spells.of(data.survival), course=fit.course)
        log_odds, scores = log_odds[terms.rows] + terms.offsets, scores[:, terms.rows]
        events, weights = terms.events, weights[terms.rows] * terms.shares
    means, found = stated.copy(), list[_Weight]()
    for _ in range(_MOST_TURNS):
        before, found = means.copy(), []
        for k, own in enumerate(scores):
            rest = log_odds + means @ scores - means[k] * own
            found.append(
                _weight(rest[own != 0], own[own != 0], events[own != 0], weights[own != 0], stated[k])
            )
            means[k] = found[k].mean
        if len(scores) == 1 or np.abs(means - before).max() < _SETTLED:
            break
    return found


def _weight(log_odds: Floats, scores: Floats, events: Floats, weights: Floats, stated: float) -> _Weight:
    """The posterior under an exponential prior, on a grid that closes in on where its mass lies."""
    if not len(scores):
        return _Weight(stated, stated**2, (-stated * np.log(0.95), -stated * np.log(0.05)))
    signs, low, high = 1 - 2 * events, 0.0, _LARGEST_WEIGHT * stated
    for points in _POINTS:
        edges = np.linspace(low, high, points + 1)
        grid = (edges[1:] + edges[:-1]) / 2
        density = (
            np.array([-weights @ np.logaddexp(0, signs * (log_odds + w * scores)) for w in grid])
            - grid / stated
        )
        held = np.flatnonzero(density > density.max() - 14)
        low, high = edges[max(held[0] - 1, 0)], edges[min(held[-1] + 2, points)]
    chances = softmax(density)
    mean, ends = chances @ grid, np.interp([0.05, 0.95], np.append(0.0, chances.cumsum()), edges)
    return _Weight(float(mean), float(chances @ (grid - mean) ** 2), (float(ends[0]), float(ends[1])))


def _with_term(
    card: Card, name: str, column: Column, position: int, shape: Floats, weight: _Weight, outcomes: int
) -> Card:
    values, factors = weight.mean * shape, [*card.factors]
    f = [factor.name for factor in factors].index(name)
    if weight.mean:
        near = np.flatnonzero(np.abs(values[:-1]) < _APART)
        values[near] = np.where(near < column.typical, -_APART, _APART)
        order = values.argsort()
        words = tuple((*column.levels, NOT_JUDGED)[k] for k in order)
        cuts = tuple(((values[order][1:] + values[order][:-1]) / 2).tolist())
        margin = Settings.evidence_z * weight.variance**0.5
        factors[f] = CardFactor(name, factors[f].label, words, weight.mean, True, margin, cuts, outcomes)
    term = Term(f, Table.of(position, column, np.empty(0), values, weight.mean), shape[:, None])
    # Its coefficient goes after those of the other terms, and before the interactions'.
    at, size = 1 + sum(own.basis.shape[1] for own in card.terms), len(card.covariance)
    places = np.insert(np.arange(size), at, size)
    covariance = block_diag(card.covariance, weight.variance)[np.ix_(places, places)]
    return replace(card, factors=tuple(factors), terms=(*card.terms, term), covariance=covariance)
