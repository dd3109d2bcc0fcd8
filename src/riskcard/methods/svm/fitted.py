"""What `SVM` keeps: its support vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskcard.core.design_matrix import expand
from riskcard.core.exhibits import Exhibit, Listing
from riskcard.core.fitted import Predictor, require, two_columns
from riskcard.core.one_versus_one import class_pairs, couple
from riskcard.methods.svm.documents import MOST_STEPS, Documents, read_texts
from riskcard.methods.svm.kernel import Kernel, Points
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Schema, column_position
from riskcard.schema.design import Design
from riskcard.schema.frame import UNSEEN, Frame

_FARTHEST = 1e9  # standard deviations; keeps powers of a wild value finite
MOST_DEGREE = 10


@dataclass(frozen=True, eq=False)
class RowVectors:
    recipe: Design
    rows: Floats  # encoded

    def take(self, rows: Ints) -> "RowVectors":
        return RowVectors(self.recipe, self.rows[rows])


@dataclass(frozen=True, eq=False)
class TextVectors:
    documents: Documents
    texts: tuple[str, ...]

    def take(self, rows: Ints) -> "TextVectors":
        return TextVectors(self.documents, tuple(self.texts[row] for row in rows))

    @cached_property
    def counted(self) -> tuple[Points, dict[str, int]]:
        vocabulary: dict[str, int] = {}
        return self.documents.counts(self.texts, vocabulary, grow=True), vocabulary


@dataclass(frozen=True, eq=False)
class SVMFit(Predictor):
    """The last five fields have an entry, or a column, for each of the `class_pairs`."""

    holds_rows = True

    kernel: Kernel
    vectors: RowVectors | TextVectors
    support: Ints  # each support vector's row in the training table
    n_classes: int
    radius: float
    duals: Floats
    intercepts: Floats
    offsets: Floats  # log-odds = offset + slope × decision value
    slopes: Floats
    margins: Floats

    def encode(self, schema: Schema, frame: Frame) -> Floats:
        """A matrix cannot hold strings or graphs, so their column is followed by their decision values."""
        if isinstance(self.vectors, RowVectors):
            return schema.encode(frame)
        if not (by_name := frame.named and schema.named):
            schema.encode(frame)  # refuses a table of another width
        documents, (counts, vocabulary) = self.vectors.documents, self.vectors.counted
        j = (
            column_position(schema.names[0], frame.names)
            if by_name
            else schema.names_in.index(schema.names[0])
        )
        texts, positions = read_texts(frame, j)
        sums = self.kernel.sums(documents.counts(texts, vocabulary), counts, self.duals)
        return np.column_stack(
            [np.where(np.isnan(frame.values[:, j]), np.nan, 0.0), (sums + self.intercepts)[positions]]
        )

    def decision_values(self, matrix: Floats) -> Floats:
        if isinstance(self.vectors, TextVectors):
            # `Schema.without_unseen` takes a value of exactly −1 for a new level, and blanks it.
            return np.nan_to_num(matrix[:, 1:], nan=UNSEEN)
        points, vectors = (expand(self.vectors.recipe, rows) for rows in (matrix, self.vectors.rows))
        reach = _FARTHEST * max(np.abs(vectors).max(initial=0.0), 1.0)
        return self.kernel.sums(points.clip(-reach, reach, out=points), vectors, self.duals) + self.intercepts

    def probabilities(self, matrix: Floats) -> Floats:
        log_odds = self.offsets + self.slopes * self.decision_values(matrix)
        return (
            two_columns(log_odds[:, 0]) if self.n_classes == 2 else couple(log_odds, n_classes=self.n_classes)
        )

    def check(self, schema: Schema, n_classes: int) -> None:
        count, pairs = len(self.support), len(class_pairs(n_classes))
        shaped = self.n_classes == n_classes and self.support.ndim == 1 and self.duals.shape == (count, pairs)
        require(count and shaped, "every support vector needs a multiplier for each pair of classes")
        lists = (self.intercepts, self.offsets, self.slopes, self.margins)
        require(all(values.shape == (pairs,) for values in lists), "every pair of classes needs its machine")
        numbers = (*lists, self.duals, [self.kernel.gamma, self.kernel.coef0, self.radius])
        require(
            all(np.isfinite(values).all() for values in numbers),
            "a machine holds something that is no number",
        )
        require(1 <= self.kernel.degree <= MOST_DEGREE and self.kernel.gamma > 0, "the kernel is impossible")
        if isinstance(self.vectors, RowVectors):
            self.vectors.recipe.check(schema)
            require(
                self.vectors.rows.shape == (count, len(schema.columns)), "a support vector lacks its cells"
            )
        else:
            documents = self.vectors.documents
            require(
                len(self.vectors.texts) == count and self.kernel.name == "linear",
                "a support vector lacks its text",
            )
            known = len(schema.columns) == 1
            require(
                known and 0 <= documents.steps <= MOST_STEPS, "the kernel's column or length is impossible"
            )

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        counts = np.count_nonzero(self.duals, axis=0).tolist()
        rows = [
            (
                f"{classes[second]} against {classes[first]}",
                margin,
                count,
                self.radius,
                _vc_bound(self.radius, margin),
            )
            for (first, second), margin, count in zip(
                class_pairs(len(classes)), self.margins.tolist(), counts, strict=True
            )
        ]
        caption = (
            "The margin is the distance from the hyperplane to each edge of its band, in the kernel's "
            "space. Machines with this margin, on rows within this radius, have a VC dimension of at most "
            "(radius / margin)² + 1."
        )
        return [
            Listing("Margins", caption, ["Machine", "Margin", "Support vectors", "Radius", "VC bound"], rows)
        ]


def _vc_bound(radius: float, margin: float) -> float:
    return float(np.ceil((radius / margin) ** 2 - 1e-6) + 1) if margin > 1e-100 else 1.0
