"""(28) to (30): each pair has an unknown variance, and the pairs tell together what kind of table this is."""

import math
from dataclasses import dataclass

import numpy as np

from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.elementary import exponentiate
from riskcard.numerics.jit import vector_kernel


@dataclass(frozen=True, eq=False)
class PairPrior:
    variances: Floats  # [pair, point of the grid]
    kinds: Floats  # [kind of table, point of the grid and then absent]
    log_odds: Floats  # of each kind, against a table with no pairs

    def posterior(self, scores: Floats, information: Floats) -> tuple[Floats, Floats]:
        """E[ṽ] of each [pair, function] if the table has pairs, and each kind's posterior log odds."""
        return _posterior(self.variances, self.kinds, self.log_odds, scores, information)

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


@vector_kernel
def _log_evidence(variances: Floats, scores: Floats, information: Floats) -> Floats:
    """Each pair's log Bayes factor at each variance, and then at none."""
    pairs, points = variances.shape
    evidence = np.zeros((pairs, points + 1))
    for i in range(pairs):
        for k in range(points):
            fit, volume = 0.0, 1.0
            for m in range(scores.shape[1]):
                ratio = 1 + variances[i, k] * information[i, m]
                fit += scores[i, m] * scores[i, m] / ratio
                volume *= ratio
            log_volume = math.log(volume)
            if log_volume == np.inf:  # one logarithm serves, unless the product overflows
                log_volume = 0.0
                for m in range(scores.shape[1]):
                    log_volume += math.log(1 + variances[i, k] * information[i, m])
            evidence[i, k] = (variances[i, k] * fit - log_volume) / 2
    return evidence


@vector_kernel
def _posterior(
    variances: Floats, kinds: Floats, prior_log_odds: Floats, scores: Floats, information: Floats
) -> tuple[Floats, Floats]:
    (pairs, points), log_odds = variances.shape, prior_log_odds.copy()
    evidence, marginals = _log_evidence(variances, scores, information), np.zeros((pairs, len(kinds)))
    scale, shares = exponentiate(evidence, 300.0), np.empty((1, len(kinds)))
    for kind in range(len(kinds)):
        for i in range(pairs):
            for k in range(points + 1):
                marginals[i, kind] += evidence[i, k] * kinds[kind, k]
            log_odds[kind] += math.log(marginals[i, kind])
        shares[0, kind] = log_odds[kind] = log_odds[kind] + scale
    exponentiate(shares, 700.0)
    means, total = np.zeros(information.shape), 0.0
    for kind in range(len(kinds)):
        total += shares[0, kind]
    for i in range(pairs):
        for k in range(points):
            chance, variance = 0.0, variances[i, k]
            for kind in range(len(kinds)):
                chance += shares[0, kind] / marginals[i, kind] * kinds[kind, k]
            chance *= evidence[i, k] / total
            for m in range(len(means[i])):
                means[i, m] += chance * variance / (1 + variance * information[i, m])
    return means, log_odds
