"""What the user should hear about a training table before trusting any model of it."""

from collections.abc import Iterator
from math import lgamma, log
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.errors import counted
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Flags, Ints

_FEWEST_EVENTS = 10
_ENOUGH_EVENTS = 30  # with shrinkage, this many support a model however many inputs there are
_SAMPLE_ROWS = 20_000
_LEAKING_AUC = 0.98
_BY_CHANCE = log(1e-3)  # a pattern must be less likely than this under no link at all
_SURE = log(1e-5)  # and than this, to cost a column its place
_FEWEST_CURRENT = 5


def too_few_events(
    inputs: pl.DataFrame, outcome: NDArray[Any], trained_on: Flags, target: str
) -> Iterator[Note]:
    rarest, rows = _counts(pl.Series(outcome[trained_on].tolist())).row(0)
    if rows < max(_FEWEST_EVENTS, min(inputs.width, _ENOUGH_EVENTS)):
        yield Note(
            f"Too few events: {target!r} is {str(rarest)!r} in only {counted(rows, 'row')}, for "
            f"{counted(inputs.width, 'input')}. These data cannot support a model; its risks are guesses.",
            "few_events",
            [target],
            level="warning",
        )


def _counts(labels: pl.Series) -> pl.DataFrame:
    return labels.value_counts(name="rows").sort("rows", "", descending=[False, True])


def hindsight(inputs: pl.DataFrame, outcome: NDArray[Any], trained_on: Flags) -> dict[str, str]:
    """The columns that are plainly written once the outcome is known, each with the sign of it."""
    labels, current = pl.Series(outcome[trained_on].tolist()), pl.Series(np.equal(outcome, None))  # type: ignore[call-overload]
    counts, found = dict(_counts(labels).rows()), {}
    for column in inputs:
        past = column.filter(trained_on)
        blank_since = current.sum() >= _FEWEST_CURRENT and column.filter(current).is_null().all()
        if blank_since and 2 * past.null_count() < len(past):
            found[column.name] = "it is blank in every row that has no outcome yet"
        elif sign := _follows_outcome(past, labels, counts):
            found[column.name] = sign
    return found


def _follows_outcome(column: pl.Series, labels: pl.Series, counts: dict[Any, int]) -> str | None:
    filled = labels.filter(column.is_not_null())
    if filled.n_unique() == 1 and 4 * len(filled) >= counts[filled[0]]:
        unlikely = _log_ways(counts[filled[0]], len(filled)) - _log_ways(len(labels), len(filled)) < _SURE
        return f"it is filled in only where the outcome is {str(filled[0])!r}" if unlikely else None
    if column.head(1000).n_unique() > len(counts) or -_log_ways(len(labels), min(counts.values())) >= _SURE:
        return None
    pairs = pl.DataFrame({"cell": column, "label": labels}).unique()
    return (
        "it is the outcome in other words" if len(pairs) == len(counts) == pairs["cell"].n_unique() else None
    )


def suspected_leaks(inputs: pl.DataFrame, outcome: NDArray[Any], trained_on: Flags) -> dict[str, Note]:
    """The inputs that all but give the outcome away, each with a note. They may yet be honest."""
    labels, found = pl.Series(outcome[trained_on].tolist()), {}
    counts = _counts(labels)
    # A group with none but the common outcome is no surprise.
    classes = [label for label, rows in counts.rows() if 3 * rows <= 2 * len(labels)]
    step = max(len(labels) // _SAMPLE_ROWS, 1)
    sample, labels = inputs.filter(trained_on).gather_every(step), labels.gather_every(step)
    members = [(labels == label).to_numpy() for label in classes]
    for column in sample:
        signs = [sign for events in members if (sign := _leak(column, events))]
        if len(signs) >= len(counts) - 1:
            found[column.name] = Note(
                f"{column.name!r} may leak the outcome: {signs[0]}.",
                "possible_leak",
                [column.name],
                Remedy("If it is known only afterwards, leave it out", "ignore", [column.name]),
                "warning",
            )
    return found


def _leak(column: pl.Series, events: Flags) -> str | None:
    rows, total = len(events), int(events.sum())
    if _log_ways(rows, total) < -_BY_CHANCE + log(10):
        return None
    is_number = column.dtype.is_numeric()
    codes = (column if is_number else column.rank("dense").cast(pl.Float64)).to_numpy()
    values, first, group = np.unique(codes, return_index=True, return_inverse=True)
    sizes, hits = np.bincount(group), np.bincount(group, events).astype(np.int64)
    if is_number or len(values) <= rows / 10:
        ranked = np.flatnonzero(~np.isnan(values)) if is_number else np.argsort(hits / sizes)
        enough = 2 * sizes[ranked].sum() > rows and min(total, rows - total) >= 5
        if enough and _auc(hits[ranked], (sizes - hits)[ranked]) >= _LEAKING_AUC:
            return "it alone all but separates the classes"
    pure, usual = np.where(hits == sizes, sizes, 0).argmax(), sizes.argmax()
    groups = [
        ("", pure, int(sizes[pure]), hits[pure]),
        ("not ", usual, rows - int(sizes[usual]), total - hits[usual]),  # as a loss is 0 until there is one
    ]
    for word, k, size, alike in groups:
        if alike == size >= total / 4 and _log_ways(total, size) - _log_ways(rows, size) < _BY_CHANCE:
            value = column[int(first[k])]
            shown = "blank" if value is None else f"{value:g}" if is_number else repr(value)
            return f"all {size:,} rows where it is {word}{shown} have the same outcome"
    return None


def _auc(events: Ints, others: Ints) -> float:
    """From the counts in groups of rising value, taken whichever way round is higher."""
    if not (pairs := events.sum() * others.sum()):
        return 0.5
    auc = float(events @ (others.cumsum() - others / 2) / pairs)
    return max(auc, 1 - auc)


def _log_ways(count: int, chosen: int) -> float:
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)
