"""Learning from what experts say, as far as the outcomes bear them out: (33) to (37)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from riskcard.methods.risk.claims import Claims
from riskcard.methods.risk.evidence import claim_evidence, claim_sites
from riskcard.methods.risk.factors import FactorScores
from riskcard.methods.risk.likelihood import Gaussian, Likelihood, Posterior
from riskcard.methods.risk.posterior import refine
from riskcard.methods.risk.prior import Prior
from riskcard.numerics.arrays import Floats, plain
from riskcard.numerics.newton import information


@dataclass(frozen=True, eq=False)
class Expert:
    """The likelihood of the claims, (34)."""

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
        accounts = [logsumexp(related), logsumexp(unrelated), len(self.claims.cuts) * np.log(0.5)]
        chance = softmax(np.log(settings.account_prior) + accounts)[0]
        return float(chance), float(softmax(related) @ settings.error_rates)

    def posterior(self, outcomes: Likelihood, fit: Posterior, error_rate: float) -> Posterior:
        """The fit with the statements."""
        contrasts, settings = self.claims.contrasts, self.prior.settings
        precision, natural_mean = np.zeros((2, len(contrasts)))

        def revised_sites(current: Posterior) -> Gaussian:
            """(36)."""
            bounds, loadings, noise = self._predictive(current.mean, current.root)
            variances = np.einsum("ij,ij->i", loadings, loadings)
            rest = np.maximum(1 - variances * precision, 1e-6)
            cavity_means = (contrasts @ current.mean - variances * natural_mean) / rest
            new_precision, new_mean = claim_sites(cavity_means - bounds, variances / rest, noise, error_rate)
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


def mixture(
    without: tuple[Floats, Floats], given: tuple[Floats, Floats], chance: float
) -> tuple[Floats, Floats]:
    """(37), from the mean and covariance of each fit."""
    (mean, covariance), gap = without, given[0] - without[0]
    return mean + chance * gap, covariance + chance * (
        given[1] - covariance + (1 - chance) * np.outer(gap, gap)
    )
