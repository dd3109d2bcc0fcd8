"""A table in which a client's inputs stand on one row and its outcome on another, as studies export them."""

import polars as pl

from riskcard.errors import RiskcardError, listing
from riskcard.numerics.arrays import Flags
from riskcard.schema.spec import Spec
from riskcard.tables.raw import RawTable

_NEARLY_ALL = 0.9


def check_rows_whole(table: RawTable, inputs: pl.DataFrame, known: Flags, spec: Spec) -> None:
    """Refuses it, since a model would learn from rows that lack most of what the table measures."""
    if 4 * (~known).sum() < known.sum():
        return
    with_outcome, without = inputs.filter(known), inputs.filter(~known)
    elsewhere = [
        name
        for name in inputs.columns
        if with_outcome[name].null_count() >= _NEARLY_ALL * len(with_outcome)
        and without[name].drop_nulls().n_unique() > 1
    ]
    usable = [
        name
        for name in inputs.columns
        if name not in elsewhere and with_outcome[name].drop_nulls().n_unique() > 1
    ]
    if elsewhere and len(elsewhere) >= len(usable):
        whose = f"each {spec.id!r}" if spec.id else "each client"
        raise RiskcardError(
            f"The inputs and the outcome are on different rows: {table.place(int(known.argmax()))} and the "
            f"others with a {spec.target!r} leave {listing(elsewhere, 4)} blank. "
            f"Join the rows of {whose} into one.",
            "split_rows",
            elsewhere,
        )
