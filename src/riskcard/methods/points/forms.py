"""The two forms of card: a lender's table of bins, and a bedside score of rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskcard.core.points import Binned, PointsTable, Rule, Scale
from riskcard.methods.points.grid import Grid
from riskcard.methods.points.objective import Objective, objective
from riskcard.methods.points.selection import NO_STEP, Candidates, Limits, Question, bins_of, signed_rows
from riskcard.numerics.arrays import Floats, Ints, logit, plain, sigmoid
from riskcard.numerics.newton import newton
from riskcard.numerics.nonnegative import nonnegative_least_squares

_TABLE_LIMITS = Limits(questions=60, inputs=15, steps=5, least_gain=0.0007)
_LEAST_RULE_GAIN = 0.001
_MOST_STRETCH = 4.0
# Rows. A few rules must stand in for the inputs that they leave out, so they lean more on the real ones.
_TABLE_IMAGINES, _RULES_IMAGINE = 400.0, 100.0


@dataclass(frozen=True, eq=False)
class Lesson:
    """What the risk model says of the training rows."""

    log_odds: Floats
    weights: Floats

    def line(self, totals: Floats, slope: float, free: bool) -> tuple[float, float]:
        """The intercept, and the slope if `free`, of least log loss against its risks."""
        weights, risks = self.weights / self.weights.sum(), sigmoid(self.log_odds)
        mean = weights @ totals
        design = plain(np.column_stack([np.ones(len(totals)), slope * (totals - mean)]))
        start = np.array([logit(np.clip(weights @ risks, 1e-15, 1 - 1e-15)), 1.0])
        held = np.array([0.0, 1e-10 if free else 1e7])  # the precision with which the stretch stays at 1
        level, stretch = newton(design, risks, weights, np.diag(held), held, start, 1e-16, 100)[0].tolist()
        if not 1 / _MOST_STRETCH <= stretch <= _MOST_STRETCH:  # above all, it must never turn round
            return self.line(totals, slope * min(max(stretch, 1 / _MOST_STRETCH), _MOST_STRETCH), free=False)
        slope *= stretch if free else 1.0
        return float(level - slope * mean), slope


def lenders_table(grids: Sequence[Grid], lesson: Lesson, scale: Scale) -> PointsTable:
    goal = objective(grids, lesson.log_odds, lesson.weights, _TABLE_IMAGINES)
    candidates = Candidates(grids, goal)
    asked = _with_bins_of_their_own(
        [candidates.asked[k] for k in candidates.forward(_TABLE_LIMITS)[0]], grids
    )
    rows = signed_rows(asked, grids, goal)
    values = _signed_least_squares(rows, goal) @ rows
    parts = np.split(values, goal.starts[1:-1])[: len(grids)]
    # Fitting by squares leaves the spread a little off, for the log loss.
    log_odds = sum((part[grid.places] for grid, part in zip(grids, parts, strict=True)), 0 * lesson.weights)
    stretch = lesson.line(log_odds, 1.0, free=True)[1]
    kept, totals = [], np.zeros(len(lesson.weights))
    for grid, part in zip(grids, parts, strict=True):
        points = _whole_points(part * stretch / scale.slope, grid)
        if points.any() or grid.given:
            starts = np.arange(grid.binned.ordinary)
            starts = starts if grid.given else starts[np.diff(points[starts], prepend=-1) != 0]
            kept.append(_merged(grid, starts, points))
            totals += points[grid.places]
    start = (lesson.line(totals, scale.slope, free=False)[0] - scale.intercept) / scale.slope
    return PointsTable(_weightiest_first(kept), scale.intercept, scale.slope, start, scale)


def bedside_score(grids: Sequence[Grid], lesson: Lesson, most: int) -> PointsTable:
    candidates = Candidates(grids, objective(grids, lesson.log_odds, lesson.weights, _RULES_IMAGINE))
    chosen, sizes, slope = candidates.whole_numbers(
        *candidates.forward(Limits(most, most, most, _LEAST_RULE_GAIN))
    )
    asked = [candidates.asked[k] for k in chosen]
    kept, rules, totals = [], [], np.zeros(len(lesson.weights))
    for g, grid in enumerate(grids):
        own = sorted(
            ((q, size) for q, size in zip(asked, sizes.tolist(), strict=True) if q.grid == g),
            key=lambda pair: (pair[0].step == NO_STEP, pair[0].step, pair[0].specials),
        )
        if not own:
            continue
        starts = np.unique([0, *(q.step for q, _ in own if q.step != NO_STEP)])
        points, sources = np.zeros(len(grid.shares), dtype=np.int64), _sources(grid, starts).tolist()
        for question, size in own:
            bins, sign = _rarer_answer(question, grid)
            points[bins] += sign * size
            rules.append(
                Rule(grid.binned.column, tuple(k for k, s in enumerate(sources) if s in bins), sign * size)
            )
        kept.append(_merged(grid, starts, points))
        totals += points[grid.places]
    inputs = _weightiest_first(kept)
    rules.sort(key=lambda rule: [own.column for own in inputs].index(rule.column))
    return PointsTable(inputs, *lesson.line(totals, slope, free=bool(rules)), rules=tuple(rules))


def _with_bins_of_their_own(chosen: Sequence[Question], grids: Sequence[Grid]) -> list[Question]:
    """The chosen steps and the user's; and for each blank or code of those inputs, a move either way."""
    asked = []
    for g, grid in enumerate(grids):
        steps = range(1, grid.binned.ordinary) if grid.given else {q.step for q in chosen if q.grid == g}
        asked += [Question(g, k, (), grid.signs[k - 1]) for k in sorted(steps) if k > 0 and grid.signs[k - 1]]
        if steps or grid.given:
            asked += [Question(g, NO_STEP, (k,), sign) for k in grid.specials for sign in (1.0, -1.0)]
    return asked


