"""Trees in the user's words: conditions, rules and pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.core.exhibits import Bars, Listing, TreeNode, TreePicture
from riskcard.methods.trees.flat import Trees
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Column, Schema
from riskcard.schema.units import with_unit

_MOST_PICTURED_NODES = 63
_MOST_LISTED_RULES = 200
_MOST_BARS = 30


@dataclass(frozen=True)
class Condition:
    """The values of one input that take a branch: some of its levels, or a range of numbers."""

    column: Column
    levels: frozenset[int]
    low: float
    high: float
    inclusive: bool  # whether the range holds its upper end, and not its lower
    blank: bool

    @classmethod
    def of(
        cls,
        column: Column,
        keys: Floats,
        routes: Ints,
        branch: int,
        inclusive: bool = False,
        blank: bool = False,
    ) -> "Condition":
        taken = np.flatnonzero(routes == branch)
        low, high, levels = np.inf, -np.inf, keys[taken]
        if np.isnan(keys[0]):
            edges = np.array([-np.inf, *keys[1:], np.inf])
            if len(taken):
                low, high = edges[taken[0]], edges[taken[-1] + 1]
            codes = np.arange(len(column.levels)) + (-1e-6 if inclusive else 1e-6)
            levels = np.flatnonzero((codes > low) & (codes < high)).astype(np.float64)
        return cls(column, frozenset(levels.astype(int).tolist()), low, high, inclusive, blank)

    def __and__(self, other: "Condition") -> "Condition":
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Condition(
            self.column, self.levels & other.levels, low, high, self.inclusive, self.blank and other.blank
        )

    def __str__(self) -> str:
        name = self.column.name
        known = self._levels() if self.column.levels else self._range()
        if not known:
            return f"{name} is blank"
        return f"{known} (or blank)" if self.blank else known

    def _levels(self) -> str:
        names = [self.column.levels[level] for level in sorted(self.levels)]
        if len(names) > 1:
            return f"{self.column.name} in {{{', '.join(names)}}}"
        return f"{self.column.name} = {names[0]}" if names else ""

    def _range(self) -> str:
        name, (above, over, under) = self.column.name, (">", "<", "≤") if self.inclusive else ("≥", "≤", "<")
        if self.low >= self.high:
            return ""
        if self.high == np.inf:
            return f"{name} {above} {self._cut(self.low)}" if self.low > -np.inf else f"{name} is known"
        lower = f"{self._cut(self.low)} {over} " if self.low > -np.inf else ""
        return f"{lower}{name} {under} {self._cut(self.high)}"

    def _cut(self, value: float) -> str:
        return with_unit(value, self.column.unit) if self.column.unit else f"{value:,.10g}"


@dataclass(frozen=True)
class Rule:
    tree: int
    conditions: str
    rows: float
    probabilities: Floats


def _children(trees: Trees, schema: Schema, node: int, name_blanks: bool) -> Iterator[tuple[int, Condition]]:
    if trees.branches[node]:
        split = trees.paths.splits[node]
        question = trees.paths.asked[split]
        column, table = schema.columns[trees.questions.columns[question]], trees.questions.table(question)
        for branch in range(trees.branches[node]):
            blank = name_blanks and trees.blanks[split] == branch
            yield trees.first[node] + branch, Condition.of(column, *table, branch, trees.inclusive, blank)


def leaf_rules(trees: Trees, schema: Schema, name_blanks: bool) -> Iterator[Rule]:
    """A rule for each leaf that has a say, with one condition per input."""
    for tree, root in enumerate(trees.roots.tolist()):
        waiting: list[tuple[int, dict[str, Condition]]] = [(root, {})]
        while waiting:
            node, path = waiting.pop()
            values = trees.values[trees.answers[node]]
            if not trees.branches[node] and values.any():
                conditions = " and ".join(map(str, path.values())) or "always"
                yield Rule(tree, conditions, float(trees.weights[node]), values / values.sum())
            for child, condition in reversed([*_children(trees, schema, node, name_blanks)]):
                name = condition.column.name
                waiting.append((child, path | {name: condition & path.get(name, condition)}))


def rules_listing(rules: Sequence[Rule], classes: Sequence[str], caption: str) -> Listing:
    if len(rules) > _MOST_LISTED_RULES:
        caption += f" These are the {_MOST_LISTED_RULES} of {len(rules):,} that cover the most rows."
        rules = sorted(rules, key=lambda rule: -rule.rows)[:_MOST_LISTED_RULES]
    rows = [(rule.conditions, f"{rule.rows:,.0f}", *rule.probabilities.tolist()) for rule in rules]
    return Listing("Rules", caption, ["When", "Rows", *(f"P({label})" for label in classes)], rows)


def picture(trees: Trees, schema: Schema, classes: Sequence[str], name_blanks: bool) -> TreePicture:
    """The first tree or, of a large one, the splits that hold the most rows."""
    shown: dict[int, list[tuple[int, Condition]]] = {}
    closed, room = {0} if trees.branches[0] else set(), _MOST_PICTURED_NODES - 1
    while fitting := [node for node in sorted(closed) if trees.branches[node] <= room]:
        node = max(fitting, key=lambda node: trees.weights[node])
        shown[node] = [*_children(trees, schema, node, name_blanks)]
        closed = closed - {node} | {child for child, _ in shown[node] if trees.branches[child]}
        room -= len(shown[node])

    def drawn(node: int, condition: str) -> TreeNode:
        values = trees.values[trees.answers[node]]
        children = [drawn(child, str(condition)) for child, condition in shown.get(node, [])]
        label, counts = classes[values.argmax()], trees.counts[node].tolist() if trees.counts.size else ()
        return TreeNode(
            condition, label, float(trees.weights[node]), values.tolist(), children, counts, int(node) + 1
        )

    caption = (
        "Each node counts its training rows. The model's figure for a leaf allows for how few they may be."
    )
    if closed:
        caption += " The tree is too large to draw whole: these are the splits that hold the most rows."
    if len(trees.roots) > 1:
        caption += f" This is the first of {len(trees.roots)} trees, which vote."
    return TreePicture("The tree", caption, classes, drawn(0, ""))


def importance_bars(importances: Floats, schema: Schema, caption: str) -> list[Bars]:
    """None where no input is used."""
    used = [j for j in np.argsort(-importances, kind="stable")[:_MOST_BARS] if importances[j] > 0]
    shares = [float(importances[j] / importances.sum()) for j in used]
    return (
        [Bars("Importance of the inputs", caption, [schema.names[j] for j in used], shares)] if used else []
    )
