"""Writing down a node's questions: the primary split, its competitors and its surrogates."""

import math

from riskcard.methods.trees.records import (
    ENTRIES,
    QUESTIONS,
    SURROGATE,
    TIE,
    UNDECIDED,
    Grown,
    Records,
    SortedRows,
    Work,
)
from riskcard.methods.trees.splitting.best_split import count_known
from riskcard.methods.trees.splitting.partition import send
from riskcard.methods.trees.splitting.surrogates import add_sides, mimic_cut, mimic_subset
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.jit import borrowing_kernel


@borrowing_kernel
def take_best(scores: Floats, columns: Ints) -> int:
    """The column with the highest score above 0, or −1. The earliest in `columns` wins a tie."""
    best, bar = -1, 0.0
    for j in columns:
        if scores[j] > bar:
            best, bar = j, scores[j] * (1 + TIE)
    return best


@borrowing_kernel
def write_question(
    grown: Grown, node: int, role: int, j: int, score: float, cut: float, flipped: int, levels: Records
) -> int:
    """A flipped cut is written as a table of two ranges, which is how a stored tree holds it."""
    at, start = grown.used[QUESTIONS], grown.used[ENTRIES]
    question, entries = grown.questions[at], grown.entries[start:]
    question.node, question.role, question.column, question.flipped = node, role, j, flipped
    question.cut, question.score, question.adjusted = cut, score, 0.0
    question.start, question.entries = start, len(levels) + 2 * flipped
    for i in range(len(levels)):
        entries[i].key, entries[i].route = levels[i].code, levels[i].side
    if flipped:
        entries[0].key, entries[0].route = math.nan, 1
        entries[1].key, entries[1].route = cut, 0
    grown.used[QUESTIONS] += 1
    grown.used[ENTRIES] += question.entries
    return at


@borrowing_kernel
def follow_surrogates(
    sample: SortedRows, work: Work, grown: Grown, node: int, primary: int, wanted: int
) -> None:
    """Write the best surrogates that beat going with the majority, and send undecided rows by them."""
    start, stop = grown.nodes[node].start, grown.nodes[node].stop
    members, lean, sides = work.order[-1, start:stop], work.lean, work.sides
    undecided = False
    for row in members:
        lean[row] = 0.0 if work.side[row] == UNDECIDED else sample.weights[row] * (1.0 - 2.0 * work.side[row])
        undecided |= work.side[row] == UNDECIDED
    sides[0] = sides[1] = 0.0
    add_sides(members, lean, 1.0, sides)
    left, right = sides[0], sides[1]
    majority, n_columns = max(left, right), len(work.columns)
    # Each column is scored in turn; then the best are visited again, since only one's levels are at hand.
    for turn in range(n_columns + wanted):
        j = turn if turn < n_columns else take_best(work.scores, work.columns)
        if j < 0:
            break
        work.scores[j] = 0.0
        rows, column = work.order[j, start:stop], sample.values[j]
        known = count_known(rows, column)
        if j == primary or known < 2:
            continue
        sides[0], sides[1] = left, right
        add_sides(rows[known:], lean, -1.0, sides)
        cut, flipped, count = math.nan, 0, 0
        if sample.is_category[j]:
            agreeing, count = mimic_subset(rows[:known], column, lean, sides, work.levels)
        else:
            agreeing, cut, flipped = mimic_cut(rows[:known], column, lean, sides)
        if turn < n_columns:
            work.scores[j] = agreeing if agreeing > majority * (1 + TIE) else 0.0
            continue
        share = agreeing / (left + right)
        at = write_question(grown, node, SURROGATE, j, share, cut, flipped, work.levels[:count])
        grown.questions[at].adjusted = (agreeing - majority) / (left + right - majority)
        if undecided:
            send(members, column, grown.questions[at], grown.entries, work.side, work.level_side)
