"""From coefficients to the card of (1)."""

from collections.abc import Sequence

import numpy as np

from riskcard.core.card import Card, CardFactor, Product, Term
from riskcard.core.training import Training
from riskcard.methods.risk.factors import FactorScores
from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Floats
from riskcard.schema.factors import Group


def assemble(
    factors: FactorScores,
    pairs: Sequence[tuple[int, int]],
    mean: Floats,
    covariance: Floats,
    settings: Settings,
) -> Card:
    """The coefficients are the intercept, the basis, and a weight for each pair of inputs."""
    basis, homes = factors.basis, np.bincount([j for group in factors.groups for j in group.columns])
    terms, order, spreads = [], [0], factors.input_spreads(mean) / homes
    for g, group in enumerate(factors.groups):
        for j in group.columns:
            start, stop = basis.starts[j : j + 2]
            cells = basis.cells[j] / homes[j]
            terms.append(Term(g, basis.table(j, cells @ mean[start:stop], float(spreads[j])), cells))
            order += range(start, stop)
    order += range(basis.width, len(mean))
    line_spreads = np.sqrt(factors.gram.diagonal())
    products = tuple(
        Product(
            float(weight),
            *(basis.table(j, basis.cells[j][:, 0], float(line_spreads[basis.starts[j]])) for j in pair),
        )
        for weight, pair in zip(mean[basis.width :], pairs, strict=True)
    )
    described = factors.described(mean, covariance, settings)
    return Card(float(mean[0]), described, tuple(terms), products, covariance[np.ix_(order, order)])


def intercept_only(data: Training, groups: Sequence[Group]) -> Card:
    """Where no input is in use."""
    others, events = np.bincount(data.events.astype(np.int64), data.weights)
    factors = tuple(CardFactor(group.name, group.label, group.levels, 0.0, False) for group in groups)
    return Card(float(np.log(events / others)), factors, (), (), np.array([[1 / events + 1 / others]]))
