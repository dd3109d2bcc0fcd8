"""Risk bands: their names, and the risk at which each begins."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from riskcard.core.fitted import FittedModel
from riskcard.numerics.arrays import Floats, Ints, logit, sigmoid
from riskcard.schema.spec import Bands

_WIDTH = float(np.log(4))  # of a default band: the odds at its top are four times those at its bottom


@dataclass(frozen=True)
class BandScale:
    """Lowest risk first. A risk equal to a cut is in the higher band."""

    names: tuple[str, ...]
    cuts: tuple[float, ...]

    def place(self, risks: Floats) -> Ints:
        """Each risk's position in `names`."""
        return np.searchsorted(self.cuts, risks, side="right")

    def show(self, risk: float) -> str:
        """As `percent`, with another digit where rounding would carry the risk into the next band."""
        rounded = float(percent(risk).strip("<>%")) / 100
        if not any(risk < cut <= rounded + 1e-12 for cut in self.cuts):
            return percent(risk)
        digits = 100 if risk < 0.1 else 10
        return f"{int(100 * digits * risk) / digits:g}%"

    def ranges(self) -> list[str]:
        """Each band's risks in words."""
        cuts = [*map(fine_percent, self.cuts)]
        between = [f"{low} to {high}" for low, high in pairwise(cuts)]
        return [f"under {cuts[0]}", *between, f"{cuts[-1]} or more"]


def band_scale(fitted: FittedModel, bands: Bands) -> BandScale:
    """The cuts as given; else the top band begins at the decision threshold; else around the average risk."""
    scale, card = _as_stated(fitted, bands), fitted.card
    if card is None or card.points is None:
        return scale
    # At odds of 19 to 1 a total's risk is 5% itself, and each engine's last digit would choose its band.
    totals = (logit(np.array(scale.cuts)) - card.points.intercept) / card.points.slope
    cuts = np.where(np.abs(totals - totals.round()) < 1e-9, 1 - 1e-10, 1.0) * scale.cuts
    return BandScale(scale.names, tuple(cuts.tolist()))


def _as_stated(fitted: FittedModel, bands: Bands) -> BandScale:
    if bands.cuts is not None:
        return BandScale(bands.names, bands.cuts)
    count, average = len(bands.names) - 1, float(logit(fitted.average_risk))
    span = _WIDTH * min(count - 1, 3)
    if fitted.threshold is None or not fitted.threshold_given:
        return BandScale(bands.names, _tidy(np.linspace(average - span / 2, average + span / 2, count)))
    # However high the threshold, a client above the average risk is not in the lowest of three bands.
    top = float(logit(fitted.threshold))
    lower = np.linspace(min(top - span, average), top, count)[:-1]
    return BandScale(bands.names, (*_tidy(lower), fitted.threshold))


def _tidy(log_odds: Floats) -> tuple[float, ...]:
    """Risks with two significant digits in their distance from 0 or 1, as a person would choose them."""
    digits = 1 - np.floor(np.log10(sigmoid(-np.abs(log_odds)))).astype(np.int64)
    return tuple(map(round, sigmoid(log_odds).tolist(), digits.tolist()))


def fine_percent(share: float) -> str:
    """Three digits, for a cut or a threshold."""
    return f"{100 * share:.3g}%"


def percent(share: float) -> str:
    """Whole percents, but a tenth under 10%, and never 0% or 100% for what is not quite that."""
    if 0 < share < 0.001 or 0.99 < share < 1:
        return "<0.1%" if share < 0.5 else ">99%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"
