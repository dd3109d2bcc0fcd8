"""The kinds of table that Python users bring, and giving results back in kind."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
from narwhals.exceptions import DuplicateError

from riskcard.errors import RiskcardError


def data_frame(table: Any) -> nw.DataFrame[Any] | None:
    """None for anything but a pandas, polars or Arrow table."""
    try:
        wrapped = nw.from_native(table, pass_through=True)
    except DuplicateError as error:
        text = f"{' '.join(str(error).split())}. Rename or drop the repeats."
        raise RiskcardError(text, "repeated_header") from None
    if isinstance(wrapped, nw.LazyFrame):
        return wrapped.collect()
    return wrapped if isinstance(wrapped, nw.DataFrame) else None


def named_cells(table: Any) -> dict[str, Sequence[Any]] | None:
    """The columns of one case as a dict or a pandas Series, of a list of dicts, or of a dict of columns."""
    if _is_case_series(table):
        table = dict(table.items())
    if isinstance(table, list | tuple) and table and all(isinstance(row, Mapping) for row in table):
        names = dict.fromkeys(name for row in table for name in row)
        return {str(name): [row.get(name) for row in table] for name in names}
    if not isinstance(table, Mapping) or hasattr(table, "toarray"):  # one sparse format is a dict
        return None
    columns = {str(name): _as_list(cells) for name, cells in table.items()}
    if len(set(map(len, columns.values()))) > 1:
        raise RiskcardError("A dict must hold one value for each column, or as many for each.")
    return dict(columns)


def _as_list(cells: Any) -> list[Any]:
    if isinstance(cells, Mapping):  # as pandas' `to_dict` gives a column
        return list(cells.values())
    return list(cells) if isinstance(cells, Collection) and not isinstance(cells, str | bytes) else [cells]


def _is_case_series(table: Any) -> bool:
    """A row taken from a pandas frame is a Series whose index holds the columns' names."""
    return nw.dependencies.is_pandas_like_series(table) and all(isinstance(key, str) for key in table.index)


@dataclass(frozen=True, eq=False)
class FrameKind:
    """Whose frame a table was, and its index. Files, arrays and dicts count as polars'."""

    library: str = "polars"
    index: Any = None

    @classmethod
    def of(cls, table: Any) -> "FrameKind":
        if _is_case_series(table):
            return cls("pandas", [0 if table.name is None else table.name])
        wrapped = (
            nw.from_native(table, eager_only=True, pass_through=True)
            if nw.dependencies.is_into_dataframe(table)
            else None
        )
        if not isinstance(wrapped, nw.DataFrame):
            return cls()
        return cls(wrapped.implementation.value, nw.maybe_get_index(wrapped))

    @property
    def index_names(self) -> list[str]:
        """As columns: an unnamed level of the index is "(index 1)"."""
        names = getattr(self.index, "names", ())
        return [f"(index {k + 1})" if name is None else str(name) for k, name in enumerate(names)]

    def table(self, columns: Mapping[str, Any]) -> Any:
        """From arrays, lists or polars Series, without the Arrow library that converting a frame needs."""
        if self.library != "polars":
            columns = {name: _portable(cells) for name, cells in columns.items()}
        backend: Any = self.library
        result = nw.from_dict(columns, backend=backend).to_native()
        if self.index is not None:
            result.index = self.index
        return result


def _portable(cells: Any) -> Any:
    if not nw.dependencies.is_polars_series(cells):
        return cells
    return cells.to_numpy(writable=True) if cells.dtype.is_numeric() else cells.to_list()
