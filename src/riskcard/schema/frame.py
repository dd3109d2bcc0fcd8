"""Any table a user passes, as one array. Nothing is learnt here, so folds can share a frame."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from riskcard.errors import RiskcardError, counted
from riskcard.messages import Note
from riskcard.numerics.arrays import Floats, plain
from riskcard.schema.frame_kinds import FrameKind, data_frame, named_cells
from riskcard.schema.text import (
    TRUTHS,
    WIDER_BLANKS,
    as_text,
    is_blank,
    is_empty,
    level_spellings,
    no_and_yes,
    text_key,
)
from riskcard.schema.units import DATE, DURATION, Limits

Levels = tuple[str, ...] | None

UNSEEN = -1.0  # the code of a level that training never saw

_MILLISECONDS_A_DAY = 86_400_000


@dataclass(frozen=True, eq=False)
class Frame:
    """Numbers as they are, text as positions in `levels`, and NaN for a blank."""

    names: tuple[str, ...]
    values: Floats
    levels: tuple[Levels, ...]  # None for a column of numbers
    ordered: tuple[bool, ...]
    index: NDArray[Any]  # pandas' index, else row numbers
    named: bool = True  # False for a bare array, whose columns match by position
    notes: tuple[Note, ...] = ()
    labelled: bool = False  # whether `index` stays with the rows when a table is cut, as row numbers do not
    library: str = "polars"  # whose frames results come back in
    units: Mapping[str, tuple[str, Limits]] = field(default_factory=dict)  # by name, as a `Column` has them
    derived: tuple[str, ...] = ()  # the columns that formulas gave

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: NDArray[Any]) -> "Frame":
        return replace(self, values=self.values[rows], index=self.index[rows])

    def recorded(self) -> "Frame":
        """Without derived columns, if there are others. They repeat those, so rows would seem too alike."""
        if not self.derived or not (kept := [j for j, n in enumerate(self.names) if n not in self.derived]):
            return self
        return self.select(kept)

    def select(self, columns: Sequence[int]) -> "Frame":
        names = tuple(self.names[j] for j in columns)
        return replace(
            self,
            names=names,
            values=plain(self.values[:, columns]),
            levels=tuple(self.levels[j] for j in columns),
            ordered=tuple(self.ordered[j] for j in columns),
            derived=tuple(name for name in self.derived if name in names),
        )

    def for_training(self) -> "Frame":
        """With words such as `n/a` as blanks, and every spelling of no and yes as two ordered levels.

        A fitted schema does without this step, since the levels that it knows come first.
        """
        merges = {
            j: merge
            for j, levels in enumerate(self.levels)
            if levels and not self.ordered[j] and (merge := _merged_levels(levels))
        }
        if not merges:
            return self
        values, levels, ordered = self.values.copy(), list(self.levels), list(self.ordered)
        for j, (meanings, levels[j], ordered[j]) in merges.items():
            values[:, j] = recoded(values[:, j], meanings)
        return replace(self, values=values, levels=tuple(levels), ordered=tuple(ordered))


@lru_cache(maxsize=256)
def _merged_levels(levels: tuple[str, ...]) -> tuple[list[float], tuple[str, ...], bool] | None:
    """Each level's new position, the new levels, and if they are ordered. None for no change."""
    if is_yes_no := bool(no_and_yes(levels)):
        kept = tuple(
            next(level for level in levels if TRUTHS.get(text_key(level)) is truth) for truth in (False, True)
        )
    elif (kept := tuple(level for level in levels if not is_blank(level))) == levels:
        return None
    return level_positions(levels, kept, ordered=False), kept, is_yes_no


def level_positions(texts: Sequence[str], levels: Sequence[str], ordered: bool) -> list[float]:
    """Where each text stands among the levels: NaN if it is a word for blank, and else UNSEEN."""
    known, blanks = level_spellings(levels, ordered)
    position = {level: float(i) for i, level in enumerate(levels)}
    return [
        position[known[key]] if key in known else np.nan if key in blanks else UNSEEN
        for key in map(text_key, texts)
    ]


def recoded(codes: Floats, meanings: Sequence[float]) -> Floats:
    return np.array([*meanings, np.nan])[np.where(np.isnan(codes), -1, codes).astype(np.int64)]


def as_frame(table: Any) -> Frame:
    """Read a pandas, polars or Arrow table, an array, a list of rows or one case. Infinity is blank."""
    if isinstance(table, Frame):
        return table
    if (wrapped := data_frame(table)) is not None:
        frame = _from_data_frame(wrapped)
    elif (cells := named_cells(table)) is not None:
        frame = _from_named_cells(cells, FrameKind.of(table))
    else:
        frame = _from_array(table)
    if not frame.names:
        raise RiskcardError(
            f"The table has 0 feature(s) (shape={frame.values.shape}) while a minimum of 1 is required."
        )
    infinite = np.isinf(frame.values)
    if not infinite.any():
        return frame
    notes = [
        Note(f"Infinity in {name!r} counts as blank.", "unreadable", [name])
        for name in np.array(frame.names)[infinite.any(axis=0)].tolist()
    ]
    return replace(frame, values=np.where(infinite, np.nan, frame.values), notes=tuple(notes))


