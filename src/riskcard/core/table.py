"""A card's table of one input."""

from dataclasses import dataclass, replace

import numpy as np

from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Column, Schema
from riskcard.schema.frame import UNSEEN

_ENDLESS = 2e150  # past any training range, and short of overflow


@dataclass(frozen=True, eq=False)
class Table:
    """A function of one input, in log-odds from the average client.

    A number is interpolated between `knots`, and the table is flat beyond them. One that `extends` is an
    endless straight line through at most two knots. Text has no knots and a value per level; a level new
    to the model scores `unseen`. A special code is no amount, and has a value of its own. One that is
    `stepped` keeps each knot's value up to the next knot.
    """

    column: int  # position in the schema
    knots: Floats
    values: Floats
    blank: float
    extends: bool = False
    codes: tuple[float, ...] = ()
    code_values: tuple[float, ...] = ()
    spread: float = 0.0  # its standard deviation over the training rows
    learnt_blank: bool = True  # whether any of them was blank
    stepped: bool = False
    unseen: float = 0.0

    @classmethod
    def of(
        cls, j: int, column: Column, knots: Floats, cells: Floats, spread: float, extends: bool = False
    ) -> "Table":
        """`cells` are the values at the knots or levels, then at each code, and last at blank."""
        size = len(cells) - len(column.codes) - 1
        special = column.codes, tuple(cells[size:-1].tolist())
        return cls(
            j, knots, cells[:size], float(cells[-1]), extends, *special, spread, column.blank_share > 0
        )

    def __call__(self, x: Floats) -> Floats:
        if not len(self.knots):
            cells = np.append(self.values, [self.blank, self.unseen])  # UNSEEN, being −1, picks the last
            return cells[np.where(np.isnan(x), -2.0, x).astype(np.int64)]
        if self.extends:
            inside = self.values[0] + self.slope * np.clip(x - self.knots[0], -_ENDLESS, _ENDLESS)
        elif self.stepped:
            inside = self.values[np.searchsorted(self.knots[1:], x, side="right")]
        else:
            inside = np.interp(x, self.knots, self.values)
        for code, value in zip(self.codes, self.code_values, strict=True):
            inside[x == code] = value
        inside[np.isnan(x)] = self.blank
        return inside

    @property
    def size(self) -> int:
        """How many cells it has: a value for each knot or level, one for each code, and one for blank."""
        return len(self.values) + len(self.codes) + 1

    @property
    def corners(self) -> Floats:
        """The values between which it is straight, for drawing it."""
        return np.append(self.knots, np.nextafter(self.knots, -np.inf)) if self.stepped else self.knots

    def holding(self, cells: Floats) -> "Table":
        """A table with the same knots, levels and codes, and these cells."""
        count = len(self.values)
        special = tuple(cells[count:-1].tolist())
        return replace(self, values=cells[:count], code_values=special, blank=float(cells[-1]))

    def place(self, x: Floats) -> tuple[Ints, Floats]:
        """Each value's cell, and how far it lies toward the next. A new level is one past the last cell."""
        places = self.holding(np.arange(float(self.size)))(x)
        if not len(self.knots):
            places[x == UNSEEN] = self.size
        cells = places.astype(np.int64)
        return cells, places - cells

    def ignorance(self, x: Floats) -> Floats:
        """How far the true entry may be from the one given: the table's spread, where x tells nothing."""
        unknown = np.isnan(x) & (not self.learnt_blank)
        return np.where(unknown if len(self.knots) else unknown | (x == UNSEEN), self.spread, 0.0)

    @property
    def slope(self) -> float:
        """Of a table that extends; 0 if it has one knot."""
        return float((self.values[-1] - self.values[0]) / ((self.knots[-1] - self.knots[0]) or 1.0))

    def interpolate(self, x: Floats, cells: Floats) -> Floats:
        """Evaluate several functions on this grid. `cells` has a row per value, per code, and for blank."""
        blank = np.isnan(x)
        if not len(self.knots):
            return np.vstack([cells, 0.0 * cells[0]])[np.where(blank, -2.0, x).astype(np.int64)]
        if self.stepped:
            return cells[self.place(x)[0]]
        if self.codes:
            size = len(self.knots)
            found = replace(self, codes=()).interpolate(x, np.vstack([cells[:size], cells[-1]]))
            for code, row in zip(self.codes, cells[size:], strict=False):
                found[x == code] = row
            return found
        # A broken line is a sum of ramps, and one product then serves every function.
        ramps = np.empty((len(self.knots) + 1, len(x)))
        np.subtract(np.where(blank, self.knots[0], x), self.knots[:-1, None], out=ramps[:-2])
        widths = np.diff(self.knots)[:, None]
        np.clip(ramps[:-2], *((-_ENDLESS, _ENDLESS) if self.extends else (0.0, widths)), out=ramps[:-2])
        ramps[-2], ramps[-1] = ~blank, blank
        return (np.vstack([np.diff(cells[:-1], axis=0) / widths, cells[0], cells[-1]]).T @ ramps).T

    def check(self, schema: Schema) -> None:
        if not 0 <= self.column < len(schema.columns):
            raise ValueError("a table refers to an input that does not exist")
        column = schema.columns[self.column]
        size = len(column.levels) or len(self.knots)
        shapes = self.values.shape == (size,) and self.knots.shape == (0 if column.levels else size,)
        if not (size and shapes and np.isfinite([*self.values, *self.knots, self.blank, self.unseen]).all()):
            raise ValueError(f"the table of {column.name!r} needs one number for each knot or level")
        if self.codes != column.codes or len(self.code_values) != len(self.codes) or not self.spread >= 0:
            raise ValueError(f"the table of {column.name!r} needs a value for each code, and a spread")
        if (np.diff(self.knots) <= 0).any() or (self.extends and len(self.knots) > 2):
            raise ValueError(f"the knots of {column.name!r} must rise, and be two for a straight line")
