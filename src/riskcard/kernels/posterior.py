"""Loops that turn a Gaussian approximation of the evidence into a better prior, or absorb statements."""

import math

import numpy as np

from riskcard.arrays import Floats, Ints
from riskcard.kernels.jit import kernel, vector_kernel


@kernel
def _step_moments(z: float, flip: float) -> tuple[float, float, float]:
    """A standard normal is seen to exceed −z, wrongly with probability `flip`.

    Returns the chance of seeing that, the mean afterwards, and how much of the variance has gone.
    """
    if z < -30.0 and flip == 0.0:  # the chance underflows; these are its limits
        return 1e-200, -z - 1 / z, 1 - 1 / (z * z)
    chance = flip + (1 - 2 * flip) * math.erfc(-z / math.sqrt(2.0)) / 2
    shift = (1 - 2 * flip) * math.exp(-z * z / 2) / math.sqrt(2 * math.pi) / chance
    return chance, shift, shift * (shift + z)


@kernel
def scale_evidence(
    precision: Floats, pull: Floats, units: Floats, signs: Floats, slots: Ints, grid: Floats, n_slots: int
) -> tuple[Floats, Floats, Floats]:
    """Try every variance `units[i] * grid[k]` on each coefficient, whose likelihood is (precision, pull).

    Returns the log evidence of each slot's coefficients together, and each coefficient's posterior mean and
    variance. A coefficient with a sign has a half-normal prior.
    """
    evidence = np.zeros((n_slots, len(grid)))
    means, variances = np.empty((len(units), len(grid))), np.empty((len(units), len(grid)))
    for i in range(len(units)):
        for k in range(len(grid)):
            prior = units[i] * grid[k]
            variance = prior / (1 + prior * precision[i])
            mean, ratio = pull[i] * variance, math.sqrt(variance / prior)
            log_evidence = mean * pull[i] / 2
            if signs[i] != 0:
                z = signs[i] * mean / math.sqrt(variance)
                chance, shift, lost = _step_moments(z, 0.0)
                log_evidence = math.log(0.8 / -z) if z < -30.0 else log_evidence + math.log(2 * chance)
                mean += signs[i] * shift * math.sqrt(variance)
                variance *= 1 - lost
            evidence[slots[i], k] += log_evidence + math.log(ratio)
            means[i, k], variances[i, k] = mean, variance
    return evidence, means, variances


@kernel
def statement_sites(means: Floats, variances: Floats, noise: Floats, flip: float) -> tuple[Floats, Floats]:
    """The Gaussian (precision, pull) that moves each belief as hearing "it is above 0" would."""
    precision, pull = np.empty(len(means)), np.empty(len(means))
    for i in range(len(means)):
        total = variances[i] + noise[i]
        _, shift, lost = _step_moments(means[i] / math.sqrt(total), flip)
        lost = max(lost, 0.0)
        precision[i] = lost / (total - lost * variances[i])
        pull[i] = precision[i] * means[i] + shift / math.sqrt(total) * (1 + precision[i] * variances[i])
    return precision, pull


@vector_kernel
def statement_evidence(means: Floats, loadings: Floats, noise: Floats, flip: float) -> float:
    """Log probability of hearing that every `means + loadings @ ξ` is above 0, for standard normal ξ.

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
        chance, shift, lost = _step_moments(mean / math.sqrt(variance), flip)
        total += math.log(chance)
        for a in range(rank):
            centre[a] += moved[a] * shift / math.sqrt(variance)
            factor = moved[a] * lost / variance
            for b in range(rank):
                covariance[a, b] -= factor * moved[b]
    return total