def _signed_least_squares(rows: Floats, goal: Objective) -> Floats:
    """Coefficients of 0 or more. A trace of ridge settles which of two opposite moves is made."""
    gram = rows @ goal.gram @ rows.T
    ridge = np.diag(1e-6 * gram.diagonal().clip(0) + 1e-12)
    return nonnegative_least_squares(gram + ridge, rows @ goal.target)


def _whole_points(values: Floats, grid: Grid) -> Ints:
    """From 0 in the worst bin. A blank, code or level that training never saw gets the average."""
    unseen = (grid.shares == 0) & (np.arange(len(values)) >= grid.binned.ordinary)
    points = np.floor(values - values[~unseen].min() + 0.5 + 1e-7)
    return np.where(unseen, np.floor(grid.shares @ points + 0.5 + 1e-7), points).astype(np.int64)


def _rarer_answer(question: Question, grid: Grid) -> tuple[list[int], int]:
    """Yes is made the rarer answer, so that what training never saw goes with most rows."""
    bins = bins_of(question, grid)
    lead = grid.shares[bins].sum() - 0.5
    if question.step == NO_STEP or lead < -1e-9 or (lead < 1e-9 and question.sign > 0):
        return bins, int(question.sign)
    return [k for k in (*range(grid.binned.ordinary), *grid.specials) if k not in bins], -int(question.sign)


def _sources(grid: Grid, starts: Ints) -> Ints:
    """For each merged bin, the first of its fine ones."""
    return np.append(starts, np.arange(grid.binned.ordinary, len(grid.shares)))


def _merged(grid: Grid, starts: Ints, points: Ints) -> Binned:
    """With ordinary bins that begin only at `starts`."""
    fine = grid.binned
    return replace(
        fine,
        cuts=() if fine.groups else tuple(fine.cuts[k - 1] for k in starts[1:].tolist()),
        groups=tuple((np.searchsorted(starts, fine.groups, side="right") - 1).tolist()),
        points=tuple(points[_sources(grid, starts)].tolist()),
    )


def _weightiest_first(kept: Sequence[Binned]) -> tuple[Binned, ...]:
    return tuple(sorted(kept, key=lambda own: min(own.points) - max(own.points)))
