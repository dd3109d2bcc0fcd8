"""Learning from what experts say, as far as the outcomes bear them out: (33) to (37)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from riskcard.core.findings import ExpertTrust
from riskcard.methods.risk.claims import Claims
from riskcard.methods.risk.evidence import claim_evidence, claim_sites
from riskcard.methods.risk.factors import FactorScores
from riskcard.methods.risk.likelihood import Gaussian, Likelihood, Posterior
from riskcard.methods.risk.model import Model, Moments
from riskcard.methods.risk.posterior import refine
from riskcard.methods.risk.prior import Prior
from riskcard.numerics.arrays import Floats, plain
from riskcard.numerics.newton import information
from riskcard.schema.knowledge import Placed, expert_key, expert_name


@dataclass(frozen=True, eq=False)
class Testimony:
    """The likelihood of some claims, (34)."""

    claims: Claims
    factors: FactorScores
    prior: Prior

    def reliability(self, fit: Posterior) -> tuple[float, float]:
        """α, the chance that the claims describe the factors, and the error rate ε if they do."""
        settings = self.prior.settings
        owners = self.claims.statements
        ties = (self.claims.contrasts @ fit.mean - self.claims.offsets)[owners.searchsorted(owners)]
        related = self._log_evidence(fit.mean, fit.root, ties)
        unrelated = self._log_evidence(np.zeros_like(fit.mean), np.diag(fit.site_precision**-0.5), ties)
        accounts = [*np.logaddexp.reduce([related, unrelated], axis=1), len(self.claims.cuts) * np.log(0.5)]
        chance = softmax(np.log(settings.account_prior) + accounts)[0]
        return float(chance), float(softmax(related) @ settings.error_rates)

    def posterior(self, outcomes: Likelihood, fit: Posterior, error_rates: Floats) -> Posterior:
        """The fit with the claims, each of which has its own error rate."""
        contrasts, settings = self.claims.contrasts, self.prior.settings
        precision, natural_mean = np.zeros((2, len(contrasts)))

        def revised_sites(current: Posterior) -> Gaussian:
            """(36)."""
            bounds, loadings, noise = self._predictive(current.mean, current.root)
            variances = np.einsum("ij,ij->i", loadings, loadings)
            rest = np.maximum(1 - variances * precision, 1e-6)
            cavity_means = (contrasts @ current.mean - variances * natural_mean) / rest
            new_precision, new_mean = claim_sites(cavity_means - bounds, variances / rest, noise, error_rates)
            precision[:] += settings.statement_damping * (new_precision - precision)
            natural_mean[:] += settings.statement_damping * (new_mean + new_precision * bounds - natural_mean)
            return information(contrasts, precision), natural_mean @ contrasts

        return refine(outcomes, self.prior, fit, settings.statement_rounds, revised_sites)

    def _predictive(self, mean: Floats, root: Floats) -> tuple[Floats, Floats, Floats]:
        """Each claim's bound b, the loadings of dᵀβ on standard normals, and the variance of the blur."""
        moments = self.prior.fold(np.vstack([mean, root]))
        spreads = np.sqrt(self.factors.variances(moments.T @ moments))  # (33)
        noise = (self.prior.settings.blur * spreads[self.claims.factors]) ** 2 + 1e-12
        return self.claims.bounds(spreads), self.claims.contrasts @ root.T, noise

    def _log_evidence(self, mean: Floats, root: Floats, ties: Floats) -> Floats:
        """(35), of all the claims together with each error rate."""
        settings, (bounds, loadings, noise) = self.prior.settings, self._predictive(mean, root)
        margins = self.claims.contrasts @ mean - bounds
        # The vaguest claims go first, and the rest parts ties, so the order given does not matter.
        order = np.lexsort((ties, 1e-3 * margins - (loadings**2).sum(axis=1) / noise))
        loadings = plain(np.transpose(np.linalg.qr(loadings[order].T, mode="r")))
        evidence = [
            claim_evidence(margins[order], loadings, noise[order], rate) for rate in settings.error_rates
        ]
        return np.log(settings.error_rate_prior) + evidence


def hear_experts(
    placed: Sequence[Placed], claims: Claims, factors: FactorScores, model: Model
) -> tuple[Floats, Floats, float, tuple[ExpertTrust, ...]]:
    """(37): the mean and covariance, the trust in all statements, and that in each expert."""
    prior, keys = model.prior, [expert_key(item.statement) for item in placed]
    _, firsts, said_by, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    experts = said_by[claims.statements]
    testimonies = (Testimony(claims.take(experts == e), factors, prior) for e in range(len(counts)))
    chances, error_rates = np.array([own.reliability(model.fit) for own in testimonies]).T
    most = prior.settings.most_statement_fits
    heard = chances if len(chances) <= most else np.round(most * chances) / most
    levels, fits = np.unique(heard[heard > 0]), [model.fit]
    for level in levels:
        chosen = heard[experts] >= level
        testimony = Testimony(claims.take(chosen), factors, prior)
        fits.append(testimony.posterior(model.outcomes, model.fit, error_rates[experts[chosen]]))
    weights = np.append(1 - heard.max(), np.diff(levels, prepend=0.0))
    mean, covariance = mixture([*map(model.moments, fits)], weights.tolist())
    trusts, names = chances * (1 - 2 * error_rates), [expert_name(placed[i].statement) for i in firsts]
    each = tuple(map(ExpertTrust, names, trusts.tolist(), counts.tolist()))
    return mean, covariance, float(np.average(trusts, weights=counts)), each


def mixture(parts: Sequence[Moments], weights: Sequence[float]) -> Moments:
    """The moments of a mixture of Gaussians, whose weights sum to 1."""
    mean = np.dot(weights, [own for own, _ in parts])
    spreads = [covariance + np.outer(own - mean, own - mean) for own, covariance in parts]
    return mean, np.tensordot(weights, spreads, 1)
