"""The rounds of expectation propagation, (13) to (16)."""

from collections.abc import Callable

import numpy as np

from riskcard.methods.risk.likelihood import Gaussian, Likelihood, Posterior
from riskcard.methods.risk.prior import Prior
from riskcard.methods.risk.sites import revised_sites


def first_fit(outcomes: Likelihood, prior: Prior) -> Posterior:
    precision, natural_mean = prior.first_sites()
    share = outcomes.weights @ outcomes.events / outcomes.weights.sum()
    mean = np.zeros(len(precision) + 1)
    mean[0] = np.log(share / (1 - share))
    sites = np.append(prior.settings.intercept_precision, precision), np.append(0.0, natural_mean)
    return outcomes.step(Posterior(mean, np.empty((0, 0)), *sites))


def refine(
    outcomes: Likelihood,
    prior: Prior,
    fit: Posterior,
    rounds: int,
    claim_sites: Callable[[Posterior], Gaussian] | None = None,
) -> Posterior:
    """Revise the sites and the fit in turn. `claim_sites` revises those of the experts' claims."""
    for done in range(rounds):
        start = revised(fit, prior, prior.settings.damping if done else 1.0)
        steps = prior.settings.last_round_steps if done == rounds - 1 else 1
        fit = outcomes.step(start, steps, claim_sites(fit) if claim_sites else None)
    return fit


def revised(fit: Posterior, prior: Prior, share: float) -> Posterior:
    """(16): the sites move this `share` of the way."""
    sites = fit.mean, fit.root, fit.site_precision, fit.site_natural_mean
    own = prior.units, prior.signs, prior.slots, prior.step_log_odds, prior.variances
    return Posterior(fit.mean, fit.root, *revised_sites(sites, *own, share))
