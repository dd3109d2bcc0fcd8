"""A grown tree's cost-complexity sequence, and its errors on rows it has not seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskcard.methods.trees.cart.cost_complexity import add_upwards, complexities
from riskcard.methods.trees.records import TIE
from riskcard.methods.trees.splitting.grower import Growth
from riskcard.numerics.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Sequence:
    """The nested subtrees of one tree."""

    growth: Growth
    losses: Floats  # [true class, decided class], for a unit of the mass that the tree was grown on
    least_cp: float

    @cached_property
    def first(self) -> Ints:
        """Each node's first child, or −1."""
        branches = self.growth.nodes["branches"].astype(np.int64)
        return np.where(branches > 0, np.cumsum(branches) - 1, -1)

    @cached_property
    def risks(self) -> Floats:
        """Each node's loss as a leaf, as a share of the root's."""
        risks = (self.growth.counts @ self.losses).min(axis=1)
        return risks / (risks[0] or 1.0)

    @cached_property
    def cps(self) -> Floats:
        """The cp from which each node is a leaf."""
        return complexities(self.first, self.risks, self.least_cp + TIE)

    def splitting(self, cp: float) -> Flags:
        return self.cps > cp + TIE

    def steps(self) -> Floats:
        """The least cp that gives each subtree, from the root alone to the largest."""
        cps = np.sort(self.cps[self.cps > 0])[::-1]
        return np.append(cps[np.diff(cps, prepend=np.inf) < -TIE], self.least_cp)

    def total_above(self, amounts: Floats, cps: Floats) -> Floats:
        """For each cp, the sum of `amounts` over the nodes that split."""
        order = np.argsort(-self.cps, kind="stable")
        return np.append(0.0, np.cumsum(amounts[order]))[np.searchsorted(-self.cps[order], -cps - TIE)]

    def training_errors(self, cps: Floats) -> Floats:
        saved = self.risks - self.risks[self.first] - self.risks[(self.first + 1) % len(self.first)]
        return np.maximum(self.risks[0] - self.total_above(saved, cps), 0.0)

    def held_out_losses(self, matrix: Floats, labels: Ints, mass: Floats, cps: Floats) -> Floats:
        """The loss on these rows of the subtree for each cp."""
        splitting = self.splitting(self.least_cp)
        kept = np.flatnonzero(self.growth.remaining(splitting))
        numbered = self.growth.trees(
            np.arange(len(kept)), kept[:, None].astype(float), np.empty(0), splitting
        )
        ended = np.zeros_like(self.growth.counts)
        np.add.at(ended, (numbered.sums(matrix)[:, 0].astype(np.int64), labels), mass)
        passed = ended.copy()
        add_upwards(self.first, passed)
        expected = self.growth.counts @ self.losses
        decided = (expected <= expected.min(axis=1, keepdims=True) * (1 + TIE)).argmax(axis=1)
        as_leaf, staying = ((counts * self.losses.T[decided]).sum(axis=1) for counts in (passed, ended))
        saved = as_leaf - staying - as_leaf[self.first] - as_leaf[(self.first + 1) % len(self.first)]
        return as_leaf[0] - self.total_above(saved, cps)
