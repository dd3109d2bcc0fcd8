"""A factor with no column: the steps of its scale, and where statements put clients on it, by (42)."""

from collections.abc import Sequence
from itertools import pairwise
from math import log
from statistics import NormalDist

import numpy as np

from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.factors import Factor, level_cuts
from riskcard.schema.knowledge import KnownValue, Placed
from riskcard.schema.text import text_key

NOT_JUDGED = "Not judged"
_ODDS_RATIO = 2.0  # unless stated
_LEVEL_PRECISION = 8.0
_COMPARISON_BLUR = 0.8


def level_scores(factor: Factor) -> list[float]:
    """The mean of a standard normal score within each level."""
    count = len(factor.levels)
    densities = [0.0, *map(NormalDist().pdf, level_cuts(count)), 0.0]
    return [round(count * (low - high), 12) for low, high in pairwise(densities)]


def steps_of(factor: Factor) -> dict[str, float]:
    """Each step's score, lowest first. Those between the levels are for comparisons and split opinions."""
    steps = dict(zip(factor.levels, level_scores(factor), strict=True))
    inner = sorted({*steps.values(), 0.0})
    between = {
        f"Toward {factor.levels[0]}": (inner[0] + inner[1]) / 2,
        "In between": 0.0,
        f"Toward {factor.levels[-1]}": (inner[-1] + inner[-2]) / 2,
    }
    taken = set(map(text_key, steps))
    steps |= {
        name: z for name, z in between.items() if z not in steps.values() and text_key(name) not in taken
    }
    return dict(sorted(steps.items(), key=lambda step: step[1]))


def stated_ratio(factor: Factor) -> float:
    return float(factor.odds_ratio or _ODDS_RATIO)


def stated_weight(factor: Factor) -> float:
    """In log-odds for one standard deviation."""
    return log(stated_ratio(factor)) / (2 * level_scores(factor)[-1])


def judged_steps(factor: Factor, placed: Sequence[Placed]) -> dict[int, int]:
    """The step of each client and period that is spoken of, by its last row."""
    from scipy.optimize import minimize
    from scipy.special import log_ndtr

    if not placed:
        return {}
    rows = np.unique([own[-1] for item in placed for own in item.rows])
    counts, totals, pairs = np.zeros(len(rows)), np.zeros(len(rows)), list[Ints]()
    for item in placed:
        nodes = rows.searchsorted([own[-1] for own in item.rows])
        if len(nodes) == 2:
            pairs.append(nodes)
            continue
        counts[nodes] += 1
        totals[nodes] += (
            np.clip(item.statement.value / stated_weight(factor), -4, 4)
            if isinstance(item.statement, KnownValue)
            else level_scores(factor)[item.level or 0]
        )
    centres, precisions = totals / np.maximum(counts, 1), np.where(counts, _LEVEL_PRECISION * counts, 1.0)
    riskier, safer = np.array(pairs, dtype=np.int64).reshape(-1, 2).T

    def loss(z: Floats) -> tuple[float, Floats]:
        gaps = (z[riskier] - z[safer]) / _COMPARISON_BLUR
        chances = log_ndtr(gaps)
        pulls = np.exp(-(gaps**2) / 2 - chances) / np.sqrt(2 * np.pi) / _COMPARISON_BLUR
        slope = np.bincount(safer, pulls, len(z)) - np.bincount(riskier, pulls, len(z))
        return precisions @ (z - centres) ** 2 / 2 - chances.sum(), precisions * (z - centres) + slope

    scores = minimize(loss, centres, jac=True, method="L-BFGS-B", options={"ftol": 0, "gtol": 1e-9}).x
    steps = np.array([*steps_of(factor).values()])
    nearest = np.abs(scores[:, None] - steps).round(6).argmin(axis=1)
    return dict(zip(rows.tolist(), nearest.tolist(), strict=True))
