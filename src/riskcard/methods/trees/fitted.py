"""What every fitted tree method holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from riskcard.core.exhibits import Exhibit
from riskcard.core.fitted import Predictor, require
from riskcard.methods.trees.flat import Trees
from riskcard.methods.trees.wording import Rule, importance_bars, leaf_rules, picture, rules_listing
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Schema


@dataclass(frozen=True, eq=False)
class TreesFit(Predictor):
    """Trees whose values, unless a subclass reads them otherwise, are probabilities to average."""

    importance: ClassVar[str] = "Each input's share of the impurity that the splits remove."

    trees: Trees
    importances: Floats  # per input in use, on any scale

    def probabilities(self, matrix: Floats) -> Floats:
        return self.trees.sums(matrix) / len(self.trees.roots)

    def check(self, schema: Schema, n_classes: int) -> None:
        self.trees.check(schema, n_classes)
        require(
            self.importances.shape == (len(schema.columns),) and (self.importances >= 0).all(),
            "each input needs an importance from 0 up",
        )
        self._check_values()

    def _check_values(self) -> None:
        require((abs(self.trees.values.sum(axis=1) - 1) < 1e-6).all(), "probabilities must add up to 1")

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        return [*importance_bars(self.importances, schema, self.importance)]


@dataclass(frozen=True, eq=False)
class ReadableFit(TreesFit):
    """Trees that are few enough to read."""

    blank_rule: ClassVar[str]
    names_blanks: ClassVar[bool] = False  # whether a branch's condition says that blanks take it

    def rules(self, schema: Schema) -> list[Rule]:
        return [*leaf_rules(self.trees, schema, self.names_blanks)]

    def check(self, schema: Schema, n_classes: int) -> None:
        super().check(schema, n_classes)
        require(len(self.trees.weights), "the tree's nodes have no weights")

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        rules = [rule for rule in self.rules(schema) if rule.tree == 0]
        return [
            picture(self.trees, schema, classes, self.names_blanks),
            rules_listing(rules, classes, f"One rule for each leaf. {self.blank_rule}"),
            *super().exhibits(schema, classes),
        ]
