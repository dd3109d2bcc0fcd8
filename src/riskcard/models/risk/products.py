"""The search for interactions: products of two inputs' lines, kept only if their Bayes factor earns it.

Real tables of this size seldom show one clearly, and a false one costs about 0.06 of skill, so the prior is
against the first. Several together are easier to see than one, so on a short table the search looks a little
way past a loss.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb

import numpy as np
from scipy.special import softmax

from riskcard.arrays import Floats, Ints, sigmoid
from riskcard.models.long_tables import cross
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
# Intervals allow for smaller products than the search can find, and for these times as many as it expects.
_SMALL_PRODUCT = 0.3
_LOG_RATES = np.log([0.1, 1.0, 4.0, 12.0, 30.0, 80.0])


@dataclass(frozen=True, eq=False)
class Products:
    """What the search found, with the likelihood and the fit that include it."""

    pairs: list[tuple[int, int]]
    outcomes: Outcomes
    fit: Posterior
    doubt: float = 0.0  # variance of a client's log-odds from products that may be real but are left out


@dataclass(frozen=True, eq=False)
class _Trial:
    sides: Floats  # each ordered input's line
    pairs: list[tuple[int, int]]  # positions among the sides
    outcomes: Outcomes
    fit: Posterior
    log_odds: float  # against no products

    @cached_property
    def screen(self) -> tuple[Floats, Floats, Floats]:
        """Each row's curvature, and for every pair the likelihood's slope and curvature in its weight."""
        outcomes = self.outcomes
        risks = sigmoid(outcomes.log_odds(self.fit.mean))
        bends, residuals = (
            outcomes.weights * risks * (1 - risks),
            outcomes.weights * (outcomes.events - risks),
        )
        return bends, cross(self.sides, residuals), cross(self.sides * self.sides, bends)

    def unused(self, pair_odds: Floats) -> Floats:
        odds = pair_odds.copy()
        for pair in self.pairs:
            odds[pair] = -np.inf
        return odds


def search_products(basis: Basis, prior: Prior, outcomes: Outcomes, fit: Posterior) -> Products:
    if len(basis.lines) < 2:
        return Products([], outcomes, fit)
    settings, two_values = prior.settings, _TWO_VALUES_ODDS * (basis.scales.counts == 2)
    pair_odds = two_values[:, None] + two_values - np.log(comb(len(two_values), 2) + _UNSEEN_PAIRS)
    pair_odds[np.tri(len(pair_odds), dtype=np.bool_)] = -np.inf
    # A missing product makes every input look weak, so the search shrinks the lines less than the fit did.
    floor = np.append(0.0, settings.search_floor * prior.units * (1 - prior.is_curve))
    precision = 1 / (1 / fit.precision + floor)
    loose = outcomes.step(replace(fit, precision=precision, pull=fit.pull / fit.precision * precision), 2)
    first = _Trial(np.take(outcomes.design, basis.lines, axis=1), [], outcomes, loose, 0.0)
    best = _climb(first, pair_odds, settings.product)
    doubt = _left_out_variance(best, pair_odds, _SMALL_PRODUCT)
    if not best.pairs:
        return Products([], outcomes, fit, doubt)
    variance = settings.product_kept * -np.expm1(-(best.log_odds + 0.1) / _FULL_WEIGHT)
    start = replace(_widened(fit, len(best.pairs), variance), mean=best.fit.mean)
    inputs = basis.scales.inputs.tolist()
    fit = refine(best.outcomes, prior, best.outcomes.step(start), 3)
    return Products([(inputs[a], inputs[b]) for a, b in best.pairs], best.outcomes, fit, doubt)


def _climb(trial: _Trial, pair_odds: Floats, variance: float) -> _Trial:
    """Add the most promising product and refit, while there is hope of beating the best trial so far."""
    best = trial
    while len(trial.pairs) < MOST_PRODUCTS:
        pairs, hope = _most_promising(trial, pair_odds, variance)
        if trial.log_odds + hope < best.log_odds - (0.0 if trial.outcomes.is_long else _LOOK_PAST):
            break
        wider = trial.outcomes.with_columns(_products(trial.sides, *np.array(pairs).T))
        fit = wider.step(_widened(trial.fit, len(pairs), variance), 3)
        gain = wider.log_evidence(fit) - trial.outcomes.log_evidence(trial.fit)
        odds = sum(pair_odds[pair] for pair in pairs) + _LATER_ODDS * (len(pairs) - (not trial.pairs))
        trial = _Trial(trial.sides, trial.pairs + pairs, wider, fit, trial.log_odds + gain + odds)
        best = max(best, trial, key=lambda option: option.log_odds)
    return best


def _left_out_variance(trial: _Trial, pair_odds: Floats, variance: float) -> float:
    """Summed over the other pairs: the chance that each is real, times the square of what it would add."""
    bends, scores, curvature = trial.screen
    odds = trial.unused(pair_odds)
    left_out = np.isfinite(odds)
    # The fit has absorbed part of what a product would show: once to twice its share of degrees of freedom.
    used = len(trial.fit.mean) - trial.fit.precision @ trial.fit.variances
    visible = max(1 - 1.6 * used / trial.outcomes.weights.sum(), 0.1)
    score, sizes = scores[left_out], curvature[left_out] / bends.sum()
    curvature, odds = visible * curvature[left_out], odds[left_out] + _LOG_RATES[:, None]
    with_data = np.logaddexp(0.0, odds + _log_bayes_factor(score, curvature, variance))
    rates = softmax((with_data - np.logaddexp(0.0, odds)).sum(axis=1) + len(trial.pairs) * _LOG_RATES)
    unsure = variance / (1 + variance * curvature)
    squares = (unsure + (unsure * score) ** 2) * sizes
    return float(rates @ -np.expm1(-with_data) @ squares)


def _products(sides: Floats, left: Ints, right: Ints) -> Floats:
    return np.take(sides, left, axis=1) * np.take(sides, right, axis=1)


def _widened(fit: Posterior, count: int, variance: float) -> Posterior:
    zeros = np.zeros(count)
    precision = np.append(fit.precision, zeros + 1 / variance)
    return Posterior(np.append(fit.mean, zeros), fit.root, precision, np.append(fit.pull, zeros))


def _log_bayes_factor(score: Floats, curvature: Floats, variance: float) -> Floats:
    spread = 1 + variance * np.maximum(curvature, 0.0)
    return (score**2 * variance / spread - np.log(spread)) / 2


def _most_promising(trial: _Trial, pair_odds: Floats, variance: float) -> tuple[list[tuple[int, int]], float]:
    """The best new pair and its expected gain in log odds, followed by any others that are beyond doubt."""
    bends, scores, curvature = trial.screen
    # Every pair is scored alone; only the best are checked against what the other columns explain.
    rough = _log_bayes_factor(scores, curvature, variance) + trial.unused(pair_odds)
    shortlist = np.argsort(-rough, axis=None)[:_SHORTLIST]
    left, right = np.divmod(shortlist[np.isfinite(rough.flat[shortlist])], len(rough))
    if not len(left):
        return [], -np.inf
    columns = _products(trial.sides, left, right)
    weighted = columns * bends[:, None].astype(columns.dtype)
    explained = trial.fit.root @ (weighted.T @ trial.outcomes.design).T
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
