"""Whether a model treats a group otherwise than the rest, by more than so few clients would by chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.evaluation.curves import calibration_intercept
from riskcard.evaluation.groups import FEWEST_CLIENTS, has_enough, rates, to_compare
from riskcard.evaluation.held_out import HeldOut
from riskcard.numerics.arrays import Flags, Floats, logit, sigmoid

FALSE_GAPS = 0.05  # the chance of any gap, over all comparisons, where there is none


@dataclass(frozen=True)
class Comparison:
    """One figure in a group, and in all the other rows."""

    group: str
    measure: str  # a key of `rates`; "observed" is less the mean risk, and so is calibration
    own: float
    rest: float
    p_value: float  # of this comparison alone


def compare_groups(held: HeldOut, groups: dict[str, Flags], measures: Sequence[str] = ()) -> list[Comparison]:
    """Each group with the rest, wherever both have enough clients."""
    risks, counts, found = held.risks.mean(axis=0), held.weights > 0, []
    names = [name for name in to_compare(held, groups) if has_enough(held, groups[name], FEWEST_CLIENTS)]
    for measure, rate in rates(held).items():
        if (measures and measure not in measures) or not rate.can_tell(held, counts):
            continue
        if measure == "observed":  # a fault that all groups share is no gap
            shift = calibration_intercept(held)
            expected = sigmoid(logit(risks.clip(1e-6, 1 - 1e-6)) + (shift.value if shift else 0.0))
            shown = rate.values - risks
        else:
            shown = rate.values
            expected = np.full(len(shown), np.average(shown, weights=held.weights * rate.among))
        for name in names:
            sides = [rate.among & counts & side for side in (groups[name], ~groups[name])]
            if all(rate.can_tell(held, side) for side in sides):
                own, rest = (float(np.average(shown, weights=held.weights * side)) for side in sides)
                found.append(
                    Comparison(name, measure, own, rest, _p_value(held, rate.values, expected, sides))
                )
    return found


def _p_value(held: HeldOut, values: Floats, expected: Floats, sides: Sequence[Flags]) -> float:
    """A likelihood-ratio test of two shares, each with as many trials as its variance over clients implies.

    A small group may by luck show no variance at all, so neither side's counts as less than that of both.
    """
    from scipy.special import chdtrc, rel_entr

    shares, squares, sizes = [], [], []
    for side in sides:
        weights, clients = held.weights[side], held.clients[side]
        seen, due = (float(np.average(x[side], weights=weights)) for x in (values, expected))
        misses = np.bincount(clients, weights * (values[side] - expected[side] - (seen - due)))
        totals = np.bincount(clients, weights)
        shares.append((min(seen, 1.0), due))
        squares.append(misses @ misses)
        sizes.append(totals @ totals)
    deviance = 0.0
    for side, (seen, due), own, size in zip(sides, shares, squares, sizes, strict=True):
        if not 1e-12 < due < 1 - 1e-12:
            continue
        variance = max(own, size * sum(squares) / sum(sizes)) / held.weights[side].sum() ** 2
        # Means over repeats vary less than a coin does, but no row is worth more than one toss.
        tossed = np.average(expected[side] * (1 - expected[side]), weights=held.weights[side]) / side.sum()
        deviance += (
            2 * due * (1 - due) / max(variance, tossed) * (rel_entr(seen, due) + rel_entr(1 - seen, 1 - due))
        )
    return float(chdtrc(1, max(deviance, 0.0)))


def clear_level(comparisons: Sequence[Comparison]) -> float:
    """The p-value below which a comparison is a gap, by Holm's rule over them all."""
    for k, p_value in enumerate(sorted(item.p_value for item in comparisons)):
        if p_value >= (level := FALSE_GAPS / (len(comparisons) - k)):
            return level
    return FALSE_GAPS
