"""(28) to (30): each pair has an unknown variance, and the pairs tell together what kind of table this is."""

import math
from dataclasses import dataclass

import numpy as np

from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.jit import kernel


@dataclass(frozen=True, eq=False)
class PairPrior:
    variances: Floats  # [pair, point of the grid]
    kinds: Floats  # [kind of table, point of the grid and then absent]
    log_odds: Floats  # of each kind, against a table with no pairs

    def posterior(self, scores: Floats, information: Floats) -> tuple[Floats, Floats]:
        """E[ṽ] of each [pair, function] if the table has pairs, and each kind's posterior log odds."""
        log_evidence = _log_evidence(self.variances, scores, information)
        highest = log_evidence.max(axis=1, keepdims=True)
        evidence = np.exp(np.maximum(log_evidence - highest, -300.0))
        marginals = evidence @ self.kinds.T
        log_odds = self.log_odds + np.log(marginals).sum(axis=0) + highest.sum()
        kinds = np.exp(log_odds - log_odds.max())
        chances = evidence * ((kinds / kinds.sum() / marginals) @ self.kinds)
        return _mean_variances(self.variances, information, chances), log_odds

    def given(self, log_odds: Floats) -> "PairPrior":
        """With the kinds mixed once and for all, by these posterior log odds."""
        chances = np.exp(log_odds - np.logaddexp.reduce(log_odds))
        return PairPrior(self.variances, chances[None] @ self.kinds, np.zeros(1))


def learn_pair_prior(sizes: Floats, pairs: Ints, strength: float, settings: Settings) -> PairPrior:
    """`pairs` has two rows of positions among the inputs, whose own tables have these mean squares."""
    grid = np.arange(settings.pair_grid[0], settings.pair_grid[1] + 1.0)
    heredity = (np.sqrt(sizes / sizes.mean()) + settings.heredity_floor) / (1 + settings.heredity_floor)
    units = (
        math.exp(settings.pair_centre) * math.sqrt(sizes.sum()) / len(sizes) * heredity[pairs].prod(axis=0)
    )
    sparse = np.array(settings.sparse_pairs) / (len(units) + settings.sparse_unseen_pairs)
    rates = np.append(sparse, settings.dense_rates)[:, None]
    normal = np.exp(-(((grid - np.array(settings.kind_sizes)[:, None]) / settings.pair_sd) ** 2) / 2)
    kinds = np.hstack([rates * normal / normal.sum(axis=1, keepdims=True), 1 - rates])
    log_odds = np.array(settings.kind_log_odds) + min(strength - settings.full_strength, 0.0)
    return PairPrior(units[:, None] * np.exp(grid), kinds, log_odds)


@kernel
def _log_evidence(variances: Floats, scores: Floats, information: Floats) -> Floats:
    """Each pair's log Bayes factor at each variance, and then at none."""
    pairs, points = variances.shape
    evidence = np.zeros((pairs, points + 1))
    for i in range(pairs):
        for k in range(points):
            fit, volume, log_volume = 0.0, 1.0, 0.0
            for m in range(scores.shape[1]):
                ratio = 1 + variances[i, k] * information[i, m]
                fit += scores[i, m] * scores[i, m] / ratio
                volume *= ratio
                if volume > 1e200:
                    volume, log_volume = 1.0, log_volume + math.log(volume)
            evidence[i, k] = (variances[i, k] * fit - log_volume - math.log(volume)) / 2
    return evidence


@kernel
def _mean_variances(variances: Floats, information: Floats, chances: Floats) -> Floats:
    means = np.zeros(information.shape)
    for i in range(len(means)):
        for k in range(len(variances[i])):
            variance, chance = variances[i, k], chances[i, k]
            for m in range(len(means[i])):
                means[i, m] += chance * variance / (1 + variance * information[i, m])
    return means
