"""A points card as plain data: whole points for each bin of an input, and the risk of each total.

`fitted.card.points` is a model's `PointsTable`, with any base rate in it. It is None for other cards.
"""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from math import ceil, floor, log

import numpy as np

from riskcard.core.bin_words import bin_labels, rule_words
from riskcard.numerics.arrays import Flags, Floats, Ints, sigmoid
from riskcard.schema.columns import Column, Schema
from riskcard.schema.frame import UNSEEN

MOST_RULE_POINTS = 5
_MOST_POINTS = 1e12  # sums of them stay exact in every engine
_MOST_TOTALS, _LISTED = 30, (3.0, -7.0)  # of a lender's table of risks: its steps, and their log-odds


def edge(cut: float) -> float:
    """The least value that counts as reaching a cut, for every engine to compare with.

    It lies a hair lower, since 7.1% may be read a last digit short, and 0.7 be stored in single precision.
    """
    short_fraction = not float(cut).is_integer() and cut == float(f"{cut:.5g}")
    return cut - abs(cut) * (1e-7 if short_fraction else 1e-13)


@dataclass(frozen=True)
class Bin:
    label: str  # such as "25 to under 40", "owner, parents", "code -9" or "blank"
    points: int


@dataclass(frozen=True)
class Binned:
    """One input's bins, in this order: its ranges or groups of levels; its codes; blank; and a new level.

    Only text has the last. A value equal to a cut is in the higher range.
    """

    column: int  # position in the schema
    cuts: tuple[float, ...]
    groups: tuple[int, ...]  # for text, each level's bin
    codes: tuple[float, ...]
    points: tuple[int, ...]  # of each bin

    @property
    def ordinary(self) -> int:
        """How many bins are ranges or groups."""
        return max(self.groups) + 1 if self.groups else len(self.cuts) + 1

    @property
    def blank(self) -> int:
        """The bin of a blank."""
        return self.ordinary + len(self.codes)

    @property
    def cells(self) -> list[int]:
        """The bin of each cell of the input's `Table`."""
        return [*self.groups, self.blank] if self.groups else [*range(len(self.points))]

    @cached_property
    def edges(self) -> Floats:
        return np.array([*map(edge, self.cuts)], dtype=np.float64)

    def place(self, x: Floats) -> Ints:
        """The bin of each encoded value."""
        if self.groups:  # UNSEEN, being −1, picks the last
            bins = np.array([*self.groups, self.blank, self.blank + 1])
            return bins[np.where(np.isnan(x), UNSEEN - 1, x).astype(np.int64)]
        places = np.searchsorted(self.edges, x, side="right")
        for k, code in enumerate(self.codes):
            places[x == code] = self.ordinary + k
        places[np.isnan(x)] = self.blank
        return places

    def __call__(self, x: Floats) -> Ints:
        return np.array(self.points)[self.place(x)]

    def bins(self, column: Column) -> list[Bin]:
        """`column` is `schema.columns[self.column]`."""
        return [*map(Bin, bin_labels(column, self.cuts, self.groups), self.points)]

    def check(self, schema: Schema) -> None:
        if not 0 <= self.column < len(schema.columns):
            raise ValueError("its points refer to an input that does not exist")
        column = schema.columns[self.column]
        fits = len(self.groups) == len(column.levels) and self.codes == column.codes
        fits = fits and set(self.groups) == set(range(len(set(self.groups))))
        fits = fits and not (self.groups and self.cuts) and bool((np.diff(self.edges) > 0).all())
        if not fits or len(self.points) != self.blank + 1 + bool(self.groups):
            raise ValueError(f"the bins of {column.name!r} need rising cuts, and points for each")
        if max(map(abs, self.points)) > _MOST_POINTS:
            raise ValueError(f"the points of {column.name!r} are too large to add up")


@dataclass(frozen=True)
class Rule:
    """A yes/no question about one input."""

    column: int
    bins: tuple[int, ...]  # of that input, in which the answer is yes
    points: int


@dataclass(frozen=True)
class Scale:
    """A lender's: `base` points at odds of `odds` to 1 against the event, and `pdo` more to double them."""

    base: float = 600.0
    odds: float = 50.0
    pdo: float = 20.0

    @property
    def slope(self) -> float:
        return -log(2) / self.pdo

    @property
    def intercept(self) -> float:
        return -log(self.odds) - self.slope * self.base


