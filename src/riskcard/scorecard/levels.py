"""A factor's score in words."""

import numpy as np

from riskcard.core.card import CardFactor
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.factors import LEVELS, level_cuts

NO_EVIDENCE = "No evidence"
# Beside an input's name, a bare "High" would read as the input's value and not as its risk.
_OF_RISK = ("Lower risk", "Average risk", "Higher risk")


def level_scale(factor: CardFactor) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """The words, lowest risk first, and the scores at which each later word begins."""
    if not (factor.has_evidence and factor.spread):
        return (NO_EVIDENCE,), ()
    if factor.cuts:
        return factor.levels, factor.cuts
    words = _OF_RISK if factor.levels == LEVELS else factor.levels
    return words, tuple(cut * factor.spread for cut in level_cuts(len(words)))


def place_levels(factor: CardFactor, scores: Floats) -> Ints:
    """Each score's position among the words of `level_scale`. A score equal to a cut takes the higher."""
    return np.searchsorted(level_scale(factor)[1], scores, side="right")
