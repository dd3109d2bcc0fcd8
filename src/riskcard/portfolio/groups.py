"""Which rows must stay in one fold, lest a model be tested on a client that it was trained on."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.schema.ids import LEADING_ZEROS, case_tells_apart
from riskcard.schema.spec import Spec
from riskcard.tables.levels import id_text
from riskcard.tables.raw import RawTable
from riskcard.tables.typed import check_calculated


def fold_groups(table: RawTable, spec: Spec) -> NDArray[Any] | None:
    """A label per row: its group, or else its client."""
    return None if (owners := _owners(table, spec)) is None else np.array(owners.to_list(), dtype=object)


def _owners(table: RawTable, spec: Spec) -> pl.Series | None:
    def labels(name: str) -> pl.Series:
        """007 is 7, since a spreadsheet may have dropped the zeros from some rows."""
        check_calculated(table, name)
        return id_text(table.column(name)).str.replace(LEADING_ZEROS, "${1}")

    def keys(name: str) -> pl.Series:
        written = labels(name)
        if (lower := written.str.to_lowercase()).n_unique() == written.n_unique():
            return lower
        periods = None if spec.period is None else table.column(spec.period).to_list()
        return written if case_tells_apart(written.to_list(), periods) else lower

    if spec.group is None or spec.id is None:
        return keys(name) if (name := spec.group or spec.id) else None
    # An id that changes owner, or has none in some rows, is still one client.
    both = pl.DataFrame({"group": "group " + keys(spec.group), "id": "id " + keys(spec.id)})
    first = pl.when(pl.col("id").is_not_null()).then(pl.col("group").min().over("id"))
    return both.select(pl.coalesce(first, "group", "id")).to_series()
