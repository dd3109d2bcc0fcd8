"""The three ways of holding rows out: repeated folds, one client at a time, and forward in time."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from riskcard.core.folds import assign_folds, generator
from riskcard.errors import RiskcardError, counted, listing, unknown
from riskcard.evaluation.sample import Sample
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Flags, Floats, Ints

SCHEMES = ("repeated", "loo", "forward")
FOLDS, REPEATS = 10, 5

# Up to so many rows: folds and repeats. More rows leave less to the luck of one split.
_EFFORT = ((500, FOLDS, REPEATS), (2_000, FOLDS, 2), (20_000, FOLDS, 1), (np.inf, 5, 1))
_MOST_STEPS = 20
_LEAST_HISTORY = 30  # rows before the first period that is validated, where the table allows
_MOST_LEFT_OUT = 5_000


@dataclass(frozen=True, eq=False)
class Splits:
    scheme: str
    rows: Ints  # the rows that are validated
    folds: Ints  # [repeat, validated row]
    notes: tuple[Note, ...]
    starts: Floats | None = None  # going forward, the time at which each fold begins

    @property
    def count(self) -> int:
        return int(self.folds.max()) + 1

    def held(self, repeat: int, fold: int) -> Ints:
        return self.rows[self.folds[repeat] == fold]

    def kept(self, sample: Sample, repeat: int, fold: int) -> Flags:
        """The rows of the whole table that this fold's model may know of."""
        if self.starts is not None and (times := sample.clients.times) is not None:
            return times < self.starts[fold]
        codes = sample.clients.codes
        return np.bincount(codes[self.held(repeat, fold)], minlength=len(codes))[codes] == 0


def make_splits(
    sample: Sample, scheme: str, folds: int | None, repeats: int | None, random_state: int | None
) -> Splits:
    if scheme not in SCHEMES:
        raise unknown("scheme", scheme, SCHEMES)
    for name, value, least in (("folds", folds, 2), ("repeats", repeats, 1)):
        if value is not None and not (isinstance(value, Integral) and value >= least):
            raise RiskcardError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if scheme == "forward":
        return _forward(sample, folds or _MOST_STEPS)
    notes = _client_notes(sample)
    if scheme == "repeated":
        return _repeated(sample, folds, repeats, generator(random_state), notes)
    if (clients := sample.known_clients.max() + 1) > _MOST_LEFT_OUT:
        text = f"Leaving one client out takes {clients:,} fits. Repeated folds would tell as much."
        notes.append(Note(text, "many_fits", level="detail"))
    return Splits("loo", sample.rows, sample.known_clients[None], tuple(notes))


def _client_notes(sample: Sample) -> list[Note]:
    lone = sample.classes[sample.clients_by_class < 2]
    if len(sample.classes) - len(lone) < 2:
        raise RiskcardError(
            f"There are too few events to support a model: only one client has the outcome {listing(lone)}. "
            "Validation needs at least two clients with each outcome.",
            "few_events",
        )
    text = f"Only one client has the outcome {listing(lone)}, so no fold can predict it."
    notes = [Note(text, "lone_class", level="warning")] * bool(len(lone))
    if sample.copies:
        text = (
            f"Found {counted(sample.copies, 'copied row')}. "
            "Each stays in one fold with the row that it repeats."
        )
        notes.append(Note(text, "copied_rows"))
    elif sample.origins is not None:
        text = f"Weights count cases, so the rows are validated as {counted(len(sample.rows), 'case')}."
        notes.append(Note(text, "counts", level="detail"))
    elif sample.groups is None and sample.known_clients.max() + 1 < len(sample.rows):
        notes.append(Note("Ids repeat, so the rows of each id stay in one fold.", "grouped", level="detail"))
    return notes


def _repeated(
    sample: Sample, folds: int | None, repeats: int | None, rng: np.random.Generator, notes: list[Note]
) -> Splits:
    _, usual_folds, usual_repeats = next(row for row in _EFFORT if len(sample.rows) <= row[0])
    wanted, times = folds or usual_folds, repeats or usual_repeats
    if repeats is None and times < REPEATS:
        text = f"With {len(sample.rows):,} rows, validation uses {counted(times, 'repeat')}, not {REPEATS}."
        notes.append(Note(text, "fewer_repeats", level="detail"))
    # AUC compares rows within a fold, so each fold should hold every class.
    having = np.where(sample.clients_by_class < 2, np.inf, sample.clients_by_class)
    count = int(min(wanted, having.min()))
    if count < wanted:
        text = (
            f"Only {count} clients have the outcome {listing([sample.classes[having.argmin()]])}, "
            f"so validation uses {count} folds in place of {wanted}."
        )
        notes.append(Note(text, "fewer_folds"))
    dealt = [
        assign_folds(sample.outcomes, sample.known_clients, sample.keys, count, rng) for _ in range(times)
    ]
    return Splits("repeated", sample.rows, np.array(dealt), tuple(notes))


def _forward(sample: Sample, most_steps: int) -> Splits:
    if (all_times := sample.clients.times) is None:
        raise RiskcardError(
            "Forward validation needs each row's period.", "no_period", (), Remedy("Give them", "periods")
        )
    dated = sample.rows[~np.isnan(all_times[sample.rows])]
    times, period = np.unique(all_times[dated], return_inverse=True)
    tally = np.zeros((len(times), len(sample.classes)))
    np.add.at(tally, (period, sample.labels[dated]), 1)
    earlier = np.cumsum(tally, axis=0) - tally
    possible = np.flatnonzero((earlier > 0).sum(axis=1) >= 2)
    if not possible.size:
        raise RiskcardError(
            "Forward validation needs a period with outcomes that follows others in which two different "
            "outcomes occurred. Use repeated folds.",
            "few_periods",
        )
    ample = possible[earlier[possible].sum(axis=1) >= _LEAST_HISTORY]
    first = ample[0] if ample.size else possible[-1]
    starts = np.array(
        [block[0] for block in np.array_split(times[first:], min(most_steps, len(times) - first))]
    )
    rows = dated[period >= first]
    texts = [f"The first {counted(first, 'period')} ({counted(len(dated) - len(rows), 'row')}) only trained."]
    if len(starts) < len(times) - first:
        texts.append(f"The {len(times) - first:,} later periods are validated in {len(starts)} blocks.")
    if undated := len(sample.rows) - len(dated):
        texts.append(f"Forward validation leaves out {counted(undated, 'row')} with no period.")
    folds = np.searchsorted(starts, all_times[rows], side="right") - 1
    return Splits(
        "forward", rows, folds[None], tuple(Note(text, "forward", level="detail") for text in texts), starts
    )
