"""What the tree estimators share."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from riskcard.core.estimator import Classifier
from riskcard.errors import counted
from riskcard.methods.trees.fitted import ReadableFit
from riskcard.methods.trees.records import GrowthRules
from riskcard.numerics.arrays import Floats


@dataclass(repr=False, eq=False)
class TreeClassifier(Classifier):
    @property
    def _predictor(self) -> Any:
        return self._fitted.predictor

    @property
    def feature_importances_(self) -> Floats:
        """A share for each training column; all 0 if the model uses none."""
        schema, importances = self._fitted.schema, self._predictor.importances
        by_name = dict(zip(schema.names, importances / (importances.sum() or 1.0), strict=True))
        return np.array([by_name.get(name, 0.0) for name in schema.names_in])

    def _binary_settings(
        self, criterion: str, categories: str, min_leaf: float, max_depth: int | None
    ) -> GrowthRules:
        """Check the parameters that all binary trees have, and put them in the engine's terms."""
        self._check_choice("criterion", "gini", "entropy", "information")
        self._check_choice("categories", "subset", "single")
        if max_depth is not None:
            self._check_number("max_depth", least=1, whole=True)
        return GrowthRules(
            entropy=criterion != "gini",
            min_leaf=float(min_leaf),
            max_depth=int(min(max_depth or np.inf, GrowthRules().max_depth)),
            one_level=categories == "single",
        )


@dataclass(repr=False, eq=False)
class ReadableClassifier(TreeClassifier):
    def rules(self) -> str:
        """Write the model as text.

        Returns
        -------
        str
            A line for each rule, with the class decided, its probability and its rows.
        """
        fitted, lines = self._fitted, []
        rules = cast(ReadableFit, fitted.predictor).rules(fitted.schema)
        probabilities = fitted.corrected(np.array([rule.probabilities for rule in rules]))
        for rule, shares, decided in zip(rules, probabilities, fitted.decide(probabilities), strict=True):
            tree = f"tree {rule.tree + 1}: " if rules[-1].tree else ""
            opening = (
                rule.conditions
                if rule.conditions in ("always", "otherwise")
                else f"if {rule.conditions} then"
            )
            rows = counted(round(rule.rows), "row")
            lines.append(f"{tree}{opening} {fitted.classes[decided]} ({shares[decided]:.0%}, {rows})")
        return "\n".join(lines)
