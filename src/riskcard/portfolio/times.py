"""How long each row was followed: from a column of lengths, or from start and end dates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.errors import RiskcardError
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Flags, Floats
from riskcard.portfolio.end_dates import date_labels, day_of, days_in, holds_dates
from riskcard.portfolio.panel import DATE_CLASSES
from riskcard.schema.spec import Spec
from riskcard.schema.units import DATE, DURATION, with_unit
from riskcard.tables.infer import infer_columns
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.typed import Typist


@dataclass(frozen=True, eq=False)
class Times:
    outcome: NDArray[Any]  # how follow-up ended; None where that, or its length, is not known
    lengths: Floats
    unit: str  # such as "days"; "" where the cells do not say


def read_times(
    table: RawTable, spec: Spec, written: NDArray[Any] | None, classes: Sequence[Any], notes: Notes
) -> Times:
    """`written` is None where the target holds the events' dates. `classes` end with the event."""
    if spec.start is None:
        lengths, unit = _lengths(table, spec, notes)
        if written is None:
            written = _as_classes(date_labels(table, str(spec.target)).is_not_null().to_numpy())
    else:
        (written, lengths), unit = _between_dates(table, spec, written, classes, notes), "days"
    known: Flags = np.not_equal(written, None)  # type: ignore[call-overload]
    names = [name for name in (spec.start, spec.time) if name]
    if (backward := known & (lengths < 0)).any():
        fault = f"{spec.time!r} is below 0" if spec.start is None else f"Follow-up ends before {spec.start!r}"
        raise RiskcardError(f"{fault} on {table.place(int(backward.argmax()))}.", "bad_time", names)
    untimed = known & np.isnan(lengths)
    text = "With no length of follow-up, a row is scored but not trained on:"
    notes.add_lines(
        Note(text, "untimed_rows", names, level="warning"), table.lines.filter(pl.Series(untimed))
    )
    return Times(np.where(untimed, None, written), lengths, unit)  # type: ignore[call-overload]


def _as_classes(ended: Flags) -> NDArray[Any]:
    return np.array(DATE_CLASSES, dtype=object)[1 * ended]


def _lengths(table: RawTable, spec: Spec, notes: Notes) -> tuple[Floats, str]:
    name = str(spec.time)
    reading = infer_columns(table, [name], {name: "number"})[name]
    if reading.kind == "date":
        remedy = Remedy("Name the column of start dates too", "start")
        raise RiskcardError(f"{name!r} holds dates, not lengths of follow-up.", "bad_time", [name], remedy)
    if reading.kind != "number":
        raise RiskcardError(f"{name!r} must hold lengths of follow-up, as numbers.", "bad_time", [name])
    lengths = Typist([reading], spec.file, notes)(table).values[name].to_numpy()
    return lengths, "days" if reading.unit == DURATION else reading.unit


def _between_dates(
    table: RawTable, spec: Spec, written: NDArray[Any] | None, classes: Sequence[Any], notes: Notes
) -> tuple[NDArray[Any], Floats]:
    """A row with no end is followed until the day of the export."""
    if written is not None and spec.time is None:
        remedy = Remedy("Name the column of end dates", "time")
        raise RiskcardError(
            f"{spec.start!r} says when follow-up began, but not when it ended.", "no_time", (), remedy
        )
    names = [name for name in (spec.start, spec.time, spec.target if written is None else None) if name]
    for name in names[:-1] if written is None else names:
        if not holds_dates(table, name) and (name == spec.start or table.column(name).count()):
            raise RiskcardError(f"With start dates, {name!r} must hold dates.", "bad_time", [name])
    columns, order = days_in(table, names, spec.file.date_order, None)
    days = dict(zip(names, columns, strict=True))
    nothing = np.full(len(table.lines), np.nan)
    starts, ends = columns[0], days.get(spec.time or "", nothing)
    if written is None:
        written = _as_classes(ended := ~np.isnan(days[str(spec.target)]))
        ends = np.where(ended, days[str(spec.target)], ends)
    ended, latest = written == classes[1], float(np.nanmax(columns, initial=-np.inf))
    if (last := latest if spec.as_of is None else day_of(spec.as_of, order)) is None:
        raise RiskcardError(
            f"The setting 'as_of' must be a date, such as 2026-12-31, not {spec.as_of!r}.", "spec"
        )
    open_ended = np.isnan(ends) & ~ended & np.not_equal(written, None)  # type: ignore[call-overload]
    if spec.as_of is None and open_ended.any():
        text = (
            f"Rows with no end count as followed until {with_unit(last, DATE)}, the latest date in the table."
        )
        notes.add(Note(text, "as_of", names, Remedy("If the table is of another day, say so", "as_of")))
    # What comes after the export, such as the end of a notice, has not happened yet.
    later, ends = ends > last, np.minimum(np.where(open_ended, last, ends), last)
    written = np.where(later & ended, classes[0], written)
    return np.where(starts > last, None, written), ends - starts  # type: ignore[call-overload]
