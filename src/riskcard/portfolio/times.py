"""How long each row was followed: from a column of lengths, or from start and end dates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.errors import RiskcardError
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Flags, Floats
from riskcard.portfolio.end_dates import check_one_blank, date_labels, day_of, days_in, holds_dates
from riskcard.portfolio.labels import is_known
from riskcard.portfolio.panel import DATE_CLASSES
from riskcard.schema.codes import SENTINELS, find_codes
from riskcard.schema.spec import Spec
from riskcard.schema.units import DATE, DURATION, with_unit
from riskcard.tables.durations import days_in_unit
from riskcard.tables.infer import infer_columns
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.typed import Typist

_LOPSIDED, _FEW = 0.1, 5  # a share of one outcome's rows, and a number of them
_RECENT, _STRAY_GAPS, _LEAST_GAP = 20, 6.0, 30.0  # dates; times their mean spacing; days


@dataclass(frozen=True, eq=False)
class Times:
    outcome: NDArray[Any]  # how follow-up ended; None where that, or its length, is not known
    lengths: Floats
    unit: str  # such as "days"; "" where the cells do not say
    untimed: Flags  # the rows that have an outcome but no length
    ongoing: Flags  # those that have not had the event, and may still be followed

    def measured_in(self, unit: str, name: str) -> "Times":
        """In a model's unit. Bare numbers are taken to be in it already."""
        if not (self.unit and unit) or self.unit == unit:
            return self
        if not ((given := days_in_unit(self.unit)) and (wanted := days_in_unit(unit))):
            raise RiskcardError(
                f"{name!r} is in {self.unit}, but in training it was in {unit}.", "bad_time", [name]
            )
        lengths = self.lengths * given / wanted
        return replace(self, lengths=lengths.round(9), unit=unit)


def read_times(
    table: RawTable, spec: Spec, written: NDArray[Any] | None, classes: Sequence[Any], notes: Notes
) -> Times:
    """`written` is None where the target holds the events' dates. `classes` end with the event."""
    if written is None:
        check_one_blank(table, str(spec.target))
    if spec.start is None:
        (lengths, unit), reached = _lengths(table, spec, notes), np.ones(len(table.lines), dtype=np.bool_)
        if written is None:
            written = _as_classes(date_labels(table, str(spec.target)).is_not_null().to_numpy())
    else:
        (written, lengths, reached), unit = _between_dates(table, spec, written, classes, notes), "days"
    known = is_known(written)
    names = [name for name in (spec.start, spec.time) if name]
    if (backward := known & (lengths < 0)).any():
        fault = f"{spec.time!r} is below 0" if spec.start is None else f"Follow-up ends before {spec.start!r}"
        raise RiskcardError(f"{fault} on {table.place(int(backward.argmax()))}.", "bad_time", names)
    untimed, ended = known & np.isnan(lengths), written == classes[1]
    _check_unbiased(table, untimed, ended, known, names)
    text = "With no length of follow-up, a row is scored but not trained on:"
    notes.add_lines(
        Note(text, "untimed_rows", names, level="warning"), table.lines.filter(pl.Series(untimed))
    )
    outcome = np.where(untimed, None, written)  # type: ignore[call-overload]
    return Times(outcome, lengths, unit, untimed, known & ~untimed & ~ended & reached)


def _check_unbiased(table: RawTable, untimed: Flags, ended: Flags, known: Flags, names: list[str]) -> None:
    """Leaving out rows of one outcome would move every risk."""
    sides = {"with": ended, "without": known & ~ended}
    shares = {word: (untimed & side).sum() / max(side.sum(), 1) for word, side in sides.items()}
    word, other = sorted(shares, key=lambda word: -shares[word])
    if shares[word] > _LOPSIDED + 2 * shares[other] and (untimed & sides[word]).sum() >= _FEW:
        raise RiskcardError(
            f"{shares[word]:.0%} of the rows {word} the event have no length of follow-up, the first on "
            f"{table.place(int((untimed & sides[word]).argmax()))}, against {shares[other]:.0%} of the "
            "others. Leaving them out would bias every risk: fill in how long each was followed.",
            "bad_time",
            names,
        )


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
    if codes := SENTINELS.intersection(find_codes(lengths, np.ones(len(lengths)))):
        code = max(codes)
        raise RiskcardError(
            f"{name!r} is {code:.12g} on {table.place(int((lengths == code).argmax()))}, which stands apart "
            "from the other lengths as a code does. Give how long that row was followed, even if it had no "
            "event, or leave the cell blank.",
            "bad_time",
            [name],
        )
    return lengths, "days" if reading.unit == DURATION else reading.unit


def _between_dates(
    table: RawTable, spec: Spec, written: NDArray[Any] | None, classes: Sequence[Any], notes: Notes
) -> tuple[NDArray[Any], Floats, Flags]:
    """The outcomes, the lengths, and who is still followed on the day of the export with no event in
    sight.
    """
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
    ended, known = written == classes[1], is_known(written)
    open_ended = np.isnan(ends) & ~ended & known
    last = _last_day(columns, bool(open_ended.any())) if spec.as_of is None else day_of(spec.as_of, order)
    if last is None:
        text = f"The setting 'as_of' must be a date, such as 2026-12-31, not {spec.as_of!r}."
        raise RiskcardError(text, "spec")
    beyond = np.fmax.reduce(columns) > last
    if spec.as_of is None and (open_ended.any() or beyond.any()):
        remedy, day = Remedy("If it is of another day, say so", "as_of"), with_unit(last, DATE)
        text = f"The table seems to be of {day}, so nobody is followed beyond that."
        notes.add(Note(text, "as_of", names, remedy))
        text = f"Dates after {day} stand apart or lie in the future, and count as not yet, on"
        notes.add_lines(
            Note(text, "later_dates", names, level="warning"), table.lines.filter(pl.Series(beyond))
        )
    # What comes after the export, such as the end of a notice, has not happened yet.
    later, ends = ends > last, np.minimum(np.where(open_ended, last, ends), last)
    written = np.where(later & ended, classes[0], written)
    return np.where(starts > last, None, written), ends - starts, (ends == last) & ~ended  # type: ignore[call-overload]


def _last_day(columns: list[Floats], needed: bool) -> float:
    """The latest date that is neither in the future nor, where it is `needed` as an end, far beyond the rest.

    A day too early only loses some follow-up. One too late adds time without events, which lowers every risk.
    """
    today = float(np.datetime64("today").astype(np.int64))
    limit = today if np.nanmedian(columns[0]) < today else np.inf
    pooled, *each = (np.unique(days[days <= limit]) for days in (np.array(columns), *columns))
    if not needed:
        return float(pooled[-1])
    # Dates thin out once enrolment ends, so a long column is also judged by its own spacing.
    return max(map(_last_in_step, [pooled, *(days for days in each if len(days) >= 2 * _RECENT)]))


def _last_in_step(days: Floats) -> float:
    for k in range(max(len(days) - len(days) // 10 - 1, _RECENT), len(days) - 1):
        if days[k + 1] - days[k] > max(_STRAY_GAPS * (days[k] - days[k - _RECENT]) / _RECENT, _LEAST_GAP):
            return float(days[k])
    return float(days[-1])
