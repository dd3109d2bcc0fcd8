"""The Gaussian posterior over a card's coefficients, and the rounds that find it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from riskcard.arrays import Floats
from riskcard.kernels.newton import cholesky, likelihood, newton, solve
from riskcard.kernels.posterior import invert_lower
from riskcard.models.risk.prior import Prior

_DAMPING = 0.7
# With this many rows for each coefficient, the log-likelihood is quadratic wherever a prior can move the fit.
_QUADRATIC_FROM = 40


@dataclass(frozen=True, eq=False)
class Posterior:
    """Coefficients: the intercept, the basis, the shared effects, and then any products."""

    mean: Floats
    root: Floats  # root.T @ root is the covariance
    precision: Floats  # of the Gaussian that stands in for the prior
    pull: Floats  # its precision times its mean

    @property
    def variances(self) -> Floats:
        return np.einsum("ij,ij->j", self.root, self.root)

    def evidence_alone(self) -> tuple[Floats, Floats]:
        """Each coefficient's precision and pull with its own prior taken out."""
        total = 1 / self.variances
        return np.maximum(total - self.precision, 0.0), self.mean * total - self.pull


@dataclass(eq=False)
class Outcomes:
    """The likelihood of the outcomes, equation (2)."""

    design: Floats
    events: Floats
    weights: Floats
    _expansion: tuple[Floats, Floats] | None = None

    def step(self, start: Posterior, steps: int = 1, heard: tuple[Floats, Floats] | None = None) -> Posterior:
        """Move toward the posterior under `start`'s prior, times a further Gaussian (precision, pull)."""
        precision, pull = np.diag(start.precision), start.pull
        if heard is not None:
            precision, pull = precision + heard[0], pull + heard[1]
        if self._expansion is not None:
            lower = cholesky(self._expansion[0] + precision)
            mean = solve(lower, self._expansion[1] + pull)
        else:
            is_long = len(self.design) > _QUADRATIC_FROM * max(len(pull), 100)
            mean, lower, _ = newton(
                self.design,
                self.events,
                self.weights,
                precision,
                pull,
                start.mean,
                1e-9,
                50 if is_long else steps,
            )
            if is_long:
                total = lower @ lower.T
                self._expansion = total - precision, total @ mean - pull
        return Posterior(mean, invert_lower(lower), start.precision, start.pull)

    def log_evidence(self, fit: Posterior) -> float:
        """Laplace's approximation, up to a term that products do not change."""
        fitness = likelihood(self.design, self.events, self.weights, fit.mean)[0]
        prior = fit.mean @ (fit.pull - fit.precision * fit.mean / 2) + np.log(fit.precision).sum() / 2
        return float(fitness + prior + np.log(fit.root.diagonal()).sum())

    def with_columns(self, columns: Floats) -> "Outcomes":
        return Outcomes(np.hstack([self.design, columns]), self.events, self.weights)


def first_fit(outcomes: Outcomes, prior: Prior) -> Posterior:
    precision, pull = prior.first_guess()
    share = outcomes.weights @ outcomes.events / outcomes.weights.sum()
    mean = np.zeros(len(pull) + 1)
    mean[0] = np.log(share / (1 - share))
    return outcomes.step(Posterior(mean, np.empty((0, 0)), np.append(0.02, precision), np.append(0.0, pull)))


def refine(
    outcomes: Outcomes,
    prior: Prior,
    fit: Posterior,
    rounds: int,
    listen: Callable[[Posterior], tuple[Floats, Floats]] | None = None,
) -> Posterior:
    """Revise the prior and the fit in turn. A fixed number of rounds keeps the result smooth in the data."""
    covered = slice(1, 1 + len(prior.units))
    for done in range(rounds):
        told_precision, told_pull = fit.evidence_alone()
        new_precision, new_pull = prior.revise(told_precision[covered], told_pull[covered])
        precision, pull = fit.precision.copy(), fit.pull.copy()
        # Damp the variance on a log scale, and the mean as it is.
        share = _DAMPING if done else 1.0
        mean = (1 - share) * pull[covered] / precision[covered] + share * new_pull / new_precision
        precision[covered] *= (new_precision / precision[covered]) ** share
        pull[covered] = mean * precision[covered]
        start = replace(fit, precision=precision, pull=pull)
        fit = outcomes.step(start, 1 + (done == rounds - 1), listen(fit) if listen else None)
    return fit
