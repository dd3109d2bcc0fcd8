"""What `fit`, `score` and `review` watch for in the rows that they score: slips, and stray codes."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from riskcard.errors import counted, unknown
from riskcard.evaluation.slips import LEAST_ROWS, Slip, find_slips, refuse_slips
from riskcard.export.model_file import SavedModel
from riskcard.messages import Note
from riskcard.numerics.arrays import Flags, Floats
from riskcard.schema.columns import Column, Schema
from riskcard.schema.text import match_name

_MOST_CELLS, _LEAST_ROWS = 1_000_000, 1_000  # kept of a long table


def _unlearnt(column: Column) -> list[float]:
    """Codes with no value of their own, where others have one or none was declared."""
    return [*column.stray_codes, *(column.blank_codes if column.codes else ())]


@dataclass(frozen=True, eq=False)
class Lost:
    """By input, the cells that were filled in but count as blank."""

    unreadable: Mapping[str, pl.Series]
    strays: Mapping[str, pl.Series]  # codes such as −999 that training never had

    @classmethod
    def of(
        cls, schema: Schema, inputs: pl.DataFrame, unreadable: Mapping[str, pl.Series], matrix: Floats
    ) -> "Lost":
        found = {
            column.name: inputs[column.name].is_in(_unlearnt(column)).fill_null(False)
            for column, some in zip(schema.columns, np.isnan(matrix.sum(axis=0)), strict=False)
            if some and _unlearnt(column) and inputs[column.name].dtype == pl.Float64
        }
        return cls(unreadable, {name: cells for name, cells in found.items() if cells.any()})

    @property
    def flags(self) -> list[pl.Expr]:
        kinds = ("unreadable cell", self.unreadable), ("code taken as blank", self.strays)
        return [
            pl.when(rows).then(pl.lit(f"{kind} in {name}"))
            for kind, cells in kinds
            for name, rows in cells.items()
        ]


@dataclass(eq=False)
class Screen:
    """Sees a table's rows, a batch at a time, and then passes or refuses the whole."""

    saved: SavedModel
    accepted: Collection[str]
    _kept: list[Floats] = field(default_factory=list)  # every `_step`th row
    _step: int = 1
    _rows: int = 0
    _strays: Counter[str] = field(default_factory=Counter)
    _unreadable: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        names = self.saved.fitted.schema.names_in
        given = [self.accepted] if isinstance(self.accepted, str) else self.accepted
        if stray := [name for name in given if match_name(name, names) is None]:
            raise unknown("input", stray[0], names)
        self.accepted = [str(match_name(name, names)) for name in given]

    def see(self, matrix: Floats, lost: Lost, rows: Flags | None = None) -> "Screen":
        """`rows` picks those to look at."""
        for counts, cells in ((self._strays, lost.strays), (self._unreadable, lost.unreadable)):
            counts.update(
                {name: int((own if rows is None else own.filter(rows)).sum()) for name, own in cells.items()}
            )
        matrix = matrix if rows is None else matrix[rows]
        self._rows += len(matrix)
        self._kept.append(matrix[:: self._step].copy())
        while sum(map(len, self._kept)) > max(_MOST_CELLS // max(matrix.shape[1], 1), _LEAST_ROWS):
            self._kept, self._step = [np.concatenate(self._kept)[::2].copy()], 2 * self._step
        return self

    def passed(self, where: str = "") -> list[Note]:
        """Refuses a slip that was not accepted.

        `where` follows a column's name, as in " in the current rows".
        """
        schema = self.saved.fitted.schema
        unread = {
            name: count / self._rows
            for name, count in self._unreadable.items()
            if self._rows >= LEAST_ROWS and 2 * count > self._rows and name in schema.names
        }
        slips = [
            Slip(
                name,
                f"cannot be read as in training in {share:.0%} of rows: it may be in another form or unit",
            )
            for name, share in unread.items()
        ]
        if self._kept:
            excused = [*+self._strays, *unread, *self.saved.derivation.historic]
            slips += find_slips(schema, self.saved.summary, np.concatenate(self._kept), excused)
        refuse_slips(slips, self.accepted, where)
        notes = [
            Note(
                f"{slip.column!r}{where} {slip.problem}. It was accepted as it is.",
                "shifted",
                [slip.column],
                level="warning",
            )
            for slip in slips
        ]
        return notes + [
            Note(
                f"Flagged {counted(rows, 'row')}: "
                f"{name!r}{where} holds a code such as -999 that training never had, which counts as blank.",
                "stray_code",
                [name],
                level="warning",
            )
            for name, rows in self._strays.items()
            if rows
        ]
