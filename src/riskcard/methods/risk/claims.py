"""The experts' statements as inequalities in the coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.core.card import CardFactor
from riskcard.core.findings import Agreement
from riskcard.core.training import Training
from riskcard.methods.risk.factors import FactorScores
from riskcard.methods.risk.prior import Prior
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.schema.factors import level_cuts
from riskcard.schema.knowledge import KnownValue, Placed

_TIE = 1e-9  # log-odds; where a direction flattens a table, rounding must not decide


@dataclass(frozen=True, eq=False)
class Claims:
    """dᵀβ > b for each row d of `contrasts`, where b is `offsets` + `cuts` × the factor's spread."""

    contrasts: Floats
    offsets: Floats
    cuts: Floats
    factors: Ints
    statements: Ints  # which statement each comes from

    def take(self, chosen: Flags) -> "Claims":
        return Claims(*(part[chosen] for part in vars(self).values()))

    def bounds(self, spreads: Floats) -> Floats:
        return self.offsets + self.cuts * spreads[self.factors]


def as_claims(
    placed: Sequence[Placed], data: Training, factors: FactorScores, prior: Prior, products: int
) -> Claims:
    named = np.unique(np.concatenate([rows for item in placed for rows in item.rows]))
    design = factors.basis.design(data.schema.without_unseen(data.schema.encode(data.table.take(named))))
    tolerance = prior.settings.value_tolerance

    def score(rows: Ints, factor: int) -> Floats:
        own = design[named.searchsorted(rows)].mean(axis=0) * factors.shares[factor]
        return np.concatenate([own, own @ prior.loadings, np.zeros(products)])

    claims: list[tuple[Floats, float, float, int, int]] = []
    for i, item in enumerate(placed):
        own, *other = (score(rows, item.group) for rows in item.rows)
        if other:
            bounds = [(own - other[0], 0.0, 0.0)]
        elif isinstance(item.statement, KnownValue):
            bounds = [(side * own, side * item.statement.value, -tolerance) for side in (1, -1)]
        else:
            ends = (-np.inf, *level_cuts(len(factors.groups[item.group].levels)), np.inf)[item.level :]
            bounds = [
                (side * own, 0.0, side * cut)
                for side, cut in zip((1, -1), ends, strict=False)
                if np.isfinite(cut)
            ]
        claims += [(*bound, item.group, i) for bound in bounds]
    return Claims(*(np.array(part) for part in zip(*claims, strict=True)))


def agreements(
    placed: Sequence[Placed], claims: Claims, factors: Sequence[CardFactor], coefficients: Floats
) -> tuple[Agreement, ...]:
    """Whether the final basis `coefficients` bear out each statement."""
    bounds = claims.bounds(np.array([factor.spread for factor in factors]))
    disputed = set(
        claims.statements[claims.contrasts[:, : len(coefficients)] @ coefficients < bounds - _TIE].tolist()
    )
    return tuple(Agreement.of(item.statement, i not in disputed) for i, item in enumerate(placed))
