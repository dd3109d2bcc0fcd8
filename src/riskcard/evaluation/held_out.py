"""Predictions for rows that the model had not seen, beside what happened."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.schema.survival import Survival

_LEAST_WIDENING, _MOST_WIDENING = 1.5, 2.5
_MANY_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class HeldOut:
    rows: Ints  # positions in the user's table
    labels: Ints
    sample_weights: Floats
    clients: Ints  # numbered from 0
    positive: int  # the class whose probability is the risk
    probabilities: Floats  # [repeat, row, class]
    decisions: Ints  # [repeat, row]
    folds: Ints  # [repeat, row]; rows of one fold were scored by one fitted model
    base_rate: float | None = None
    refitted: bool = True  # False where one saved model scored every row
    survival: Survival | None = None  # only in `followed`
    _followed: "HeldOut | None" = None

    def at_horizon(self, survival: Survival) -> "HeldOut":
        """The rows whose outcome by the horizon is known, weighed up to stand for those censored sooner.

        All the rows, with their follow-up, remain as `followed`.
        """
        known = np.flatnonzero(survival.censoring_weights)
        return replace(
            self,
            rows=self.rows[known],
            labels=np.where(survival.happened, self.positive, 1 - self.positive)[known],
            sample_weights=(self.sample_weights * survival.censoring_weights)[known],
            clients=np.unique(self.clients[known], return_inverse=True)[1],
            probabilities=self.probabilities[:, known],
            decisions=self.decisions[:, known],
            folds=self.folds[:, known],
            _followed=replace(self, survival=survival),
        )

    def weighed_within(self, groups: Ints) -> "HeldOut":
        """For comparing groups, given for each row of the table: censoring is allowed for in each apart."""
        if (survival := self.followed.survival) is None:
            return self
        own = survival.weights * survival.censoring_weights_within(groups[self.followed.rows])
        return replace(self, sample_weights=own[survival.censoring_weights > 0]) if own.any() else self

    @property
    def followed(self) -> "HeldOut":
        """Every row that was scored, censored or not."""
        return self._followed or self

    @cached_property
    def events(self) -> Flags:
        return self.labels == self.positive

    @property
    def risks(self) -> Floats:
        """[repeat, row]."""
        return self.probabilities[:, :, self.positive]

    @cached_property
    def weights(self) -> Floats:
        """Each row's share of the whole. Risks corrected to a base rate are judged on rows weighed to it."""
        shares = self.sample_weights / self.sample_weights.sum()
        if self.base_rate is None or self.events.all() or not self.events.any():
            return shares
        rate = shares[self.events].sum()
        return shares * np.where(self.events, self.base_rate / rate, (1 - self.base_rate) / (1 - rate))

    @cached_property
    def widening(self) -> float:
        """What the variation between training sets multiplies a metric's variance by.

        Each held-out row trains the models that score the others, so the rows' errors are not independent.
        That matters as far as risks follow the luck of the training set, which the repeats show: by the
        jackknife, a fresh training set would move a risk folds − 1 times as much as a fresh split does.
        benchmarks/honesty.py measures the coverage.
        """
        if not self.refitted:
            return 1.0
        if len(self.folds) == 1:
            return _LEAST_WIDENING if len(self.rows) > _MANY_ROWS else 2.0
        by_split = self.weights @ self.probabilities.var(axis=0, ddof=1).sum(axis=1)
        in_all = self.weights @ ((self.probabilities - self.weights @ self.probabilities[0]) ** 2).mean(
            axis=0
        ).sum(axis=1)
        luck = self.folds.max() * by_split / max(in_all, 1e-300)
        return float(np.clip(1 + luck, _LEAST_WIDENING, _MOST_WIDENING))

    def effective_clients(self, chosen: Flags | slice = slice(None)) -> float:
        """How many clients of equal weight would tell as much as the chosen rows do (Kish's count)."""
        totals = np.bincount(self.clients[chosen], self.weights[chosen])
        return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0
