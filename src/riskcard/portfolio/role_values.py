"""The values of the columns that are no inputs: ids, periods, weights and amounts."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.errors import RiskcardError, listing, suggestion
from riskcard.messages import Remedy
from riskcard.numerics.arrays import Flags, Floats
from riskcard.schema.periods import DateOrder, find_date_order, period_order, unambiguous, within_year
from riskcard.schema.spec import Spec
from riskcard.schema.text import text_key
from riskcard.tables.infer import infer_columns
from riskcard.tables.levels import id_text, period_text, recode
from riskcard.tables.notes import quoted
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import ColumnReading
from riskcard.tables.typed import check_calculated, naming_cell

_ROUNDED = r"^[1-9](?:[.,]\d{1,5})?E\+[1-9]\d$"


def amount_readings(table: RawTable, spec: Spec, inputs: Sequence[ColumnReading]) -> list[ColumnReading]:
    """Of the weight and the value, unless one is an input too."""
    amounts = dict.fromkeys(filter(None, (spec.weight, spec.value)), "number")
    kinds = {column.name: column.kind for column in inputs}
    readings = infer_columns(table, [name for name in amounts if name not in kinds], amounts)
    for name in amounts:
        if (kinds.get(name) or readings[name].kind) != "number":
            raise RiskcardError(
                f"{name!r} must hold amounts, to serve as the weight or the value.", "not_numbers", [name]
            )
    return list(readings.values())


def row_weights(values: pl.Series, known: Flags, table: RawTable) -> Floats:
    weights = values.to_numpy()
    if (bad := np.flatnonzero((np.isnan(weights) & known) | (weights < 0))).size:
        row = int(bad[0])
        cell = table.column(values.name)[row]
        raise RiskcardError(
            f"The weight {values.name!r} is {'blank' if cell in (None, '') else quoted(cell)} on "
            f"{table.place(row)}. It must be 0 or more in every row that has an outcome.",
            "bad_weight",
            [values.name],
        )
    return np.nan_to_num(weights, nan=1.0)


def in_order(values: pl.Series, column: ColumnReading, table: RawTable) -> pl.Series:
    if column.kind != "ordered":
        return values
    if len(rows := (~values.is_in(list(column.levels))).arg_true()):
        level = values[rows[0]]
        raise RiskcardError(
            f"{column.name!r} is {quoted(level)} on {table.place(rows[0])}, which is not among its "
            f"levels in the spec. {suggestion(level, column.levels)}",
            "unknown_level",
            [column.name],
        )
    return values.cast(pl.Enum(column.levels))


def joined_period(header: str, label: str) -> str:
    year, _, part = label.partition("|")
    return within_year(year, part, header) if part else year


def names_in(table: RawTable, column: str | None) -> NDArray[Any] | None:
    if column is None:
        return None
    check_calculated(table, column)
    return np.array(id_text(table.column(column)).to_list(), dtype=object)


def check_ids_whole(table: RawTable, spec: Spec) -> None:
    """A spreadsheet saves a long number as 4.10005E+11, which makes one client of many."""
    for name in filter(None, (spec.id, spec.group)):
        labels = id_text(table.column(name))
        if (rounded := labels.str.contains(_ROUNDED).fill_null(False) & labels.is_duplicated()).any():
            raise RiskcardError(
                f"{name!r} is {quoted(labels.filter(rounded)[0])} on {table.place(rounded)} and elsewhere: a "
                "spreadsheet has rounded these ids. Export them again as text.",
                "rounded_id",
                [name],
                Remedy("If each row is a client of its own, leave them out", "ignore", [name]),
            )


def owners_in(table: RawTable, column: str | None) -> NDArray[Any] | None:
    """Each in its commonest spelling."""
    if (names := names_in(table, column)) is None:
        return None
    counts = Counter(names.tolist())
    usual = {
        text_key(name): name
        for name in sorted(counts.keys() - {None}, key=lambda name: (counts[name], name.istitle(), name))
    }
    spelt = {name: name and usual[text_key(name)] for name in counts}
    return np.array([*map(spelt.get, names.tolist())], dtype=object)


def written_periods(table: RawTable, spec: Spec) -> pl.Series:
    """With a bar before any subperiod."""
    labels = recode(table.column(str(spec.period)), period_text)
    if spec.subperiod is None:
        return labels
    parts = recode(table.column(spec.subperiod), period_text)
    both = pl.select(pl.concat_str(labels, parts, separator="|", ignore_nulls=True)).to_series()
    return both.set(labels.is_null(), None)


def period_labels(
    table: RawTable, spec: Spec, given: DateOrder | None, usual: DateOrder | None = None
) -> tuple[NDArray[Any] | None, DateOrder | None]:
    """Labels that any subset of the rows can put in order without help."""
    if spec.period is None:
        return None, None
    check_calculated(table, spec.period)
    labels = written_periods(table, spec)
    if spec.subperiod is not None:
        labels = recode(labels, partial(joined_period, spec.subperiod))
    distinct = labels.drop_nulls().unique(maintain_order=True).to_list()
    with naming_cell(table, spec.period):
        order = find_date_order(distinct, given, usual)
        period_order(distinct, order)
        if (
            isinstance(levels := table.types.get(spec.period), tuple)
            and (np.diff(period_order(levels, order)) < 0).any()
        ):
            raise RiskcardError(
                f"{spec.period!r} has the order {listing(levels)}, which is not the calendar's. "
                "Give each period its year.",
                "bad_period",
                [spec.period],
            )
    return np.array(recode(labels, lambda label: unambiguous(label, order)).to_list(), dtype=object), order


def carried_columns(table: RawTable, spec: Spec) -> dict[str, pl.Series]:
    """The id, the alias and the period as the file spells them."""
    names = (spec.id, spec.alias, spec.period, spec.subperiod)
    return {name: id_text(table.column(name)) for name in names if name is not None}
