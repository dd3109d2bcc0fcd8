"""A table of clients with its columns' roles resolved, ready to fit or to score."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.evaluation.copies import merged
from riskcard.evaluation.groups import Grouping
from riskcard.evaluation.sample import Sample, gather, timed
from riskcard.messages import Note
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.portfolio.labels import is_known
from riskcard.portfolio.timeline import superseded
from riskcard.schema.frame import Frame, as_frame
from riskcard.schema.knowledge import Clients
from riskcard.schema.spec import Spec
from riskcard.schema.text import as_text, is_blank
from riskcard.tables.levels import id_text
from riskcard.tables.reading import Reading
from riskcard.tables.source import Source

if TYPE_CHECKING:
    from riskcard.portfolio.times import Times


@dataclass(frozen=True, eq=False)
class Portfolio:
    source: Source
    spec: Spec  # with the table's own column names, and the roles that were detected
    inputs: pl.DataFrame
    outcome: NDArray[Any]  # None where it is not known
    ids: NDArray[Any] | None
    periods: NDArray[Any] | None  # a date such as 03/04/05 is rewritten as 2005-04-03
    weights: Floats | None
    values: Floats | None  # NaN for a blank
    lines: Ints  # where each row stands in the source
    reading: Reading
    notes: tuple[Note, ...]
    carried: Mapping[str, pl.Series] = field(default_factory=dict)  # the id, alias and period, as written
    unreadable: Mapping[str, pl.Series] = field(default_factory=dict)  # by input: cells that count as blank
    groups: NDArray[Any] | None = None  # rows that are alike in this stay in one fold
    owners: NDArray[Any] | None = None  # who looks after each row's client
    protected: tuple[Grouping, ...] = ()  # each row's group in each protected column
    digest: tuple[str, str] | None = None  # what was hashed, and its SHA-256
    stated: Spec = field(default_factory=Spec)  # as the user gave it, before anything was detected
    dates: Mapping[str, Floats] = field(default_factory=dict)  # as days: those that were left out unasked
    live: Flags | None = None  # where a panel tells: the latest rows of the clients that are still there
    times: "Times | None" = None  # of follow-up; `outcome` then says how it ended
    read: Clients | None = None  # as `clients`, kept through changes to the rest, since reading ids is slow
    value_unit: str = ""  # such as a currency
    operands: Mapping[str, Floats] = field(default_factory=dict)  # what formulas read and give, as numbers
    overridden: Ints | None = None  # each row's place among the spec's overrides, or −1
    meaning: str | None = None  # a sentence on what the risk means, where time tells

    @cached_property
    def awaiting(self) -> Flags:
        """The rows with no outcome."""
        return ~is_known(self.outcome)

    @cached_property
    def current(self) -> Flags:
        """The rows that await an outcome, and that no row of their client in a later period replaces."""
        blank = self.awaiting
        return blank & (~superseded(self.clients, np.ones_like(blank)) if self.live is None else self.live)

    @cached_property
    def clients(self) -> Clients:
        """With no ids, each row is a client of its own."""
        if self.read is not None and self.read.are(self.ids, self.periods):
            return self.read
        return Clients(np.arange(len(self.lines)) if self.ids is None else self.ids, self.periods)

    @cached_property
    def frame(self) -> Frame:
        units = {c.name: (c.shown_in, c.limits) for c in self.reading.columns if c.shown_in or c.limits}
        derived = tuple(name for name in self.inputs.columns if name in self.reading.derivation.made)
        return replace(as_frame(self.inputs), units=units, derived=derived)

    @property
    def overlapping(self) -> bool:
        """Whether several of a client's rows share one event, as they do within a horizon."""
        return self.reading.panel is not None and self.reading.panel.horizon > 1

    def sample(self) -> Sample:
        """As validation takes it."""
        rows = self.outcome, self.weights, self.groups, self.ids, self.periods
        sample = gather(self.inputs, self.frame, *rows)
        sample = replace(sample, ids=self.ids, periods=self.periods, read=self.clients)
        return timed(sample, self.lengths, self.spec.horizon, self.spec.event)

    @property
    def lengths(self) -> Floats | None:
        return None if self.times is None else self.times.lengths

    def name(self, row: int) -> str:
        """Its id, or else its place."""
        return self.place(row) if self.ids is None or is_blank(self.ids[row]) else as_text(self.ids[row])

    def full_name(self, row: int) -> str:
        """With its alias, for people to read."""
        alias = None if self.spec.alias is None else self.carried[self.spec.alias][int(row)]
        return f"{self.name(row)} · {alias}" if alias else self.name(row)

    def place(self, row: int) -> str:
        """Such as "Line 9": the name of a row that has no id."""
        return f"{self.source.unit.title()} {self.lines[row]}"

    def with_derived(self, names: Collection[str]) -> list[str]:
        """These inputs, and those that are derived from them."""
        following = (formula.name for formula in self.reading.derivation.following(names))
        return [*names, *(name for name in following if name in self.inputs.columns)]

    def without(self, names: Collection[str]) -> "Portfolio":
        """With these inputs ignored."""
        spec = self.spec.model_copy(update={"ignore": (*self.spec.ignore, *names)})
        return self._lacking(names, spec)

    def with_clients_from(self, name: str) -> "Portfolio":
        """With an input as the id or, if there is one already, as the group."""
        column = self.inputs[name]
        labels = id_text(column.cast(pl.String) if column.dtype == pl.Enum else column)
        cells = np.array(labels.to_list(), dtype=object)
        grouped = self.grouped(Clients(cells).codes)
        if self.spec.id is not None:
            return grouped._lacking([name], self.spec.model_copy(update={"group": name}))
        named = replace(grouped, ids=cells, carried={name: labels, **self.carried})
        return named._lacking([name], self.spec.model_copy(update={"id": name}))

    def grouped(self, groups: Ints) -> "Portfolio":
        """With these rows kept together too."""
        before = self.clients if self.groups is None else Clients(self.groups)
        return replace(self, groups=merged(before.codes, groups))

    def with_notes(self, *notes: Note) -> "Portfolio":
        return replace(self, notes=(*self.notes, *notes))

    def _lacking(self, names: Collection[str], spec: Spec) -> "Portfolio":
        columns = tuple(column for column in self.reading.columns if column.name not in names)
        return replace(
            self,
            spec=spec,
            inputs=self.inputs.drop(names),
            reading=replace(self.reading, columns=columns),
            unreadable={name: cells for name, cells in self.unreadable.items() if name not in names},
        )
