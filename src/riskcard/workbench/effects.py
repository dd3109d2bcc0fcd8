"""What a change did: whose band moved, and how validated accuracy differs."""

import hashlib
from dataclasses import dataclass

import numpy as np

from riskcard.evaluation.intervals import Estimate
from riskcard.evaluation.results import Validation
from riskcard.report.overview import band_tones
from riskcard.workbench.run import Refit

MOST_MOVES = 8


@dataclass(frozen=True)
class Place:
    band: str
    tone: str
    risk: str


@dataclass(frozen=True)
class Moves:
    count: int
    largest: list[tuple[str, Place, Place]]  # a client, before and after


@dataclass(frozen=True)
class Gain:
    before: float
    after: float
    paired: Estimate | None  # None where the two validations judged different rows

    @property
    def shown(self) -> str:
        """The difference of the two figures as they are shown."""
        return f"{round(self.after, 3) - round(self.before, 3):+.3f}".replace("-", "−")

    @property
    def words(self) -> tuple[str, str]:
        """What to make of it, and in what tone."""
        if self.before == self.after:
            return "No change", "none"
        if self.paired is None:
            return "measured on other rows or folds", "none"
        if self.paired.low > 0:
            return "a clear gain", "low"
        if self.paired.high < 0:
            return "a clear loss", "high"
        return "too small to tell from chance", "none"


def moves(before: Refit, after: Refit) -> Moves | None:
    """None unless both hold the same rows. A band that is only renamed has moved nobody."""
    old, new = before.roster, after.roster
    if not np.array_equal(old.portfolio.lines, new.portfolio.lines):
        return None
    rows = np.intersect1d(before.rows, after.rows)
    if len(old.band_names) == len(new.band_names):
        rows = rows[old.band[rows] != new.band[rows]]
    else:
        rows = rows[np.array(old.band_names)[old.band[rows]] != np.array(new.band_names)[new.band[rows]]]
    order = np.lexsort((-new.risk[rows], -np.abs(new.risk[rows] - old.risk[rows])))
    shown = rows[order[:MOST_MOVES]].tolist()
    return Moves(len(rows), [(new.name(row), _place(before, row), _place(after, row)) for row in shown])


def _place(refit: Refit, row: int) -> Place:
    roster, band = refit.roster, refit.roster.band[row]
    return Place(roster.band_names[band], band_tones(roster)[band], roster.scale.show(roster.risk[row]))


def gain(before: Validation, after: Validation) -> Gain:
    same = before.scheme == after.scheme and all(
        np.array_equal(getattr(before.held_out, part), getattr(after.held_out, part))
        for part in ("rows", "labels", "clients", "weights")
    )
    paired = (after.measure("auc") - before.measure("auc")).plain() if same else None
    return Gain(before.auc.estimate, after.auc.estimate, paired)


def digest(validation: Validation) -> str:
    """The same for two specs that validate alike, so that new bands or an undo count as no new try."""
    return hashlib.sha256(validation.held_out.probabilities.round(6).tobytes()).hexdigest()[:12]
