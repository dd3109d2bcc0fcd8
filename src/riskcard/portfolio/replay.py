"""Reading a later file for a saved model: columns matched by name, and typed as they were in training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from riskcard.errors import RiskcardError, listing
from riskcard.export.model_file import SavedModel
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Ints
from riskcard.portfolio.by_client import judged_cells, needs_clients, overridden_rows, without_judged
from riskcard.portfolio.id_columns import find_ids
from riskcard.portfolio.lookback import lost_cells
from riskcard.portfolio.names import find_client
from riskcard.portfolio.role_values import amount_readings, carried_columns, names_in, period_labels
from riskcard.portfolio.roles import find_column, role_columns
from riskcard.schema.columns import Column, Schema
from riskcard.schema.derivation import Operands
from riskcard.schema.knowledge import Clients
from riskcard.schema.spec import ROLES, FileOptions, Spec
from riskcard.schema.text import match_name, match_names
from riskcard.schema.units import DURATION
from riskcard.tables.infer import infer_columns
from riskcard.tables.notes import Notes
from riskcard.tables.pairs import split_pairs
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import ColumnReading, Reading
from riskcard.tables.typed import Typed, Typist

_ID_SAMPLE_ROWS = 1_000


def expected_columns(saved: SavedModel) -> list[str]:
    return [*read_schema(saved).names, *(saved.reading or Reading()).pairs, *role_columns(saved.spec)]


def read_schema(saved: SavedModel) -> Schema:
    """Of the columns that a table must have: the inputs that no formula gives, and the formulas' sources."""
    schema, derivation = without_judged(saved), saved.derivation
    if not derivation.formulas:
        return schema
    columns = {column.name: column for column in derivation.sources}
    columns |= {c.name: c for c in schema.columns if c.name not in derivation.made and c.name not in columns}
    names_in = [name for name in schema.names_in if name not in derivation.made]
    return Schema(tuple(columns.values()), tuple(dict.fromkeys([*names_in, *columns])), named=True)


class Replay:
    """Settled on a file's first batch, and then applied to each."""

    def __init__(
        self,
        saved: SavedModel,
        first: RawTable,
        options: FileOptions,
        notes: Notes,
        chosen: Spec | None = None,
    ) -> None:
        """`chosen` may name the file's id and period, where they differ from training's."""
        self._saved, self._notes, self._date_order = saved, notes, options.date_order
        self._schema, self._derivation = saved.fitted.schema, saved.derivation
        self._reading, schema = saved.reading or Reading(), read_schema(saved)
        pairs = match_names(self._reading.pairs, first.cells.columns)
        self._pairs = {found: trained for trained, found in pairs.items()}
        first = split_pairs(first, self._pairs)
        self._sources = _sources(schema, first.cells.columns)
        self.spec = _roles_present(saved.spec, chosen or Spec(), first, notes)
        if self._derivation.earlier:
            _check_followed(saved.spec, self.spec, [*self._derivation.earlier], chosen is not None)
        if self.spec.id is None:
            self.spec = _with_other_id(self.spec, first, [*self._sources.values()], notes)
        self._by_client = needs_clients(saved, self.spec, notes)
        self._spellings = {
            found: trained
            for role in ("id", "alias", "period", "subperiod")
            if (found := getattr(self.spec, role)) and (trained := getattr(saved.spec, role))
            if match_name(trained, first.cells.columns) == found
        }
        stored = self._reading.by_name
        readings = [
            replace(_reading(column, stored.get(column.name)), name=self._sources[column.name])
            for column in schema.columns
        ]
        same_style = saved.reading is not None and saved.reading.separator == first.separator
        self._typist = Typist(readings, options, notes, same_style)
        self._amounts = Typist(amount_readings(first, Spec(value=self.spec.value), ()), options, notes)

    def inputs(self, table: RawTable) -> tuple[Typed, Operands]:
        """Under the model's own names, and the formulas' sources. Unused and derived inputs are blank."""
        typed = self._typist(split_pairs(table, self._pairs))
        blank = pl.Series(dtype=pl.Float64).extend_constant(None, len(table.lines))
        cells = {name: typed.values[source] for name, source in self._sources.items()}
        lost = {n: typed.unreadable[s] for n, s in self._sources.items() if s in typed.unreadable}
        lost = lost_cells(self._derivation, cells, lost, self._schema.names, table.lines, self._notes)
        cells |= judged_cells(self._saved, self._to_match(table))
        values = pl.DataFrame({name: cells.get(name, blank) for name in self._schema.names_in})
        sources = pl.DataFrame({name: cells[name] for name in self._derivation.schema.names})
        return Typed(values, lost), self._derivation.read(sources)

    def clients(self, table: RawTable) -> Clients:
        """Of a table that has the id."""
        periods = period_labels(table, self.spec, self._date_order, self._reading.date_order)[0]
        return Clients(np.asarray(names_in(table, self.spec.id)), periods)

    def overridden(self, table: RawTable) -> Ints | None:
        return overridden_rows(self._saved, self._to_match(table), len(table.lines))

    def _to_match(self, table: RawTable) -> Clients | None:
        """None unless the model knows something of particular clients."""
        return self.clients(table) if self._by_client else None

    def values(self, table: RawTable) -> pl.Series | None:
        """What each row is worth, where the table still says."""
        return None if self.spec.value is None else self._amounts(table).values[self.spec.value]

    def carried(self, table: RawTable) -> dict[str, pl.Series]:
        """The id and period, headed as in training, so that each period's scores have the same columns."""
        return {self._spellings.get(n, n): cells for n, cells in carried_columns(table, self.spec).items()}


