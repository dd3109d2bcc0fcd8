"""Each row's outcome, in training or later: as written, or as a panel implies it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.errors import RiskcardError, counted, listing
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Flags, Floats
from riskcard.portfolio.end_dates import holds_dates
from riskcard.portfolio.labels import is_known, later_outcome
from riskcard.portfolio.layouts import find_layout, layout_doubt
from riskcard.portfolio.panel import DATE_CLASSES, Panel, dated_panel, marked_panel
from riskcard.portfolio.panel_notes import meaning, note_reading
from riskcard.portfolio.steps import Steps
from riskcard.portfolio.time_notes import time_unit, timed_meaning
from riskcard.portfolio.timeline import last_period
from riskcard.portfolio.times import Times, read_times
from riskcard.portfolio.unfinished import event_rate, lacks_events
from riskcard.schema.knowledge import Clients
from riskcard.schema.outcome import SAY_EVENT, find_event
from riskcard.schema.periods import DateOrder
from riskcard.schema.spec import Layout, Spec
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import PanelReading


@dataclass(frozen=True, eq=False)
class RowOutcomes:
    outcome: NDArray[Any]
    panel: Panel | None = None
    meaning: str | None = None
    times: Times | None = None

    @property
    def known(self) -> Flags:
        return is_known(self.outcome)

    @property
    def live(self) -> Flags | None:
        return None if self.panel is None else self.panel.live

    @property
    def reading(self) -> PanelReading | None:
        return None if self.panel is None else self.panel.reading

    def weighted(self, weights: Floats | None) -> Floats | None:
        return weights if self.panel is None else self.panel.weighted(weights)


def is_end_date(table: RawTable, spec: Spec) -> bool:
    """Before the roles are known, since such a column holds no classes to check."""
    if spec.outcome_as is not None:
        return spec.outcome_as == "date"
    return spec.event in (None, True, DATE_CLASSES[1]) and holds_dates(table, str(spec.target))


def training_outcomes(
    table: RawTable,
    spec: Spec,
    written: NDArray[Any] | None,
    clients: Clients | None,
    date_order: DateOrder | None,
    notes: Notes,
) -> RowOutcomes:
    """`written` is None for end dates, and `clients` without an id."""
    target = str(spec.target)
    asked = (
        spec.horizon is not None or spec.last_period is not None or spec.outcome_as not in (None, "written")
    )
    steps = None if clients is None else Steps.of(clients)
    if clients is None or steps is None:
        if asked or written is None:
            raise _no_panel(spec, written is None)
        return RowOutcomes(written)

    def reading(layout: Layout) -> PanelReading:
        return PanelReading(layout, _whole(spec.horizon), steps.length, steps.unit, date_order=date_order)

    classes: Sequence[Any] = DATE_CLASSES
    if written is None:
        panel = dated_panel(table, spec, steps, reading("date"))
    elif not (classes := _event_last(written, spec.event)):
        if asked:
            text = f"{target!r} has several classes, and a panel is read for one event."
            raise RiskcardError(text, "event_needed", [target], SAY_EVENT)
        return RowOutcomes(written)
    else:
        events, known = written == classes[1], is_known(written)
        layout = spec.outcome_as or find_layout(steps, events, known)
        if layout == "written" and spec.outcome_as is None:
            if doubt := layout_doubt(steps, events, known, target):
                notes.add(doubt)
            if not asked:
                _note_lack_of_events(steps, events, known, target, last_period(clients), notes)
        if layout == "written" and not asked:
            return RowOutcomes(written)
        panel = marked_panel(table, spec, steps, reading(layout), events, known)
    outcome = panel.outcome(classes)
    note_reading(panel, table, spec, classes[1], last_period(clients), notes, usual=False)
    _check_learnable(panel, outcome, target)
    return RowOutcomes(outcome, panel, meaning(panel.reading, spec, classes[1]))


def training_times(table: RawTable, spec: Spec, written: NDArray[Any] | None, notes: Notes) -> RowOutcomes:
    """With follow-up times, each row has an outcome of its own, even on a panel."""
    target = str(spec.target)
    if spec.last_period is not None or spec.outcome_as in ("status", "flag"):
        setting = "last_period" if spec.last_period else "outcome_as"
        raise RiskcardError(f"The setting {setting!r} is for a panel without follow-up times.", "spec")
    if not (classes := DATE_CLASSES if written is None else _event_last(written, spec.event)):
        text = f"{target!r} has several classes, and follow-up is read for one event."
        raise RiskcardError(text, "event_needed", [target], SAY_EVENT)
    times = read_times(table, spec, written, classes, notes)
    if any(note.code == "merged_classes" for note in notes):
        text = (
            f"Every other end counts as censoring, so the risk is that of {classes[1]!r} if nothing else "
            "could end follow-up first. Where something often does, fewer will really have the event."
        )
        notes.add(Note(text, "competing_risks", [target]))
    return RowOutcomes(times.outcome, times=replace(times, unit=time_unit(spec, times.unit)))


def later_times(
    table: RawTable, spec: Spec, trained: Spec, unit: str, classes: Sequence[Any], notes: Notes
) -> RowOutcomes:
    """As training read them, but up to the later table's own last day. `classes` end with the event."""
    dated = trained.outcome_as == "date"
    rows = RowOutcomes(np.full(len(table.lines), None, dtype=object))
    roles = (trained.time, spec.time), (trained.start, spec.start)
    if lacking := [name for name, found in roles if name and not found]:
        if spec.target is not None:
            text = f"Without {listing(lacking)}, {spec.target!r} gives no row an outcome."
            notes.add(Note(text, "no_time", lacking, level="warning"))
    elif spec.target is not None:
        written = None if dated else later_outcome(table, spec.target, classes, notes)
        times = read_times(table, spec.model_copy(update={"as_of": None}), written, classes, notes)
        times = replace(times.measured_in(unit, str(spec.time)), unit=unit)
        rows = RowOutcomes(times.outcome, times=times)
    return replace(rows, meaning=timed_meaning(trained, unit, classes[1], dated))


