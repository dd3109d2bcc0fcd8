"""Bagging and random forests: many trees, each grown on clients drawn with replacement."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from riskcard.core.folds import generator
from riskcard.core.training import Training
from riskcard.errors import RiskcardError
from riskcard.methods.trees.ensembles.bootstrap import grow_bagged
from riskcard.methods.trees.ensembles.fitted import PREDICTED_ROWS, ForestFit
from riskcard.methods.trees.estimator import TreeClassifier
from riskcard.methods.trees.flat import Trees, totals
from riskcard.methods.trees.records import TIE
from riskcard.methods.trees.sorting import ranked, sort_rows
from riskcard.methods.trees.splitting.grower import Grower, Growth
from riskcard.numerics.arrays import Flags, Floats
from riskcard.numerics.threads import in_blocks

_GROWN_ROWS = 40_000  # rows times trees, in one compiled call


@dataclass(repr=False, eq=False)
class Bagging(TreeClassifier):
    """The lecture's Algorithm 3: unpruned trees on bootstrap samples of clients.

    Parameters
    ----------
    n_estimators : int, default 100
        The number of trees.
    voting : {"probability", "majority"}, default "probability"
        "probability" averages the leaves' class shares; "majority" counts one vote per tree.
    min_leaf : float, default 3
        The fewest rows in a leaf.
    max_depth, criterion, categories
        As for `CART`, with the same defaults.
    random_state : int or None, default 0
        Seeds the draws.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    oob_error_ : float or None
        The share of rows misclassified by the trees that never saw their client.
    feature_importances_ : array
        A share for each training column.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> riskcard.Bagging().fit(X, y, ids=demo.table["client"]).oob_error_ < 0.5
    True
    """

    method: ClassVar[str] = "bagging"

    n_estimators: int = 100
    voting: str = "probability"
    min_leaf: float = 3
    max_depth: int | None = None
    criterion: str = "gini"
    categories: str = "subset"
    random_state: Any = 0

    @property
    def oob_error_(self) -> float | None:
        """The share of rows misclassified by the trees that never saw their client."""
        return self._predictor.out_of_bag_error

    def _columns_tried(self, n_columns: int) -> int:
        return n_columns

    def _fit(self, data: Training) -> ForestFit:
        self._check_number("n_estimators", least=1, whole=True)
        self._check_number("min_leaf", least=1)
        self._check_choice("voting", "probability", "majority")
        n_columns = len(data.schema.columns)
        settings = self._binary_settings(self.criterion, self.categories, self.min_leaf, self.max_depth)
        settings = settings._replace(tried=self._columns_tried(n_columns))
        table, codes = sort_rows(data), data.client_codes
        clients = ranked(totals(codes, table.keys), totals(codes, data.weights))[codes]
        seeds = generator(self.random_state).integers(2**64, size=self.n_estimators, dtype=np.uint64)
        out_of_bag = np.empty((len(seeds), len(clients)), dtype=np.bool_)

        def grown(block: slice) -> tuple[Trees, Floats]:
            """Some of the trees, and their splits' gains."""
            draws = np.empty(clients.max() + 1, dtype=np.int64)
            bags = (seeds[block], clients, draws, out_of_bag[block])
            grower = Grower(data, table.sample, settings, 2 * len(clients) * len(seeds[block]))
            growth = grower.run(lambda work, room: grow_bagged(table.sample, settings, work, room, *bags))
            return self._voters(growth), growth.questions["score"].copy()

        blocks = in_blocks(grown, len(seeds), max(_GROWN_ROWS // len(clients), 1))
        trees = Trees.joined([part for part, _ in blocks], shared_values=data.n_classes)
        gains = np.concatenate([gains for _, gains in blocks])
        importances = totals(trees.questions.columns, gains, n_columns)
        return ForestFit(trees, importances, self._out_of_bag_error(data, trees, out_of_bag))

    def _voters(self, growth: Growth) -> Trees:
        """Leaves that vote for one class share a line of values, which keeps a forest small."""
        leaves = np.flatnonzero(growth.nodes["branches"] == 0)
        counts = np.ascontiguousarray(growth.counts[leaves].T)
        if self.voting == "majority":  # a drawn leaf divides its vote
            counts = (counts >= counts.max(axis=0) * (1 - TIE)).astype(np.float64)
        mixed = np.count_nonzero(counts, axis=0) > 1
        answers = np.zeros(len(growth.nodes), dtype=np.int64)
        answers[leaves] = np.where(mixed, len(counts) - 1 + np.cumsum(mixed), counts.argmax(axis=0))
        shares = counts[:, mixed] / counts[:, mixed].sum(axis=0)
        return growth.trees(answers, np.vstack([np.eye(len(counts)), shares.T]), np.empty(0))

    def _out_of_bag_error(self, data: Training, trees: Trees, out_of_bag: Flags) -> float | None:
        blocks = in_blocks(
            lambda rows: trees.sums(data.matrix[rows], out_of_bag[:, rows]), len(data.labels), PREDICTED_ROWS
        )
        votes = np.concatenate(blocks)
        weights = data.weights * votes.any(axis=1)
        return (
            float(weights @ (votes.argmax(axis=1) != data.labels) / weights.sum()) if weights.any() else None
        )


@dataclass(repr=False, eq=False)
class RandomForest(Bagging):
    """Bagging in which each node chooses among a few inputs drawn at random.

    Parameters
    ----------
    n_estimators : int, default 300
        The number of trees.
    voting : {"probability", "majority"}, default "probability"
        "probability" averages the leaves' class shares; "majority" counts one vote per tree.
    min_leaf : float, default 3
        The fewest rows in a leaf.
    max_depth, criterion, categories
        As for `CART`, with the same defaults.
    random_state : int or None, default 0
        Seeds the draws.
    max_features : {"sqrt", "log2"}, int, float or None, default "sqrt"
        How many inputs to draw: that function of their count, a number, a share such as 0.3, or None for all.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    oob_error_ : float or None
        The share of rows misclassified by the trees that never saw their client.
    feature_importances_ : array
        A share for each training column.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> model = riskcard.RandomForest().fit(X, y, ids=demo.table["client"])
    >>> model.feature_importances_.shape, model.oob_error_ < 0.5
    ((18,), True)
    """

    method: ClassVar[str] = "forest"

    n_estimators: int = 300
    max_features: int | float | str | None = "sqrt"

    def _columns_tried(self, n_columns: int) -> int:
        wanted = self.max_features
        if wanted is None:
            return n_columns
        if isinstance(wanted, str):
            self._check_choice("max_features", "sqrt", "log2")
            return max(int((np.sqrt if wanted == "sqrt" else np.log2)(max(n_columns, 1))), 1)
        self._check_number("max_features", above=0)
        if isinstance(wanted, Integral):
            return min(int(wanted), n_columns)
        if wanted > 1:
            raise RiskcardError(f"max_features must be a whole number or a share up to 1, not {wanted!r}.")
        return max(int(wanted * n_columns), 1)
