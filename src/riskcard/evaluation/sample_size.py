"""The rows needed to develop a model, by the criteria of Riley and colleagues, doi:10.1002/sim.7992."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, exp, inf, log

from riskcard.evaluation import metrics
from riskcard.evaluation.held_out import HeldOut
from riskcard.schema.columns import Column

SHRINKAGE = 0.9  # (i) the least that the coefficients may have to be multiplied by
OPTIMISM = 0.05  # (ii) the most by which Nagelkerke's R² may flatter
MARGIN = 0.05  # (iii) of the 95% interval of the overall risk
MODEST_SHARE = 0.15  # of the largest possible R², for a model of which nothing is known

_Z = 1.96  # rounded as in the published criteria, so that the counts agree with theirs


@dataclass(frozen=True)
class SampleSize:
    """Rows, by each criterion."""

    r_squared: float  # Cox and Snell's, as assumed
    shrinkage: int
    optimism: int
    overall_risk: int
    events_a_row: float

    @property
    def rows(self) -> int:
        return max(self.shrinkage, self.optimism, self.overall_risk)

    @property
    def events(self) -> int:
        return ceil(self.rows * self.events_a_row)


def for_event(share: float, parameters: int, r_squared: float | None = None) -> SampleSize:
    """For an event that this share of rows have. Without Cox and Snell's R², a modest one is assumed."""
    largest = 1 - exp(2 * (share * log(share) + (1 - share) * log(1 - share)))
    return _sizes(parameters, r_squared, largest, (_Z / MARGIN) ** 2 * share * (1 - share), share)


def for_time_to_event(
    rate: float, mean_follow_up: float, horizon: float, parameters: int, r_squared: float | None = None
) -> SampleSize:
    """`rate` is in events per unit of follow-up time, and `horizon` is the time at which risk is given."""
    events = rate * mean_follow_up
    largest = 1 - exp(2 * (events * log(events) - events))
    # With a constant rate, the risk's interval is widest below it, and there may not pass the margin.
    error = log(1 + MARGIN * exp(min(rate * horizon, 700.0))) / horizon / _Z
    return _sizes(parameters, r_squared, largest, rate / error**2 / mean_follow_up, events)


def _sizes(parameters: int, given: float | None, largest: float, precise: float, events: float) -> SampleSize:
    r_squared = MODEST_SHARE * largest if given is None else min(given, largest, SHRINKAGE - 1e-9)

    def rows(shrinkage: float) -> int:
        return ceil(parameters / ((shrinkage - 1) * log(1 - r_squared / shrinkage)))

    flattering = r_squared / (r_squared + OPTIMISM * largest)
    return SampleSize(r_squared, rows(SHRINKAGE), rows(flattering), ceil(precise), events)


def validated_r_squared(held: HeldOut) -> float:
    """Cox and Snell's, from the log loss saved on rows held out. It is 0 or less where none is saved."""
    share = float(held.weights @ held.events)
    if not 0 < share < 1:
        return -inf
    naive = -(share * log(share) + (1 - share) * log(1 - share))
    return 1 - exp(2 * (metrics.log_loss(held).value - naive))


def count_parameters(columns: Sequence[Column]) -> int:
    """Of a plain regression: one for a number, for each level but one, for each code, and for any blank."""
    return sum(max(len(c.levels) - 1, 1) + len(c.codes) + (c.blank_share > 0) for c in columns)
