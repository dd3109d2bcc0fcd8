"""Fitted ensembles."""

from collections.abc import Sequence
from dataclasses import dataclass

from riskcard.arrays import Floats, plain
from riskcard.models.exhibits import Exhibit, Listing
from riskcard.models.priors import check_priors, posteriors
from riskcard.models.tree.fitted import TreesFit
from riskcard.schema.columns import Schema


@dataclass(frozen=True, eq=False)
class ForestFit(TreesFit):
    out_of_bag_error: float | None  # None if every tree drew every client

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
