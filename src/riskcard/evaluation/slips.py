"""Slips: a whole column that is on another scale than in training, recoded or empty."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress

import numpy as np

from riskcard.errors import RiskcardError, listing
from riskcard.evaluation.drift import Sizes, TrainingProfile
from riskcard.messages import Remedy
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Column, Schema
from riskcard.schema.frame import UNSEEN

LEAST_ROWS = 10  # fewer are scored and flagged, since they may be the odd cases that someone picked
_UNLIKELY = 1e-4
_NEARLY_ALL, _MOST, _OVER_HALF, _MANY, _SOME = 0.98, 0.8, 0.6, 0.25, 0.1
_OTHER_SCALE, _OTHER_UNIT = 6.0, 1.6  # ratios of typical sizes: by itself, and with most values out of range
_USUAL_FACTORS = {
    10: "",
    12: " (months or years?)",
    60: " (minutes or hours?)",
    100: " (percents or fractions?)",
    1000: " (units or thousands?)",
    1e6: " (units or millions?)",
}


@dataclass(frozen=True)
class Slip:
    column: str
    problem: str  # a clause that follows the column's name


def find_slips(
    schema: Schema, profile: TrainingProfile | None, matrix: Floats, excused: Collection[str] = ()
) -> list[Slip]:
    """`excused` columns are known to be empty, and why."""
    if len(matrix) < LEAST_ROWS:
        return []
    slips = []
    for j, column in enumerate(schema.columns):
        values = matrix[:, j]
        if np.isnan(values).mean() >= _NEARLY_ALL:
            problem = None if column.name in excused else _empty(column, len(values))
        elif len(known := values[~np.isnan(column.amounts(values))]) < LEAST_ROWS:
            problem = None
        elif column.levels:
            problem = _recoded_levels(column, known) or (
                _replaced_levels(column, profile.histograms[j].shares, known) if profile else None
            )
        else:
            sizes = (profile and profile.histograms[j].sizes) or Sizes.guessed(column)
            problem = _recoded_numbers(column, known) or (_rescaled(column, sizes, known) if sizes else None)
        slips += [Slip(column.name, problem)] if problem else []
    return slips


def refuse_slips(slips: list[Slip], accepted: Collection[str], where: str = "") -> None:
    if slips := [slip for slip in slips if slip.column not in accepted]:
        names = [slip.column for slip in slips]
        text = " ".join(f"{slip.column!r}{where} {slip.problem}." for slip in slips)
        raise RiskcardError(
            text,
            "shifted",
            names,
            Remedy("Correct it or, if the change is real, go on", "accept_shift", names),
        )


def _span(column: Column, low: float, high: float) -> str:
    return f"{column.show(low)} to {column.show(high)}"


def _empty(column: Column, rows: int) -> str | None:
    if column.blank_share > 0.5 or column.blank_share**rows > _UNLIKELY:
        return None
    return (
        f"is blank throughout, but was filled in {1 - column.blank_share:.0%} of training rows: "
        "it may have been lost in the export"
    )


def _recoded_levels(column: Column, known: Floats) -> str | None:
    # With many levels, each was rare, and new ones are to be expected.
    if np.mean(known == UNSEEN) < (_MOST if len(column.levels) <= 20 else _NEARLY_ALL):
        return None
    return (
        f"has levels that training never had, where it was {listing(column.levels, 5, 'or')}: "
        "it may have been recoded"
    )


def _replaced_levels(column: Column, shares: Floats, known: Floats) -> str | None:
    """Common levels are gone, and about as many rows have new ones. A level that is only added is no slip."""
    shares = shares[: len(column.levels)] / (shares[: len(column.levels)].sum() or 1.0)
    gone = ~np.isin(np.arange(len(shares)), known) & ((1 - shares) ** len(known) < 0.05)
    lost, new = shares[gone].sum(), np.mean(known == UNSEEN)
    if new < _SOME or lost < new / 2 or (1 - min(lost, 1.0)) ** len(known) > _UNLIKELY:
        return None
    return (
        f"is never {listing(compress(column.levels, gone), 5, 'or')}, "
        "and has levels that training never had in "
        f"{new:.0%} of rows: it may have been recoded"
    )


def _recoded_numbers(column: Column, known: Floats) -> str | None:
    """Such as 1 and 2 for 0 and 1: a short scale loses one end and gains another."""
    width, now = column.high - column.low, np.unique(known)
    short = (
        width <= 10
        and column.low.is_integer()
        and column.high.is_integer()
        and column.spread >= width / 4 > 0
    )
    if not short or len(now) > width + 1 or len(now) < 2:
        return None
    outside = np.mean((known < column.low) | (known > column.high))
    two_valued = np.isclose((column.mean - column.low) * (column.high - column.mean), column.spread**2)
    lost = now[0] > column.low or now[-1] < column.high
    if not (lost and outside * len(known) >= 3 and (two_valued or outside >= 0.1)):
        return None
    return (
        f"runs from {_span(column, now[0], now[-1])}, "
        f"but from {_span(column, column.low, column.high)} in training: it may have been recoded"
    )


def _rescaled(column: Column, then: Sizes, known: Floats) -> str | None:
    trained = _span(column, column.low, column.high)
    if len(sizes := np.abs(known[known != 0])) < LEAST_ROWS:
        emptied = not len(sizes) and then.zeros < 0.1 and column.low < column.high
        return (
            f"is 0 throughout, but ran from {trained} in training: blanks may have become zeros"
            if emptied
            else None
        )
    opposite = (
        known < 0 if column.low >= 0 else known > 0 if column.high <= 0 else np.zeros(1, dtype=np.bool_)
    )
    if opposite.sum() >= _MOST * len(sizes):
        return (
            f"runs from {_span(column, known.min(), known.max())}, but from {trained} in training: "
            "its sign may have been reversed"
        )
    ratio = float(np.median(sizes)) / then.median
    beyond = np.mean(sizes > then.high if ratio > 1 else sizes < then.low)
    one_sided = np.mean((sizes > then.median) == (ratio > 1)) >= _MOST
    far = max(ratio, 1 / ratio)
    # What rises with time leaves the range too, but keeps its spread.
    widened = known.std() / column.spread if column.spread else 1.0
    other_unit = (
        far >= _OTHER_UNIT
        and (widened if ratio > 1 else 1 / max(widened, 1e-300)) >= _OTHER_UNIT
        and known.std() > 0
    )
    outside = np.mean((known < column.low) | (known > column.high))
    # The largest clients alone, or the smallest, lack the tail that a change of scale would keep.
    end, its = (0.05, then.low) if ratio > 1 else (0.99, then.high)
    cut_off = 3 * abs(np.log(np.quantile(sizes, end) / np.median(sizes))) < abs(np.log(its / then.median))
    other_scale = far >= _OTHER_SCALE and beyond >= _MANY and one_sided and (outside >= _MOST or not cut_off)
    if not (other_scale or (other_unit and outside >= _OVER_HALF)):
        return None
    factor = min(_USUAL_FACTORS, key=lambda usual: abs(np.log(far / usual)))
    times, likeness = (
        (f"{factor:,.0f}", _USUAL_FACTORS[factor]) if abs(np.log(far / factor)) < 0.4 else (f"{far:,.2g}", "")
    )
    return (
        f"runs from {_span(column, known.min(), known.max())}, but from {trained} in training: "
        f"it seems about {times} times "
        f"{'larger' if ratio > 1 else 'smaller'}, so check its units{likeness}"
    )
