"""The search for interactions, (18) to (22): products of two lines, kept if their Bayes factor earns it."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb, log

import numpy as np

from riskcard.methods.risk.basis import Basis
from riskcard.methods.risk.likelihood import Likelihood, Posterior
from riskcard.methods.risk.long_tables import with_columns
from riskcard.methods.risk.posterior import refine
from riskcard.methods.risk.prior import Prior
from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.jit import kernel
from riskcard.numerics.long_newton import cross

Positions = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Trial:
    """The search's own fit with one set of products."""

    lines: Floats  # a column for each ordered input
    pairs: list[Positions]  # positions among the lines
    prior_log_odds: Floats  # o of (18), for each pair that is not in the set; −∞ for the rest
    outcomes: Likelihood
    fit: Posterior
    log_odds: float  # Λ

    @cached_property
    def score_test(self) -> tuple[Floats, Floats, Floats]:
        """The diagonal of V, and S and I of (19) for every pair."""
        residuals, curvature = self.outcomes.working(self.fit)
        return curvature, cross(self.lines, residuals), cross(self.lines, curvature, squared=True)

    def products(self, left: Ints, right: Ints) -> Floats:
        return self.lines.take(left, axis=1) * self.lines.take(right, axis=1)


def best_products(basis: Basis, prior: Prior, outcomes: Likelihood, fit: Posterior) -> Trial:
    """Add the most promising products and refit, while there is hope of beating the best set so far."""
    settings, lines = prior.settings, outcomes.design.take(basis.lines)
    best = trial = Trial(
        lines, [], _prior_log_odds(basis, settings), outcomes, _loosened(outcomes, prior, fit), 0.0
    )
    while len(trial.pairs) < settings.most_products:
        picks, gain = _most_promising(trial, settings)
        if trial.log_odds + gain < best.log_odds - (0.0 if trial.outcomes.is_long else settings.look_past):
            break
        trial = _extended(trial, picks, basis, settings)
        best = max(best, trial, key=lambda option: option.log_odds)
    return best


def refit_with(best: Trial, prior: Prior, fit: Posterior) -> Posterior:
    """(22). `fit` is the one from before the search."""
    settings = prior.settings
    share = -np.expm1(-(best.log_odds + settings.kept_head_start) / settings.kept_log_odds)
    start = replace(fit.widened(np.full(len(best.pairs), settings.kept_variance * share)), mean=best.fit.mean)
    return refine(best.outcomes, prior, best.outcomes.step(start), settings.kept_rounds)


def log_bayes_factor(score: Floats, information: Floats, variance: float) -> Floats:
    """(19)."""
    ratio = 1 + variance * np.maximum(information, 0.0)
    return (score**2 * variance / ratio - np.log(ratio)) / 2


_bayes_factor = kernel(log_bayes_factor)  # for one product at a time


def _prior_log_odds(basis: Basis, settings: Settings) -> Floats:
    """(18), above the diagonal."""
    coarse = settings.two_values_log_odds * (basis.scales.counts == 2)
    log_odds = coarse[:, None] + coarse - np.log(comb(len(coarse), 2) + settings.unseen_pairs)
    log_odds[np.tri(len(log_odds), dtype=np.bool_)] = -np.inf
    return log_odds


def _loosened(outcomes: Likelihood, prior: Prior, fit: Posterior) -> Posterior:
    """A missing product makes every input look weak, so the search shrinks lines less than the fit did."""
    floor = np.append(0.0, prior.settings.search_floor * prior.units * (1 - prior.is_curve))
    precision = 1 / (1 / fit.site_precision + floor)
    natural_mean = fit.site_natural_mean / fit.site_precision * precision
    start = Posterior(fit.mean, fit.root, precision, natural_mean)
    return outcomes.step(start, prior.settings.loosening_steps)


def _most_promising(trial: Trial, settings: Settings) -> tuple[list[Positions], float]:
    """The best new pair, any others that are decisive after it, and their highest gain."""
    curvature, scores, information = trial.score_test
    variance = settings.product_variance
    alone = log_bayes_factor(scores, information, variance) + trial.prior_log_odds
    shortlist = (-alone).argsort(axis=None)[: settings.shortlist]
    left, right = np.divmod(shortlist[np.isfinite(alone.flat[shortlist])], len(alone))
    if not len(left):
        return [], -np.inf
    # (20)
    columns = trial.products(left, right)
    weighted = columns * curvature[:, None].astype(columns.dtype)
    explained = trial.fit.root @ trial.outcomes.design.sums(weighted.T).T
    information, score = weighted.T @ columns - explained.T @ explained, scores[left, right]
    log_odds = trial.prior_log_odds[left, right] + log(settings.later_odds) * bool(trial.pairs)
    room = settings.most_products - len(trial.pairs)
    picks, highest = _pick(score, information, log_odds, variance, room, settings.decisive_gain)
    return [(int(left[k]), int(right[k])) for k in picks], highest


@kernel
def _pick(
    scores: Floats, information: Floats, log_odds: Floats, variance: float, room: int, decisive: float
) -> tuple[Ints, float]:
    """Each pick takes what it explains from the others' S and J. Writes over the arrays."""
    picks, highest, size = np.empty(room, np.int64), -np.inf, len(scores)
    for count in range(room):
        best, k = -np.inf, 0
        for i in range(size):
            gain = _bayes_factor(scores[i], information[i, i], variance) + log_odds[i]
            if gain > best:
                best, k = gain, i
        if count and best < decisive:
            return picks[:count], highest
        picks[count], highest, log_odds[k] = k, max(highest, best), -np.inf
        row, score = information[k].copy(), scores[k]
        for i in range(size):
            share = row[i] / (row[k] + 1 / variance)
            scores[i] -= share * score
            for j in range(size):
                information[i, j] -= share * row[j]
    return picks, highest


def _extended(trial: Trial, picks: list[Positions], basis: Basis, settings: Settings) -> Trial:
    left, right = np.array(picks).T
    outcomes = with_columns(trial.outcomes, trial.products(left, right), basis)
    fit = outcomes.step(
        trial.fit.widened(np.full(len(picks), settings.product_variance)), settings.search_steps
    )
    gain = outcomes.log_evidence(fit) - trial.outcomes.log_evidence(trial.fit)  # (21)
    gain += trial.prior_log_odds[left, right].sum() + log(settings.later_odds) * (
        len(picks) - (not trial.pairs)
    )
    unused = trial.prior_log_odds.copy()
    unused[left, right] = -np.inf
    return Trial(trial.lines, trial.pairs + picks, unused, outcomes, fit, trial.log_odds + gain)
