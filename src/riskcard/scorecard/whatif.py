"""The smallest change to a client's inputs that would put it in a lower band.

A change's size is the sum, over the inputs it moves, of the distance in standard deviations; another level
of a category counts as one. The model describes association, so making the change need not have that effect.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from riskcard.core.card import Card
from riskcard.core.fitted import FittedModel
from riskcard.numerics.arrays import Flags, Floats, Ints, logit
from riskcard.schema.columns import Column
from riskcard.schema.frame import UNSEEN
from riskcard.scorecard.bands import BandScale
from riskcard.scorecard.reasons import input_effect
from riskcard.scorecard.shares import clear_interactions, telling_inputs
from riskcard.scorecard.ties import Ties

_LEAST_STEPS = 30  # across a span; a step is a power of ten, so there are up to 300
_HAIR = 1e-9  # of log-odds, so that rounding cannot leave a risk on the cut
_MOST_CELLS = 2_000_000  # tried at once


def step_size(column: Column, values: Floats, span: float) -> float:
    """The finest change worth making in a span; at least 1 where training and `values` are all whole."""
    if column.levels or not span:
        return 1.0
    step = 10.0 ** np.floor(np.log10(span / _LEAST_STEPS))
    seen = np.append(values[~np.isnan(values)], [column.low, column.high, 2 * column.typical])
    return float(max(step, 1.0) if (seen == seen.round()).all() else step)


def _choices(column: Column, values: Floats, relative: bool) -> Floats:
    """Round values within the training range, and its two ends.

    A step that is fine for a large client would double a small one's ratio, so `relative` adds finer ones.
    """
    step = step_size(column, values, column.high - column.low)
    multiples = np.arange(np.ceil(column.low / step), np.floor(column.high / step) + 1) * step
    multiples = multiples.round(1 - int(np.log10(step))).clip(column.low, column.high)
    if relative and not column.levels:
        steps = {step_size(column, values, (column.high - column.low) / finer) for finer in (10, 100)}
        small = np.concatenate([(np.arange(100) * own).round(1 - int(np.log10(own))) for own in steps])
        multiples = np.append(multiples, small.clip(column.low, column.high))
    return np.union1d(multiples + 0.0, [column.low, column.high])


@dataclass(frozen=True, eq=False)
class _Lever:
    """One input, or source of a derived one, that may be changed."""

    fitted: FittedModel
    ties: Ties
    position: int
    choices: Floats
    real: Floats  # the rows as they are

    @property
    def start(self) -> Floats:
        return self.real[:, self.position]

    @cached_property
    def _sure(self) -> Card | None:
        """The card without the interactions that may be chance, if it has any."""
        card = self.fitted.card
        if card is None or self.ties.following(self.position) or (clear := clear_interactions(card)).all():
            return None
        return replace(card, products=tuple(compress(card.products, clear)))

    def distance(self, rows: Ints, values: Floats) -> Floats:
        """[row, value]. Replacing a blank, a code or a new level is no action, so it is out of reach."""
        column, start = self.ties.columns[self.position], self.start[rows, None]
        start = column.amounts(start)
        gap = np.abs(values - start) / (column.spread or 1.0)
        gap = np.sign(gap) if column.kind == "category" else gap
        if self._sure is not None:  # nor is a move advice if only a doubtful interaction speaks for it
            new, old = (input_effect(self._sure, self.real[rows], self.position, x) for x in (values, start))
            gap = np.where(new > old + _HAIR, np.inf, gap)
        return np.where(np.isnan(start) | (bool(column.levels) & (start == UNSEEN)), np.inf, gap)

    def log_odds(self, state: Floats, now: Floats, values: Floats) -> Floats:
        """[row, value]: where setting this input would take rows whose log-odds are `now`."""
        j = self.position
        if self.ties.following(j):
            values = np.broadcast_to(values, (len(state), values.shape[1]))
            parts = np.array_split(np.arange(len(state)), -(-values.size * state.shape[1] // _MOST_CELLS))
            return now[:, None] + np.concatenate([self._shift(state[k], values[k]) for k in parts if len(k)])
        if (card := self.fitted.card) is not None:
            rest = now[:, None] - input_effect(card, state, j, state[:, j : j + 1])
            return rest + input_effect(card, state, j, values)
        tried = np.repeat(state, values.shape[1], axis=0)
        tried[:, j] = np.broadcast_to(values, (len(state), values.shape[1])).ravel()
        return _log_odds(self.fitted, tried).reshape(len(state), -1)

    def _shift(self, state: Floats, values: Floats) -> Floats:
        """With what is derived moving too. A value that blanks any of that, as 0 may, is out of reach."""
        moved = self.ties.moved_by(self.position)
        log_odds: Callable[[Floats], Floats] = partial(_log_odds, self.fitted)
        if (card := self.fitted.card) is not None:
            terms = tuple(term for term in card.terms if term.table.column in moved)
            products = tuple(p for p in card.products if p.left.column in moved or p.right.column in moved)
            log_odds = replace(card, terms=terms, products=products).log_odds
        tried = np.repeat(state.T, values.shape[1], axis=1).T  # each column in one piece
        blank = np.isnan(tried[:, moved])
        tried[:, self.position] = values.ravel()
        self.ties.settle(tried, self.ties.following(self.position))
        inputs = len(self.fitted.schema.columns)
        found = np.where((np.isnan(tried[:, moved]) > blank).any(axis=1), np.inf, log_odds(tried[:, :inputs]))
        return found.reshape(values.shape) - log_odds(state[:, :inputs])[:, None]

    def set(self, state: Floats, rows: Ints, values: Floats) -> None:
        state[rows, self.position] = values
        if formulas := self.ties.following(self.position):
            state[rows] = self.ties.settle(state[rows], formulas)


def _log_odds(fitted: FittedModel, wide: Floats) -> Floats:
    matrix = wide[:, : len(fitted.schema.columns)]
    if (card := fitted.card) is not None:
        return card.log_odds(matrix)
    return logit(fitted.probabilities(matrix)[:, fitted.positive].clip(1e-12, 1 - 1e-12))


def _telling(fitted: FittedModel) -> set[int]:
    """The inputs worth changing, which leaves out those of a factor with no evidence."""
    if (card := fitted.card) is None or card.points is not None:
        return set(range(len(fitted.schema.columns)))
    return set(telling_inputs(card))


def lower_band(
    fitted: FittedModel, matrix: Floats, scale: BandScale, actionable: Sequence[str], ties: Ties | None = None
) -> tuple[Floats, Flags]:
    """The rows with their changes made, and which of them reach a lower band.

    A row that does not is left at the lowest risk found, or unchanged if it is in the lowest band already.
    With `ties`, the matrix is a wide one.
    """
    ties, telling = ties or Ties(fitted.schema), _telling(fitted)
    levers = [
        _Lever(
            fitted,
            ties,
            j,
            _choices(ties.columns[j], matrix[:, j], bool(ties.following(j)))[None],
            matrix,
        )
        for j in dict.fromkeys(map(ties.position, actionable))
        if j is not None and telling.intersection(ties.moved_by(j))
    ]
    band = scale.place(fitted.probabilities(matrix[:, : len(fitted.schema.columns)])[:, fitted.positive])
    goal = logit(np.array([0.0, *scale.cuts]))[band] - _HAIR
    changed, reached = _descend(fitted, matrix, levers, goal, np.flatnonzero(band))
    if len(rows := np.flatnonzero(reached)):
        for lever in levers:
            lever.set(changed, rows, _take_back(lever, changed[rows], rows, goal[rows]))
    return changed, reached


def _descend(
    fitted: FittedModel, matrix: Floats, levers: list[_Lever], goal: Floats, rows: Ints
) -> tuple[Floats, Flags]:
    """Keep making the move that lowers the risk most for its size, noting the cheapest way to finish."""
    state, best = matrix.copy(), matrix.copy()
    spent, least = np.zeros((len(levers), len(matrix))), np.full(len(matrix), np.inf)
    while len(rows):
        here, each, so_far = state[rows], np.arange(len(rows)), spent[:, rows]
        now, steepest = _log_odds(fitted, here), np.zeros(len(rows))
        for k, lever in enumerate(levers):
            log_odds, distance = lever.log_odds(here, now, lever.choices), lever.distance(rows, lever.choices)
            extra = distance - so_far[k, :, None]
            total = extra + so_far.sum(axis=0)[:, None]
            finishes = log_odds < goal[rows, None]
            pick = np.where(finishes, total, np.inf).argmin(axis=1)
            won = finishes[each, pick] & (total[each, pick] < least[rows])
            least[rows[won]], best[rows[won]] = total[each, pick][won], here[won]
            lever.set(best, rows[won], lever.choices[0, pick[won]])
            drop = now[:, None] - log_odds
            worth = ~finishes & (drop > _HAIR) & (total < least[rows, None])
            # The exponent prefers the longest of equally steep moves, which crosses a straight line at once.
            slope = np.where(worth, drop, 0.0) / np.maximum(extra, _HAIR) ** 0.999
            pick = slope.argmax(axis=1)
            won = slope[each, pick] > steepest
            steepest[won] = slope[each, pick][won]
            state[rows[won]], spent[:, rows[won]] = here[won], so_far[:, won]
            lever.set(state, rows[won], lever.choices[0, pick[won]])
            spent[k, rows[won]] = distance[each, pick][won]
        rows = rows[steepest > 0]
    reached = np.isfinite(least)
    return np.where(reached[:, None], best, state), reached


def _take_back(lever: _Lever, changed: Floats, rows: Ints, goal: Floats) -> Floats:
    """The value nearest the real one that still reaches the goal, now that the other inputs have moved."""
    now, start = _log_odds(lever.fitted, changed), lever.start[rows]
    enough = lever.log_odds(changed, now, lever.choices) < goal[:, None]
    nearest = np.where(enough, lever.distance(rows, lever.choices), np.inf).argmin(axis=1)
    needless = lever.log_odds(changed, now, start[:, None])[:, 0] < goal
    return np.where(needless, start, lever.choices[0, nearest])
