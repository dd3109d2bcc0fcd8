"""The search for interactions: products of two inputs' lines, kept only if their Bayes factor earns it.

Real tables of this size seldom show one clearly, and a false one costs about 0.06 of skill, so the prior is
against the first. Several together are easier to see than one, so the search looks a little way past a loss.
"""

from dataclasses import dataclass, replace

import numpy as np

from riskcard.arrays import Floats, Ints, sigmoid
from riskcard.kernels.newton import information
from riskcard.models.risk.basis import Basis
from riskcard.models.risk.posterior import Outcomes, Posterior, refine
from riskcard.models.risk.prior import Prior

MOST_PRODUCTS = 6

_SHORTLIST = 12
_UNSEEN_PAIRS = 150  # a table with few inputs does not make each of its pairs likelier
_LATER_ODDS = np.log(10.0)  # once one product is real, others are likelier
_TWO_VALUES_ODDS = -2.0  # for each side with two values, where a product rests on a single cell
_LOOK_PAST = 3.0
_BEYOND_DOUBT = 15.0
_FULL_WEIGHT = 12.0  # log odds at which a kept product's weight is hardly shrunk


@dataclass(frozen=True, eq=False)
class _Trial:
    pairs: list[tuple[int, int]]  # positions among the ordered inputs
    outcomes: Outcomes
    fit: Posterior
    log_odds: float  # against no products


def search_products(
    basis: Basis, prior: Prior, outcomes: Outcomes, fit: Posterior
) -> tuple[list[tuple[int, int]], Outcomes, Posterior]:
    """Pairs of inputs, with the likelihood and the fit that include their products."""
    if len(basis.lines) < 2:
        return [], outcomes, fit
    settings = prior.settings
    sides = np.take(outcomes.design, basis.lines, axis=1)
    two_values = _TWO_VALUES_ODDS * (basis.scales.counts == 2)
    pair_odds = (
        two_values[:, None] + two_values - np.log(len(two_values) * (len(two_values) - 1) / 2 + _UNSEEN_PAIRS)
    )
    pair_odds[np.tril_indices_from(pair_odds)] = -np.inf
    # A missing product makes every input look weak, so the search shrinks the lines less than the fit did.
    floor = np.concatenate([[0.0], settings.search_floor * prior.units * (1 - prior.is_curve)])
    precision = 1 / (1 / fit.precision + floor)
    loose = outcomes.step(replace(fit, precision=precision, pull=fit.pull / fit.precision * precision), 2)
    best = trial = _Trial([], outcomes, loose, 0.0)
    evidence = None
    while len(trial.pairs) < MOST_PRODUCTS:
        pairs, hope = _most_promising(trial, sides, pair_odds, settings.product)
        if trial.log_odds + hope < best.log_odds - _LOOK_PAST:
            break
        before = outcomes.log_evidence(loose) if evidence is None else evidence
        wider = trial.outcomes.with_columns(_products(sides, *np.array(pairs).T))
        wider_fit = wider.step(_widened(trial.fit, len(pairs), settings.product), 3)
        evidence = wider.log_evidence(wider_fit)
        odds = sum(pair_odds[pair] for pair in pairs) + _LATER_ODDS * (len(pairs) - (not trial.pairs))
        trial = _Trial(trial.pairs + pairs, wider, wider_fit, trial.log_odds + evidence - before + odds)
        best = max(best, trial, key=lambda option: option.log_odds)
    if not best.pairs:
        return [], outcomes, fit
    variance = settings.product_kept * -np.expm1(-(best.log_odds + 0.1) / _FULL_WEIGHT)
    start = replace(_widened(fit, len(best.pairs), variance), mean=best.fit.mean)
    inputs = basis.scales.inputs.tolist()
    fit = refine(best.outcomes, prior, best.outcomes.step(start), 3)
    return [(inputs[a], inputs[b]) for a, b in best.pairs], best.outcomes, fit


def _products(sides: Floats, left: Ints, right: Ints) -> Floats:
    return np.take(sides, left, axis=1) * np.take(sides, right, axis=1)


def _widened(fit: Posterior, count: int, variance: float) -> Posterior:
    zeros = np.zeros(count)
    precision = np.append(fit.precision, zeros + 1 / variance)
    return Posterior(np.append(fit.mean, zeros), fit.root, precision, np.append(fit.pull, zeros))


def _log_bayes_factor(score: Floats, curvature: Floats, variance: float) -> Floats:
    spread = 1 + variance * np.maximum(curvature, 0.0)
    return (score**2 * variance / spread - np.log(spread)) / 2


def _most_promising(
    trial: _Trial, sides: Floats, pair_odds: Floats, variance: float
) -> tuple[list[tuple[int, int]], float]:
    """The best new pair and its expected gain in log odds, followed by any others that are beyond doubt."""
    outcomes = trial.outcomes
    risks = sigmoid(outcomes.design @ trial.fit.mean)
    residuals, curvature = (
        outcomes.weights * (outcomes.events - risks),
        outcomes.weights * risks * (1 - risks),
    )
    # Two small products of matrices score every pair; only the best are checked against the other columns.
    scores = information(sides, residuals)
    rough = _log_bayes_factor(scores, information(sides * sides, curvature), variance) + pair_odds
    for pair in trial.pairs:
        rough[pair] = -np.inf
    shortlist = np.argsort(-rough, axis=None)[:_SHORTLIST]
    left, right = np.divmod(shortlist[np.isfinite(rough.flat[shortlist])], len(rough))
    if not len(left):
        return [], -np.inf
    columns = _products(sides, left, right)
    weighted = columns * curvature[:, None]
    explained = trial.fit.root @ (weighted.T @ outcomes.design).T
    overlap, score = weighted.T @ columns - explained.T @ explained, scores[left, right]
    odds = pair_odds[left, right] + _LATER_ODDS * bool(trial.pairs)
    chosen: list[tuple[int, int]] = []
    hope = -np.inf
    while len(trial.pairs) + len(chosen) < MOST_PRODUCTS:
        gains = _log_bayes_factor(score, overlap.diagonal(), variance) + odds
        k = int(gains.argmax())
        if chosen and gains[k] < _BEYOND_DOUBT:
            break
        chosen.append((int(left[k]), int(right[k])))
        hope, odds[k] = max(hope, gains[k]), -np.inf
        share = overlap[k] / (overlap[k, k] + 1 / variance)
        score, overlap = score - share * score[k], overlap - np.outer(share, overlap[k])
    return chosen, float(hope)
