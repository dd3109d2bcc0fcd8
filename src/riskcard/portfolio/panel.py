"""A panel's outcome as it was exported, made into one for each row: the event within the horizon, or not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.errors import RiskcardError
from riskcard.messages import Remedy
from riskcard.numerics.arrays import Flags, Floats
from riskcard.portfolio.end_dates import end_dates
from riskcard.portfolio.follow_up import FollowUp
from riskcard.portfolio.steps import Steps
from riskcard.portfolio.unfinished import dates_stop_early, event_rate, lacks_events
from riskcard.schema.spec import Spec
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import PanelReading

DATE_CLASSES = ("no", "yes")  # whether the client ends within the horizon
_LATE = 2.05  # periods from a row's start: its own and one more, with room for months of unequal length


@dataclass(frozen=True, eq=False)
class Panel:
    reading: PanelReading
    steps: Steps
    events: Flags  # the rows in whose own period the event came
    known: Flags  # the rows of which the table tells
    end: Floats  # for each row, the step of its client's end, or inf
    closed: float  # the last finished step
    judged: bool  # whether the latest period was called finished or not by its events
    late: Flags | None = None  # the events whose date is long after their row

    @cached_property
    def follow_up(self) -> FollowUp:
        if self.reading.layout == "written":
            return FollowUp.to_next_event(self.steps, self.events, self.known, self.closed)
        return FollowUp.to_end(self.steps, self.end, self.known, self.closed)

    @property
    def after_end(self) -> Flags:
        return self.steps.step > self.end

    @cached_property
    def live(self) -> Flags:
        """The latest rows of the clients that are still there."""
        steps = self.steps
        return (steps.step == steps.final) & (steps.step >= min(self.closed + 1, 0)) & (self.end == np.inf)

    @property
    def vanished(self) -> Flags:
        return self.steps.placed & (self.steps.final < min(self.closed + 1, 0)) & (self.end == np.inf)

    @property
    def undated(self) -> Flags:
        """Rows with no period that cannot do without one."""
        return ~self.steps.placed & (not self.reading.is_per_row)

    def outcome(self, classes: Sequence[Any]) -> NDArray[Any]:
        """`classes` are the non-event and the event."""
        own = self.known & ~self.steps.placed & ~self.undated
        told = (self.follow_up.periods > 0) | own
        events = self.follow_up.within(self.reading.horizon) | (own & self.events)
        return np.array([None, *classes], dtype=object)[told * (1 + events)]

    def weighted(self, weights: Floats | None) -> Floats | None:
        """The table's own weights, less for a row that was followed for part of the horizon."""
        shares = self.follow_up.weights(self.reading.horizon)
        return weights if (shares == 1).all() else shares * (1.0 if weights is None else weights)


def dated_panel(table: RawTable, spec: Spec, steps: Steps, reading: PanelReading) -> Panel:
    dates, order = end_dates(table, str(spec.target), steps, spec.file.date_order, reading.date_order)
    # A date beyond the latest period, such as the end of a notice, is in none of them.
    end = np.where(dates < steps.end, steps.last(steps.starts <= dates), np.inf)
    events = steps.step == end
    early = dates_stop_early(steps, events, dates)
    reading = replace(reading, date_order=order or reading.date_order)
    late = events & (dates - steps.starts > _LATE * steps.length)
    return replace(_closed(spec, steps, reading, events, steps.step <= end, end, early), late=late)


def marked_panel(
    table: RawTable, spec: Spec, steps: Steps, reading: PanelReading, events: Flags, known: Flags
) -> Panel:
    """From an outcome of two classes."""
    if reading.layout == "written":
        return _closed(spec, steps, reading, events, known, np.full(len(known), np.inf))
    if reading.layout == "flag":
        end = steps.first(events)
        return _closed(spec, steps, reading, events, known & ~(steps.step > end), end)
    left = np.isin(steps.codes, steps.codes[events])
    if (mixed := left & known & ~events).any():
        raise RiskcardError(
            f"{spec.target!r} is to be one status for all of a client's rows, but "
            f"{table.place(int(mixed.argmax()))} differs from another row of its client.",
            "bad_outcome",
            [str(spec.target)],
            Remedy("If it is the status at the time of each row, fit the model", "outcome_as", "flag"),
        )
    end = np.where(left, steps.last(events), np.inf)
    return _closed(spec, steps, reading, steps.step == end, steps.step <= steps.last(known), end)


def _closed(
    spec: Spec,
    steps: Steps,
    reading: PanelReading,
    events: Flags,
    known: Flags,
    end: Floats,
    early: bool = False,
) -> Panel:
    """A period in which only the leavers are filled in is not over either."""
    stayed = steps.step[known & ~events & steps.placed]
    closed = float(stayed.max(initial=-np.inf))
    if not (~known & (steps.step > closed) & (steps.step <= end)).any():
        closed = 0.0
    if not reading.rate:
        reading = replace(reading, rate=event_rate(events, known & (steps.step < 0)))
    judged = closed == 0 and spec.last_period is None
    if judged:
        # An export that gives no outcome by period runs up to today, unless it shows otherwise.
        silent = reading.layout in ("date", "status") and not events[steps.step == 0].any()
        unfinished = early or silent or lacks_events(steps, events, known, reading.rate)
    else:
        unfinished = spec.last_period == "unfinished"
    return Panel(reading, steps, events, known, end, min(closed, -1.0) if unfinished else closed, judged)
