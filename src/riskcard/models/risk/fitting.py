"""From training rows and knowledge to a card."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskcard.arrays import Floats, sigmoid
from riskcard.models.card import Card, CardFactor, Product, Term
from riskcard.models.findings import Findings, Verdict, find_cycles
from riskcard.models.long_tables import cross
from riskcard.models.risk.basis import Basis, learn_basis
from riskcard.models.risk.fitted import RiskFit
from riskcard.models.risk.monotone import direction_rows, nearest_allowed
from riskcard.models.risk.posterior import Outcomes, Posterior, first_fit, refine
from riskcard.models.risk.prior import SHARED_EFFECTS, Prior, learn_prior
from riskcard.models.risk.products import Products, search_products
from riskcard.models.risk.repeats import discounted_weights
from riskcard.models.risk.settings import Settings
from riskcard.models.risk.statements import Claims, as_claims, factor_variances, hear
from riskcard.models.training import Training
from riskcard.schema.factors import Group
from riskcard.schema.knowledge import Placed

_ROUNDS = 4
_CONTRARY_Z = 2.0
_SINGLE_PRECISION_CELLS = 2_000_000
_LEAST_WEIGHT = 1e-9  # of the mean weight; a value seen only in lighter rows would have no usable scale
# No card is the whole truth. On public tables, what it misses varies by this share of what it explains.
_MISFIT = 0.05
_CLEAR_OF_DOUBT = 0.5  # a factor has evidence when its score varies by this share of the doubt about it


def fit_card(
    data: Training,
    groups: Sequence[Group],
    signs: Floats,
    placed: list[Placed],
    interactions: bool,
    settings: Settings,
) -> RiskFit:
    if not data.schema.columns:
        return _share_only(data, groups)
    data = replace(data, weights=np.maximum(data.weights, _LEAST_WEIGHT * data.weights.mean()))
    basis = learn_basis(data.schema, data.matrix, data.weights)
    # Single precision halves the time and memory of a large design, and errs far less than its rows do.
    large = len(data.matrix) * min(basis.width, 400) > _SINGLE_PRECISION_CELLS
    design = basis.design(data.matrix, SHARED_EFFECTS, np.float32 if large else np.float64)
    gram = cross(design, data.weights / data.weights.sum())[: basis.width, : basis.width]
    prior = learn_prior(basis, gram, signs, settings)
    design[:, basis.width :] = design[:, : basis.width] @ prior.loadings.astype(design.dtype)
    outcomes = Outcomes(design, data.events, data.weights, basis.ranges)
    fit = refine(outcomes, prior, first_fit(outcomes, prior), _ROUNDS)
    if data.has_repeated_clients:
        weights = discounted_weights(
            data.client_codes, data.events, sigmoid(outcomes.log_odds(fit.mean)), data.weights
        )
        outcomes = Outcomes(design, data.events, weights, basis.ranges)
        fit = refine(outcomes, prior, outcomes.step(fit), _ROUNDS)
    found = search_products(basis, prior, outcomes, fit) if interactions else Products([], outcomes, fit)
    pairs, outcomes, fit = found.pairs, found.outcomes, found.fit
    members = _members(basis, groups)
    mean, covariance = _folded(prior, fit)
    trust = None
    if placed:
        claims = _claims(data, basis, prior, groups, members, placed, len(pairs))
        heard, chance, flip = hear(claims, members, gram, prior, outcomes, fit)
        heard_mean, heard_covariance = _folded(prior, heard)
        shift, trust = heard_mean - mean, chance * (1 - 2 * flip)
        covariance += chance * (heard_covariance - covariance + (1 - chance) * np.outer(shift, shift))
        mean += chance * shift
    if signs.any():
        mean = nearest_allowed(mean, covariance, direction_rows(basis, signs, pairs))
    # The intercept is in every row, so its variance also carries the doubt about the card's form.
    covariance[0, 0] += found.doubt + _MISFIT * mean[1 : basis.width] @ gram[1:, 1:] @ mean[1 : basis.width]
    factors = _factors(groups, members, gram, mean[: basis.width], covariance[: basis.width, : basis.width])
    card = _card(basis, groups, factors, pairs, mean, covariance)
    verdicts = _verdicts(placed, claims, card, mean, basis.width) if placed else ()
    return RiskFit(
        card, Findings(trust, verdicts, find_cycles(placed) if placed else (), _contrary(basis, signs, fit))
    )


def _share_only(data: Training, groups: Sequence[Group]) -> RiskFit:
    others, events = np.bincount(data.events.astype(np.int64), data.weights)
    factors = tuple(CardFactor(group.name, group.label, group.levels, 0.0, False) for group in groups)
    card = Card(float(np.log(events / others)), factors, (), (), np.array([[1 / events + 1 / others]]))
    return RiskFit(card, Findings())


def _members(basis: Basis, groups: Sequence[Group]) -> Floats:
    """Each factor's share of each basis coefficient. Factors that name one input split it evenly."""
    named = np.zeros((len(groups), len(basis.schema.columns) + 1))
    for g, group in enumerate(groups):
        named[g, list(group.columns)] = 1.0
    return (named / np.maximum(named.sum(axis=0), 1.0))[:, basis.owner]


