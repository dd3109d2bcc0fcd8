"""A card's factors as a reader sees them: each with its share of the interactions."""

from dataclasses import replace
from itertools import compress

import numpy as np

from riskcard.core.card import Card, CardFactor
from riskcard.core.joint import Joint, Pair
from riskcard.numerics.arrays import Z_90, Flags, Floats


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

    An interaction is all but uncorrelated with the rest, and a clear one is evidence.
    """
    shares = interaction_shares(card)
    joint = np.square([*map(_spread, card.products)]) @ shares**2
    clear = clear_interactions(card) @ shares > 0
    return tuple(
        replace(
            factor,
            spread=float(np.sqrt(factor.spread**2 + more)),
            has_evidence=factor.has_evidence or sure,
            margin=None,
        )
        if more
        else factor
        for factor, more, sure in zip(card.factors, joint.tolist(), clear.tolist(), strict=True)
    )


def clear_interactions(card: Card) -> Flags:
    """Whether each one's size is told apart from nothing, by a 90% interval."""
    clear = np.zeros(len(card.products), dtype=np.bool_)
    for k, (product, span) in enumerate(zip(card.products, card.product_spans(), strict=True)):
        if isinstance(product, Pair):
            fitted = np.linalg.lstsq(product.basis.reshape(-1, product.width), product.values.ravel())[0]
        else:
            fitted = np.array([product.weight])
        clear[k] = fitted @ fitted > Z_90 * np.sqrt(max(fitted @ card.covariance[span, span] @ fitted, 0.0))
    return clear


def telling_inputs(card: Card) -> list[int]:
    """Those of a factor with evidence, or of a clear interaction."""
    clear = compress(card.products, clear_interactions(card))
    sides = {side.column for product in clear for side in (product.left, product.right)}
    return sorted(
        sides | {term.table.column for term in card.terms if card.factors[term.factor].has_evidence}
    )


def _spread(product: Joint) -> float:
    if isinstance(product, Pair):
        return product.left.spread
    left, right = (side.spread or float(side.values.std()) for side in (product.left, product.right))
    return abs(product.weight) * left * right
