"""What the stages of a fit hand to one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log

from riskcard.methods.risk.basis import Basis
from riskcard.methods.risk.likelihood import Likelihood, Posterior
from riskcard.methods.risk.pair_shapes import JointColumns
from riskcard.methods.risk.prior import Prior
from riskcard.numerics.arrays import Floats

Moments = tuple[Floats, Floats]  # a mean and a covariance


@dataclass(frozen=True, eq=False)
class Model:
    basis: Basis
    gram: Floats  # G
    prior: Prior
    outcomes: Likelihood
    fit: Posterior
    joint: Sequence[JointColumns] = ()  # the design's last columns, in order

    def moments(self, fit: Posterior) -> Moments:
        """Of its own fit or another under its prior, with the shared effects added in."""
        root = self.prior.fold(fit.root)
        return self.prior.fold(fit.mean), root.T @ root

    @cached_property
    def strength(self) -> float:
        """(23): the log variance of the inputs' own tables together, which has a floor."""
        mean = self.prior.fold(self.fit.mean)[1 : self.basis.width]
        return log(mean @ self.gram[1:, 1:] @ mean + self.prior.settings.least_strength)

    @cached_property
    def caution(self) -> float:
        """(23): log odds to ask of a score test beyond the usual, since few cases of a class mislead it."""
        weights, events = self.outcomes.weights, self.outcomes.events
        return float(self.prior.settings.few_cases / min(weights @ events, weights @ (1 - events))) ** 2

    @property
    def negligible(self) -> float:
        """(23): on a long table, a gain in log-likelihood too small to be worth a place on the card."""
        settings = self.prior.settings
        return float(settings.negligible * max(self.outcomes.weights.sum() - settings.negligible_from, 0.0))