def later_outcomes(
    table: RawTable,
    spec: Spec,
    classes: Sequence[Any],
    reading: PanelReading | None,
    clients: Clients | None,
    notes: Notes,
) -> RowOutcomes:
    """As training read them. `classes` end with the event."""
    nothing = np.full(len(table.lines), None, dtype=object)
    if spec.target is None:
        return RowOutcomes(nothing)
    if reading is None:
        return RowOutcomes(later_outcome(table, spec.target, classes, notes))
    words = meaning(reading, spec, classes[1])
    steps = None if clients is None else Steps.of(clients, reading.length)
    if clients is None or steps is None:
        if reading.is_per_row:
            return RowOutcomes(later_outcome(table, spec.target, classes, notes), None, words)
        text = f"Without the id and the period, {spec.target!r} gives no row an outcome."
        notes.add(Note(text, "no_panel", [spec.target], level="warning"))
        return RowOutcomes(nothing, None, words)
    if reading.layout == "date":
        panel = dated_panel(table, spec, steps, reading)
    else:
        written = later_outcome(table, spec.target, classes, notes)
        panel = marked_panel(table, spec, steps, reading, written == classes[1], is_known(written))
    note_reading(panel, table, spec, classes[1], last_period(clients), notes, usual=True)
    return RowOutcomes(panel.outcome(classes), panel, words)


def _event_last(written: NDArray[Any], event: Any) -> list[Any]:
    """The two classes, or none if there are more."""
    classes = sorted(set(written.tolist()) - {None})
    if len(classes) != 2 or (position := find_event(classes, event)) is None:
        return []
    return [classes[1 - position], classes[position]]


def _whole(horizon: float | None) -> int:
    if horizon is not None and horizon != round(horizon):
        remedy = Remedy("Give a whole number", "horizon")
        raise RiskcardError(f"On a panel the horizon counts periods, not {horizon:g}.", "spec", (), remedy)
    return round(horizon or 1)


def _no_panel(spec: Spec, dates: bool) -> RiskcardError:
    setting = "horizon" if spec.horizon else "last_period" if spec.last_period else "outcome_as"
    need = f"{spec.target!r} holds end dates, which need" if dates else f"The setting {setting!r} needs"
    text, remedy = f"{need} a panel: a row for each client and period.", None
    if dates:
        text += " With one row for each client, they need start dates."
    if dates and spec.period is None:
        remedy = Remedy("Name their column", "start")
    elif spec.horizon and spec.period is None:
        text = "A horizon needs follow-up times, or a panel: a row for each client and period."
        remedy = Remedy("Say how long each row was followed", "time")
    elif spec.id is None:
        remedy = Remedy("Name the clients' column", "id")
    elif spec.period is None:
        remedy = Remedy("Name the periods' column", "period")
    else:
        text += f" No {spec.id!r} has rows in two of {spec.period!r}."
        remedy = Remedy("If another column names the clients, say so", "id")
    return RiskcardError(text, "no_panel", [str(spec.target)], remedy)


def _note_lack_of_events(
    steps: Steps, events: Flags, known: Flags, target: str, latest: str | None, notes: Notes
) -> None:
    """An event that recurs may really have died down, so only the user can say."""
    rate = event_rate(events, known & (steps.step == -1))
    if not events[steps.step == 0].any() and lacks_events(steps, events, known, rate):
        text = (
            f"{target!r} has no event in {latest}, after {rate:.0%} the period before, and trains as it is."
        )
        remedy = Remedy("If that period is not over yet, say so", "last_period", "unfinished")
        notes.add(Note(text, "possible_unfinished", [target], remedy, "warning"))


def _check_learnable(panel: Panel, outcome: NDArray[Any], target: str) -> None:
    reading = panel.reading
    if 0 < (longest := int(panel.follow_up.periods.max())) < reading.horizon:
        span = counted(longest, reading.unit)
        text = f"The horizon is {reading.horizon:,}, but no row was followed beyond {span}."
        raise RiskcardError(text, "few_periods", [target], Remedy("Shorten it", "horizon", longest))
    if len(set(outcome.tolist()) - {None}) < 2:
        text = f"In the finished periods, {target!r} does not give rows both with and without the event."
        raise RiskcardError(text, "one_class", [target])
