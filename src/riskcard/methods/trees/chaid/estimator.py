"""CHAID: multiway splits into groups of levels that differ significantly."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from riskcard.core.training import Training
from riskcard.methods.trees.chaid.fitted import CHAIDFit, ChiSquare
from riskcard.methods.trees.chaid.levels import Levels
from riskcard.methods.trees.chaid.merging import best_grouping
from riskcard.methods.trees.estimator import ReadableClassifier
from riskcard.methods.trees.flat import smoothed, totals
from riskcard.methods.trees.nodes import Node, flatten, gini_importances
from riskcard.methods.trees.records import STAY, TIE
from riskcard.methods.trees.sorting import sort_rows
from riskcard.numerics.arrays import Ints
from riskcard.schema.learn import MOST_LEVELS


@dataclass(repr=False, eq=False)
class CHAID(ReadableClassifier):
    """Kass's chi-square automatic interaction detection. Weights count as rows in its tests.

    Parameters
    ----------
    alpha_merge : float, default 0.05
        Two groups merge while the p-value for their difference is above this.
    alpha_split : float, default 0.05
        A node splits if its best input's p-value is at most this.
    bonferroni : bool, default True
        Multiply that p-value by the number of ways to merge the levels into as many groups.
    bins : int, default 10
        Numbers are first cut into this many ordered levels of about equal weight.
    min_split, min_leaf : float, default 20 and 5
        As for `CART`. A group below `min_leaf` joins the one most like it.
    max_depth : int or None, default 3
        As for `CART`.
    smoothing : float, default 10
        Rows, in the proportions of the whole table, added to each leaf.
    ties : {"data", "first"}, default "data"
        As for `CART`.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    tests_ : list of ChiSquare
        The test behind each split.
    feature_importances_ : array
        A share for each training column.

    Examples
    --------
    >>> import riskcard
    >>> X, y = {"plan": ["basic", "plus", "trial"] * 10}, ["no", "no", "yes"] * 10
    >>> sorted(riskcard.CHAID(smoothing=0).fit(X, y).rules().splitlines())
    ['if plan = trial then yes (100%, 10 rows)', 'if plan in {basic, plus} then no (100%, 20 rows)']
    """

    method: ClassVar[str] = "chaid"

    alpha_merge: float = 0.05
    alpha_split: float = 0.05
    bonferroni: bool = True
    bins: int = 10
    min_split: float = 20
    min_leaf: float = 5
    max_depth: int | None = 3
    smoothing: float = 10.0
    ties: str = "data"

    @property
    def tests_(self) -> list[ChiSquare]:
        """The test behind each split."""
        return list(self._predictor.tests)

    def _check_parameters(self) -> None:
        for name in ("alpha_merge", "alpha_split"):
            self._check_number(name, above=0, below=1)
        for name in ("min_split", "min_leaf", "smoothing"):
            self._check_number(name, least=0)
        self._check_number("bins", least=2, below=MOST_LEVELS + 1, whole=True)
        if self.max_depth is not None:
            self._check_number("max_depth", least=1, whole=True)
        self._check_choice("bonferroni", True, False)
        self._check_choice("ties", "data", "first")

    def _fit(self, data: Training) -> CHAIDFit:
        self._check_parameters()
        table = sort_rows(data, self.ties == "first")
        sample, levels = table.sample, Levels.of(table, data.schema, self.bins)
        columns = (levels.codes, levels.counts, ~sample.is_category, sample.preference)
        settings = (data.n_classes, float(self.alpha_merge), float(self.min_leaf), bool(self.bonferroni))
        prior = totals(data.labels, sample.weights)

        def leaf(rows: Ints) -> Node:
            counts = totals(data.labels[rows], sample.weights[rows], data.n_classes)
            return Node(counts.sum(), smoothed(counts, prior, self.smoothing), counts=counts)

        every_row, tests = np.arange(len(data.labels)), []
        queue = [(leaf(every_row), every_row, 0)]
        for number, (node, rows, depth) in enumerate(queue):
            if depth == self.max_depth or node.weight < self.min_split - TIE:
                continue
            j, groups, statistic, freedom, log_p = best_grouping(
                *columns, sample.labels, sample.weights, rows, *settings
            )
            if log_p > math.log(self.alpha_split):
                continue
            node.column, node.table = j, levels.table(j, groups)
            node.blank = int(groups[-1]) if groups[-1] >= 0 else STAY
            taken = groups[levels.codes[j, rows]]
            for group in range(groups.max() + 1):
                node.children.append(leaf(members := rows[taken == group]))
                queue.append((node.children[-1], members, depth + 1))
            name = data.schema.names[j]
            tests.append(ChiSquare(number, name, len(node.children), statistic, freedom, math.exp(log_p)))
        trees = flatten([queue[0][0]])
        return CHAIDFit(trees, gini_importances(trees, len(data.schema.columns)), tuple(tests))
