"""Held-out predictions within groups of rows, such as periods or the levels of a protected column."""

from dataclasses import dataclass, replace

import numpy as np

from riskcard.evaluation import metrics
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.intervals import Estimate, wilson
from riskcard.numerics.arrays import Flags, Floats, Ints

SMALL_CELL = 5  # fewer clients than this are neither counted nor named
FEWEST_CLIENTS = 20  # in a group, for any figure
FEWEST_OF_AN_OUTCOME = 10  # for a figure among those with the event, or among those without
OTHERS = "(all others)"

_MOST_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Grouping:
    name: str
    labels: tuple[str, ...]
    codes: Ints  # for each row of the table, its place in `labels`

    def within(self, held: HeldOut) -> dict[str, Flags]:
        """Each group's held-out rows. The smallest groups are taken together."""
        codes, counts = self.codes[held.rows], held.weights > 0
        size = len(self.labels)
        clients = np.bincount(np.unique((held.clients * size + codes)[counts]) % size, minlength=size)
        # Groups of one size stay or go together, so that their names play no part.
        least = max(SMALL_CELL, np.sort(clients)[::-1][_MOST_GROUPS:].max(initial=0) + 1)
        found = {self.labels[k]: counts & (codes == k) for k in np.flatnonzero(clients >= least)}
        rest = counts & (clients[codes] < least)
        return found | {OTHERS: rest} if rest.any() else found


def to_compare(held: HeldOut, groups: dict[str, Flags]) -> list[str]:
    """The groups to set against the rest. Of two, the smaller speaks for both."""
    return [min(groups, key=lambda name: held.weights[groups[name]].sum())] if len(groups) == 2 else [*groups]


def take(held: HeldOut, chosen: Flags) -> HeldOut:
    """The chosen rows, weighed as they were."""
    return replace(
        held,
        rows=held.rows[chosen],
        labels=held.labels[chosen],
        sample_weights=held.weights[chosen],
        clients=np.unique(held.clients[chosen], return_inverse=True)[1],
        probabilities=held.probabilities[:, chosen],
        decisions=held.decisions[:, chosen],
        folds=held.folds[:, chosen],
        base_rate=None,
    )


def against_rest(held: HeldOut, label: int) -> HeldOut:
    """One of several classes as the event."""
    risks = held.probabilities[:, :, label]
    return replace(
        held,
        labels=(held.labels == label).astype(np.int64),
        positive=1,
        probabilities=np.stack([1 - risks, risks], axis=2),
        decisions=(held.decisions == label).astype(np.int64),
    )


def count_clients(held: HeldOut, chosen: Flags) -> int:
    return int(np.count_nonzero(np.bincount(held.clients[chosen], held.weights[chosen])))


def has_enough(held: HeldOut, group: Flags, fewest: int) -> bool:
    """Whether so many clients are in it, and so many outside."""
    return min(count_clients(held, side) for side in (group, ~group)) >= fewest


@dataclass(frozen=True)
class Rate:
    """A share within a group: of which rows, and how far each row counts toward it."""

    among: Flags
    values: Floats  # from 0 to 1, being a mean over repeats
    fewest: int  # clients, for it to be given

    def can_tell(self, held: HeldOut, group: Flags) -> bool:
        return count_clients(held, self.among & group) >= self.fewest

    def of(self, held: HeldOut, group: Flags) -> Estimate | None:
        if not self.can_tell(held, group):
            return None
        rows = self.among & group
        return wilson(np.average(self.values[rows], weights=held.weights[rows]), held.effective_clients(rows))


def rates(held: HeldOut) -> dict[str, Rate]:
    """A row is flagged where the event was decided."""
    flagged, everyone = (held.decisions == held.positive).mean(axis=0), np.ones_like(held.events)
    return {
        "observed": Rate(everyone, held.events.astype(np.float64), FEWEST_CLIENTS),
        "flagged": Rate(everyone, flagged, FEWEST_CLIENTS),
        "missed": Rate(held.events, 1 - flagged, FEWEST_OF_AN_OUTCOME),
        "false_alarms": Rate(~held.events, flagged, FEWEST_OF_AN_OUTCOME),
    }


@dataclass(frozen=True)
class GroupFigures:
    """A figure is None where there are too few to tell."""

    rows: int
    clients: int
    predicted: float | None = None  # the mean risk
    observed: Estimate | None = None  # the share with the event
    flagged: Estimate | None = None
    missed: Estimate | None = None  # of those with the event
    false_alarms: Estimate | None = None  # of those without
    auc: Estimate | None = None

    @classmethod
    def of(cls, held: HeldOut, ranked: HeldOut, group: Flags) -> "GroupFigures":
        """`ranked` are the same rows, with predictions that can be ranked against each other."""
        rows, clients = int(group.sum()), count_clients(held, group)
        if clients < FEWEST_CLIENTS:
            return cls(rows, clients)
        shares = {name: rate.of(held, group) for name, rate in rates(held).items()}
        own, auc = take(ranked, group), None
        if shares["missed"] and shares["false_alarms"] and (trials := metrics.auc_trials(own)):
            auc = metrics.auc(own).share(trials)
        predicted = np.average(held.risks.mean(axis=0), weights=held.weights * group)
        return cls(rows, clients, float(predicted), **shares, auc=auc)
