"""Columns that may name a client: its rows share their outcome, and often their other inputs too.

An honest category shifts the odds of the outcome, and its rows otherwise differ as any rows do.
"""

from dataclasses import dataclass

import numpy as np

from riskcard.evaluation.suspects.cases import Cases
from riskcard.numerics.arrays import Floats, Ints

_LEAST_CLIENTS, _LEAST_EVENTS = 6, 10
_FULL_VOICE = 10  # rows of one level, past which it counts for no more
_LEAST_Z = 4.0
# Intraclass correlations.
_ONE_OUTCOME, _LIKE_OUTCOMES, _SOME_LIKENESS = 0.85, 0.5, 0.15
_ONE_CLIENT, _LIKE_INPUTS = 0.55, 0.25
_SMALL_LEVELS, _MANY_LEVELS = 6.0, 20


@dataclass(frozen=True)
class ClientColumn:
    name: str
    levels: int
    sure: bool  # or else the values cannot tell it from a category
    is_label: bool  # text or a numbering, as against a measurement that happens to be fixed for each client
    likeness: float


def client_columns(cases: Cases) -> list[ClientColumn]:
    """The likeliest first."""
    if np.sort(cases.outcomes.sum(axis=0))[:-1].sum() < _LEAST_EVENTS:  # a few may share a value by chance
        return []
    found = [suspect for j in range(len(cases.codes)) if (suspect := _examine(cases, j))]
    return sorted(
        found, key=lambda item: (not item.sure, not item.is_label, -round(item.likeness, 9), -item.levels)
    )


def _examine(cases: Cases, j: int) -> ClientColumn | None:
    codes, text = cases.codes[j], cases.is_text(j)
    sizes = np.bincount(codes + 1)[1:]
    # A spike such as 0 is no client.
    shared = sizes[(sizes > 1) & (sizes <= len(cases) / 3)]
    if len(shared) < _LEAST_CLIENTS or 2 * shared.sum() < len(cases):
        return None
    outcome = likeness(codes, cases.outcomes, in_order=not text).mean()
    if outcome < _SOME_LIKENESS or outcome * np.minimum(shared - 1, _FULL_VOICE).sum() ** 0.5 < _LEAST_Z:
        return None
    others = np.delete(cases.ranks, j, axis=1)
    others = others[:, others.any(axis=0)]
    inputs = float(likeness(codes, others, in_order=not text).mean()) if others.shape[1] > 1 else 0.0
    sure = outcome >= _ONE_OUTCOME or inputs >= _ONE_CLIENT
    small = len(sizes) >= _MANY_LEVELS and sizes.mean() <= _SMALL_LEVELS
    if not (sure or outcome >= _LIKE_OUTCOMES or inputs >= _LIKE_INPUTS or small):
        return None
    values = np.unique(cases.frame.values[codes >= 0, j])
    numbering = (values == values.round()).all() and np.ptp(values) < 1.1 * len(values)
    return ClientColumn(
        cases.frame.names[j], len(sizes), bool(sure), bool(text or numbering), outcome + inputs
    )


def likeness(codes: Ints, columns: Floats, in_order: bool = False) -> Floats:
    """For each column, 1 less the variance within levels over that between rows of different levels.

    `in_order` compares neighbouring levels only, since those of a measurement are alike too.
    """
    known = np.flatnonzero(codes >= 0)
    known = known[np.argsort(codes[known], kind="stable")]
    _, starts, sizes = np.unique(codes[known], return_index=True, return_counts=True)
    means = np.add.reduceat(columns[known], starts) / sizes[:, None]
    variances = np.maximum(np.add.reduceat(columns[known] ** 2, starts) / sizes[:, None] - means**2, 0.0)
    voices = np.minimum(sizes - 1, _FULL_VOICE)
    within = (voices * sizes / np.maximum(sizes - 1, 1)) @ variances / voices.sum()
    if in_order:
        gaps = (variances[1:] + variances[:-1] + np.diff(means, axis=0) ** 2) / 2
        between = np.average(gaps, axis=0, weights=voices[1:] + voices[:-1])
    else:
        centre = np.average(means, axis=0, weights=voices)
        between = np.average(variances + (means - centre) ** 2, axis=0, weights=voices)
    return np.where(between > 1e-12, 1 - within / np.maximum(between, 1e-12), 0.0).clip(0.0)
