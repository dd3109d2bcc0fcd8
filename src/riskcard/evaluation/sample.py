"""The table under validation: its outcomes, and whose and from when each row is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.core.folds import row_keys
from riskcard.errors import RiskcardError, listing
from riskcard.evaluation.copies import Patterns, merged
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.frame import Frame, as_column, check_order
from riskcard.schema.knowledge import Clients, Statement
from riskcard.schema.outcome import NO_OUTCOME, check_weights, code_outcome, event_needed, find_event
from riskcard.schema.survival import Survival, check_times, survival_of

_LUMP = 2.0  # a weight that holds at least two cases
_MOST_CASES = 20_000  # into which counts are split; past that, each piece holds several


@dataclass(frozen=True, eq=False)
class Sample:
    """Arrays cover the whole table, since a statement may name a client with no outcome yet."""

    table: Any  # as the user gave it, for estimators that are not ours
    frame: Frame
    classes: NDArray[Any]
    labels: Ints
    weights: Floats
    weighted: bool
    rows: Ints  # those with an outcome and a weight
    ids: NDArray[Any] | None
    groups: NDArray[Any] | None
    periods: NDArray[Any] | None
    origins: Ints | None = None  # each row's place in the user's table, where counts were split into cases
    together: Ints | None = None  # what folds keep together, where that is not just the clients named
    copies: int = 0  # clients that only repeat another
    read: Clients | None = None  # these ids and periods, where they have been read already
    times: Floats | None = None  # of follow-up; `labels` then say how it ended
    horizon: float = 0.0
    event: int = 1  # among the classes, where there are times

    @property
    def table_rows(self) -> Ints:
        return np.arange(len(self.frame)) if self.origins is None else self.origins

    @cached_property
    def clients(self) -> Clients:
        """What folds keep together."""
        names = self.together if self.together is not None else self.groups
        return self._named if names is None else Clients(names, self.periods)

    @cached_property
    def _named(self) -> Clients:
        if self.read is not None and self.read.are(self.ids, self.periods):
            return self.read
        return Clients(self.frame.index if self.ids is None else self.ids, self.periods)

    @cached_property
    def known_clients(self) -> Ints:
        """The client of each of `rows`, numbered from 0."""
        return np.unique(self.clients.codes[self.rows], return_inverse=True)[1]

    @cached_property
    def known(self) -> Frame:
        return self.frame.take(self.rows)

    @cached_property
    def survival(self) -> Survival | None:
        """Of `rows`."""
        if self.times is None:
            return None
        rows = self.rows
        return Survival(self.times[rows], self.labels[rows] == self.event, self.weights[rows], self.horizon)

    @cached_property
    def outcomes(self) -> Ints:
        """What each of `rows` is judged by. One censored before the horizon is in a last class of its own."""
        if (survival := self.survival) is None:
            return self.labels[self.rows]
        return np.select([survival.happened, survival.survived], [self.event, 1 - self.event], 2)

    @cached_property
    def keys(self) -> Floats:
        frame = self.frame
        counts = np.array([len(levels or ()) for levels in frame.levels])
        # Whether two levels count as ordered depends on their names, and the folds must not.
        is_text = (counts == 2) | ((counts > 0) & ~np.array(frame.ordered))
        keys = row_keys(self.known.values, is_text)
        return keys if self.times is None else keys + row_keys(self.times[self.rows, None], np.array([False]))

    @cached_property
    def shuffled(self) -> Ints:
        """Positions among `rows`, in an order that owes nothing to the order of the table."""
        return np.lexsort((self.labels[self.rows], np.sin(1e3 * self.keys.round(7))))

    def recorded(self) -> "Sample":
        """Without the derived inputs."""
        return replace(self, frame=self.frame.recorded()) if self.frame.derived else self

    @cached_property
    def clients_by_class(self) -> Ints:
        """How many clients have each outcome at least once."""
        count = len(self.classes) + 1
        return np.bincount(np.unique(self.known_clients * count + self.outcomes) % count, minlength=count)[
            :-1
        ]

    def named_by(self, knowledge: Sequence[Statement]) -> Clients:
        """Statements name clients by `ids`, else by the table's index, else by `groups`."""
        names = self._named
        subjects = (client for item in knowledge for client, _ in item.subjects)
        if self.ids is None and self.groups is not None and not all(name in names for name in subjects):
            return Clients(self.groups, self.periods)
        return names


