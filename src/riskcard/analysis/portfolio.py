"""A table of clients with its columns' roles resolved, ready to fit or to score."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from numpy.typing import NDArray

from riskcard.arrays import Floats, Ints
from riskcard.schema.spec import FileOptions, Spec
from riskcard.tables.reading import Reading

if TYPE_CHECKING:
    from riskcard.export.model_file import SavedModel


@dataclass(frozen=True, eq=False)
class Portfolio:
    source: str  # the file's name, without its folder
    spec: Spec  # with the table's own column names, and the roles that were detected
    inputs: pl.DataFrame
    outcome: NDArray[Any]  # None for a current row
    ids: NDArray[Any] | None
    periods: NDArray[Any] | None
    weights: Floats | None
    values: Floats | None
    lines: Ints  # where each row stands in the file
    reading: Reading
    notes: tuple[str, ...]


def read_spec(path: str | Path) -> Spec:
    raise NotImplementedError


def read_portfolio(path: str | Path, spec: Spec) -> Portfolio:
    raise NotImplementedError


def read_for_model(path: str | Path, saved: "SavedModel", options: FileOptions | None = None) -> Portfolio:
    raise NotImplementedError
