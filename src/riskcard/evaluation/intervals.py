"""Intervals whose width comes from the differences between clients, never from the spread over repeats."""

from dataclasses import dataclass

import numpy as np

from riskcard.numerics.arrays import Z_95, Floats

TAIL = 0.025  # on each side of a 95% interval


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval.

    Attributes
    ----------
    estimate : float
    low, high : float
        The ends of the interval.

    Examples
    --------
    >>> f"{Estimate(0.8, 0.7, 0.9):.0%}"
    '80% (70% to 90%)'
    """

    estimate: float
    low: float
    high: float

    def __format__(self, style: str) -> str:
        style = style or ".3f"
        return f"{self.estimate:{style}} ({self.low:{style}} to {self.high:{style}})"


@dataclass(frozen=True, eq=False)
class Measure:
    """A metric and each client's influence on it. Influences sum to 0, and their squares to its variance."""

    value: float
    influence: Floats
    widening: float  # multiplies the variance; see HeldOut.widening

    def __sub__(self, other: "Measure") -> "Measure":
        """The paired difference, for measures of the same rows."""
        return Measure(
            self.value - other.value, self.influence - other.influence, (self.widening + other.widening) / 2
        )

    @property
    def variance(self) -> float:
        clients = len(self.influence)
        return float(self.influence @ self.influence) * clients / max(clients - 1, 1) * self.widening

    def _quantile(self, tail: float = TAIL) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(max(len(self.influence) - 1, 1), 1 - tail))

    def plain(self, tail: float = TAIL) -> Estimate:
        margin = self._quantile(tail) * self.variance**0.5
        return Estimate(self.value, self.value - margin, self.value + margin)

    def positive(self, most: float) -> Estimate:
        """For a loss, which is skewed and lies between 0 and `most`."""
        stretch = float(np.exp(min(self._quantile() * self.variance**0.5 / max(self.value, 1e-300), 50.0)))
        return Estimate(self.value, self.value / stretch, max(min(self.value * stretch, most), self.value))

    def share(self, most_trials: float) -> Estimate:
        """For a figure between 0 and 1. The cap on trials keeps a perfect score from looking certain."""
        spread = self.value * (1 - self.value)
        trials = spread / self.variance if spread > 1e-12 and self.variance > 0 else most_trials
        return wilson(self.value, min(trials, most_trials), self._quantile())


def wilson(share: float, trials: float, quantile: float = Z_95) -> Estimate:
    """The score interval for a proportion."""
    share = min(max(float(share), 0.0), 1.0)
    if trials <= 0:
        return Estimate(share, 0.0, 1.0)
    pseudo_share = quantile**2 / trials
    centre = (share + pseudo_share / 2) / (1 + pseudo_share)
    margin = (pseudo_share * share * (1 - share) + pseudo_share**2 / 4) ** 0.5 / (1 + pseudo_share)
    return Estimate(share, min(max(centre - margin, 0.0), share), max(min(centre + margin, 1.0), share))