@dataclass(frozen=True)
class PointsTable:
    """The total is `base` and each input's points. The event's log-odds are intercept + slope × total.

    On a lender's `scale`, more points are safer. A bedside score has no scale and no base, its inputs'
    points are the sums of its `rules`, and more are riskier.
    """

    inputs: tuple[Binned, ...]  # the weightiest first
    intercept: float
    slope: float
    start: float = 0.0  # `base` before rounding, so that a base rate does not round it twice
    scale: Scale | None = None
    rules: tuple[Rule, ...] = ()
    considered: int = 0  # how many inputs the card's were chosen from

    @property
    def base(self) -> int:
        return round(self.start)

    def shifted(self, shift: float) -> "PointsTable":
        """With more log-odds for everyone. A lender's scale keeps its meaning, so there the base moves."""
        if self.scale is None:
            return replace(self, intercept=self.intercept + shift)
        return replace(self, start=self.start + shift / self.slope)

    def totals(self, matrix: Floats) -> Ints:
        return sum((own(matrix[:, own.column]) for own in self.inputs), np.full(len(matrix), self.base))

    def merits(self, own: Binned) -> Ints:
        """Each of its bins' points, signed so that more is safer."""
        return np.array(own.points) * (1 if self.slope < 0 else -1)

    def lost(self, matrix: Floats, safe: Flags) -> Floats:
        """[row, one of `inputs`]: points short of its best range or level or, if safe, beyond its worst."""
        found = np.zeros((len(matrix), len(self.inputs)))
        for k, own in enumerate(self.inputs):
            merits = self.merits(own)
            given, ordinary = merits[own.place(matrix[:, own.column])], merits[: own.ordinary]
            found[:, k] = np.where(safe, given - ordinary.min(), ordinary.max() - given)
        return found

    def log_odds(self, totals: Ints) -> Floats:
        return self.intercept + self.slope * totals

    def risks(self) -> list[tuple[int, float]]:
        """The table from total to risk, lowest total first.

        A bedside score lists every total that can be reached, and a lender's scale its ends and round ones.
        """
        if self.scale is None:
            reached = reduce(lambda sums, own: {s + p for s in sums for p in own.points}, self.inputs, {0})
            totals = np.array(sorted(reached))
        else:
            totals = self._round_totals(self.scale)
        return list(zip(totals.tolist(), sigmoid(self.log_odds(totals)).tolist(), strict=True))

    def _round_totals(self, scale: Scale) -> Ints:
        low, high = (self.base + sum(end(own.points) for own in self.inputs) for end in (min, max))
        far = [(end - self.intercept) / self.slope for end in _LISTED]
        first, last = np.clip(far, low, high).tolist()
        step = max(round(scale.pdo / 2), 1)
        step *= max(ceil((last - first) / step / _MOST_TOTALS), 1)
        anchor = round(scale.base)
        steps = np.arange(floor((first - anchor) / step), ceil((last - anchor) / step) + 1)
        return np.unique([low, *(anchor + step * steps).clip(low, high), high])

    def lines(self, schema: Schema) -> list[tuple[str, Bin]]:
        """The card as it is printed, without its base: an input's name, and one of its bins or rules."""
        if self.scale is None:
            return [*zip((schema.names[r.column] for r in self.rules), self.rule_lines(schema), strict=True)]
        columns = schema.columns
        return [
            (columns[own.column].name, line) for own in self.inputs for line in own.bins(columns[own.column])
        ]

    def rule_lines(self, schema: Schema) -> list[Bin]:
        """Each rule in words, such as "age is 60 or more", with its points."""
        binned = {own.column: own for own in self.inputs}
        return [
            Bin(rule_words(schema.columns[rule.column], own.cuts, own.groups, rule.bins), rule.points)
            for rule in self.rules
            for own in [binned[rule.column]]
        ]

    def check(self, schema: Schema) -> None:
        for own in self.inputs:
            own.check(schema)
        if sorted(own.column for own in self.inputs) != [*range(len(schema.columns))]:
            raise ValueError("each input needs its points, once")
        if self.scale is not None:
            if self.rules or not (self.scale.odds > 0 and self.scale.pdo > 0):
                raise ValueError("a scale needs odds and a pdo above 0, and takes no rules")
            stated = self.scale.intercept, self.scale.slope
            if abs(self.start) > _MOST_POINTS or not np.allclose((self.intercept, self.slope), stated):
                raise ValueError("its risks do not follow its scale")
            return
        columns = {own.column for own in self.inputs}
        agree = all(rule.column in columns and abs(rule.points) <= MOST_RULE_POINTS for rule in self.rules)
        for own in self.inputs:
            rules = [rule for rule in self.rules if rule.column == own.column]
            sums = tuple(sum(rule.points for rule in rules if k in rule.bins) for k in range(len(own.points)))
            agree &= sums == own.points and all(r.bins and {*r.bins} <= {*range(len(sums))} for r in rules)
        if self.start or not (agree and self.slope > 0):
            raise ValueError("its rules do not add up to its points")
