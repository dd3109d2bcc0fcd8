"""The stages of a fit, from training rows and knowledge to a card."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskcard.core.findings import Findings, find_cycles
from riskcard.core.training import Training
from riskcard.methods.risk import allowances
from riskcard.methods.risk.assembly import assemble, intercept_only
from riskcard.methods.risk.basis import Basis, learn_basis
from riskcard.methods.risk.claims import agreements, as_claims
from riskcard.methods.risk.directions import hold_directions, opposed_directions
from riskcard.methods.risk.factors import FactorScores
from riskcard.methods.risk.fitted import RiskFit
from riskcard.methods.risk.interactions import best_products, refit_with
from riskcard.methods.risk.likelihood import Likelihood, Posterior
from riskcard.methods.risk.long_tables import design_type, likelihood_of
from riskcard.methods.risk.model import Model
from riskcard.methods.risk.pair_shapes import by_pair, product_of_lines, worth_showing
from riskcard.methods.risk.pairs import with_pairs
from riskcard.methods.risk.posterior import first_fit, refine
from riskcard.methods.risk.prior import SHARED_EFFECTS, Prior, learn_prior
from riskcard.methods.risk.repeats import discounted_weights
from riskcard.methods.risk.settings import Settings
from riskcard.methods.risk.spells import Spells
from riskcard.methods.risk.statements import hear_experts
from riskcard.methods.risk.steps import with_steps
from riskcard.numerics.arrays import Floats, plain
from riskcard.numerics.long_newton import cross
from riskcard.schema.factors import Group
from riskcard.schema.knowledge import Placed

_LEAST_WEIGHT = 1e-9  # of the mean weight; a value seen only in lighter rows would have no usable scale


def fit_card(
    data: Training,
    groups: Sequence[Group],
    signs: Floats,
    placed: list[Placed],
    interactions: bool,
    settings: Settings,
    overlapping: bool = False,
) -> RiskFit:
    if not data.schema.columns:
        course = None if data.survival is None else Spells.of(data.survival).course
        return RiskFit(intercept_only(data, groups), Findings(), course=course)
    basis, gram, prior, outcomes = set_up(data, signs, settings)
    model = Model(
        basis, gram, prior, outcomes, refine(outcomes, prior, first_fit(outcomes, prior), settings.rounds)
    )
    if outcomes.spells is not None:
        model = _with_course(model)
        model = replace(model, fit=refine(model.outcomes, prior, model.outcomes.step(model.fit), 1))
    if model.strength > settings.strong:
        model = replace(model, fit=refine(model.outcomes, prior, model.fit, settings.strong_rounds))
    if data.has_repeated_clients:
        model = _discounted(model, data, overlapping)
    allowance = 0.0
    if interactions and len(basis.lines) > 1:
        model, allowance = _with_products(model)
    model, doubtful_steps = with_steps(model, data.schema.amounts(data.matrix), _weights(data), signs)
    if interactions:
        model = with_pairs(model)
    if data.survival is not None:
        model, allowance = _with_course(model), allowance + allowances.unknown_course(data.survival)
    basis, gram, prior, outcomes = model.basis, model.gram, model.prior, model.outcomes
    fit, pairs = model.fit, by_pair(model.joint, basis)

    factors, (mean, covariance) = FactorScores(groups, basis, gram), _moments(prior, fit)
    if placed:
        claims = as_claims(placed, data, factors, prior, len(mean) - basis.width)
        mean, covariance, trust, experts = hear_experts(placed, claims, factors, model, _moments)
    pairs = worth_showing(pairs, basis, gram, mean, settings.least_pair_spread)
    if signs.any():
        mean = hold_directions(basis, signs, pairs, mean, covariance)

    # The intercept is in every row, so its variance can carry the allowances.
    covariance[0, 0] += allowance + doubtful_steps + allowances.misfit(mean, gram, settings)
    card, opposed = (
        assemble(factors, pairs, mean, covariance, settings),
        opposed_directions(basis, signs, fit, settings),
    )
    course = None if outcomes.spells is None else outcomes.spells.course
    if not placed:
        return RiskFit(card, Findings(contrary_directions=opposed), course=course)
    agreed = agreements(placed, claims, card.factors, mean[: basis.width])
    return RiskFit(card, Findings(trust, agreed, find_cycles(placed), opposed, experts), course=course)


def set_up(data: Training, signs: Floats, settings: Settings) -> tuple[Basis, Floats, Prior, Likelihood]:
    """The basis, its matrix G, the prior, and the likelihood with the shared effects in its design."""
    weights = _weights(data)
    basis = learn_basis(data.schema, data.matrix, weights, settings)
    spells = None if data.survival is None else Spells.of(data.survival)
    design = basis.design(
        data.matrix, SHARED_EFFECTS, np.float64 if spells else design_type(len(weights), basis)
    )
    gram = cross(design, weights / weights.sum())[: basis.width, : basis.width]
    prior = learn_prior(basis, gram, signs, settings)
    design[:, basis.width :] = design[:, : basis.width] @ prior.loadings.astype(design.dtype)
    events = data.events if data.survival is None else plain(data.survival.happened)
    return basis, gram, prior, likelihood_of(design, events, weights, basis, spells)


def _with_course(model: Model) -> Model:
    """With the course, and so the intercept, that best suit the fit so far."""
    old, mean = model.outcomes, model.fit.mean.copy()
    assert old.spells is not None
    spells, shift = old.spells.refitted(old.log_odds(mean), old.weights)
    mean[0] += shift
    outcomes = likelihood_of(old.design, old.events, old.weights, model.basis, spells)
    return replace(model, outcomes=outcomes, fit=replace(model.fit, mean=mean))


def _weights(data: Training) -> Floats:
    return np.maximum(data.weights, _LEAST_WEIGHT * data.weights.mean())


def _discounted(model: Model, data: Training, evenly: bool) -> Model:
    """(17)."""
    outcomes, settings = model.outcomes, model.prior.settings
    residuals = outcomes.working(model.fit)[0] / outcomes.weights
    weights = discounted_weights(data.client_codes, residuals, outcomes.weights, settings, evenly)
    outcomes = likelihood_of(outcomes.design, outcomes.events, weights, model.basis, outcomes.spells)
    fit = refine(outcomes, model.prior, outcomes.step(model.fit), settings.rounds)
    return replace(model, outcomes=outcomes, fit=fit)


def _with_products(model: Model) -> tuple[Model, float]:
    """(18) to (22), and the allowance for the products that are left out."""
    basis, prior = model.basis, model.prior
    best = best_products(basis, prior, model.outcomes, model.fit)
    if best.pairs:
        joint = [product_of_lines(a, b) for a, b in basis.scales.inputs[np.array(best.pairs)].tolist()]
        model = replace(model, outcomes=best.outcomes, fit=refit_with(best, prior, model.fit), joint=joint)
    return model, allowances.omitted_products(best, prior.settings)


def _moments(prior: Prior, fit: Posterior) -> tuple[Floats, Floats]:
    """The mean and covariance, with the shared effects added in."""
    root = prior.fold(fit.root)
    return prior.fold(fit.mean), root.T @ root
