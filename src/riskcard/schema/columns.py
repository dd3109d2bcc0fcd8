"""The columns a model was trained on, and how a later table is matched to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from riskcard.errors import RiskcardError, listing, suggestion, unknown
from riskcard.numerics.arrays import Flags, Floats, Ints, plain
from riskcard.schema.codes import LEAST_SENTINEL, stray_codes
from riskcard.schema.frame import UNSEEN, Frame, code_text, level_positions, recoded
from riskcard.schema.text import TRUTHS, WIDER_BLANKS, match_name, match_names, text_key
from riskcard.schema.units import Limits, with_unit

CHANGE = " change"  # ends the name of an input from `history`


@dataclass(frozen=True)
class Column:
    """One input. For text, the figures describe positions in `levels`."""

    name: str
    kind: Literal["number", "category", "ordered"]
    levels: tuple[str, ...]
    low: float
    high: float
    mean: float
    spread: float  # standard deviation
    typical: float  # the median, or the commonest level of a category
    blank_share: float
    # Special codes, which the figures above leave out. Each has a value of its own, or counts as blank.
    codes: tuple[float, ...] = ()
    code_shares: tuple[float, ...] = ()
    blank_codes: tuple[float, ...] = ()
    unit: str = ""  # see `with_unit`
    limits: Limits = ()
    derived: bool = False  # worked out by a formula, so that none of its values is a code

    def __post_init__(self) -> None:
        if (self.kind == "number") == bool(self.levels):
            raise ValueError(f"column {self.name!r} must have levels if, and only if, it holds text")
        if not self.low <= self.typical <= self.high or (self.levels and self.high != len(self.levels) - 1):
            raise ValueError(f"column {self.name!r} has an impossible range")
        if len(self.codes) != len(self.code_shares) or (self.levels and (self.codes or self.blank_codes)):
            raise ValueError(f"column {self.name!r} needs a share for each code, and numbers to have any")

    @cached_property
    def stray_codes(self) -> list[float]:
        """Sentinels such as −999 that training never had. They count as blank."""
        if self.levels or self.derived or self.low == self.high:
            return []
        seen = (*self.codes, *self.blank_codes)
        return [code for code in stray_codes(self.low, self.high) if code not in seen]

    @property
    def in_words(self) -> str:
        """Its name in a sentence. A table's own header stays as it is."""
        return self.name.replace("_", " ") if self.derived else self.name

    @property
    def change_of(self) -> str | None:
        """What has risen or fallen, for an input from `history`."""
        return self.name.removesuffix(CHANGE) if self.derived and self.name.endswith(CHANGE) else None

    def amounts(self, values: Floats) -> Floats:
        """With its codes as blanks."""
        return np.where(np.isin(values, self.codes), np.nan, values) if self.codes else values

    @property
    def plausible(self) -> tuple[float, float]:
        """Numbers outside this are flagged: they lie beyond training by more than its whole range."""
        width = self.high - self.low
        return self.low - width, self.high + width

    @property
    def is_binary(self) -> bool:
        """Whether it runs from 0 to 1 at most, so that no and yes can stand for its numbers."""
        return self.low >= 0 and self.high <= 1

    def show(self, value: float) -> str:
        """An encoded value in the user's words."""
        if np.isnan(value):
            return "blank"
        if self.levels:
            return "a new level" if value == UNSEEN else self.levels[int(value)]
        if value in self.codes:
            return f"code {value:.12g}"
        return next((text for text, own in self.limits if own == value), None) or with_unit(value, self.unit)