def as_column(name: str, values: Any, rows: int | None) -> NDArray[Any]:
    """One cell for each row, from a list, an array, a series or a table of one column."""
    wrapped = values
    if not isinstance(values, np.ndarray):  # which narwhals is slow to rule out
        wrapped = nw.from_native(values, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.DataFrame) and len(wrapped.columns) == 1:
        wrapped = next(wrapped.iter_columns())
    if isinstance(wrapped, nw.Series) and wrapped.dtype.is_integer() and wrapped.null_count():
        values = wrapped.to_list()  # as floats, long ids would run together
    cells = np.array(values, dtype=object) if isinstance(values, list | tuple) else np.asarray(values)
    if cells.ndim == 2 and cells.shape[1] == 1:
        cells = cells[:, 0]
    if cells.ndim != 1:
        found = f"an array of shape {cells.shape}" if cells.ndim else repr(values)
        raise RiskcardError(f"{name} should be a 1d array with a value for each row, got {found} instead.")
    if rows is not None and len(cells) != rows:
        raise RiskcardError(f"X has {counted(rows, 'row')}, but {name} has {len(cells):,}.")
    return _legible(cells)


def _legible(cells: NDArray[Any]) -> NDArray[Any]:
    """NumPy turns times in nanoseconds into plain integers, and coarser ones into dates."""
    return cells.astype("datetime64[us]") if cells.dtype == "datetime64[ns]" else cells


def code_text(
    cells: Sequence[Any], order: Sequence[Any] | None = None, blank: Callable[[Any], bool] = is_empty
) -> tuple[Floats, tuple[str, ...]]:
    """Number the levels, alphabetically or in `order`. Spellings that share a `text_key` are one level."""
    try:
        distinct = dict.fromkeys(cells)
    except TypeError:
        raise TypeError("Every cell of the argument must be a string, a number or blank.") from None
    keys = {cell: None if blank(cell) else text_key(cell) for cell in distinct}
    if order is None:
        order = sorted(
            (as_text(cell) for cell in keys if keys[cell]), key=lambda text: (text_key(text), text)
        )
    spellings: dict[str | None, str] = {}
    for level in order:
        spellings.setdefault(text_key(level), as_text(level))
    position = {key: float(i) for i, key in enumerate(spellings)}
    codes = {cell: position.get(key, np.nan) for cell, key in keys.items()}
    return np.fromiter(map(codes.__getitem__, cells), np.float64, len(cells)), tuple(spellings.values())


def _from_cells(cells: Sequence[Any]) -> tuple[Floats, Levels, bool]:
    """Numbers, if the only text among them is a word for blank."""
    numbers, words = [], 0
    for cell in cells:
        if is_empty(cell):
            numbers.append(np.nan)
        elif isinstance(cell, str) and text_key(cell) in WIDER_BLANKS:
            numbers.append(np.nan)
            words += 1
        elif (number := _as_number(cell)) is not None:
            numbers.append(number)
        else:
            return *code_text(cells), False
    values = np.array(numbers, dtype=np.float64)
    return (*code_text(cells), False) if words and np.isnan(values).all() else (values, None, False)


def _as_number(cell: Any) -> Any:
    """Dates and durations count in days, as a column of that type does."""
    if isinstance(cell, date):
        moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        cell = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
    if isinstance(cell, timedelta):
        return cell / timedelta(days=1)
    return cell if isinstance(cell, Number | np.bool_) else None


def _from_series(series: nw.Series[Any], dtype: Any) -> tuple[Floats, Levels, bool]:
    if dtype.is_numeric() or dtype == nw.Boolean:
        return series.cast(nw.Float64).to_numpy(), None, False
    if dtype in (nw.Date, nw.Datetime):
        return series.dt.timestamp("ms").cast(nw.Float64).to_numpy() / _MILLISECONDS_A_DAY, None, False
    if dtype == nw.Duration:
        days = series.dt.total_milliseconds().cast(nw.Float64).to_numpy() / _MILLISECONDS_A_DAY
        return days, None, False
    if isinstance(dtype, nw.Enum):
        return *code_text(series.to_list(), dtype.categories), True
    if dtype == nw.Categorical:
        return *code_text(series.to_list()), False
    return _from_cells(series.to_list())


