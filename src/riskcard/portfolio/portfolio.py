"""A table of clients with its columns' roles resolved, ready to fit or to score."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.messages import Note
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.frame import Frame, as_frame
from riskcard.schema.knowledge import Clients
from riskcard.schema.spec import Spec
from riskcard.tables.reading import Reading
from riskcard.tables.source import Source


@dataclass(frozen=True, eq=False)
class Portfolio:
    source: Source
    spec: Spec  # with the table's own column names, and the roles that were detected
    inputs: pl.DataFrame
    outcome: NDArray[Any]  # None for a current row
    ids: NDArray[Any] | None
    periods: NDArray[Any] | None  # a date such as 03/04/05 is rewritten as 2005-04-03
    weights: Floats | None
    values: Floats | None  # NaN for a blank
    lines: Ints  # where each row stands in the source
    reading: Reading
    notes: tuple[Note, ...]
    carried: Mapping[str, pl.Series] = field(default_factory=dict)  # the id and period, as written
    unreadable: Mapping[str, pl.Series] = field(default_factory=dict)  # by input: cells that count as blank
    groups: NDArray[Any] | None = None  # rows that are alike in this stay in one fold
    leaks: tuple[str, ...] = ()  # inputs that all but give the outcome away

    @cached_property
    def clients(self) -> Clients:
        """With no ids, each row is a client of its own. Kept, since numbering many clients is slow."""
        return Clients(np.arange(len(self.lines)) if self.ids is None else self.ids, self.periods)

    @cached_property
    def frame(self) -> Frame:
        return as_frame(self.inputs)

    def place(self, row: int) -> str:
        """Such as "Line 9": the name of a row that has no id."""
        return f"{self.source.unit.title()} {self.lines[row]}"
