"""What intervals allow for beyond the posterior: variances of a client's log-odds that the card omits."""

import numpy as np
from scipy.special import expit, softmax

from riskcard.methods.risk.interactions import Trial, log_bayes_factor
from riskcard.methods.risk.settings import Settings
from riskcard.methods.risk.spells import Spells
from riskcard.numerics.arrays import Floats, logit, sigmoid
from riskcard.schema.survival import Survival


def omitted_products(best: Trial, settings: Settings) -> float:
    """(39): over the other pairs, the chance that each is real times the square of what it would add."""
    curvature, scores, information = best.score_test
    omitted, variance = np.isfinite(best.prior_log_odds), settings.small_product_variance
    score, sizes = scores[omitted], information[omitted] / curvature.sum()
    freedom = len(best.fit.mean) - best.fit.site_precision @ best.fit.variances
    visible = max(1 - settings.absorbed * freedom / best.outcomes.weights.sum(), settings.least_visible)
    information, log_rates = visible * information[omitted], np.log(settings.product_rates)
    log_odds = best.prior_log_odds[omitted] + log_rates[:, None]
    evidence = np.logaddexp(0.0, log_odds + log_bayes_factor(score, information, variance))  # log(1 + O)
    rates = softmax((evidence - np.logaddexp(0.0, log_odds)).sum(axis=1) + len(best.pairs) * log_rates)
    posterior_variance = variance / (1 + variance * information)
    squares = (posterior_variance + (posterior_variance * score) ** 2) * sizes
    return float(rates @ -np.expm1(-evidence) @ squares)


def doubtful_steps(
    log_bayes_factors: Floats, log_odds: float, information: float, settings: Settings
) -> float:
    """(40), from each input's last search for a step. `information` is the trace of V."""
    evidence = log_bayes_factors.clip(max=settings.step_again)
    doubts = expit(log_odds + evidence) @ (evidence.clip(0) + settings.least_doubt)
    return float(settings.step_doubt * doubts / (information + 1))


def misfit(mean: Floats, gram: Floats, settings: Settings) -> float:
    """(40)."""
    basis = slice(1, len(gram))
    return float(settings.misfit * mean[basis] @ gram[basis, basis] @ mean[basis])


def unknown_course(survival: Survival) -> float:
    """What the risk by the horizon is less sure than the spells say, which take the course as known."""
    spells = Spells.of(survival)
    risks = sigmoid(logit(survival.risk) + spells.offsets)
    information = (survival.weights[spells.rows] * spells.shares) @ (risks * (1 - risks))
    return max(survival.log_odds_variance - 1 / float(information), 0.0)
