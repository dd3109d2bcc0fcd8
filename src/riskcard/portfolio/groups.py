"""Which rows must stay in one fold, lest a model be tested on a client that it was trained on."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.messages import Note
from riskcard.numerics.arrays import Flags
from riskcard.schema.spec import Spec
from riskcard.tables.levels import LEADING_ZEROS, id_text
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.typed import check_calculated

_CHANCE_COPIES = 0.01  # pairs of identical rows to be expected, were the inputs independent


def fold_groups(
    table: RawTable, spec: Spec, inputs: pl.DataFrame, trained_on: Flags, notes: Notes
) -> NDArray[Any] | None:
    """A label per row: its group or client or, where no id repeats, the first row that it is a copy of."""
    owners = _owners(table, spec)
    if owners is None or owners.drop_nulls().is_unique().all():
        rows = inputs.select(pl.struct(pl.all())).to_series()
        again = ~rows.filter(trained_on).is_first_distinct()
        if again.any() and _chance_copies(inputs.filter(trained_on)) < _CHANCE_COPIES:
            notes.add_lines(
                Note(
                    "A row with the same inputs as an earlier one counts again, but as the same client, on",
                    "copied_rows",
                ),
                table.lines.filter(trained_on).filter(again),
            )
            lines = pl.DataFrame({"row": rows, "line": table.lines})
            return lines.select(pl.col("line").first().over("row")).to_series().to_numpy()
    return None if owners is None else np.array(owners.to_list(), dtype=object)


def _owners(table: RawTable, spec: Spec) -> pl.Series | None:
    def labels(name: str) -> pl.Series:
        """007 is 7, since a spreadsheet may have dropped the zeros from some rows."""
        check_calculated(table, name)
        return id_text(table.column(name)).str.replace(LEADING_ZEROS, "${1}").str.to_lowercase()

    if spec.group is None or spec.id is None:
        return labels(name) if (name := spec.group or spec.id) else None
    # An id that changes owner, or has none in some rows, is still one client.
    both = pl.DataFrame({"group": "group " + labels(spec.group), "id": "id " + labels(spec.id)})
    first = pl.when(pl.col("id").is_not_null()).then(pl.col("group").min().over("id"))
    return both.select(pl.coalesce(first, "group", "id")).to_series()


def _chance_copies(inputs: pl.DataFrame) -> float:
    """With a few coarse inputs, different clients often look the same."""
    agreeing = [np.square(column.unique_counts().to_numpy() / len(column)).sum() for column in inputs]
    return float(len(inputs) ** 2 / 2 * np.prod(agreeing))