def guarded(sample: Sample) -> Sample:
    """With copies of a row as one client, or else with a row that counts several cases split into them."""
    rows, codes = sample.rows, sample.clients.codes
    if (patterns := Patterns.of(sample.known, sample.labels[rows], sample.weights[rows])) is None:
        return sample
    # Identical rows would otherwise be dealt into folds in lumps, each lump of one outcome.
    counts = sample.ids is None and sample.groups is None and (sample.weights[rows] >= _LUMP).any()
    if not (patterns.repeat or counts):
        return sample
    if not patterns.are_copies():
        return _in_cases(sample) if counts and not sample.clients.repeat else sample
    alike = np.arange(len(codes)) + len(codes)
    alike[rows] = patterns.pattern
    groups = merged(codes, alike)
    if not (copies := len(np.unique(codes[rows])) - len(np.unique(groups[rows]))):
        return sample
    return replace(sample, together=groups, copies=copies)


def _in_cases(sample: Sample) -> Sample:
    unit = max(sample.weights[sample.rows].sum() / _MOST_CASES, 1.0)
    pieces = np.where(sample.labels == NO_OUTCOME, 1, np.maximum(sample.weights // unit, 1)).astype(np.int64)
    origins = np.repeat(np.arange(len(pieces)), pieces)
    labels = sample.labels[origins]
    return replace(
        sample,
        frame=sample.frame.take(origins),
        labels=labels,
        weights=(sample.weights / pieces)[origins],
        rows=np.flatnonzero(labels != NO_OUTCOME),
        together=np.arange(len(origins)),
        periods=None if sample.periods is None else sample.periods[origins],
        origins=origins,
        times=None if sample.times is None else sample.times[origins],
    )


def timed(sample: Sample, time: Any, horizon: float | None, event: Any) -> Sample:
    """With follow-up times, if there are any. A round horizon is chosen here, so that all folds share it."""
    if time is None:
        return sample
    check_order(sample.table, time=time)
    classes, rows = sample.classes.tolist(), sample.rows
    if len(classes) > 2:
        text = f"Follow-up ends in the event or does not, but the outcome has {listing(classes)}."
        raise RiskcardError(text, "many_classes")
    if (position := find_event(classes, event)) is None:
        raise event_needed(classes)
    times = check_times(time, sample.labels != NO_OUTCOME)
    survival = survival_of(times[rows], sample.labels[rows] == position, sample.weights[rows], horizon)
    return replace(sample, times=times, horizon=survival.horizon, event=position)


def gather(table: Any, frame: Frame, y: Any, weights: Any, groups: Any, ids: Any, periods: Any) -> Sample:
    check_order(table, y=y, sample_weight=weights, groups=groups, ids=ids, periods=periods)
    classes, labels = code_outcome(y, len(frame))
    groups, ids, periods = (
        None if values is None else as_column(name, values, len(frame))
        for name, values in (("groups", groups), ("ids", ids), ("periods", periods))
    )
    checked = check_weights(weights, len(frame))
    rows = np.flatnonzero((labels != NO_OUTCOME) & (checked > 0))
    present, known = np.unique(labels[rows], return_inverse=True)
    if len(present) < 2:
        raise RiskcardError(
            f"The outcome has only one class, {listing(classes[present])}. A model needs two.", "one_class"
        )
    labels = np.full(len(frame), NO_OUTCOME)
    labels[rows] = known
    weighted = weights is not None
    return Sample(
        table, frame.for_training(), classes[present], labels, checked, weighted, rows, ids, groups, periods
    )
