"""Growing one binary tree, level by level. CART, bagging, forests and AdaBoost all come here."""

import numpy as np

from riskcard.methods.trees.records import (
    COMPETITOR,
    ENTRIES,
    NODES,
    PRIMARY,
    STAY,
    TIE,
    UNDECIDED,
    Grown,
    GrowthRules,
    SortedRows,
    Work,
)
from riskcard.methods.trees.splitting.best_split import search_column
from riskcard.methods.trees.splitting.node_splits import follow_surrogates, take_best, write_question
from riskcard.methods.trees.splitting.partition import partition, select, send
from riskcard.methods.trees.splitting.splitmix import below
from riskcard.numerics.jit import borrowing_kernel


@borrowing_kernel
def _add_node(
    sample: SortedRows, settings: GrowthRules, work: Work, grown: Grown, start: int, stop: int, depth: int
) -> bool:
    """Append a leaf, and say whether it may be split."""
    at = grown.used[NODES]
    grown.used[NODES] += 1
    node, counts = grown.nodes[at], grown.counts[at]
    size = total = largest = 0.0
    for k in range(len(counts)):
        counts[k] = 0.0
    for row in work.order[-1, start:stop]:
        counts[sample.labels[row]] += work.mass[row]
        size += sample.weights[row]
        work.home[row] = at
    for count in counts:
        total, largest = total + count, max(largest, count)
    node.start, node.stop, node.depth, node.branches, node.blank = start, stop, depth, 0, STAY
    node.open = (
        depth < settings.max_depth
        and size >= max(settings.min_split, 2 * settings.min_leaf) - TIE
        and total - largest > settings.least_minority + TIE * total
    )
    return node.open


@borrowing_kernel
def _choose_split(sample: SortedRows, settings: GrowthRules, work: Work, grown: Grown, at: int) -> int:
    """Write the primary question and its competitors. Gives the primary's place, or −1."""
    node, counts, columns = grown.nodes[at], grown.counts[at], work.columns
    least = 0.0
    for count in counts:
        least += 1e-12 * count
    bar, best, best_gain, best_cut, tried = least, -1, 0.0, 0.0, 0
    while tried < len(columns) and (best < 0 or not 0 < settings.tried <= tried):
        if settings.tried:
            drawn = tried + below(work.random, len(columns) - tried)
            columns[tried], columns[drawn] = columns[drawn], columns[tried]
        j, tried = columns[tried], tried + 1
        rows = work.order[j, node.start : node.stop]
        gain, cut, blank, _ = search_column(
            sample, settings, work, j, rows, counts, least if settings.competitors else bar
        )
        work.scores[j] = gain
        if gain > bar:
            best, best_gain, best_cut, node.blank, bar = j, gain, cut, blank, gain * (1 + TIE)
    primary = -1
    for rank in range(1 + settings.competitors):
        j = take_best(work.scores, columns) if rank else best
        if j < 0:
            break
        gain, cut, count = best_gain, best_cut, 0
        if rank or sample.is_category[j]:
            rows = work.order[j, node.start : node.stop]
            gain, cut, _, count = search_column(sample, settings, work, j, rows, counts, least)
        role = COMPETITOR if rank else PRIMARY
        written = write_question(grown, at, role, j, gain, cut, np.int64(0).item(), work.levels[:count])
        primary, work.scores[j] = primary if rank else written, 0.0
    return primary


@borrowing_kernel
def _decide_sides(
    sample: SortedRows, settings: GrowthRules, work: Work, grown: Grown, at: int, primary: int
) -> None:
    """Rows that no question settles go with the majority. Under surrogates, a draw leaves them here."""
    node, question, side = grown.nodes[at], grown.questions[primary], work.side
    members = work.order[-1, node.start : node.stop]
    for row in members:
        side[row] = UNDECIDED
    send(members, sample.values[question.column], question, grown.entries, side, work.level_side)
    if settings.surrogates:
        follow_surrogates(sample, work, grown, at, question.column, settings.surrogates)
    weights = work.mass if settings.place_blanks else sample.weights
    balance = total = 0.0
    undecided = False
    for row in members:
        balance += weights[row] * ((side[row] == 0) - (side[row] == 1))
        total += weights[row]
        undecided |= side[row] == UNDECIDED
    if node.blank == STAY and (settings.place_blanks or abs(balance) > TIE * total):
        node.blank = balance < -TIE * total
    if undecided and node.blank != STAY:
        for row in members:
            if side[row] == UNDECIDED:
                side[row] = node.blank


@borrowing_kernel
def grow(sample: SortedRows, settings: GrowthRules, work: Work, grown: Grown) -> bool:
    """Append the tree for the rows that have `work.mass`. False if `grown.entries` ran out."""
    for row in range(len(work.mass)):
        work.side[row] = work.mass[row] > 0
        work.signed[row] = work.mass[row] if sample.labels[row] else -work.mass[row]
    count = 0
    for j in range(len(sample.order)):
        count = select(sample.order[j], work.side, work.order[j])
    for j in range(len(work.columns)):
        work.columns[j] = sample.preference[j]
    most_entries = (1 + settings.surrogates + settings.competitors) * len(work.levels)
    at, zero = grown.used[NODES] - 1, np.int64(0).item()  # a literal 0 would compile the callee a second time
    _add_node(sample, settings, work, grown, zero, count, zero)
    while (at := at + 1) < grown.used[NODES]:
        node = grown.nodes[at]
        if not node.open:
            continue
        if grown.used[ENTRIES] + most_entries > len(grown.entries):
            return False
        primary = _choose_split(sample, settings, work, grown, at)
        if primary < 0:
            continue
        _decide_sides(sample, settings, work, grown, at, primary)
        node.branches, start, depth = 2, np.int64(node.start).item(), node.depth + 1
        left, right = partition(work.order[-1, start : node.stop], work.side, work.spare)
        goes_on = _add_node(sample, settings, work, grown, start, start + left, depth)
        goes_on |= _add_node(sample, settings, work, grown, start + left, start + left + right, depth)
        for j in range(len(work.columns) if goes_on else 0):
            partition(work.order[j, start : node.stop], work.side, work.spare)
    return True
