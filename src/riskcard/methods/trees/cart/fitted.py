"""A fitted CART: the tree, the splits that lost, and the cost-complexity table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from riskcard.core.exhibits import Exhibit, Listing
from riskcard.core.fitted import require
from riskcard.methods.trees.fitted import ReadableFit
from riskcard.methods.trees.questions import Questions, starts
from riskcard.methods.trees.wording import Condition
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Schema

_MOST_LISTED = 100


@dataclass(frozen=True)
class Split:
    """One question that a node asks, or might have asked."""

    node: int  # counted level by level, from 0 at the root
    role: Literal["primary", "competitor", "surrogate"]
    input: str
    condition: str  # what sends a row to the node's first child
    cut: float | None
    score: float  # the impurity removed or, for a surrogate, the share of rows that it sends the same way


@dataclass(frozen=True)
class Subtree:
    """A line of the cp table. Errors are shares of the root's."""

    cp: float
    splits: int
    error: float
    cv_error: float | None


@dataclass(frozen=True, eq=False)
class CARTFit(ReadableFit):
    blank_rule: ClassVar[str] = "A blank follows the first surrogate split it can, and else the majority."
    importance: ClassVar[str] = "Each input's share of the impurity removed, as a split or as a surrogate."

    cp: float
    cp_table: tuple[Subtree, ...]
    scores: Floats  # per question of the tree
    competitor_counts: Ints  # per split
    competitors: Questions
    competitor_scores: Floats

    def check(self, schema: Schema, n_classes: int) -> None:
        super().check(schema, n_classes)
        counts = self.competitor_counts
        require(
            self.scores.shape == self.trees.questions.columns.shape
            and counts.shape == self.trees.asked.shape
            and ((counts >= 0) & (counts < len(schema.columns))).all()
            and self.competitor_scores.shape == (counts.sum(),),
            "the scores do not match the splits",
        )
        self.competitors.check(schema, np.full(counts.sum(), 2))

    def splits(self, schema: Schema, most_nodes: int | None = None) -> list[Split]:
        def described(node: int, role: str, questions: Questions, scores: Floats, at: int) -> Split:
            column, (keys, routes) = schema.columns[questions.columns[at]], questions.table(at)
            cut = float(keys[-1]) if np.isnan(keys[0]) else None
            condition = str(Condition.of(column, keys, routes, 0))
            return Split(node, role, column.name, condition, cut, float(scores[at]))  # type: ignore[arg-type]

        asked, rivals, own = starts(self.trees.asked), starts(self.competitor_counts), self.trees.questions
        splits = []
        for i, node in enumerate(np.flatnonzero(self.trees.branches)[:most_nodes].tolist()):
            splits.append(described(node, "primary", own, self.scores, asked[i]))
            for at in range(rivals[i], rivals[i + 1]):
                splits.append(described(node, "competitor", self.competitors, self.competitor_scores, at))
            for at in range(asked[i] + 1, asked[i + 1]):
                splits.append(described(node, "surrogate", own, self.scores, at))
        return splits

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        exhibits = [*super().exhibits(schema, classes), self._cp_listing()]
        if splits := self.splits(schema, most_nodes=7):
            caption = (
                "The first splits, counted level by level. Competitors are the next best splits, scored by "
                "the impurity removed. Surrogates stand in for blanks, scored by their agreement."
            )
            rows = [(str(split.node + 1), split.role, split.condition, split.score) for split in splits]
            exhibits.append(Listing("Splits", caption, ["Node", "Role", "First branch", "Score"], rows))
        return exhibits

    def _cp_listing(self) -> Listing:
        lines = self.cp_table[:_MOST_LISTED]
        width = 3 + any(line.cv_error is not None for line in lines)
        return Listing(
            "Cost and complexity",
            f"Errors are shares of those made with no split. The tree is pruned at cp = {self.cp:.3g}.",
            ["cp", "Splits", "Training error", "Cross-validated error"][:width],
            [(line.cp, str(line.splits), line.error, line.cv_error or 0.0)[:width] for line in lines],
        )