def _folded(prior: Prior, fit: Posterior) -> tuple[Floats, Floats]:
    root = prior.fold(fit.root)
    return prior.fold(fit.mean), root.T @ root


def _claims(
    data: Training,
    basis: Basis,
    prior: Prior,
    groups: Sequence[Group],
    members: Floats,
    placed: list[Placed],
    products: int,
) -> Claims:
    named = np.unique(np.concatenate([rows for item in placed for rows in item.rows]))
    matrix = data.schema.encode(data.table.take(named))
    design = basis.design(data.schema.without_unseen(matrix))
    scores = []
    for item in placed:
        own = [design[named.searchsorted(rows)].mean(axis=0) * members[item.group] for rows in item.rows]
        scores.append([np.concatenate([row, row @ prior.loadings, np.zeros(products)]) for row in own])
    return as_claims(placed, groups, scores)


def _verdicts(
    placed: list[Placed], claims: Claims, card: Card, mean: Floats, width: int
) -> tuple[Verdict, ...]:
    spreads = np.array([factor.spread for factor in card.factors])[claims.factors]
    broken = claims.rows[:, :width] @ mean[:width] < claims.marks + claims.cuts * spreads
    disputed = set(claims.statements[broken].tolist())
    return tuple(Verdict(str(item.statement), i not in disputed) for i, item in enumerate(placed))


def _contrary(basis: Basis, signs: Floats, fit: Posterior) -> tuple[str, ...]:
    precision, pull = fit.evidence_alone()
    against = signs[basis.scales.inputs] * pull[basis.lines] < -_CONTRARY_Z * np.sqrt(precision[basis.lines])
    return tuple(basis.schema.names[j] for j in basis.scales.inputs[against])


def _factors(
    groups: Sequence[Group], members: Floats, gram: Floats, mean: Floats, covariance: Floats
) -> tuple[CardFactor, ...]:
    signal = factor_variances(members, gram, np.outer(mean, mean))
    doubt = factor_variances(members, gram, covariance)
    return tuple(
        CardFactor(group.name, group.label, group.levels, variance**0.5, variance > _CLEAR_OF_DOUBT * unsure)
        for group, variance, unsure in zip(groups, signal.tolist(), doubt.tolist(), strict=True)
    )


def _card(
    basis: Basis,
    groups: Sequence[Group],
    factors: tuple[CardFactor, ...],
    pairs: list[tuple[int, int]],
    mean: Floats,
    covariance: Floats,
) -> Card:
    homes = np.bincount([j for group in groups for j in group.columns])
    terms, order = [], [0]
    for g, group in enumerate(groups):
        for j in group.columns:
            start, stop = basis.starts[j : j + 2]
            cells = basis.cells[j] / homes[j]
            terms.append(Term(g, basis.table(j, cells @ mean[start:stop]), cells))
            order += range(start, stop)
    order += range(basis.width, len(mean))
    products = tuple(
        Product(float(weight), *(basis.table(j, basis.cells[j][:, 0]) for j in pair))
        for weight, pair in zip(mean[basis.width :], pairs, strict=True)
    )
    return Card(float(mean[0]), factors, tuple(terms), products, covariance[np.ix_(order, order)])
