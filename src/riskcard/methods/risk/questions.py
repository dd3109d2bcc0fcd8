"""Which comparison by an expert would teach a card the most, by (35)."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from riskcard.core.card import Card
from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Floats, Ints

MOST_CANDIDATES = 400  # every pair is scored, so callers pass no more rows than this


@dataclass(frozen=True)
class Question:
    """Which of two rows, first < second, is riskier on this factor?"""

    factor: int
    first: int
    second: int


def best_question(
    card: Card, matrix: Floats, factors: Collection[int], asked: Collection[Question]
) -> Question | None:
    """The one whose answer is expected to remove the largest share of a factor's posterior variance."""
    design, scores = card.design(matrix), card.factor_scores(matrix)
    owner, best, best_gain = _factor_of_coefficients(card), None, 1e-9
    for factor in factors:
        own = owner == factor
        gains = _gains(design[:, own], card.covariance[np.ix_(own, own)], scores[:, factor])
        for question in asked:
            if question.factor == factor:
                gains[question.first, question.second] = 0.0
                gains[[question.first, question.second]] *= Settings.repeat_worth
                gains[:, [question.first, question.second]] *= Settings.repeat_worth
        first, second = divmod(int(gains.argmax()), len(gains))
        if gains[first, second] > best_gain:
            best, best_gain = Question(factor, first, second), gains[first, second]
    return best


def once_answered(card: Card, matrix: Floats, question: Question) -> Card:
    """With the covariance that the answer is expected to leave, so that the next question differs."""
    first, second = card.design(pair := matrix[[question.first, question.second]])
    contrast = (first - second) * (_factor_of_coefficients(card) == question.factor)
    moved, gap = card.covariance @ contrast, np.diff(card.factor_scores(pair)[:, question.factor])
    variance = contrast @ moved + (Settings.blur * card.factors[question.factor].spread) ** 2 + 1e-300
    removed = np.outer(moved, moved) * _mean_square_shift(gap / np.sqrt(variance)) / variance
    return replace(card, covariance=card.covariance - removed)


def _factor_of_coefficients(card: Card) -> Ints:
    owner = np.full(len(card.covariance), -1)
    for term, span in zip(card.terms, card.spans(), strict=True):
        owner[span] = term.factor
    return owner


def _mean_square_shift(z: Floats) -> Floats:
    """The expected square of how far an answer moves the belief about a gap, in standard deviations."""
    error_rate = Settings.answer_error_rate
    chance = error_rate + (1 - 2 * error_rate) * ndtr(z)
    return (1 - 2 * error_rate) ** 2 * np.exp(-z * z) / (2 * np.pi * chance * (1 - chance))


def _gains(design: Floats, covariance: Floats, scores: Floats) -> Floats:
    design = design - design.mean(axis=0)
    linked = design @ covariance
    score_covariance = linked @ design.T
    size = scores.var() + score_covariance.trace() / len(score_covariance) + 1e-300
    variance = _of_differences(score_covariance) + Settings.blur**2 * size
    z = (scores[:, None] - scores) / np.sqrt(variance)
    reach = _of_differences(linked @ (design.T @ design / len(design)) @ linked.T)
    return np.triu(_mean_square_shift(z) * reach / (variance * size), 1)


def _of_differences(covariance: Floats) -> Floats:
    own = covariance.diagonal()
    return np.maximum(own[:, None] + own - 2 * covariance, 0.0)
