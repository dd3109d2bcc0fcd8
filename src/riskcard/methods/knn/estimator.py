"""Nearest neighbours."""

from dataclasses import dataclass, replace

import numpy as np

from riskcard.core.estimator import Classifier
from riskcard.core.folds import row_keys
from riskcard.core.training import Training
from riskcard.errors import RiskcardError
from riskcard.messages import Note
from riskcard.methods.knn.fitted import MOST_NEIGHBOURS, KNNFit
from riskcard.methods.knn.gower import gower_scales
from riskcard.numerics.arrays import Floats
from riskcard.schema.design import AS_NUMBER, Design

_MOST_TRIED = 60  # the largest k that leave-one-out considers
_MOST_LEFT_OUT = 2_000  # rows; more would add time in proportion, and hardly change the choice
_ANY_DIFFERENCE = 1e12  # times Gower's scale, so that unequal numbers differ by 1


@dataclass(repr=False, eq=False)
class KNN(Classifier):
    """A class's probability is its share of the k nearest training rows. Rows tied with the kth vote too.

    Parameters
    ----------
    k : int or "loo", default "loo"
        A number, or "loo" for the k with the best leave-one-out Brier score, up to 60 or half the rows.
    metric : {"euclidean", "gower", "hamming"}, default "euclidean"
        "gower" is as in `gower_distances`, and "hamming" is the share of inputs that differ.
    standardise : bool, default True
        For the Euclidean distance, whether numbers are divided by their standard deviation.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    k_ : int
        The k in use.

    Examples
    --------
    >>> import riskcard
    >>> X, y = [[1], [2], [3], [7], [8], [9]], ["no", "no", "no", "yes", "yes", "yes"]
    >>> riskcard.KNN(k=4).fit(X, y).predict_proba([[8]]).round(2).tolist()
    [[0.25, 0.75]]
    """

    method = "knn"

    k: int | str = "loo"
    metric: str = "euclidean"
    standardise: bool = True

    def _fit(self, data: Training) -> KNNFit:
        self._check_choice("metric", "euclidean", "gower", "hamming")
        self._check_choice("standardise", True, False)
        recipe, scales = None, None
        if self.metric == "euclidean":
            recipe = Design.of(data.schema)
            # Two levels differ in two columns; this puts them 1 apart.
            units = recipe.scale if self.standardise else np.ones(len(recipe.scale))
            units = np.where(recipe.role == AS_NUMBER, units, np.sqrt(2))
            recipe = replace(recipe, scale=units, fill=recipe.fill * recipe.scale / units)
        else:
            scales = gower_scales(data.schema) * (_ANY_DIFFERENCE if self.metric == "hamming" else 1.0)
        fit = KNNFit(1, data.matrix.copy(), data.labels, data.weights.copy(), recipe, scales, np.empty(0))
        if self.k == "loo":
            scores = _leave_one_out(fit, data)
            return replace(fit, k=int(np.argmax(scores <= scores.min() + 1e-12)) + 1, leave_one_out=scores)
        if isinstance(self.k, str):
            raise RiskcardError(f"k must be a whole number or 'loo', not {self.k!r}.")
        self._check_number("k", least=1, below=MOST_NEIGHBOURS + 1, whole=True)
        if self.k > np.maximum(data.weights, 1).sum():
            data.notes.append(
                Note(f"k = {self.k} is more than there are training rows, so all of them vote.", "few_rows")
            )
        return replace(fit, k=int(self.k))

    @property
    def k_(self) -> int:
        """The k in use."""
        predictor = self._fitted.predictor
        assert isinstance(predictor, KNNFit)
        return predictor.k


def _leave_one_out(fit: KNNFit, data: Training) -> Floats:
    """The Brier score of each k. A row is left out with its client's others and any with equal inputs."""
    neighbours, order = fit.index
    # Rows are compared as bytes, so every blank and every zero must be spelt alike.
    cells = np.column_stack([np.nan_to_num(neighbours.points, nan=np.inf) + 0.0, np.zeros(len(order))])
    twins = np.unique(cells.view(f"V{cells.strides[0]}")[:, 0], return_inverse=True)[1]
    keys, rows = np.column_stack([data.client_codes[order], twins]), np.arange(len(order))
    if len(rows) > _MOST_LEFT_OUT:
        # The sample depends on the rows' cells alone, and is unrelated to their size.
        lots = (row_keys(data.matrix, data.schema.is_category)[order] * 1e3) % 1
        cuts = np.unique(lots.round(6))
        rows = np.flatnonzero(lots.round(6) <= cuts[min(_MOST_LEFT_OUT, len(cuts)) - 1])
    most = int(np.clip(np.maximum(data.weights, 1).sum() // 2, 1, _MOST_TRIED))
    # Where repeats swell the sample, rows with the same inputs share one search.
    _, first, same = np.unique(twins[rows], return_index=True, return_inverse=True)
    asked, same = (rows[first], same) if len(rows) > 2 * _MOST_LEFT_OUT else (rows, np.arange(len(rows)))
    votes = neighbours.votes(neighbours.points[asked], np.arange(1, most + 1), (keys[asked], keys))
    shares = votes / np.maximum(votes.sum(axis=2, keepdims=True), 1e-300)
    outcomes = np.zeros((len(asked), data.n_classes))
    np.add.at(outcomes, (same, neighbours.labels[rows]), neighbours.weights[rows])
    squares = outcomes.sum(axis=1) @ (shares**2).sum(axis=2) - 2 * np.einsum("qkc,qc->k", shares, outcomes)
    return (1 + squares / outcomes.sum()) / 2
