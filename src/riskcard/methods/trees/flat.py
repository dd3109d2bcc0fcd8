"""The flat tree: one or many trees in a few arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from riskcard.core.fitted import require
from riskcard.methods.trees.questions import Questions, bounds_of, starts
from riskcard.methods.trees.records import SPREAD
from riskcard.methods.trees.traversal import BLANK_BIT, DONE, LEAF, STEP, Paths, walk
from riskcard.numerics.arrays import Flags, Floats, Ints, plain
from riskcard.schema.columns import Schema

_BLOCK_CELLS = 50_000  # few enough to stay in the cache while every tree reads them


@dataclass(frozen=True, eq=False)
class Trees:
    """Each tree lists its nodes level by level. Children follow from the counts of branches, so no
    pointer is stored. A split asks its questions in turn, surrogates after the first, until one is answered.
    """

    roots: Ints
    branches: Ints  # per node; 0 for a leaf
    answers: Ints  # per node: its line of `values`, which the pure leaves of a forest share
    values: Floats  # [line, class]
    weights: Floats  # per node: its training weight; empty in an ensemble, which neither shows nor uses it
    asked: Ints  # per split: how many questions
    blanks: Ints  # per split: the branch when none is answered, or STAY or SPREAD
    questions: Questions
    inclusive: bool = False  # whether a value on a cut counts as below it
    # [node, class] in training, for a tree that is drawn
    counts: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def joined(cls, parts: Sequence["Trees"], shared_values: int = 0) -> "Trees":
        """One after another. All parts begin with the same `shared_values` lines of values."""
        nodes = starts(np.array([len(part.branches) for part in parts]))
        lines = starts(np.array([len(part.values) - shared_values for part in parts]))
        answers = [
            part.answers + line * (part.answers >= shared_values)
            for part, line in zip(parts, lines, strict=False)
        ]
        return cls(
            np.concatenate([part.roots + node for part, node in zip(parts, nodes, strict=False)]),
            np.concatenate([part.branches for part in parts]),
            np.concatenate(answers),
            np.concatenate([parts[0].values, *(part.values[shared_values:] for part in parts[1:])]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.asked for part in parts]),
            np.concatenate([part.blanks for part in parts]),
            Questions.joined([part.questions for part in parts]),
            parts[0].inclusive,
            np.concatenate([part.counts for part in parts]),
        )

    @cached_property
    def first(self) -> Ints:
        """Each node's first child."""
        advance = self.branches.copy()
        advance[self.roots] += 1
        return np.cumsum(advance) - self.branches

    @cached_property
    def paths(self) -> Paths:
        questions, is_split, asked = self.questions, self.branches > 0, starts(self.asked)
        bounds, nodes = bounds_of(questions.cuts, self.inclusive), np.flatnonzero(is_split)
        steps = np.zeros(len(is_split) + 1, dtype=STEP)
        steps["column"][:-1], steps["column"][-1] = LEAF, DONE
        steps["column"][nodes] = questions.columns[asked[:-1]]
        steps["bound"][nodes] = bounds[asked[:-1]]
        steps["first"][:-1] = np.where(is_split, self.first, self.answers)
        settled, second = self._shortcuts(nodes, asked[:-1])
        return Paths(
            steps,
            settled,
            second,
            self.branches,
            self.answers,
            plain(self.values),
            self.weights,
            np.cumsum(is_split) - 1,
            self.blanks,
            asked,
            questions.columns,
            bounds,
            questions.tables,
            questions.key_bounds(self.inclusive),
            questions.routes,
        )

    def _shortcuts(self, nodes: Ints, primaries: Ints) -> NDArray[np.uint64]:
        """`Paths.settled` and `Paths.second`, given the nodes that split and their first questions."""
        listed, second, short = (part[primaries] for part in self.questions.level_bits(BLANK_BIT))
        short &= self.branches[nodes] == 2
        others = ~listed * ((self.asked == 1) & (self.blanks >= 0))  # where no surrogate has a say
        masks = np.zeros((2, len(self.branches)), dtype=np.uint64)
        masks[0, nodes], masks[1, nodes] = (listed | others) * short, second | others * (self.blanks == 1)
        return masks

    def sums(self, matrix: Floats, wanted: Flags | None = None, trees: slice = slice(None)) -> Floats:
        """The values that each row reaches, added over the `trees` or over those in `wanted[tree, row]`."""
        sums = np.zeros((len(matrix), self.values.shape[1]))
        wanted = np.empty((0, 0), dtype=np.bool_) if wanted is None else plain(wanted, np.bool_)
        moving = np.empty((4, 200 + _BLOCK_CELLS // (10 + matrix.shape[1])), dtype=np.uint32)
        room = len(self.weights) + 1  # only a tree with weights can spread a row over its nodes
        waiting, parts = np.empty(room, dtype=np.int64), np.empty(room)
        walk(self.paths, self.roots[trees], plain(matrix), wanted, sums, moving, waiting, parts)
        return sums

    def check(self, schema: Schema, n_classes: int) -> None:
        self._check_shape()
        branches = self.branches[self.branches > 0]
        require(
            self.asked.shape == self.blanks.shape == branches.shape
            and ((self.asked > 0) & (self.asked <= len(schema.columns))).all()
            and self.asked.sum() == self.questions.columns.size,
            "a tree's splits and questions do not match",
        )
        self.questions.check(schema, np.repeat(branches, self.asked))
        require(
            ((self.blanks >= SPREAD) & (self.blanks < branches)).all(),
            "a tree sends blanks to a branch that does not exist",
        )
        require(
            self.values.shape[1:] == (n_classes,) and ((self.values >= 0) & (self.values < 1e9)).all(),
            "a tree needs a value from 0 up for each class",
        )
        require(
            self.answers.shape == self.branches.shape
            and ((self.answers >= 0) & (self.answers < len(self.values))).all(),
            "a tree's node has no values",
        )
        self._check_weights()
        require(
            not self.counts.size or self.counts.shape == (len(self.branches), n_classes),
            "a tree needs each node's counts",
        )

    def _check_shape(self) -> None:
        """Children come after their parent and within its tree, so every walk ends."""
        roots, branches, count = self.roots, self.branches, self.branches.size
        require(
            roots.ndim == branches.ndim == 1
            and len(roots)
            and roots[0] == 0
            and (np.diff(roots, append=count) > 0).all()
            and ((branches >= 0) & (branches < count)).all()
            and (np.add.reduceat(branches, roots) + 1 == np.diff(roots, append=count)).all()
            and (self.first > np.arange(count)).all(),
            "the nodes do not form trees",
        )

    def _check_weights(self) -> None:
        spreading = np.flatnonzero(self.branches)[self.blanks == SPREAD]
        if not (self.weights.shape == (0,) and len(spreading) == 0):
            require(
                self.weights.shape == self.branches.shape and (self.weights >= 0).all(),
                "a tree needs a weight from 0 up for each node",
            )
        for node in spreading:
            children = self.weights[self.first[node] :][: self.branches[node]]
            require(
                self.weights[node] > 0 and abs(children.sum() / self.weights[node] - 1) < 1e-6,
                "the weights of a tree's branches do not add up",
            )


def totals(groups: NDArray[np.integer], amounts: Floats, count: int = 0) -> Floats:
    """The sum of the amounts in each group, as floats even when there are none."""
    return np.bincount(groups, amounts, count).astype(np.float64, copy=False)


def smoothed(counts: Floats, prior: Floats, rows: float) -> Floats:
    """Class shares, as if each node held so many more rows in the proportions of `prior`."""
    counts = counts + rows * prior / prior.sum()
    return counts / counts.sum(axis=-1, keepdims=True)
