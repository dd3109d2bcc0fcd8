"""How much each input or factor moves the risk, measured on the model's own answers. It suits any method."""

from collections.abc import Sequence

import numpy as np

from riskcard.core.card import Card
from riskcard.core.fitted import FittedModel
from riskcard.numerics.arrays import Floats, logit, sigmoid
from riskcard.numerics.nonnegative import nonnegative_least_squares
from riskcard.scorecard.reasons import input_effect
from riskcard.scorecard.shares import whole_scores

_MOST_ROWS = 400
_SWAPS = 3_200  # pairs of rows that each group is tried on
_SLOW_SWAPS = 400  # for a method that is no card
_CELLS = 20_000_000  # the most that are read in all
_CANCELLED = 0.25  # the share of a factor's variance from which others are said to undo it
_RIVALS = 30  # the heaviest factors, among which that is looked for


def sample_rows(matrix: Floats, risks: Floats) -> Floats:
    """Evenly through the order of risk, so that the table's own order plays no part."""
    order = np.lexsort((np.nansum(matrix, axis=1), risks.round(12)))
    return matrix[order[np.unique(np.linspace(0, len(order) - 1, _MOST_ROWS).round().astype(np.int64))]]


def _thinned(matrix: Floats) -> Floats:
    return matrix[:: len(matrix) // (5 * _MOST_ROWS) + 1]


def swings(fitted: FittedModel, matrix: Floats, groups: Sequence[Sequence[int]]) -> Floats:
    """For each group of inputs: how far the risk moves, on average, when a row takes another's values."""
    matrix, card = _thinned(matrix), fitted.card
    rows = sample_rows(matrix, fitted.probabilities(matrix)[:, fitted.positive])
    swaps = min(_SWAPS if card else _SLOW_SWAPS, _CELLS // max(len(groups) * rows.shape[1], 1))
    times, rng = max(swaps // len(rows), 1), np.random.default_rng(0)
    donors = rows[np.concatenate([rng.permutation(len(rows)) for _ in range(times)])]
    given, own = np.tile(fitted.probabilities(rows), (times, 1)), np.tile(rows, (times, 1))
    moves = []
    for columns in map(list, groups):
        if len(columns) == 1 and card is not None:  # only that input's tables need be read again
            before, after = (
                input_effect(card, own, columns[0], side[:, columns])[:, 0] for side in (own, donors)
            )
            risks = given[:, fitted.positive].clip(1e-12, 1 - 1e-12)
            moves.append(np.abs(sigmoid(logit(risks) + after - before) - risks).mean())
            continue
        mixed = own.copy()
        mixed[:, columns] = donors[:, columns]
        moves.append(np.abs(fitted.probabilities(mixed) - given).sum(axis=1).mean() / 2)
    return np.array(moves)


def factor_influence(fitted: FittedModel, card: Card, matrix: Floats) -> Floats:
    """Each factor's swing, less the part that only undoes what a correlated factor does."""
    groups = [
        [term.table.column for term in card.terms if term.factor == f] for f in range(len(card.factors))
    ]
    moves, scores = swings(fitted, matrix, groups), whole_scores(card, _thinned(matrix))
    scores, heaviest = scores - scores.mean(axis=0), np.argsort(-moves, kind="stable")[:_RIVALS]
    if 1 < len(heaviest) < len(scores) / 3:
        for f in heaviest.tolist():
            left = _uncancelled(scores[:, f], scores[:, heaviest[heaviest != f]])
            moves[f] *= min(left / np.sqrt(1 - _CANCELLED), 1.0)
    return moves


def _uncancelled(own: Floats, rivals: Floats) -> float:
    """The least share of its length that is left when multiples of the rivals, from 0 up, are added."""
    gram = rivals.T @ rivals
    gram += np.diag(1e-10 * gram.diagonal() + 1e-20)  # rivals may be flat, or copies of each other
    left = own + rivals @ nonnegative_least_squares(gram, -own @ rivals)
    return float(np.linalg.norm(left) / (np.linalg.norm(own) or 1.0))
