"""A later table of any length, a batch at a time, with its derived and history inputs worked out."""

import pickle
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from tempfile import TemporaryFile
from typing import Any

import polars as pl

from riskcard.export.model_file import SavedModel
from riskcard.messages import Note
from riskcard.numerics.arrays import Ints
from riskcard.portfolio.lookback import Past, looked_back, whole_operands, with_operands
from riskcard.portfolio.replay import Replay, expected_columns
from riskcard.schema.derivation import Derivation, Operands
from riskcard.schema.spec import Spec
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable, whole_table
from riskcard.tables.read import read_batches
from riskcard.tables.source import Source
from riskcard.tables.typed import Typed


@dataclass(frozen=True, eq=False)
class Batch:
    typed: Typed
    operands: Operands
    carried: Mapping[str, pl.Series]
    lines: pl.Series | None
    values: pl.Series | None
    overridden: Ints | None

    def given(self, derivation: Derivation, operands: Operands) -> "Batch":
        typed = replace(self.typed, values=with_operands(self.typed.values, derivation, operands))
        return replace(self, typed=typed, operands=operands)


def typed_batches(
    data: Any, saved: SavedModel, chosen: Spec, notes: Notes, accepted: Collection[str], previous: Any
) -> Iterator[Batch]:
    """A client's earlier row may come last, so with history the batches wait in a temporary file."""
    derivation, reader = saved.derivation, _Reader(saved, chosen, notes)
    if not derivation.earlier:
        if previous is not None:
            notes.add(Note("The model has no history, so the previous table was not read.", "unused_spec"))
        for batch in reader.batches(data):
            yield batch.given(derivation, derivation.worked_out(batch.operands))
        return
    other = None if previous is None else _past_of(previous, saved, chosen, notes)
    with TemporaryFile() as waiting:
        sizes = []
        for batch in reader.batches(data):
            pickle.dump(replace(batch, operands={}), waiting)
            sizes.append(len(batch.typed.values))
        operands, found = looked_back(derivation, reader.past(), other, accepted)
        for note in found:
            notes.add(note)
        waiting.seek(0)
        for start, end in pairwise(accumulate(sizes, initial=0)):
            yield pickle.load(waiting).given(derivation, {name: x[start:end] for name, x in operands.items()})


def _past_of(previous: Any, saved: SavedModel, chosen: Spec, notes: Notes) -> Past:
    source = Source.of(previous)
    reader = _Reader(saved, chosen, own := Notes(source.unit))
    for _ in reader.batches(previous):
        pass
    for note in own:
        notes.add(note.with_text(f"{source.name}: {note.text}"))
    return reader.past()


class _Reader:
    """Of one table. For a model with history it keeps each row's id, period and sources."""

    def __init__(self, saved: SavedModel, chosen: Spec, notes: Notes) -> None:
        self._saved, self._chosen, self._notes = saved, chosen, notes
        self._replay: Replay | None = None
        self._roles: list[RawTable] = []
        self._sources: list[Operands] = []

    def batches(self, data: Any) -> Iterator[Batch]:
        is_file, options = Source.of(data).is_file, self._chosen.file
        keeps = bool(self._saved.derivation.earlier)
        for table in read_batches(data, options, expected_columns(self._saved), self._notes):
            replay = self._replay = self._replay or Replay(
                self._saved, table, options, self._notes, self._chosen
            )
            typed, sources = replay.inputs(table)
            if keeps:
                names = filter(None, (replay.spec.id, replay.spec.period, replay.spec.subperiod))
                self._roles.append(replace(table, cells=pl.DataFrame([*map(table.column, names)])))
                self._sources.append(sources)
            lines = table.lines if is_file else None
            overridden = replay.overridden(table)
            yield Batch(typed, sources, replay.carried(table), lines, replay.values(table), overridden)

    def past(self) -> Past:
        """Once the batches are read."""
        assert self._replay is not None
        return Past(self._replay.clients(whole_table(self._roles)), whole_operands(self._sources))
