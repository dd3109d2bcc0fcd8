"""The Gaussian Bayes classifier: linear and quadratic discriminant analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskcard.core.class_priors import check_priors, class_priors, posteriors, row_counts
from riskcard.core.design_matrix import expand
from riskcard.core.estimator import Classifier
from riskcard.core.exhibits import Exhibit, Listing
from riskcard.core.fitted import Predictor, require
from riskcard.core.training import Training
from riskcard.errors import RiskcardError
from riskcard.messages import Note
from riskcard.numerics.arrays import Floats, plain
from riskcard.numerics.threads import in_blocks
from riskcard.schema.columns import Schema
from riskcard.schema.design import Design

_BLOCK_ROWS = 2_048
_SINGULAR = 1e-9  # a variance, where each column's own is 1


@dataclass(frozen=True, eq=False)
class GaussianFit(Predictor):
    recipe: Design
    priors: Floats
    means: Floats  # of the recipe's columns, a row per class
    # One for all classes or one each: a row's distance from the mean, times this, is standard normal.
    whiteners: Floats
    log_determinants: Floats  # of the covariance behind each whitener

    def probabilities(self, matrix: Floats) -> Floats:
        if not len(self.recipe.source):
            return np.tile(self.priors, (len(matrix), 1))
        if len(self.whiteners) == 1:
            centres = self.means @ self.whiteners[0]
            slopes, offsets = centres @ self.whiteners[0].T, (centres**2).sum(axis=1, keepdims=True) / 2

        def block(rows: slice) -> Floats:
            design = expand(self.recipe, matrix[rows])
            return slopes @ design.T - offsets if len(self.whiteners) == 1 else self._quadratic(design)

        return posteriors(
            np.hstack(in_blocks(block, len(matrix), _BLOCK_ROWS, worth_threads=False)), self.priors
        )

    def _quadratic(self, design: Floats) -> Floats:
        gaps = ((design - mean) @ whitener for mean, whitener in zip(self.means, self.whiteners, strict=True))
        return (
            -(np.array([np.einsum("ij,ij->i", gap, gap) for gap in gaps]) + self.log_determinants[:, None])
            / 2
        )

    def check(self, schema: Schema, n_classes: int) -> None:
        self.recipe.check(schema)
        check_priors(self.priors, n_classes)
        width, count = len(self.recipe.source), len(self.whiteners)
        require(self.means.shape == (n_classes, width), "every class needs a mean for each column")
        fits = self.whiteners.ndim == 3 and self.whiteners.shape[1] == width if width else count == 1
        require(fits and count in (1, n_classes), "the covariances do not fit the columns and classes")
        require(self.log_determinants.shape == (count,), "every covariance needs its determinant")
        arrays = (self.means, self.whiteners, self.log_determinants)
        require(all(np.isfinite(array).all() for array in arrays), "means and covariances must be numbers")

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        means = (self.means * self.recipe.scale + self.recipe.centre).T.tolist()
        rows = [(name, *row) for name, row in zip(self.recipe.names(schema), means, strict=True)]
        spread = "one covariance" if len(self.whiteners) == 1 else "a covariance each"
        caption = f"Classes are normal about these means, with {spread}. For a level it is a share."
        return [
            Listing("Class means", caption, ["Input", *classes], [("Prior", *self.priors.tolist()), *rows])
        ]


@dataclass(repr=False, eq=False)
class GaussianBayes(Classifier):
    """Each class is a multivariate normal distribution. Text enters as a 0/1 column for each level.

    Parameters
    ----------
    covariance : {"shared", "separate"}, default "shared"
        "shared" gives linear discriminant analysis, and "separate" quadratic.
    priors : list of float, optional
        One for each class, in sorted order. Defaults to their shares in the sample.
    unbiased : bool, default True
        Divide by n − 1 for each class, or else by n.
    shrinkage : float, optional
        The share, below 1, by which covariances move toward independent inputs. By default they move only if
        one is singular.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Examples
    --------
    >>> import riskcard
    >>> X, y = [[1], [2], [3], [7], [8], [9]], ["no", "no", "no", "yes", "yes", "yes"]
    >>> riskcard.GaussianBayes().fit(X, y).predict([[2], [8]]).tolist()
    ['no', 'yes']
    """

    method = "gaussian-bayes"

    covariance: str = "shared"
    priors: Any = None
    unbiased: bool = True
    shrinkage: float | None = None

    def _fit(self, data: Training) -> GaussianFit:
        self._check_choice("covariance", "shared", "separate")
        self._check_choice("unbiased", True, False)
        if self.shrinkage is not None:
            self._check_number("shrinkage", least=0, below=1)
        priors, recipe = class_priors(self.priors, self.base_rate, data), Design.of(data.schema)
        counts, means, scatters = _class_moments(recipe, data)
        centre = counts @ means / counts.sum()
        total = (scatters.sum(axis=0) + ((means - centre).T * counts) @ (means - centre)) / counts.sum()
        # Levels are standardised too, and directions in which no training row varies are left out.
        scale = np.sqrt(np.where(total.diagonal() > 0, total.diagonal(), 1.0))
        sizes, axes = np.linalg.eigh(total / np.outer(scale, scale))
        axes = axes[:, sizes > _SINGULAR] / scale[:, None]
        freedom = counts - self.unbiased
        if self.covariance == "shared" or not len(scale):
            scatters, freedom = scatters.sum(axis=0, keepdims=True), freedom.sum(keepdims=True)
        freedom = np.maximum(freedom, 1.0)
        variances, turns = np.linalg.eigh(axes.T @ scatters @ axes / freedom[:, None, None])
        variances = self._shrunk(variances, freedom, data.notes)
        whiteners = axes @ turns / np.sqrt(variances)[:, None, :]
        return GaussianFit(recipe, priors, means, whiteners, np.log(variances).sum(axis=1))

    def _shrunk(self, variances: Floats, freedom: Floats, notes: list[Note]) -> Floats:
        singular, share = (variances < _SINGULAR).any(), np.array(self.shrinkage or 0.0)
        problem = (
            "Some inputs, or combinations of them, do not vary within a class, so its covariance is singular"
        )
        if singular and self.shrinkage is None:
            # As if the class had one more row for each dimension, with independent inputs.
            share = variances.shape[1] / (variances.shape[1] + freedom[:, None])
            notes.append(Note(f"{problem}. Covariances were shrunk toward independent inputs.", "collinear"))
        elif singular and not self.shrinkage:
            raise RiskcardError(f"{problem}. Raise shrinkage above 0, or leave it unset.")
        return (1 - share) * variances.clip(min=0.0) + share


def _class_moments(recipe: Design, data: Training) -> tuple[Floats, Floats, Floats]:
    """Each class's number of rows, mean and sum of squares about that mean."""
    counts, means, scatters = row_counts(data.weights), [], []
    for k in range(data.n_classes):
        rows = np.flatnonzero(data.labels == k)
        design, weights = expand(recipe, data.matrix.take(rows, axis=0)), counts[rows]
        means.append(weights @ design / weights.sum())
        design -= means[-1]
        if (weights != 1).any():
            design *= np.sqrt(weights)[:, None]
        scatters.append(design.T @ design)
    return plain(np.bincount(data.labels, counts)), np.array(means), np.array(scatters)
