"""The room that the compiled engine grows binary trees in, and their way out of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from riskcard.core.training import Training
from riskcard.methods.trees import records
from riskcard.methods.trees.flat import Trees
from riskcard.methods.trees.questions import Questions
from riskcard.methods.trees.records import Grown, GrowthRules, Records, SortedRows, Work
from riskcard.numerics.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Growth:
    """Trees as the engine left them."""

    nodes: Records
    counts: Floats
    questions: Records
    entries: Records

    @property
    def tree_of_node(self) -> Ints:
        return np.cumsum(self.nodes["depth"] == 0) - 1

    def trees(self, answers: Ints, values: Floats, weights: Floats, splitting: Flags | None = None) -> Trees:
        """As flat trees. If only some nodes are `splitting`, the arrays describe those that then remain."""
        nodes, questions = self.nodes, self.questions
        branches, kept = nodes["branches"].astype(np.int64), np.ones(len(nodes), dtype=np.bool_)
        if splitting is None:
            splitting = branches > 0
        else:
            kept, branches = self.remaining(splitting), 2 * splitting
            questions = questions[splitting[questions["node"]] & (questions["role"] != records.COMPETITOR)]
        return Trees(
            np.flatnonzero(nodes["depth"][kept] == 0),
            branches[kept],
            answers,
            values,
            weights,
            np.bincount(questions["node"], minlength=len(nodes))[splitting],
            nodes["blank"][splitting].astype(np.int64),
            Questions.of_records(questions, self.entries),
        )

    def remaining(self, splitting: Flags) -> Flags:
        """The nodes of a single tree that are left when only these split."""
        return np.append(True, np.repeat(splitting[self.nodes["branches"] > 0], 2))


class Grower:
    """Owns one thread's scratch space, with room for `most_nodes` in a call."""

    def __init__(self, data: Training, sample: SortedRows, settings: GrowthRules, most_nodes: int) -> None:
        (n_columns, n_rows), n_classes = sample.values.shape, data.n_classes
        n_levels = int(data.schema.level_counts.max(initial=1)) + 1
        most_questions = (most_nodes // 2 + 1) * (1 + settings.surrogates + settings.competitors)
        self.work = Work(
            order=np.empty_like(sample.order),
            spare=np.empty(n_rows, dtype=np.uint32),
            mass=np.empty(n_rows),
            signed=np.empty(n_rows),
            lean=np.empty(n_rows),
            side=np.empty(n_rows, dtype=np.uint8),
            home=np.empty(n_rows, dtype=np.int64),
            tally=np.empty((3, n_classes)),
            sides=np.empty(2),
            columns=np.empty(n_columns, dtype=np.int64),
            scores=np.empty(n_columns),
            levels=np.empty(n_levels, dtype=records.LEVEL),
            level_mass=np.empty((n_levels, n_classes)),
            ranking=np.empty(n_levels, dtype=np.int64),
            level_side=np.full(n_levels, records.UNDECIDED, dtype=np.uint8),
            random=np.zeros(1, dtype=np.uint64),
        )
        self._grown = Grown(
            np.empty(most_nodes, dtype=records.NODE),
            np.empty((most_nodes, n_classes)),
            np.empty(most_questions, dtype=records.QUESTION),
            np.empty(min(n_levels, 8) * most_questions, dtype=records.ENTRY),
            np.zeros(3, dtype=np.int64),
        )

    def run(self, fill: Callable[[Work, Grown], bool]) -> Growth:
        """The trees that `fill` grows, valid until the next run.

        It fails if the tables of levels outgrow their room, and is then run again with more.
        """
        while True:
            self._grown.used[:] = 0
            if fill(self.work, self._grown):
                break
            entries = np.empty(4 * len(self._grown.entries), dtype=records.ENTRY)
            self._grown = self._grown._replace(entries=entries)
        nodes, counts, questions, entries, used = self._grown
        return Growth(
            nodes[: used[records.NODES]],
            counts[: used[records.NODES]],
            questions[: used[records.QUESTIONS]],
            entries[: used[records.ENTRIES]],
        )
