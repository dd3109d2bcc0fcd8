"""C4.5: multiway splits by gain ratio, fractional blanks, and pessimistic pruning."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from riskcard.core.training import Training
from riskcard.messages import Note
from riskcard.methods.trees.c45.fitted import C45Fit
from riskcard.methods.trees.c45.growing import TreeMaker
from riskcard.methods.trees.c45.rule_set import rule_set
from riskcard.methods.trees.estimator import ReadableClassifier
from riskcard.methods.trees.flat import Trees
from riskcard.methods.trees.nodes import flatten, gini_importances
from riskcard.methods.trees.questions import starts
from riskcard.methods.trees.records import TIE
from riskcard.methods.trees.sorting import sort_rows
from riskcard.numerics.arrays import Floats


@dataclass(repr=False, eq=False)
class C45(ReadableClassifier):
    """Quinlan's C4.5. The defaults give the tree and the probabilities of Weka's J48.

    Parameters
    ----------
    confidence : float, default 0.25
        Between 0 and 0.5. The lower, the more is pruned.
    min_leaf : float, default 2
        At least two branches of a split must have this many rows.
    prune : bool, default True
        False keeps every split that puts a training row right.
    smoothing : float, default 0
        Rows, in the proportions of the whole table, added to each leaf. 1 gives C5.0's probabilities.
    rule_set : bool, default False
        Turn the tree into a shorter set of rules that vote.
    trials : int, default 1
        Above 1, boost up to this many trees or rule sets.
    ties : {"data", "first"}, default "data"
        As for `CART`.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    feature_importances_ : array
        A share for each training column.

    Examples
    --------
    >>> import riskcard
    >>> X, y = {"delay": [1, 2, 3, 7, 8, 9]}, ["no", "no", "no", "yes", "yes", "yes"]
    >>> print(riskcard.C45().fit(X, y).rules())
    if delay ≤ 3 then no (100%, 3 rows)
    if delay > 3 then yes (100%, 3 rows)
    """

    method: ClassVar[str] = "c45"

    confidence: float = 0.25
    min_leaf: float = 2
    prune: bool = True
    smoothing: float = 0.0
    rule_set: bool = False
    trials: int = 1
    ties: str = "data"

    def _fit(self, data: Training) -> C45Fit:
        self._check_number("confidence", above=0, below=0.5)
        self._check_number("min_leaf", above=0)
        self._check_number("smoothing", least=0)
        self._check_number("trials", least=1, whole=True)
        self._check_choice("ties", "data", "first")
        self._check_choice("prune", True, False)
        self._check_choice("rule_set", True, False)
        confidence = (float(self.confidence), -NormalDist().inv_cdf(self.confidence))
        table = sort_rows(data, self.ties == "first")
        maker = TreeMaker(
            data, table, float(self.min_leaf), confidence if self.prune else None, self.smoothing
        )
        weights, members, importances = table.sample.weights, [], np.zeros(len(data.schema.columns))
        for trial in range(self.trials):
            root = maker.tree(weights)
            member = tree = flatten([root], inclusive=True)
            if self.rule_set:
                member = flatten(rule_set(root, table.sample, weights, confidence), inclusive=True)
            wrong = _misclassified(member, data) if self.trials > 1 else np.zeros(len(weights))
            error = weights @ wrong / weights.sum()
            if trial and error >= 0.5 - TIE:
                break
            members.append(member)
            importances += gini_importances(tree, len(importances))
            if not (0 < error < 0.5 - TIE and root.children):
                break
            weights = _reweighted(weights, wrong, table.sample.weights)
        trees = Trees.joined(members)
        importances *= np.isin(np.arange(len(importances)), trees.questions.columns)
        if len(members) == 1 and not self.rule_set and len(trees.asked) and (trees.values == 0).any():
            text = (
                "Some of this tree's probabilities are exactly 0, being the shares in a leaf. "
                "Set smoothing or trials for risks that allow for doubt."
            )
            data.notes.append(Note(text, "certain_leaves"))
        trials = starts(np.array([len(member.roots) for member in members]))
        return C45Fit(trees, importances, trials, bool(self.rule_set))


def _misclassified(member: Trees, data: Training) -> Floats:
    """1 where a row's own class is not the one most probable."""
    votes, rows = member.sums(data.matrix), np.arange(len(data.labels))
    own = votes[rows, data.labels]
    votes[rows, data.labels] = 0.0
    return (own <= votes.max(axis=1) * (1 + TIE)).astype(np.float64)


def _reweighted(weights: Floats, wrong: Floats, original: Floats) -> Floats:
    """Move the misclassified rows' share halfway to a half.

    They gain by addition where AdaBoost multiplies, so that a few mislabelled rows cannot take over.
    """
    right_weight = weights @ (1 - wrong)
    moved = (right_weight - weights @ wrong) / 4
    return np.where(
        wrong, weights + moved * original / (original @ wrong), weights * (1 - moved / right_weight)
    )
