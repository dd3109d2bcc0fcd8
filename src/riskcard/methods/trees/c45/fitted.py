"""A fitted C4.5: for each trial, a tree or a set of rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np

from riskcard.core.exhibits import Exhibit
from riskcard.core.fitted import require
from riskcard.methods.trees.fitted import ReadableFit, TreesFit
from riskcard.methods.trees.wording import Rule, rules_listing
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Schema


@dataclass(frozen=True, eq=False)
class C45Fit(ReadableFit):
    blank_rule: ClassVar[str] = "A row with a blank takes every branch in part."

    trials: Ints  # where each trial's trees start, and where the last one's end
    is_rule_set: bool  # each rule is then a tree, and a trial's last is its default

    def probabilities(self, matrix: Floats) -> Floats:
        total = np.zeros((len(matrix), self.trees.values.shape[1]))
        for start, stop in pairwise(self.trials.tolist()):
            votes = self.trees.sums(matrix, trees=slice(start, stop))
            total += votes / votes.sum(axis=1, keepdims=True)
        return total / (len(self.trials) - 1)

    def _check_values(self) -> None:
        trials, trees = self.trials, self.trees
        require(
            trials.ndim == 1
            and len(trials) > 1
            and (trials[0], trials[-1]) == (0, len(trees.roots))
            and (np.diff(trials) > 0).all(),
            "the trials do not match the trees",
        )
        if self.is_rule_set:
            defaults = trees.roots[trials[1:] - 1]
            has_say = trees.values[trees.answers[defaults]].any(axis=1)
            require((has_say & (trees.branches[defaults] == 0)).all(), "a rule set has no default")
        else:
            super()._check_values()

    def rules(self, schema: Schema) -> list[Rule]:
        rules = []
        for rule in super().rules(schema):
            trial = int(self.trials.searchsorted(rule.tree, side="right")) - 1
            is_default = rule.conditions == "always" and rule.tree > self.trials[trial]
            rules.append(replace(rule, tree=trial, conditions="otherwise" if is_default else rule.conditions))
        return rules

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        if not self.is_rule_set:
            return super().exhibits(schema, classes)
        caption = "Every rule that applies votes, the surer ones more. A blank meets no condition."
        if len(self.trials) > 2:
            caption += f" This is the first of {len(self.trials) - 1} rule sets, which vote."
        rules = [rule for rule in self.rules(schema) if rule.tree == 0]
        return [rules_listing(rules, classes, caption), *TreesFit.exhibits(self, schema, classes)]
