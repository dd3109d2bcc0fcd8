"""Compiled loops of expectation propagation: the evidence for the experts' claims, and their sites."""

import math

import numpy as np

from riskcard.numerics.arrays import Floats
from riskcard.numerics.jit import kernel, vector_kernel


@kernel
def truncated_moments(z: float, error_rate: float) -> tuple[float, float, float]:
    """A standard normal is seen to exceed −z, wrongly with probability `error_rate`.

    Returns Z, λ and κ of (35): the chance of seeing that, the mean afterwards, and the variance removed.
    """
    if z < -30.0 and error_rate == 0.0:  # the chance underflows; these are its limits
        return 1e-200, -z - 1 / z, 1 - 1 / (z * z)
    chance = error_rate + (1 - 2 * error_rate) * math.erfc(-z / math.sqrt(2.0)) / 2
    shift = (1 - 2 * error_rate) * math.exp(-z * z / 2) / math.sqrt(2 * math.pi) / chance
    return chance, shift, shift * (shift + z)


@kernel
def claim_sites(
    means: Floats, variances: Floats, noise: Floats, error_rates: Floats
) -> tuple[Floats, Floats]:
    """(36): the site that moves each cavity as the claim "it is above 0" would."""
    precision, natural_mean = np.empty(len(means)), np.empty(len(means))
    for i in range(len(means)):
        total = variances[i] + noise[i]
        _, shift, shrinkage = truncated_moments(means[i] / math.sqrt(total), error_rates[i])
        shrinkage = max(shrinkage, 0.0)
        precision[i] = shrinkage / (total - shrinkage * variances[i])
        natural_mean[i] = precision[i] * means[i] + shift / math.sqrt(total) * (
            1 + precision[i] * variances[i]
        )
    return precision, natural_mean


@vector_kernel
def claim_evidence(means: Floats, loadings: Floats, noise: Floats, error_rate: float) -> float:
    """(35): the log probability that every `means + loadings @ ξ` is above 0, for standard normal ξ.

    Each statement is predicted from the earlier ones, and the belief about ξ is kept Gaussian.
    """
    rank = loadings.shape[1]
    centre, covariance, moved = np.zeros(rank), np.zeros((rank, rank)), np.empty(rank)
    for a in range(rank):
        covariance[a, a] = 1.0
    total = 0.0
    for i in range(len(means)):
        row, mean, variance = loadings[i], means[i], noise[i]
        for a in range(rank):
            along = 0.0
            for b in range(rank):
                along += covariance[a, b] * row[b]
            moved[a] = along
            mean += centre[a] * row[a]
            variance += along * row[a]
        chance, shift, shrinkage = truncated_moments(mean / math.sqrt(variance), error_rate)
        total += math.log(chance)
        for a in range(rank):
            centre[a] += moved[a] * shift / math.sqrt(variance)
            factor = moved[a] * shrinkage / variance
            for b in range(rank):
                covariance[a, b] -= factor * moved[b]
    return total
