"""Risk bands: their names, and the risk at which each begins."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from riskcard.arrays import Floats, Ints, logit, sigmoid
from riskcard.errors import RiskcardError, counted
from riskcard.models.fitted import FittedModel
from riskcard.schema.spec import Bands
from riskcard.schema.text import text_key

_WIDTH = float(np.log(4))  # of a default band: the odds at its top are four times those at its bottom


@dataclass(frozen=True)
class BandScale:
    """Lowest risk first. A risk equal to a cut is in the higher band."""

    names: tuple[str, ...]
    cuts: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(set(map(text_key, self.names)) - {""}) < max(2, len(self.names)):
            raise RiskcardError("Bands need two or more names, all different.")
        if len(self.cuts) != len(self.names) - 1:
            raise RiskcardError(
                f"{len(self.names)} band names need {counted(len(self.names) - 1, 'cut')}, "
                f"not {len(self.cuts)}. Give one more name than there are cuts."
            )
        if not (np.diff([0.0, *self.cuts, 1.0]) > 0).all():
            raise RiskcardError(f"Band cuts must rise and lie between 0 and 1, unlike {list(self.cuts)}.")

    def place(self, risks: Floats) -> Ints:
        """Each risk's position in `names`."""
        return np.searchsorted(self.cuts, risks, side="right")

    def ranges(self) -> list[str]:
        """Each band's risks in words."""
        cuts = [f"{100 * cut:.3g}%" for cut in self.cuts]
        between = [f"{low} to {high}" for low, high in pairwise(cuts)]
        return [f"under {cuts[0]}", *between, f"{cuts[-1]} or more"]


def band_scale(fitted: FittedModel, bands: Bands) -> BandScale:
    """The cuts as given; else the top band begins at the decision threshold; else around the average risk."""
    if bands.cuts is not None:
        return BandScale(bands.names, bands.cuts)
    count, average = max(len(bands.names) - 1, 1), float(logit(fitted.average_risk))
    span = _WIDTH * min(count - 1, 3)
    if fitted.threshold is None or (fitted.threshold == 0.5 and fitted.costs is None):
        return BandScale(bands.names, _tidy(np.linspace(average - span / 2, average + span / 2, count)))
    # However high the threshold, a client above the average risk is not in the lowest of three bands.
    top = float(logit(fitted.threshold))
    lower = np.linspace(min(top - span, average), top, count)[:-1]
    return BandScale(bands.names, (*_tidy(lower), fitted.threshold))


def _tidy(log_odds: Floats) -> tuple[float, ...]:
    """Risks with two significant digits in their distance from 0 or 1, as a person would choose them."""
    digits = 1 - np.floor(np.log10(sigmoid(-np.abs(log_odds)))).astype(np.int64)
    return tuple(map(round, sigmoid(log_odds).tolist(), digits.tolist()))


def percent(share: float) -> str:
    """Whole percents, but a tenth under 10%, and never 0% or 100% for what is not quite that."""
    if 0 < share < 0.001 or 0.99 < share < 1:
        return "<0.1%" if share < 0.5 else ">99%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"
