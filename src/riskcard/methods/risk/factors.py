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
        """(33), for coefficients with these second moments and the shared effects added in."""
        own = second_moments[: self.basis.width, : self.basis.width]
        return np.maximum(np.einsum("fi,fi->f", self.shares @ (self.gram * own), self.shares), 0.0)

    def input_spreads(self, mean: Floats) -> Floats:
        """The standard deviation of each input's table."""
        owner, own = self.basis.owner[1:], mean[1 : self.basis.width]
        variances = np.bincount(
            owner, own * (np.where(owner[:, None] == owner, self.gram[1:, 1:], 0.0) @ own)
        )
        return np.sqrt(np.maximum(variances, 0.0))

    def described(self, mean: Floats, covariance: Floats, settings: Settings) -> tuple[CardFactor, ...]:
        """(41)."""
        width = self.basis.width
        own = self.shares * mean[:width]
        spreads = np.sqrt(np.maximum(np.einsum("fi,fi->f", own @ self.gram, own), 0.0))
        slopes = (own @ self.gram) * self.shares / np.maximum(spreads, 1e-9)[:, None]
        margins = settings.evidence_z * np.sqrt(
            np.maximum(np.einsum("fi,fi->f", slopes @ covariance[:width, :width], slopes), 0.0)
        )
        return tuple(
            CardFactor(group.name, group.label, group.levels, spread, spread > max(margin, 1e-9), margin)
            for group, spread, margin in zip(self.groups, spreads.tolist(), margins.tolist(), strict=True)
        )
