"""Which comparison by an expert would teach a card the most."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from riskcard.arrays import Floats
from riskcard.models.card import Card
from riskcard.models.risk.settings import Settings

MOST_CANDIDATES = 400  # every pair is scored, so callers pass no more rows than this
_FLIP = 0.1
_WORN_OUT = 0.9  # a client's worth after each question about it: the same quirk would colour every answer


@dataclass(frozen=True)
class Question:
    """Which of two rows, first < second, is riskier on this factor?"""

    factor: int
    first: int
    second: int


def best_question(
    card: Card, matrix: Floats, factors: Collection[int], asked: Collection[Question]
) -> Question | None:
    """The one whose answer is expected to remove the largest share of the doubt about a factor's scores."""
    design, scores = card.design(matrix), card.factor_scores(matrix)
    owner = np.full(design.shape[1], -1)
    for term, span in zip(card.terms, card.spans(), strict=True):
        owner[span] = term.factor
    best, best_gain = None, 1e-9
    for factor in factors:
        own = owner == factor
        gains = _gains(design[:, own], card.covariance[np.ix_(own, own)], scores[:, factor])
        for question in asked:
            if question.factor == factor:
                gains[question.first, question.second] = 0.0
                gains[[question.first, question.second]] *= _WORN_OUT
                gains[:, [question.first, question.second]] *= _WORN_OUT
        first, second = divmod(int(gains.argmax()), len(gains))
        if gains[first, second] > best_gain:
            best, best_gain = Question(factor, first, second), gains[first, second]
    return best


def _gains(design: Floats, covariance: Floats, scores: Floats) -> Floats:
    design = design - design.mean(axis=0)
    linked = design @ covariance
    doubt = linked @ design.T
    size = scores.var() + doubt.trace() / len(doubt) + 1e-300
    variance = _of_differences(doubt) + Settings.blur**2 * size
    z = (scores[:, None] - scores) / np.sqrt(variance)
    chance = _FLIP + (1 - 2 * _FLIP) * ndtr(z)
    # The expected square of how far the answer moves the belief about the gap, in standard deviations.
    surprise = (1 - 2 * _FLIP) ** 2 * np.exp(-z * z) / (2 * np.pi * chance * (1 - chance))
    reach = _of_differences(linked @ (design.T @ design / len(design)) @ linked.T)
    return np.triu(surprise * reach / (variance * size), 1)


def _of_differences(covariance: Floats) -> Floats:
    own = covariance.diagonal()
    return np.maximum(own[:, None] + own - 2 * covariance, 0.0)
