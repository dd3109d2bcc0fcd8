"""From coefficients to the card of (1)."""

from collections.abc import Sequence

import numpy as np

from riskcard.core.card import Card, CardFactor, Term
from riskcard.core.joint import Pair
from riskcard.core.training import Training
from riskcard.methods.risk.factors import FactorScores
from riskcard.methods.risk.pair_shapes import PairShapes
from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Floats
from riskcard.schema.factors import Group


def assemble(
    factors: FactorScores,
    pairs: Sequence[PairShapes],
    mean: Floats,
    covariance: Floats,
    settings: Settings,
) -> Card:
    """The coefficients are the intercept, the basis, and then the pairs'."""
    basis, homes = factors.basis, np.bincount([j for group in factors.groups for j in group.columns])
    terms, order, spreads = [], [0], factors.input_spreads(mean) / homes
    for g, group in enumerate(factors.groups):
        for j in group.columns:
            start, stop = basis.starts[j : j + 2]
            cells = basis.cells[j] / homes[j]
            terms.append(Term(g, basis.table(j, cells @ mean[start:stop], float(spreads[j])), cells))
            order += range(start, stop)
    products = [_pair(pair, factors, mean) for pair in pairs]
    order += [place for pair in pairs for place in pair.coefficients.tolist()]
    described = factors.described(mean, covariance, settings)
    return Card(float(mean[0]), described, tuple(terms), tuple(products), covariance[np.ix_(order, order)])


def _pair(pair: PairShapes, factors: FactorScores, mean: Floats) -> Pair:
    basis, (a, b) = factors.basis, pair.inputs
    weights, moves = pair.shapes @ mean[pair.coefficients], pair.cells(basis)
    sides, spread = [], pair.spread(basis, factors.gram, mean)
    for j, other, oriented in ((a, b, weights), (b, a, weights.T)):
        moments = oriented @ factors.gram[basis.span(other), basis.span(other)] @ oriented.T
        variances = np.einsum("ck,ck->c", basis.cells[j] @ moments, basis.cells[j])
        sides.append(basis.table(j, np.sqrt(variances.clip(0)), spread))
    return Pair(sides[0], sides[1], moves @ mean[pair.coefficients], moves)


def intercept_only(data: Training, groups: Sequence[Group]) -> Card:
    """Where no input is in use."""
    others, events = data.class_weights[[1 - data.positive, data.positive]]
    factors = tuple(CardFactor(group.name, group.label, group.levels, 0.0, False) for group in groups)
    return Card(float(np.log(events / others)), factors, (), (), np.array([[1 / events + 1 / others]]))
