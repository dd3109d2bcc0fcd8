"""AdaBoost: small trees in turn, each giving more weight to the rows that the last got wrong."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from riskcard.core.class_priors import row_counts
from riskcard.core.training import Training
from riskcard.methods.trees.ensembles.fitted import BoostFit
from riskcard.methods.trees.ensembles.samme import grow_boosted
from riskcard.methods.trees.estimator import TreeClassifier
from riskcard.methods.trees.flat import Trees, totals
from riskcard.methods.trees.records import Grown, GrowthRules, SortedRows, Work
from riskcard.methods.trees.sorting import ranked, sort_rows
from riskcard.methods.trees.splitting.grower import Grower
from riskcard.numerics.arrays import Floats, Ints

_FOLDS = 3
_SCALES = np.geomspace(0.02, 2.0, 33)


@dataclass(repr=False, eq=False)
class AdaBoost(TreeClassifier):
    """AdaBoost for two or more classes (SAMME). Nothing in it is random.

    Parameters
    ----------
    n_estimators : int, default 50
        The most rounds.
    max_depth : int, default 1
        Of each tree; 1 gives the lecture's stumps.
    learning_rate : float, default 1
        Multiplies each tree's say.
    calibrate : bool, default True
        Scale the votes to suit held-out rows. Exponential loss alone gives risks that are too bold.
    min_leaf : float, default 1
        The fewest rows in a leaf.
    criterion : {"gini", "entropy"}, default "gini"
    categories : {"single", "subset"}, default "single"
        As for `CART`. A subset of many levels would be no weak classifier.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    feature_importances_ : array
        A share for each training column.

    Examples
    --------
    >>> import riskcard
    >>> X, y = [[1], [2], [3], [7], [8], [9]], ["no", "no", "no", "yes", "yes", "yes"]
    >>> riskcard.AdaBoost().fit(X, y).predict([[2], [8]]).tolist()
    ['no', 'yes']
    """

    method: ClassVar[str] = "adaboost"

    n_estimators: int = 50
    max_depth: int = 1
    learning_rate: float = 1.0
    calibrate: bool = True
    min_leaf: float = 1
    criterion: str = "gini"
    categories: str = "single"

    def _fit(self, data: Training) -> BoostFit:
        self._check_number("n_estimators", least=1, whole=True)
        self._check_number("max_depth", least=1, whole=True)
        self._check_number("learning_rate", above=0, below=10)
        self._check_number("min_leaf", least=1)
        self._check_choice("calibrate", True, False)
        settings = self._binary_settings(self.criterion, self.categories, self.min_leaf, self.max_depth)
        table = sort_rows(data)
        boost = self._booster(data, table.sample, settings)
        trees, importances = boost(data.weights)
        log_shares = np.log(totals(data.labels, data.weights) / data.weights.sum())
        scale = 1.0
        if len(trees.asked) == 0:  # votes that no input moves can only distort the class shares
            scale = 0.0
        elif self.calibrate and (folds := _folds(data, table.keys)).any():
            votes = np.empty((len(folds), data.n_classes))
            for out in folds == np.unique(folds)[:, None]:
                votes[out] = boost(data.weights * ~out)[0].sums(data.matrix[out])
            scale = _best_scale(data, votes, log_shares)
        priors = np.exp((1 - scale) * log_shares)  # unscaled, the votes already hold the class shares
        return BoostFit(replace(trees, values=scale * trees.values), importances, priors / priors.sum())

    def _booster(
        self, data: Training, sample: SortedRows, settings: GrowthRules
    ) -> Callable[[Floats], tuple[Trees, Floats]]:
        """A function from the rows' weights to the trees and the inputs' importances."""
        most_nodes = self.n_estimators * min(2 ** min(self.max_depth + 1, 40), 2 * len(data.labels))
        grower = Grower(data, sample, settings, int(most_nodes))
        says, votes = np.empty(self.n_estimators), np.empty(most_nodes, dtype=np.int64)

        def boost(weights: Floats) -> tuple[Trees, Floats]:
            def fill(work: Work, grown: Grown) -> bool:
                work.mass[:] = weights / weights.sum()
                return grow_boosted(sample, settings, work, grown, float(self.learning_rate), says, votes)

            growth = grower.run(fill)
            tree, questions = growth.tree_of_node, growth.questions
            values = np.zeros((len(tree), data.n_classes))
            values[np.arange(len(tree)), votes[: len(tree)]] = says[tree]
            # A tree's say is shared among its splits by their gains.
            owner, gains = tree[questions["node"]], questions["score"]
            credit = says[owner] * gains / totals(owner, gains)[owner]
            importances = totals(questions["column"], credit, len(data.schema.columns))
            return growth.trees(np.arange(len(tree)), values, np.empty(0)), importances

        return boost


def _folds(data: Training, keys: Floats) -> Ints:
    """Clients are dealt out in turn, without chance.

    Clients with equal rows share a fold, so that a weight of 2 acts as a repeated row.
    """
    codes = data.client_codes
    weights = totals(codes, data.weights)
    outcomes, inputs = (totals(codes, data.weights * part) / weights for part in (data.labels, keys))
    places = ranked(outcomes, inputs)
    is_new = np.abs(np.diff(inputs[np.argsort(places)], prepend=-np.inf)) > 1e-9
    return ((np.cumsum(is_new) - 1) % _FOLDS)[places[codes]]


def _best_scale(data: Training, votes: Floats, log_shares: Floats) -> float:
    """How far to go from the class shares towards the votes, by held-out log loss.

    Each outcome is doubted by one row's worth, so that faultless votes do not ask for certainty.
    """
    evidence = np.ascontiguousarray((votes - log_shares).T)
    evidence -= evidence.max(axis=0)
    doubt = 1 / (2 + row_counts(data.weights).sum())
    right = (1 - doubt) * evidence[data.labels, np.arange(len(votes))] + doubt * evidence.mean(axis=0)
    shares = np.exp(log_shares)
    losses = [data.weights @ (np.log(shares @ np.exp(scale * evidence)) - scale * right) for scale in _SCALES]
    return float(_SCALES[np.argmin(losses)])
