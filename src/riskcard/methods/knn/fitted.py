"""What `KNN` keeps: its training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskcard.core.design_matrix import expand
from riskcard.core.exhibits import Curves, Exhibit, Listing
from riskcard.core.fitted import Predictor, require
from riskcard.methods.knn.search import LEAF_ROWS, Neighbours, box_order
from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.schema.columns import Schema
from riskcard.schema.design import Design

MOST_NEIGHBOURS = 10_000
_FARTHEST = 1e15  # keeps squares within single precision


@dataclass(frozen=True, eq=False)
class KNNFit(Predictor):
    holds_rows = True

    k: int
    rows: Floats  # encoded
    labels: Ints
    weights: Floats
    recipe: Design | None  # for the Euclidean distance
    scales: Floats | None  # for Gower's and Hamming's
    leave_one_out: Floats  # the Brier score of k = 1, 2, …; empty where k was given

    def points(self, matrix: Floats) -> Floats:
        if self.recipe is None:
            return plain(matrix)
        points = expand(self.recipe, matrix)
        return points.clip(-_FARTHEST, _FARTHEST, out=points)

    @cached_property
    def index(self) -> tuple[Neighbours, Ints]:
        """The rows made ready for searching, and the order they are in there."""
        points = self.points(self.rows)
        order = box_order(points, self.scales, LEAF_ROWS)
        n_classes = int(self.labels.max()) + 1
        found = Neighbours(points[order], self.labels[order], self.weights[order], n_classes, self.scales)
        return found, order

    def probabilities(self, matrix: Floats) -> Floats:
        k = min(self.k, int(self.weights.clip(1, self.k).sum()) + 1)
        votes = self.index[0].votes(self.points(matrix), np.array([k]))[:, 0]
        return votes / votes.sum(axis=1, keepdims=True)

    def check(self, schema: Schema, n_classes: int) -> None:
        count, width = len(self.rows), len(schema.columns)
        shaped = self.rows.shape == (count, width) and self.labels.shape == self.weights.shape == (count,)
        require(
            shaped and (self.weights > 0).all(), "every row needs its cells, a class and a weight above 0"
        )
        require(
            np.array_equal(np.unique(self.labels), np.arange(n_classes)), "the rows do not cover the classes"
        )
        require(1 <= self.k <= MOST_NEIGHBOURS, f"k must be from 1 to {MOST_NEIGHBOURS:,}")
        require(self.leave_one_out.ndim == 1, "the leave-one-out scores must be a list")
        if self.recipe is not None:
            self.recipe.check(schema)
            require(self.scales is None, "there can be only one distance")
        else:
            scaled = self.scales is not None and self.scales.shape == (width,) and (self.scales >= 0).all()
            require(scaled, "every input needs a scale of 0 or more")

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        caption = (
            "A probability is the class's share of the k nearest training rows, and of any tied with them."
        )
        facts = [("k", self.k), ("Training rows", len(self.rows))]
        shown: list[Exhibit] = [Listing("Neighbours", caption, ["Measure", "Value"], facts)]
        if len(scores := self.leave_one_out.tolist()) > 1:
            caption = "The Brier score of each k with each client left out in turn. Lower is better."
            shown.append(
                Curves("Choice of k", caption, [*range(1, len(scores) + 1)], {"Brier score": scores})
            )
        return shown
