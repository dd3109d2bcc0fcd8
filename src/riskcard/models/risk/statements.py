"""Learning from what experts say about clients, as far as the outcomes bear the experts out.

A statement says that a sum of coefficients is above a mark. The expert senses it through some blur and is
sometimes plain wrong. Only its sign is heard, so statements shape a factor without making it any bolder.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from riskcard.arrays import Floats, Ints, plain
from riskcard.kernels.newton import information
from riskcard.kernels.posterior import statement_evidence, statement_sites
from riskcard.models.risk.posterior import Outcomes, Posterior, refine
from riskcard.models.risk.prior import Prior
from riskcard.schema.factors import Group, level_cuts
from riskcard.schema.knowledge import KnownValue, Placed

# How often an expert may be wrong, and how likely each rate is beforehand.
_FLIPS = np.array([0.03, 0.1, 0.2, 0.32])
_LOG_FLIP_PRIOR = np.log([0.25, 0.4, 0.25, 0.1])
# Beforehand, the statements describe the factors, describe something else consistently, or are noise.
_LOG_ACCOUNT_PRIOR = np.log([0.6, 0.1, 0.3])
_VALUE_TOLERANCE = 0.6  # either side of a known value, in spreads of the factor
_ROUNDS = 6
_DAMPING = 0.6


@dataclass(frozen=True, eq=False)
class Claims:
    """Statements as inequalities: rows @ coefficients > marks + cuts × the factor's spread."""

    rows: Floats
    marks: Floats
    cuts: Floats
    factors: Ints
    statements: Ints  # which statement each comes from


def as_claims(placed: Sequence[Placed], groups: Sequence[Group], scores: list[list[Floats]]) -> Claims:
    """`scores` has, for each client a statement names, the row that turns coefficients into its score."""
    claims: list[tuple[Floats, float, float, int, int]] = []
    for i, (item, (own, *other)) in enumerate(zip(placed, scores, strict=True)):
        if other:
            bounds = [(own - other[0], 0.0, 0.0)]
        elif isinstance(item.statement, KnownValue):
            bounds = [(side * own, side * item.statement.value, -_VALUE_TOLERANCE) for side in (1, -1)]
        else:
            low, high = (-np.inf, *level_cuts(len(groups[item.group].levels)), np.inf)[item.level :][:2]
            bounds = [
                (side * own, 0.0, side * cut) for side, cut in ((1, low), (-1, high)) if np.isfinite(cut)
            ]
        claims += [(*bound, item.group, i) for bound in bounds]
    return Claims(*(np.array(part) for part in zip(*claims, strict=True)))


def factor_variances(members: Floats, gram: Floats, second_moments: Floats) -> Floats:
    """How much each factor's score varies between clients, for coefficients with these second moments."""
    return np.maximum(np.einsum("fi,fi->f", members @ (gram * second_moments), members), 0.0)


@dataclass(frozen=True, eq=False)
class _Hearing:
    claims: Claims
    prior: Prior
    members: Floats  # each factor's share of each basis coefficient
    gram: Floats  # covariance of the basis columns

    def beliefs(self, mean: Floats, root: Floats) -> tuple[Floats, Floats, Floats]:
        """Each claim's mark, its loadings on the uncertainty, and the variance of the expert's blur."""
        draws = self.prior.fold(np.vstack([mean, root]))[:, : len(self.gram)]
        spreads = np.sqrt(factor_variances(self.members, self.gram, draws.T @ draws))[self.claims.factors]
        marks = self.claims.marks + self.claims.cuts * spreads
        return marks, self.claims.rows @ root.T, (self.prior.settings.blur * spreads) ** 2 + 1e-12

    def log_evidence(self, mean: Floats, root: Floats) -> Floats:
        """Of all the claims together with each flip rate."""
        marks, loadings, noise = self.beliefs(mean, root)
        margins = self.claims.rows @ mean - marks
        # Taking the vaguest claims first makes the answer independent of the order they were given in.
        order = np.argsort(1e-3 * margins - (loadings**2).sum(axis=1) / noise, kind="stable")
        loadings = plain(np.transpose(np.linalg.qr(loadings[order].T, mode="r")))
        return _LOG_FLIP_PRIOR + [
            statement_evidence(margins[order], loadings, noise[order], f) for f in _FLIPS
        ]


def hear(
    claims: Claims, members: Floats, gram: Floats, prior: Prior, outcomes: Outcomes, fit: Posterior
) -> tuple[Posterior, float, float]:
    """The fit if the statements describe the factors, the chance that they do, and their error rate."""
    hearing = _Hearing(claims, prior, members, gram)
    related = hearing.log_evidence(fit.mean, fit.root)
    unrelated = logsumexp(hearing.log_evidence(np.zeros_like(fit.mean), np.diag(fit.precision**-0.5)))
    accounts = np.array([logsumexp(related), unrelated, len(claims.rows) * np.log(0.5)])
    chance, flip = softmax(_LOG_ACCOUNT_PRIOR + accounts)[0], softmax(related) @ _FLIPS
    precision, pull = np.zeros(len(claims.rows)), np.zeros(len(claims.rows))

    def listen(current: Posterior) -> tuple[Floats, Floats]:
        marks, loadings, noise = hearing.beliefs(current.mean, current.root)
        variances = np.einsum("ij,ij->i", loadings, loadings)
        rest = np.maximum(1 - variances * precision, 1e-6)
        others_say = (claims.rows @ current.mean - variances * pull) / rest
        new_precision, new_pull = statement_sites(others_say - marks, variances / rest, noise, flip)
        precision[:] += _DAMPING * (new_precision - precision)
        pull[:] += _DAMPING * (new_pull + new_precision * marks - pull)
        return information(claims.rows, precision), pull @ claims.rows

    return refine(outcomes, prior, fit, _ROUNDS, listen), float(chance), float(flip)
