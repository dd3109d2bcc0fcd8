"""The table under validation: its outcomes, and whose and from when each row is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.core.folds import row_keys
from riskcard.errors import RiskcardError, listing
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.frame import Frame, as_column, check_order
from riskcard.schema.knowledge import Clients, Statement
from riskcard.schema.outcome import NO_OUTCOME, check_weights, code_outcome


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

    @cached_property
    def clients(self) -> Clients:
        """What folds keep together."""
        for names in (self.groups, self.ids):
            if names is not None:
                return Clients(names, self.periods)
        return Clients(self.frame.index, self.periods)

    @cached_property
    def known_clients(self) -> Ints:
        """The client of each of `rows`, numbered from 0."""
        return np.unique(self.clients.codes[self.rows], return_inverse=True)[1]

    @cached_property
    def known(self) -> Frame:
        return self.frame.take(self.rows)

    @cached_property
    def keys(self) -> Floats:
        frame = self.frame
        counts = np.array([len(levels or ()) for levels in frame.levels])
        # Whether two levels count as ordered depends on their names, and the folds must not.
        is_text = (counts == 2) | ((counts > 0) & ~np.array(frame.ordered))
        return row_keys(self.known.values, is_text)

    @cached_property
    def clients_by_class(self) -> Ints:
        """How many clients have each outcome at least once."""
        count = len(self.classes)
        return np.bincount(np.unique(self.known_clients * count + self.labels[self.rows]) % count)

    def named_by(self, knowledge: Sequence[Statement]) -> Clients:
        """Statements name clients by `ids`, else by the table's index, else by `groups`."""
        names = Clients(self.frame.index if self.ids is None else self.ids, self.periods)
        subjects = (client for item in knowledge for client, _ in item.subjects)
        if self.ids is None and self.groups is not None and not all(name in names for name in subjects):
            return self.clients
        return names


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
