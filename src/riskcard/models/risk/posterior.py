"""The Gaussian posterior over a card's coefficients, and the rounds that find it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from riskcard.arrays import Floats, plain
from riskcard.kernels.newton import cholesky, likelihood, newton, solve
from riskcard.models.blocks import in_blocks
from riskcard.models.long_tables import LongProblem
from riskcard.models.risk.prior import Prior

_DAMPING = 0.7
_LONG_FROM = 20  # rows for each coefficient
_SAMPLE_ROWS_A_COLUMN = 40
_QUADRATIC_REACH = 0.15  # the typical change in log-odds up to which the likelihood counts as quadratic
_FEW_ROWS = 25.0  # summed curvature; a coefficient that rests on less is watched on its own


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


@dataclass(frozen=True, eq=False)
class _Quadratic:
    """The log-likelihood as a Gaussian (precision, pull), exact at `centre`."""

    centre: Floats
    precision: Floats
    pull: Floats

    def holds_at(self, mean: Floats, ranges: Floats) -> bool:
        move = mean - self.centre
        # A rare level can move far while the typical row stays where it was.
        own = slice(1, 1 + len(ranges))
        rare = self.precision.diagonal()[own] < _FEW_ROWS * ranges**2
        if (rare & (np.abs(move[own]) * ranges > 2 * _QUADRATIC_REACH)).any():
            return False
        # The intercept's precision is the sum of all the rows' curvatures.
        return bool(move @ self.precision @ move < _QUADRATIC_REACH**2 * self.precision[0, 0])


@dataclass(eq=False)
class Outcomes:
    """The likelihood of the outcomes, equation (2)."""

    design: Floats
    events: Floats
    weights: Floats
    ranges: Floats  # of the basis columns, which follow the intercept's
    _quadratic: _Quadratic | None = None

    @cached_property
    def is_long(self) -> bool:
        """Whether the rows so outweigh the prior that revising it hardly moves the fit."""
        return bool(self.weights.sum() >= _LONG_FROM * max(self.design.shape[1], 100))

    def step(self, start: Posterior, steps: int = 1, heard: tuple[Floats, Floats] | None = None) -> Posterior:
        """Move toward the posterior under `start`'s prior, times a further Gaussian (precision, pull)."""
        precision, pull = np.diag(start.precision), start.pull
        if heard is not None:
            precision, pull = precision + heard[0], pull + heard[1]
        if self.is_long:
            mean, lower = self._peak(precision, pull, start.mean)
        else:
            mean, lower = self._newton(precision, pull, start.mean, steps)
        root = lapack.dtrtri(lower.T, overwrite_c=True)[0].T
        return Posterior(mean, root, start.precision, start.pull)

    def _newton(self, precision: Floats, pull: Floats, start: Floats, steps: int) -> tuple[Floats, Floats]:
        return newton(plain(self.design), self.events, self.weights, precision, pull, start, 1e-9, steps)[:2]

    def _peak(self, precision: Floats, pull: Floats, start: Floats) -> tuple[Floats, Floats]:
        """Reads the rows again only when the last quadratic no longer holds."""
        if self._quadratic is not None:
            lower = cholesky(self._quadratic.precision + precision)
            if self._quadratic.holds_at(mean := solve(lower, self._quadratic.pull + pull), self.ranges):
                return mean, lower
        top = None
        if self.design.dtype == np.float32:
            stride = max(len(self.design) // (_SAMPLE_ROWS_A_COLUMN * max(len(pull), 100)), 1)
            problem = LongProblem(self.design, self.events, self.weights, precision, pull)
            top = problem.climb(stride, 0.05 * self.weights.mean(), start)
        mean, lower = (top.coef, top.lower) if top else self._newton(precision, pull, start, 50)
        total = lower @ lower.T
        self._quadratic = _Quadratic(mean, total - precision, total @ mean - pull)
        return mean, lower

    def log_odds(self, coefficients: Floats) -> Floats:
        return plain(np.einsum("ij,j->i", self.design, coefficients.astype(self.design.dtype)))

    def log_evidence(self, fit: Posterior) -> float:
        """Laplace's approximation, up to a term that products do not change."""
        fitness = likelihood(self.design, self.events, self.weights, fit.mean)[0]
        prior = fit.mean @ (fit.pull - fit.precision * fit.mean / 2) + np.log(fit.precision).sum() / 2
        return float(fitness + prior + np.log(fit.root.diagonal()).sum())

    def with_columns(self, columns: Floats) -> "Outcomes":
        wider = np.empty((len(columns), self.design.shape[1] + columns.shape[1]), self.design.dtype)
        in_blocks(
            lambda rows: np.concatenate([self.design[rows], columns[rows]], 1, wider[rows]), len(wider), None
        )
        return Outcomes(wider, self.events, self.weights, self.ranges)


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
