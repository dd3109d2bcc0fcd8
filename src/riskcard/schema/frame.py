"""Any table a user passes, as one array. Nothing is learnt here, so folds can share a frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.exceptions import DuplicateError
from numpy.typing import NDArray

from riskcard.arrays import Floats, plain
from riskcard.errors import RiskcardError, counted
from riskcard.schema.text import as_text, is_blank, text_key

Levels = tuple[str, ...] | None

# Two-level text with an order that everybody agrees on, so a direction can be stated for it.
_NO_THEN_YES = {("no", "yes"), ("n", "y"), ("false", "true"), ("0", "1")}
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
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: NDArray[Any]) -> "Frame":
        return replace(self, values=self.values[rows], index=self.index[rows])


def as_frame(table: Any) -> Frame:
    """Read a pandas, polars or Arrow table, an array or a list of rows. Infinity counts as blank."""
    if isinstance(table, Frame):
        return table
    try:
        wrapped = nw.from_native(table, eager_only=True, pass_through=True)
    except DuplicateError as error:
        raise RiskcardError(f"{' '.join(str(error).split())}. Rename or drop the repeats.") from None
    frame = _from_data_frame(wrapped) if isinstance(wrapped, nw.DataFrame) else _from_array(table)
    if not frame.names:
        raise RiskcardError(
            f"The table has 0 feature(s) (shape={frame.values.shape}) while a minimum of 1 is required."
        )
    infinite = np.isinf(frame.values)
    if not infinite.any():
        return frame
    notes = [f"Infinity in {frame.names[j]!r} counts as blank." for j in np.flatnonzero(infinite.any(axis=0))]
    return replace(frame, values=np.where(infinite, np.nan, frame.values), notes=tuple(notes))


def as_column(name: str, values: Any, rows: int | None) -> NDArray[Any]:
    """One cell for each row, from a list, an array, a series or a table of one column."""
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


def table_like(original: Any, columns: Mapping[str, Any]) -> Any:
    """Results as the kind of data frame that came in, with its index; polars for a bare array."""
    wrapped = nw.from_native(original, eager_only=True, pass_through=True)
    if not isinstance(wrapped, nw.DataFrame):
        return nw.from_dict(columns, backend="polars").to_native()
    result = nw.from_dict(columns, backend=wrapped.implementation).to_native()
    if (index := nw.maybe_get_index(wrapped)) is not None:
        result.index = index
    return result


def code_text(cells: Sequence[Any], order: Sequence[Any] | None = None) -> tuple[Floats, tuple[str, ...]]:
    """Number the levels, alphabetically or in `order`. Spellings that share a `text_key` are one level."""
    try:
        distinct = dict.fromkeys(cells)
    except TypeError:
        raise TypeError("Every cell of the argument must be a string, a number or blank.") from None
    keys = {cell: None if is_blank(cell) else text_key(cell) for cell in distinct}
    if order is None:
        order = sorted((as_text(cell) for cell in keys if keys[cell]), key=lambda text: (text.lower(), text))
    spellings: dict[str | None, str] = {}
    for level in order:
        spellings.setdefault(text_key(level), as_text(level))
    position = {key: float(i) for i, key in enumerate(spellings)}
    codes = {cell: position.get(key, np.nan) for cell, key in keys.items()}
    return np.fromiter(map(codes.__getitem__, cells), np.float64, len(cells)), tuple(spellings.values())


def _from_cells(cells: Sequence[Any]) -> tuple[Floats, Levels, bool]:
    if all(isinstance(cell, Number | np.bool_) or is_blank(cell) for cell in cells):
        return np.array([np.nan if is_blank(cell) else cell for cell in cells], dtype=np.float64), None, False
    codes, levels = code_text(cells)
    return codes, levels, tuple(map(text_key, levels)) in _NO_THEN_YES


def _from_series(series: nw.Series[Any]) -> tuple[Floats, Levels, bool]:
    dtype = series.dtype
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
        codes, levels = code_text(series.to_list())
        return codes, levels, tuple(map(text_key, levels)) in _NO_THEN_YES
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
    named = all(isinstance(name, str) for name in table.columns)
    names = [str(name) for name in table.columns]
    first_with: dict[str, str] = {}
    for name in names:
        if (other := first_with.setdefault(text_key(name), name)) != name:
            raise RiskcardError(f"Columns {other!r} and {name!r} differ only in case or spaces. Rename one.")
    index = nw.maybe_get_index(table)
    index = np.arange(len(table)) if index is None else _legible(index.to_numpy())
    if names and all(dtype.is_numeric() for dtype in table.schema.dtypes()):
        values = table.to_numpy()
        if values.dtype != object:
            return _of_numbers(names, values, index, named)
    return _assemble(names, [_from_series(series) for series in table.iter_columns()], index, named)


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
