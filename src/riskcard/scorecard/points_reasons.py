"""A points card's reasons, in words fit to send to an applicant, each with a stable code."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from riskcard.core.bin_words import is_flag, range_words
from riskcard.core.points import Binned, PointsTable
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Column, Schema
from riskcard.schema.text import heading, spoken
from riskcard.scorecard.reason_words import sides


@dataclass(frozen=True)
class Wording:
    """Of one value. Its code depends on the input's name and the kind of reason alone, so refits keep it."""

    code: str
    reason: str
    strength: str  # for a client in the lowest band


def wordings(points: PointsTable, own: Binned, column: Column) -> list[Wording]:
    """For each level or range, then each code, blank and a new level."""
    name = heading(column.name)

    def plain(kind: str, words: str) -> Wording:
        return Wording(f"{column.name}:{kind}", f"{name}{words}.", f"{name}{words}.")

    found = [plain("level", f": {level}") for level in column.levels]
    merit, ends = points.merits(own)[: own.ordinary], (None, *own.cuts, None)
    best = np.flatnonzero(merit == merit.max()).tolist()
    for k in () if own.groups else range(own.ordinary):
        above = k > min(best, key=lambda other: abs(other - k))
        wording = plain("high" if above else "low", f": {range_words(column, *ends[k : k + 2])}")
        if not (best[0] <= k <= best[-1] or is_flag(column)):  # then all of that side scores less
            span = range_words(column, *((ends[best[-1] + 1], None) if above else (None, ends[best[0]])))
            reason = f"{sides(column)[above].capitalize()} {spoken(column.name)}: {span}."
            wording = replace(wording, reason=reason)
        found.append(wording)
    found += [plain(column.show(code), f": a special case ({column.show(code)})") for code in own.codes]
    return [*found, plain("blank", ": not given"), plain("new", ": of a kind that the card does not list")]


def wording_places(own: Binned, x: Floats) -> Ints:
    """Where each value's wording is."""
    if not own.groups:
        return own.place(x)
    return np.where(np.isnan(x), len(own.groups), x % (len(own.groups) + 2)).astype(np.int64)


def word_points(
    points: PointsTable, schema: Schema, matrix: Floats, inputs: Ints, part: str = "reason"
) -> pl.Series:
    """That `part` of each row's `Wording` for its chosen input, or null where it has none."""
    words: list[str | None] = [None]
    places = np.zeros(len(matrix), dtype=np.int64)
    for own in points.inputs:
        if len(rows := np.flatnonzero(inputs == own.column)):
            places[rows] = len(words) + wording_places(own, matrix[rows, own.column])
            words += [getattr(item, part) for item in wordings(points, own, schema.columns[own.column])]
    return pl.Series(words, dtype=pl.String).gather(places)