@dataclass(frozen=True)
class Schema:
    """The inputs in use. An encoded matrix has one column for each, in this order."""

    columns: tuple[Column, ...]
    names_in: tuple[str, ...]  # every training column, unused ones too
    named: bool

    def __post_init__(self) -> None:
        if not set(self.names) <= set(self.names_in) or len(set(self.names)) < len(self.names):
            raise ValueError("the inputs must be distinct columns of the training table")

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def level_counts(self) -> Ints:
        """Levels per column; 0 for numbers."""
        return np.array([len(column.levels) for column in self.columns], dtype=np.int64)

    @cached_property
    def is_category(self) -> Flags:
        """True where the codes have no order."""
        return np.array([column.kind == "category" for column in self.columns], dtype=np.bool_)

    @cached_property
    def _positions(self) -> dict[str, int | None]:
        return dict.fromkeys(self.names_in) | {name: j for j, name in enumerate(self.names)}

    def position(self, name: str | int) -> int | None:
        """Where a column that the user names, or numbers, is encoded; None if it is not in use."""
        if name in self._positions:
            return self._positions[str(name)]
        return self._positions[self.names_in[column_position(name, self.names_in)]]

    def matched(self, columns: Sequence[str]) -> dict[str, str]:
        """The column of a later table that holds each input in use."""
        found = match_names(self.names_in, columns)
        if missing := [name for name in self.names if name not in found]:
            hint = suggestion(missing[0], [column for column in columns if column not in found.values()])
            raise RiskcardError(
                f"The model needs {listing(missing)}, which the table lacks. "
                + (hint if hint.endswith("?") else f"Its columns are {listing(columns)}."),
                "missing_column",
                missing,
            )
        return {name: found[name] for name in self.names}

    def encode(self, frame: Frame) -> Floats:
        """Numbers as they are, levels by position, NaN for a blank and UNSEEN for a new level.

        A code with a value of its own stays as it is. The result may be the frame's array: never write to it.
        """
        matrix = self._in_order(frame)
        for j in self._may_hold_blank_codes(matrix):
            column = self.columns[j]
            if (blank := np.isin(matrix[:, j], [*column.blank_codes, *column.stray_codes])).any():
                matrix = matrix.copy() if matrix is frame.values else matrix
                matrix[blank, j] = np.nan
        return matrix

    def amounts(self, matrix: Floats) -> Floats:
        """The matrix with every code as a blank."""
        if not any(column.codes for column in self.columns):
            return matrix
        return np.column_stack(
            [column.amounts(values) for column, values in zip(self.columns, matrix.T, strict=True)]
        )

    @cached_property
    def _code_free(self) -> tuple[Floats, Floats]:
        """For each input, bounds between which no value counts as blank."""
        low, high = np.array([(c.low, c.high) for c in self.columns]).reshape(-1, 2).T
        stated = np.array([bool(c.blank_codes) for c in self.columns], dtype=np.bool_)
        lowest = np.where(low >= 0, -LEAST_SENTINEL, np.minimum(2 * low - high, -LEAST_SENTINEL))
        return np.where(stated, np.inf, lowest), np.maximum(2 * high - low, LEAST_SENTINEL)

    def _may_hold_blank_codes(self, matrix: Floats) -> list[int]:
        low, high = self._code_free
        if not matrix.size:
            return []
        # Two quick passes settle it for most tables.
        if np.fmin.reduce(matrix, axis=None) > low.max() and np.fmax.reduce(matrix, axis=None) < high.min():
            return []
        return np.flatnonzero((np.fmin.reduce(matrix) <= low) | (np.fmax.reduce(matrix) >= high)).tolist()

    def _in_order(self, frame: Frame) -> Floats:
        sources = self._sources(frame)
        if sources == list(range(len(frame.names))):
            if not any(frame.levels) and not self.level_counts.any():
                return frame.values
            matrix = frame.values.copy()
        else:
            matrix = plain(frame.values[:, sources])
        for j, (column, source) in enumerate(zip(self.columns, sources, strict=True)):
            if column.levels != (frame.levels[source] or ()):
                matrix[:, j] = _recode(column, matrix[:, j], frame.levels[source])
        return matrix

    def without_unseen(self, matrix: Floats) -> Floats:
        """The matrix with new levels as blanks, for methods that treat the two alike."""
        if not self.level_counts.any():
            return matrix
        return np.where((matrix == UNSEEN) & (self.level_counts > 0), np.nan, matrix)

    def _sources(self, frame: Frame) -> list[int]:
        if frame.names == self.names_in == self.names:
            return list(range(len(self.names)))
        # Columns labelled with numbers match by position, unless they are the same labels in another order.
        by_name = (self.named and frame.named) or set(frame.names) == set(self.names_in)
        if not by_name and len(frame.names) != len(self.names_in):
            raise RiskcardError(
                f"X has {len(frame.names)} features, but the model is expecting "
                f"{len(self.names_in)} features as input."
            )
        if not by_name or frame.names == self.names_in:
            exact = {name: j for j, name in enumerate(self.names_in)}
            return [exact[name] for name in self.names]
        position = {name: j for j, name in enumerate(frame.names)}
        return [position[name] for name in self.matched(frame.names).values()]


def column_position(name: Any, columns: Sequence[str]) -> int:
    """Of the column that the user names or, failing that, numbers."""
    if (found := match_name(str(name), columns)) is not None:
        return columns.index(found)
    if isinstance(name, int | np.integer) and 0 <= name < len(columns):
        return int(name)
    raise unknown("column", name, columns)


def _recode(column: Column, values: Floats, levels: tuple[str, ...] | None) -> Floats:
    if levels is None:  # codes such as 1, 2, 3 that were text in training and are numbers now
        values, levels = code_text(values.tolist())
    if column.levels:
        return recoded(values, level_positions(levels, column.levels, column.kind == "ordered"))
    return recoded(values, [_number(column, level) for level in levels])


def _number(column: Column, text: str) -> float:
    if (key := text_key(text)) in WIDER_BLANKS:
        return np.nan
    if key in TRUTHS and column.is_binary:
        return float(TRUTHS[key])
    try:
        value = float(text)
    except ValueError:
        problem = f"{column.name!r} held numbers in training, but now holds {text!r}."
        raise RiskcardError(problem, "not_numbers", [column.name]) from None
    return value if np.isfinite(value) else np.nan
