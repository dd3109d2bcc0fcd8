"""Which inputs' changes explain what a model's held-out risks leave over: a score test, with no fit."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from riskcard.evaluation.held_out import HeldOut
from riskcard.numerics.arrays import Flags, Floats, Ints, logit

_CHANCE = 0.02  # of a false find, over all the inputs together
_TAIL = 0.025  # of a column at each end, which is drawn in
_MOST_CONTROLS = 60


@dataclass(frozen=True, eq=False)
class TrendTest:
    """Each change is first freed of what the present inputs tell, since those are in the model already."""

    terms: Floats  # [row, change]: each row's part in the score
    information: Floats  # likewise, in its variance
    clients: Ints

    @classmethod
    def of(cls, held: HeldOut, present: Floats, changes: Floats) -> "TrendTest":
        """A row for each of those held out. Column k of `changes` is the change in column k of `present`."""
        risk = held.risks.mean(axis=0).clip(1e-6, 1 - 1e-6)
        weights = held.sample_weights / held.sample_weights.mean()
        variance, known = weights * risk * (1 - risk), ~np.isnan(changes)
        present, changes = _tamed(present), _tamed(changes)
        few = present.shape[1] <= _MOST_CONTROLS
        controls = np.column_stack([np.ones(len(risk)), logit(risk), *[present] * few])
        changes = _freed(changes, controls, variance)
        if not few:
            own = _freed(present[:, : changes.shape[1]], controls, variance)
            changes -= own * (variance @ (own * changes)) / np.maximum(variance @ own**2, 1e-300)
        changes *= known
        changes -= known * (variance @ changes) / np.maximum(variance @ known, 1e-300)
        residuals = weights * (held.events - risk)
        return cls(residuals[:, None] * changes, (weights * variance)[:, None] * changes**2, held.clients)

    def telling(self, rows: Flags | slice = slice(None)) -> list[int]:
        """By these rows alone, the strongest first. A client's rows count as one observation."""
        totals = np.array([np.bincount(self.clients[rows], terms) for terms in self.terms[rows].T])
        variance = np.maximum((totals**2).sum(axis=1), self.information[rows].sum(axis=0))
        z = np.abs(totals.sum(axis=1)) / np.sqrt(np.maximum(variance, 1e-9))
        least = NormalDist().inv_cdf(1 - _CHANCE / (2 * len(z)))
        return [k for k in np.argsort(-z, kind="stable").tolist() if z[k] > least]


def _tamed(values: Floats) -> Floats:
    """In standard units, with the tails drawn in and blanks at the mean."""
    values = values.clip(*np.nanquantile(values, [_TAIL, 1 - _TAIL], axis=0))
    spread = np.nanstd(values, axis=0)
    return np.nan_to_num((values - np.nanmean(values, axis=0)) / np.where(spread > 0, spread, 1.0))


def _freed(values: Floats, controls: Floats, weights: Floats) -> Floats:
    weighted = controls.T * weights
    return values - controls @ np.linalg.lstsq(weighted @ controls, weighted @ values, rcond=1e-10)[0]
