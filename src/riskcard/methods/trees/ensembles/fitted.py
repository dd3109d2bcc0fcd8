"""Fitted ensembles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.core.class_priors import check_priors, posteriors
from riskcard.core.exhibits import Exhibit, Listing
from riskcard.methods.trees.fitted import TreesFit
from riskcard.numerics.arrays import Floats, plain
from riskcard.numerics.threads import in_blocks
from riskcard.schema.columns import Schema

PREDICTED_ROWS = 5_000  # in one compiled call


@dataclass(frozen=True, eq=False)
class ForestFit(TreesFit):
    out_of_bag_error: float | None  # None if every tree drew every client

    def probabilities(self, matrix: Floats) -> Floats:
        of_rows = super().probabilities
        return np.concatenate(in_blocks(lambda rows: of_rows(matrix[rows]), len(matrix), PREDICTED_ROWS))

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        count, error = len(self.trees.roots), self.out_of_bag_error
        rows = [
            ("Trees", f"{count:,}"),
            ("Leaves in a tree, on average", f"{(self.trees.branches == 0).sum() / count:,.1f}"),
            ("Out-of-bag error", "unknown" if error is None else f"{error:.1%}"),
        ]
        caption = "Out of bag, a row gets the most probable class from the trees that never saw its client."
        return [*super().exhibits(schema, classes), Listing("The trees", caption, ["Figure", "Value"], rows)]


@dataclass(frozen=True, eq=False)
class BoostFit(TreesFit):
    """The trees' values are votes, which add up to each class's log-likelihood."""

    priors: Floats

    def probabilities(self, matrix: Floats) -> Floats:
        return plain(posteriors(plain(self.trees.sums(matrix).T), self.priors))

    def _check_values(self) -> None:
        check_priors(self.priors, self.trees.values.shape[1])
