"""A tree as a short set of rules that vote.

Each path to a leaf is a rule. It loses the conditions that it does no worse without, and is then kept
only if the other rules would miss it. Each rule is stored as a tree with one path, so that the
same walk predicts with it.
"""

from dataclasses import dataclass

import numpy as np

from riskcard.methods.trees.c45.pruning import Confidence
from riskcard.methods.trees.c45.rule_pruning import Bits, generalise
from riskcard.methods.trees.flat import smoothed, totals
from riskcard.methods.trees.nodes import Node
from riskcard.methods.trees.questions import bounds_of
from riskcard.methods.trees.records import TIE, SortedRows
from riskcard.numerics.arrays import Flags, Floats, Ints

_ROWS_PER_CONDITION = 0.25  # that a rule must put right, to be worth reading
_DEFAULT_SAY = 1e-9  # so the default counts only where no rule applies


@dataclass(frozen=True)
class _Condition:
    column: int
    cut: float | None  # None for a category
    branch: int  # the side of the cut, or the level

    def met(self, values: Floats) -> Flags:
        cells = values[self.column]
        if self.cut is None:
            return cells == self.branch
        bound = bounds_of(np.array(self.cut), inclusive=True)
        return cells >= bound if self.branch else cells < bound


@dataclass(frozen=True, eq=False)
class _Rule:
    conditions: list[_Condition]
    rows: Ints
    weight: float
    vote: Floats  # the class shares of its rows, times its confidence


def rule_set(root: Node, sample: SortedRows, weights: Floats, confidence: Confidence) -> list[Node]:
    """The rules, surest first, and last the default."""
    prior = totals(sample.labels, weights)
    rules = _candidates(root, sample, weights, confidence, prior)
    rules, uncovered = _selected(rules, sample, weights, prior)
    rest = totals(sample.labels[uncovered], weights[uncovered], len(prior))
    return [*map(_as_tree, rules), Node(rest.sum(), _DEFAULT_SAY * smoothed(rest, prior, len(prior)))]


def _paths(root: Node) -> list[tuple[list[_Condition], int]]:
    """The conditions that lead to each leaf with rows, and its class."""
    paths, waiting = [], [(root, list[_Condition]())]
    while waiting:
        node, path = waiting.pop()
        if path and not node.children and node.weight:
            paths.append((path, int((node.values >= node.values.max() - TIE).argmax())))
        levels = {route: int(level) for level, route in node.table}
        for branch, child in enumerate(node.children):
            cut, branch = (None, levels[branch]) if levels else (node.cut, branch)
            waiting.append((child, [*path, _Condition(node.column, cut, branch)]))
    return paths


def _candidates(
    root: Node, sample: SortedRows, weights: Floats, confidence: Confidence, prior: Floats
) -> list[_Rule]:
    paths = _paths(root)
    distinct = dict.fromkeys(condition for path, _ in paths for condition in path)
    numbers = {condition: i for i, condition in enumerate(distinct)}
    meeting: Bits = np.zeros((len(numbers), -(-len(weights) // 64)), dtype=np.uint64)
    for condition, i in numbers.items():
        packed = np.packbits(condition.met(sample.values), bitorder="little")
        meeting[i].view(np.uint8)[: len(packed)] = packed
    rules = {}
    for path, label in paths:
        conditions = np.array([numbers[condition] for condition in path])
        kept = np.ones(len(path), dtype=np.bool_)
        generalise(meeting, conditions, kept, sample.labels, weights, label, confidence)
        covered = np.bitwise_and.reduce(meeting[conditions[kept]]).view(np.uint8)
        rows = np.flatnonzero(np.unpackbits(covered, bitorder="little").view(np.bool_))
        counts = totals(sample.labels[rows], weights[rows], len(prior))
        shares = smoothed(counts, prior, len(prior))
        rule = _Rule([path[i] for i in np.flatnonzero(kept)], rows, counts.sum(), shares * shares.max())
        rules[frozenset(rule.conditions)] = rule

    def merit(rule: _Rule) -> tuple[float, ...]:
        places = sum(np.argsort(sample.preference)[condition.column] for condition in rule.conditions)
        return round(rule.vote.max(), 9), round(rule.weight, 9), -len(rule.conditions), -places

    return sorted(rules.values(), key=merit, reverse=True)


def _selected(
    rules: list[_Rule], sample: SortedRows, weights: Floats, prior: Floats
) -> tuple[list[_Rule], Flags]:
    """Drop rules, the least sure first. Also gives the rows that no rule then covers.

    While rules are judged, a row with none gets the class shares of the whole table.
    """
    votes = np.tile(_DEFAULT_SAY * prior / prior.sum(), (len(weights), 1))
    for rule in rules:
        votes[rule.rows] += rule.vote

    def right(votes: Floats, rows: Ints) -> float:
        winners = votes >= votes.max(axis=1, keepdims=True) - TIE / 100
        return float(
            weights[rows] @ (winners[np.arange(len(rows)), sample.labels[rows]] / winners.sum(axis=1))
        )

    kept, uncovered = [], np.ones(len(weights), dtype=np.bool_)
    for rule in reversed(rules):
        current = votes[rule.rows]
        worth = right(current, rule.rows) - right(current - rule.vote, rule.rows)
        alone = weights[rule.rows] @ (current.sum(axis=1) < rule.vote.sum() + 2 * _DEFAULT_SAY)
        # A rule that alone covers most of its rows gives them their probabilities, whatever the class.
        if worth > _ROWS_PER_CONDITION * len(rule.conditions) + TIE or alone > rule.weight / 2 + TIE:
            kept.append(rule)
            uncovered[rule.rows] = False
        else:
            votes[rule.rows] -= rule.vote
    return kept[::-1], uncovered


def _as_tree(rule: _Rule) -> Node:
    """A row that fails a condition, or is blank there, ends at a node with no vote."""
    node, silent = Node(rule.weight, rule.vote), np.zeros_like(rule.vote)
    for condition in reversed(rule.conditions):
        parent = Node(rule.weight, silent, condition.column, children=[node])
        if condition.cut is None:
            parent.table = [(condition.branch, 0)]
        else:
            parent.cut = condition.cut
            parent.children.insert(1 - condition.branch, Node(0.0, silent))
        node = parent
    return node
