"""The stages of a fit, from training rows and knowledge to a card."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskcard.core.findings import Findings, find_cycles
from riskcard.core.training import Training
from riskcard.methods.risk import allowances
from riskcard.methods.risk.assembly import assemble
from riskcard.methods.risk.basis import Basis, learn_basis
from riskcard.methods.risk.claims import Claims, agreements, as_claims
from riskcard.methods.risk.directions import hold_directions, opposed_directions
from riskcard.methods.risk.factors import FactorScores
from riskcard.methods.risk.fitted import RiskFit
from riskcard.methods.risk.interactions import Trial, best_products, refit_with
from riskcard.methods.risk.likelihood import Likelihood
from riskcard.methods.risk.long_tables import design_of, likelihood_of
from riskcard.methods.risk.model import Model
from riskcard.methods.risk.pair_shapes import PairShapes, by_pair, product_of_lines, worth_showing
from riskcard.methods.risk.pairs import with_pairs
from riskcard.methods.risk.posterior import first_fit, refine
from riskcard.methods.risk.prior import SHARED_EFFECTS, Prior, learn_prior
from riskcard.methods.risk.repeats import discounted_weights
from riskcard.methods.risk.settings import Settings
from riskcard.methods.risk.spells import Spells
from riskcard.methods.risk.statements import hear_experts
from riskcard.methods.risk.steps import with_steps
from riskcard.numerics.arrays import Floats, plain
from riskcard.schema.factors import Group
from riskcard.schema.knowledge import Placed

_FLAT = 1e-8  # log-odds; directions can leave nothing of a pair
_LEAST_WEIGHT = 1e-9  # of the mean weight; a value seen only in lighter rows would have no usable scale


@dataclass(frozen=True, eq=False)
class Coefficients:
    """The intercept, the basis and then the pairs', with the shared effects added in."""

    mean: Floats
    pairs: list[PairShapes]  # those on the card


@dataclass(frozen=True, eq=False)
class Searched:
    """All that the outcomes and the directions give, before any statement is heard."""

    data: Training
    signs: Floats
    model: Model
    allowance: Callable[[], float]  # (39) and the first of (40), which only intervals need

    def card(self, groups: Sequence[Group], placed: list[Placed]) -> RiskFit:
        model, settings = self.model, self.model.prior.settings
        factors = FactorScores(groups, model.basis, model.gram)
        if placed:
            claims = self._claims(factors, placed)
            mean, covariance, trust, experts = hear_experts(placed, claims, factors, model)
        else:
            mean, covariance = model.moments(model.fit)
        final = self._held(mean, covariance)
        # The intercept is in every row, so its variance can carry the allowances.
        covariance[0, 0] += self.allowance() + allowances.misfit(final.mean, model.gram, settings)
        card = assemble(factors, final.pairs, final.mean, covariance, settings)
        opposed = opposed_directions(model.basis, self.signs, model.fit, settings)
        course = None if model.outcomes.spells is None else model.outcomes.spells.course
        if not placed:
            return RiskFit(card, Findings(contrary_directions=opposed), course=course)
        agreed = agreements(placed, claims, card.factors, final.mean[: model.basis.width])
        return RiskFit(card, Findings(trust, agreed, find_cycles(placed), opposed, experts), course=course)

    def coefficients(self, groups: Sequence[Group], placed: list[Placed]) -> Coefficients:
        """Those of the card, without the work of making it."""
        model = self.model
        if placed:
            factors = FactorScores(groups, model.basis, model.gram)
            claims = self._claims(factors, placed)
            return self._held(*hear_experts(placed, claims, factors, model)[:2])
        if self.signs.any():
            return self._held(*model.moments(model.fit))
        return self._held(model.prior.fold(model.fit.mean), None)

    def _claims(self, factors: FactorScores, placed: list[Placed]) -> Claims:
        products = len(self.model.fit.mean) - self.model.basis.width - SHARED_EFFECTS
        return as_claims(placed, self.data, factors, self.model.prior, products)

    def _held(self, mean: Floats, covariance: Floats | None) -> Coefficients:
        """(38). Only directions need the covariance."""
        model, basis = self.model, self.model.basis
        least = model.prior.settings.least_pair_spread
        pairs = worth_showing(by_pair(model.joint, basis), basis, model.gram, mean, least)
        if covariance is not None and self.signs.any():
            mean = hold_directions(basis, self.signs, pairs, mean, covariance)
            pairs = [
                pair for pair in pairs if np.abs(pair.cells(basis) @ mean[pair.coefficients]).max() > _FLAT
            ]
        return Coefficients(mean, pairs)


def search(
    data: Training, signs: Floats, interactions: bool, settings: Settings, overlapping: bool = False
) -> Searched:
    """For a table with at least one input in use."""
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
    products = None
    if interactions and len(basis.lines) > 1:
        model, products = _with_products(model)
    model, doubtful_steps = with_steps(model, data.schema.amounts(data.matrix), _weights(data), signs)
    if interactions:
        model = with_pairs(model)
    if data.survival is not None:
        model = _with_course(model)

    def allowance() -> float:
        omitted = 0.0 if products is None else allowances.omitted_products(products, settings)
        course = 0.0 if data.survival is None else allowances.unknown_course(data.survival)
        return omitted + course + doubtful_steps

    return Searched(data, signs, model, allowance)


def set_up(data: Training, signs: Floats, settings: Settings) -> tuple[Basis, Floats, Prior, Likelihood]:
    """The basis, its matrix G, the prior, and the likelihood with the shared effects in its design."""
    weights = _weights(data)
    basis = learn_basis(data.schema, data.matrix, weights, settings)
    spells = None if data.survival is None else Spells.of(data.survival)
    design = design_of(basis, data.matrix, SHARED_EFFECTS)
    gram = design.cross(weights / weights.sum())[: basis.width, : basis.width]
    prior = learn_prior(basis, gram, signs, settings)
    loadings = np.concatenate([prior.loadings, np.zeros((SHARED_EFFECTS, SHARED_EFFECTS))])
    design.values[:, -SHARED_EFFECTS:] = design.times(loadings)
    events = data.events if data.survival is None else plain(data.survival.happened)
    return basis, gram, prior, likelihood_of(design, events, weights, basis, spells)


def _with_course(model: Model) -> Model:
    """With the course, and so the intercept, that best suit the fit so far."""
    old, mean = model.outcomes, model.fit.mean.copy()
    assert old.spells is not None
    spells, shift = old.spells.refitted(old.design.times(mean), old.weights)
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


def _with_products(model: Model) -> tuple[Model, Trial]:
    """(18) to (22), and the search's own fit of the products that it keeps."""
    basis, prior = model.basis, model.prior
    best = best_products(basis, prior, model.outcomes, model.fit)
    if best.pairs:
        joint = [product_of_lines(a, b) for a, b in basis.scales.inputs[np.array(best.pairs)].tolist()]
        model = replace(model, outcomes=best.outcomes, fit=refit_with(best, prior, model.fit), joint=joint)
    return model, best
