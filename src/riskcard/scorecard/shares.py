"""A card's factors as a reader sees them: each with its share of the interactions."""

from dataclasses import replace

import numpy as np

from riskcard.core.card import Card, CardFactor, Joint, Pair
from riskcard.numerics.arrays import Floats


def interaction_shares(card: Card) -> Floats:
    """[interaction, factor]. Each row sums to 1, so the factors' pushes add up to the whole."""
    shares = np.zeros((len(card.products), len(card.factors)))
    for k, product in enumerate(card.products):
        for side in (product.left, product.right):
            homes = [term.factor for term in card.terms if term.table.column == side.column]
            shares[k, homes] += 1 / max(len(homes), 1)
    return shares / shares.sum(axis=1, keepdims=True)


def whole_scores(card: Card, matrix: Floats) -> Floats:
    """[row, factor], in log-odds from the average client."""
    scores = card.factor_scores(matrix)
    return scores + card.product_scores(matrix) @ interaction_shares(card) if card.products else scores


def whole_factors(card: Card) -> tuple[CardFactor, ...]:
    """With the spread of `whole_scores`.

    An interaction is evidence, and is all but uncorrelated with the rest.
    """
    joint = np.square([*map(_spread, card.products)]) @ interaction_shares(card) ** 2
    return tuple(
        replace(factor, spread=float(np.sqrt(factor.spread**2 + more)), has_evidence=True, margin=None)
        if more
        else factor
        for factor, more in zip(card.factors, joint.tolist(), strict=True)
    )


def _spread(product: Joint) -> float:
    if isinstance(product, Pair):
        return product.left.spread
    left, right = (side.spread or float(side.values.std()) for side in (product.left, product.right))
    return abs(product.weight) * left * right
