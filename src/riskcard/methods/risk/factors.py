"""Which coefficients make up each factor, and how much its score varies between clients."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskcard.core.card import CardFactor
from riskcard.methods.risk.basis import Basis
from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Floats
from riskcard.schema.factors import Group


@dataclass(frozen=True, eq=False)
class FactorScores:
    groups: Sequence[Group]
    basis: Basis
    gram: Floats  # G

    @cached_property
    def shares(self) -> Floats:
        """[factor, basis coefficient]. Factors that name one input split it evenly."""
        named = np.zeros((len(self.groups), len(self.basis.schema.columns) + 1))
        for g, group in enumerate(self.groups):
            named[g, list(group.columns)] = 1.0
        return (named / np.maximum(named.sum(axis=0), 1.0))[:, self.basis.owner]

    def variances(self, second_moments: Floats) -> Floats:
        """(23), for coefficients with these second moments and the shared effects added in."""
        own = second_moments[: self.basis.width, : self.basis.width]
        return np.maximum(np.einsum("fi,fi->f", self.shares @ (self.gram * own), self.shares), 0.0)

    def described(self, mean: Floats, covariance: Floats, settings: Settings) -> tuple[CardFactor, ...]:
        fitted, posterior = self.variances(np.outer(mean, mean)), self.variances(covariance)
        evident = fitted > settings.evidence_ratio * posterior  # (31)
        return tuple(
            CardFactor(group.name, group.label, group.levels, spread, has_evidence)
            for group, spread, has_evidence in zip(
                self.groups, np.sqrt(fitted).tolist(), evident.tolist(), strict=True
            )
        )