def _check_followed(trained: Spec, found: Spec, names: Sequence[str], may_choose: bool) -> None:
    """Another id is not guessed at, since one that changes would cut a client's history short."""
    for role in ("id", "period", *["subperiod"] * (found.period == trained.period)):
        if getattr(trained, role) and not getattr(found, role):
            raise RiskcardError(
                f"The model uses the change in {listing(names)} since a client's earlier rows, so the table "
                f"needs {getattr(trained, role)!r}, the {role} in training.",
                "missing_column",
                [getattr(trained, role)],
                Remedy("If another column serves, name it", role.removeprefix("sub")) if may_choose else None,
            )


def _sources(schema: Schema, columns: Sequence[str]) -> dict[str, str]:
    """The file's column for each one that is read."""
    if schema.named or match_names(schema.names, columns).keys() == set(schema.names):
        return schema.matched(columns)
    if len(columns) != len(schema.names_in):
        raise RiskcardError(
            f"The model was fitted on {len(schema.names_in)} columns with no names, but the table has "
            f"{len(columns)}. Give just those, in order, or head them x0, x1 and so on.",
            "missing_column",
        )
    return {name: columns[schema.names_in.index(name)] for name in schema.names}


def _reading(column: Column, stored: ColumnReading | None) -> ColumnReading:
    """A model saved from Python has no stored reading, so its schema has to tell."""
    if column.levels:
        return ColumnReading(column.name, column.kind, column.levels)
    if stored is not None and stored.kind in ("number", "date"):
        return stored
    if column.unit == DURATION:
        return ColumnReading(column.name, "number", unit=DURATION)
    return ColumnReading(
        column.name, "number", fractions=abs(column.typical) <= 1, binary=column.is_binary, dates=True
    )


def _roles_present(spec: Spec, chosen: Spec, first: RawTable, notes: Notes) -> Spec:
    columns = first.cells.columns
    roles = {role: (name := getattr(spec, role)) and match_name(name, columns) for role in ROLES}
    for role in ("id", "period"):
        if (name := getattr(chosen, role)) is not None:
            roles[role] = find_column(name, columns, f"as the {role}")
        elif getattr(spec, role) and not roles[role]:
            text = f"The table has no column {getattr(spec, role)!r}, the {role} in training."
            notes.add(Note(text, "missing_role", [getattr(spec, role)]))
    if roles["alias"] == roles["id"]:
        roles["alias"] = None
    if chosen.period or not roles["period"]:
        roles["subperiod"] = None
    return spec.model_copy(update=roles)


def _with_other_id(spec: Spec, first: RawTable, inputs: Sequence[str], notes: Notes) -> Spec:
    """For a table that lacks training's. The alias may serve."""
    head, when = first.part(0, _ID_SAMPLE_ROWS), [*filter(None, [spec.period, spec.subperiod])]
    taken = {*inputs, *role_columns(spec)} - {spec.alias}
    spare = [name for name in first.cells.columns if name not in taken]
    if not (ids := find_ids(head, infer_columns(head, spare, {}), when)):
        return spec
    found = ids[0] if spec.alias is None else str(find_client(head, ids, when, ()))
    text = f"Took {found!r} as the client id, and carried it to the scores."
    notes.add(Note(text, "id", [found], level="detail"))
    return spec.model_copy(update={"id": found, "alias": None if found == spec.alias else spec.alias})