def _assemble(
    names: Sequence[str], columns: Sequence[tuple[Floats, Levels, bool]], index: Any, named: bool
) -> Frame:
    values = np.array([column[0] for column in columns], dtype=np.float64).reshape(len(names), len(index))
    levels, ordered = tuple(column[1] for column in columns), tuple(column[2] for column in columns)
    return Frame(tuple(names), plain(values.T), levels, ordered, index, named)


def _of_numbers(names: Sequence[str], values: Any, index: Any, named: bool) -> Frame:
    return Frame(tuple(names), plain(values), (None,) * len(names), (False,) * len(names), index, named)


def _from_data_frame(table: nw.DataFrame[Any]) -> Frame:
    named, names = all(isinstance(name, str) for name in table.columns), _distinct(table.columns)
    labels = nw.maybe_get_index(table)
    index = np.arange(len(table)) if labels is None else _legible(_client_level(labels).to_numpy())
    dtypes = table.schema.dtypes()  # once, since pandas' text columns are searched for theirs
    all_numbers = names and all(dtype.is_numeric() for dtype in dtypes)
    if all_numbers and (values := table.to_numpy()).dtype != object:
        frame = _of_numbers(names, values, index, named)
    else:
        columns = [*zip(table.iter_columns(), dtypes, strict=True)]
        frame = _assemble(names, [_from_series(*column) for column in columns], index, named)
        units = {
            name: (unit, ())
            for name, column in zip(names, columns, strict=True)
            if (unit := _time_unit(*column))
        }
        frame = replace(frame, units=units)
    return replace(frame, labelled=labels is not None, library=table.implementation.value)


def _time_unit(series: nw.Series[Any], dtype: Any) -> str:
    first = next(iter(series.drop_nulls().head(1)), None) if dtype == nw.Object else None
    if dtype in (nw.Date, nw.Datetime) or isinstance(first, date):
        return DATE
    return DURATION if dtype == nw.Duration or isinstance(first, timedelta) else ""


def _client_level(index: Any) -> Any:
    """Of a MultiIndex such as (client, quarter), the level that is no time and has the most values."""
    levels = map(index.get_level_values, range(index.nlevels))
    return (
        index
        if index.nlevels == 1
        else max(levels, key=lambda level: (not hasattr(level, "year"), level.nunique()))
    )


def check_order(table: Any, **columns: Any) -> None:
    """Rows pair by position, which is wrong where two indexes hold the same labels in other orders."""
    labels: Any = getattr(table, "index", None)
    for name, column in columns.items() if hasattr(labels, "nlevels") else ():
        own: Any = getattr(column, "index", None)
        if (
            hasattr(own, "nlevels")
            and len(own) == len(labels)
            and not labels.equals(own)
            and set(own) == set(labels)
        ):
            raise RiskcardError(
                f"{name} has X's index in another order. Put both in one order, or pass {name}'s values."
            )


def _from_named_cells(cells: Mapping[str, Sequence[Any]], kind: FrameKind) -> Frame:
    rows = len(next(iter(cells.values()), ()))
    index = np.arange(rows) if kind.index is None else np.array(kind.index, dtype=object)
    frame = _assemble(_distinct(cells), [*map(_from_cells, cells.values())], index, named=True)
    return replace(frame, library=kind.library)


def _distinct(headers: Iterable[Any]) -> list[str]:
    names = [str(name) for name in headers]
    first_with: dict[str, str] = {}
    for name in names:
        if (other := first_with.setdefault(text_key(name), name)) != name:
            raise RiskcardError(
                f"Columns {other!r} and {name!r} differ only in case or spaces. Rename one.",
                "repeated_header",
                [other, name],
            )
    return names


@lru_cache(maxsize=8)
def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"x{j}" for j in range(count))


def _from_array(table: Any) -> Frame:
    if hasattr(table, "toarray"):
        raise TypeError("Sparse input is not supported: pass a dense array or a data frame.")
    array = np.array(table, dtype=object) if isinstance(table, list | tuple) else np.asarray(table)
    if array.dtype.kind == "c":
        raise RiskcardError("Complex data not supported.")
    if array.ndim == 0 and array.dtype == object:
        raise RiskcardError(f"X must be a data frame or an array, not a {type(table).__name__}.")
    if array.ndim != 2:
        raise RiskcardError(
            f"Expected a table of rows and columns, got a {array.ndim}D array. "
            "Reshape your data with array.reshape(-1, 1) for one input or array.reshape(1, -1) for one row."
        )
    names, index = _numbered(array.shape[1]), np.arange(len(array))
    if array.dtype.kind in "biuf":
        return _of_numbers(names, array, index, named=False)
    return _assemble(names, [_from_cells(column.tolist()) for column in array.T], index, named=False)
