"""A Python user's table as cells, to be typed as a file's are. Numbers stay numbers."""

import json
import re
from collections.abc import Iterable, Sequence, Sized
from datetime import datetime, timedelta
from numbers import Integral, Real
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from riskcard.errors import RiskcardError
from riskcard.schema.frame_kinds import FrameKind, data_frame, named_cells
from riskcard.schema.text import as_text, is_empty
from riskcard.schema.units import DURATION
from riskcard.tables import limits
from riskcard.tables.layout import check_distinct, unnamed
from riskcard.tables.raw import RawTable, Stated
from riskcard.tables.spellings import tidy

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_OFFSET = re.compile(r"[-+]\d\d:?\d\d")
_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D"}  # pandas' and NumPy's, which both count from 1970


def frame_table(data: Any) -> RawTable:
    """From a pandas, polars or Arrow frame, dicts or an array. Rows count from 0, as Python does."""
    index: list[tuple[str, pl.Series]] = []
    declared: list[Stated | None] = []
    if (frame := data_frame(data)) is not None:
        limits.check_columns(len(frame.columns))
        columns = [(str(series.name), _series_cells(series)) for series in frame.iter_columns()]
        declared = [*map(_declared_type, frame.iter_columns())]
        index = _index_columns(FrameKind.of(frame.to_native()), [name for name, _ in columns])
    elif (cells := named_cells(data)) is not None:
        columns = [(name, _python_cells(column)) for name, column in cells.items()]
    elif isinstance(data, np.ndarray) and data.ndim == 2:
        columns = [(f"x{j}", _python_cells(column.tolist())) for j, column in enumerate(data.T)]
    else:
        raise RiskcardError(f"The data must be a path or a data frame, not a {type(data).__name__}.")
    names = header_names(name for name, _ in (*columns, *index))
    table = pl.DataFrame(
        [column.alias(name) for name, (_, column) in zip(names, (*columns, *index), strict=True)]
    )
    types = {name: kind for name, kind in zip(names, declared, strict=False) if kind}
    return RawTable(
        table, pl.int_range(len(table), eager=True), None, "row", types, tuple(names[len(columns) :])
    )


def header_names(headers: Iterable[str]) -> list[str]:
    tidied = tidy(pl.Series(headers, dtype=pl.String))
    names = {j: " ".join(name.split()) or unnamed(j) for j, name in enumerate(tidied)}
    check_distinct(names)
    return list(names.values())


def polars_cells(column: pl.Series) -> pl.Series:
    """Numbers as they are, durations in days, and all else as text."""
    dtype = column.dtype
    if dtype.is_numeric():
        return column.cast(pl.Float64) if dtype.is_decimal() and dtype.scale else column  # type: ignore[attr-defined]
    if dtype == pl.Duration:
        return column.dt.total_days(fractional=True)
    if isinstance(dtype, pl.Datetime):
        if offset := _OFFSET.fullmatch(dtype.time_zone or ""):  # polars knows only zones with a name
            ahead = datetime.strptime(offset[0], "%z").utcoffset()
            column = column.cast(pl.Datetime(dtype.time_unit)) + ahead
        return column.dt.to_string("%Y-%m-%d %H:%M:%S").str.strip_suffix(" 00:00:00")
    if isinstance(dtype, pl.Extension) and dtype.ext_name() == "pandas.period":
        return _period_labels(column.ext.storage(), json.loads(dtype.ext_metadata() or "")["freq"])
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        return _python_cells(column.to_list()).alias(column.name)
    return column.cast(pl.String)


def _period_labels(counts: pl.Series, frequency: str) -> pl.Series:
    """As pandas prints them."""
    if (unit := frequency.partition("-")[0]) == "Q":
        return (counts // 4 + 1970).cast(pl.String) + "Q" + (counts % 4 + 1).cast(pl.String)
    if unit not in _PERIOD_UNITS:
        raise RiskcardError(f"it holds pandas periods of {frequency!r}", "unreadable_column", [counts.name])
    labels = counts.fill_null(0).to_numpy().astype(f"datetime64[{_PERIOD_UNITS[unit]}]").astype(str)
    return pl.Series(counts.name, labels, pl.String).set(counts.is_null(), None)


def cell_text(cell: Any) -> str:
    """A stored value as a file would spell it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, timedelta):
        cell = cell / timedelta(days=1)
    text = str(cell)
    if isinstance(cell, datetime):
        return text.removesuffix(" 00:00:00")
    # A cell that holds the number 1.234 is not in doubt, and a fourth decimal says so.
    return text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text.removesuffix(".0")


def _series_cells(series: nw.Series[Any]) -> pl.Series:
    if series.implementation.is_polars():
        return polars_cells(series.to_native())
    if series.dtype.is_float():
        return pl.Series(series.cast(nw.Float64).to_numpy(), dtype=pl.Float64, nan_to_null=True)
    if series.dtype.is_integer() and not series.null_count():
        return pl.Series(series.to_numpy())
    return _python_cells(series.to_list())


def _python_cells(cells: Sequence[Any]) -> pl.Series:
    filled = [cell if isinstance(cell, Sized) or not is_empty(cell) else None for cell in cells]
    kinds = {type(cell) for cell in filled} - {type(None)}
    if kinds and all(issubclass(kind, Real) and not issubclass(kind, Integral) for kind in kinds):
        return pl.Series(filled, dtype=pl.Float64)
    return pl.Series([None if cell is None else cell_text(cell) for cell in filled], dtype=pl.String)


def _declared_type(series: nw.Series[Any]) -> Stated | None:
    """An ordered categorical keeps its order, and a categorical of numbers stays one."""
    if series.dtype == nw.Duration:
        return DURATION
    if isinstance(series.dtype, nw.Enum):
        levels = tuple(map(as_text, series.dtype.categories))
        return levels if len(levels) > 1 else None
    return "category" if series.dtype == nw.Categorical and _holds_numbers(series) else None


def _holds_numbers(series: nw.Series[Any]) -> bool:
    return all(isinstance(cell, Real) for cell in series.drop_nulls().head(100).to_list())


def _index_columns(kind: FrameKind, taken: Sequence[str]) -> list[tuple[str, pl.Series]]:
    """The levels of a pandas index that say something: those with a name, or with more than row numbers."""
    levels = {name: kind.index.get_level_values(k) for k, name in enumerate(kind.index_names)}
    return [
        (name, _python_cells(level.tolist()))
        for name, level in levels.items()
        if (level.name is not None or level.dtype.kind not in "iuf") and name not in taken
    ]
