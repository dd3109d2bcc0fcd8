"""Compiled loops of expectation propagation, (13) to (16): from a fit to its coefficients' next sites."""

import math
from typing import NamedTuple

import numpy as np

from riskcard.methods.risk.evidence import truncated_moments
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.elementary import exponentiate
from riskcard.numerics.jit import kernel, vector_kernel

_DEEPEST = 200.0  # below the highest log evidence; the product of two such does not vanish


class Variances(NamedTuple):
    """The hyperprior (10), in which a component is one choice of μ and of whether effects are even."""

    grid: Floats  # e^ℓ
    components: Floats  # log probabilities, up to a constant
    lines: Floats  # [component, ℓ]
    curves: Floats  # [γ, ℓ, k]
    step_grid: Floats  # (26); the first stands for no step


@vector_kernel
def cavities(mean: Floats, root: Floats, precision: Floats, natural_mean: Floats) -> tuple[Floats, Floats]:
    """s and q of (13), from a fit and its sites. `root` is lower triangular."""
    size = len(mean)
    variances, s, q = np.zeros(size), np.empty(size), np.empty(size)
    for k in range(size):
        for i in range(k + 1):
            variances[i] += root[k, i] * root[k, i]
    for i in range(size):
        s[i], q[i] = max(1 / variances[i] - precision[i], 0.0), mean[i] / variances[i] - natural_mean[i]
    return s, q


@kernel
def variance_evidence(
    precision: Floats,
    natural_mean: Floats,
    units: Floats,
    signs: Floats,
    slots: Ints,
    grid: Floats,
    n_slots: int,
) -> tuple[Floats, Floats, Floats]:
    """(14): try every variance `units[i] * grid[k]` on each coefficient that has a slot, given its cavity.

    Returns the log evidence of each slot's coefficients together, and each coefficient's posterior mean and
    variance. A coefficient with a sign has a half-normal prior.
    """
    # Factors are multiplied up while they safely can be, since logarithms take most of the time.
    evidence, squares = np.zeros((n_slots, len(grid))), np.ones((n_slots, len(grid)))
    means, variances = np.empty((len(units), len(grid))), np.empty((len(units), len(grid)))
    for i in range(len(units)):
        slot = slots[i]
        for k in range(len(grid) if slot >= 0 else 0):
            ratio = 1 / (1 + units[i] * grid[k] * precision[i])
            variance = units[i] * grid[k] * ratio
            mean = natural_mean[i] * variance
            log_evidence = mean * natural_mean[i] / 2
            if signs[i] != 0:
                z = signs[i] * mean / math.sqrt(variance)
                chance, shift, shrinkage = truncated_moments(z, 0.0)
                log_evidence = (
                    math.log(math.sqrt(2 / math.pi) / -z)
                    if z < -30.0
                    else log_evidence + math.log(2 * chance)
                )
                mean += signs[i] * shift * math.sqrt(variance)
                variance *= 1 - shrinkage
            squares[slot, k] *= ratio
            if squares[slot, k] < 1e-200:
                log_evidence, squares[slot, k] = log_evidence + math.log(squares[slot, k]) / 2, 1.0
            evidence[slot, k] += log_evidence
            means[i, k], variances[i, k] = mean, variance
    for slot in range(n_slots):
        for k in range(len(grid)):
            evidence[slot, k] += math.log(squares[slot, k]) / 2
    return evidence, means, variances


@kernel
def variance_posterior(evidence: Floats, prior: Variances) -> None:
    """Turn each slot's log evidence into its posterior over the grid, with (10)'s unknowns summed out.

    A group's slots are its line's and then its curves'. Each posterior is up to a constant.
    """
    exponentiate(evidence, _DEEPEST)
    groups, points, sizes, components = (
        len(evidence) // 2,
        len(prior.grid),
        len(prior.curves),
        len(prior.lines),
    )
    from_curves, marginals = np.empty((groups, sizes, points)), np.empty((groups, sizes, components))
    shared = np.zeros((1, sizes * components))
    for g in range(groups):
        for size in range(sizes):
            for line in range(points):
                total = 0.0
                for k in range(points):
                    total += prior.curves[size, line, k] * evidence[2 * g + 1, k]
                from_curves[g, size, line] = total
            for c in range(components):
                total = 0.0
                for line in range(points):
                    total += prior.lines[c, line] * from_curves[g, size, line] * evidence[2 * g, line]
                marginals[g, size, c] = total
                shared[0, size * components + c] += math.log(total) + (0.0 if g else prior.components[c])
    exponentiate(shared, _DEEPEST)
    for g in range(groups):
        lines, curves = np.zeros(points), np.zeros(points)
        for size in range(sizes):
            to_line = np.zeros(points)
            for c in range(components):
                others = shared[0, size * components + c] / marginals[g, size, c]
                for line in range(points):
                    to_line[line] += others * prior.lines[c, line]
            for line in range(points):
                to_curves = to_line[line] * evidence[2 * g, line]
                lines[line] += to_curves * from_curves[g, size, line]
                for k in range(points):
                    curves[k] += to_curves * prior.curves[size, line, k]
        for k in range(points):
            evidence[2 * g, k], evidence[2 * g + 1, k] = lines[k], curves[k] * evidence[2 * g + 1, k]


@kernel
def revised_sites(
    fit: tuple[Floats, Floats, Floats, Floats],
    units: Floats,
    signs: Floats,
    slots: Ints,
    step_log_odds: Floats,
    prior: Variances,
    share: float,
) -> tuple[Floats, Floats]:
    """τ and ν, once the sites that follow the intercept's have moved this `share` of the way.

    `fit` holds the arguments of `cavities`. Steps have the slot −1, and a grid of their own.
    """
    s, q = cavities(fit[0], fit[1], fit[2], fit[3])
    s, q, precision, natural_mean = s[1:], q[1:], fit[2].copy(), fit[3].copy()
    steps, step = np.empty(len(slots), np.int64), 0
    n_steps, n_slots = len(step_log_odds), slots[-1] + 2  # the last slot is a shared effect's
    for i in range(len(slots)):
        steps[i] = step if slots[i] < 0 else -1
        step += slots[i] < 0
    for of_steps in range(2 if n_steps else 1):
        own, grid, count = (steps, prior.step_grid, n_steps) if of_steps else (slots, prior.grid, n_slots)
        chances, means, variances = variance_evidence(s, q, units, signs, own, grid, count)
        if of_steps:
            for k in range(n_steps):
                chances[k, 0] += math.log(len(grid) - 1) - step_log_odds[k]
            exponentiate(chances, _DEEPEST)
        else:
            variance_posterior(chances, prior)
        for i in range(len(own)):
            if own[i] < 0:
                continue
            total, mean, variance = 0.0, 0.0, 0.0
            for k in range(len(grid)):
                chance = chances[own[i], k]
                total += chance
                mean += chance * means[i, k]
                variance += chance * variances[i, k]
            # (15)
            site = max(total / variance - s[i], 1 / (grid[-1] * units[i]))
            centre = (mean / total * (site + s[i]) - q[i]) * abs(signs[i]) / site
            # (16)
            centre = (1 - share) * natural_mean[1 + i] / precision[1 + i] + share * centre
            precision[1 + i] *= (site / precision[1 + i]) ** share
            natural_mean[1 + i] = centre * precision[1 + i]
    return precision, natural_mean
