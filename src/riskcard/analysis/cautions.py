"""What the user should hear about a training table before trusting any model of it."""

from collections.abc import Iterator
from math import lgamma, log
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.arrays import Flags, Ints
from riskcard.errors import counted

_FEWEST_EVENTS = 10
_ENOUGH_EVENTS = 30  # with shrinkage, this many support a model however many inputs there are
_SAMPLE_ROWS = 20_000
_LEAKING_AUC = 0.98
_BY_CHANCE = log(1e-3)  # a pattern must be less likely than this under no link at all


def cautions(inputs: pl.DataFrame, outcome: NDArray[Any], trained_on: Flags, target: str) -> Iterator[str]:
    labels = pl.Series(outcome[trained_on].tolist())
    counts = labels.value_counts(name="rows").sort("rows", "", descending=[False, True])
    rarest, rows = counts.row(0)
    if rows < max(_FEWEST_EVENTS, min(inputs.width, _ENOUGH_EVENTS)):
        yield (
            f"Too few events: {target!r} is {str(rarest)!r} in only {counted(rows, 'row')}, for "
            f"{counted(inputs.width, 'input')}. These data cannot support a model, and its risks are guesses."
        )
    # A group with none but the common outcome is no surprise.
    classes = [label for label, rows in counts.rows() if 3 * rows <= 2 * len(labels)]
    step = max(len(labels) // _SAMPLE_ROWS, 1)
    sample, labels = inputs.filter(trained_on).gather_every(step), labels.gather_every(step)
    members = [(labels == label).to_numpy() for label in classes]
    for column in sample:
        signs = [sign for events in members if (sign := _leak(column, events))]
        if len(signs) >= len(counts) - 1:
            yield (
                f"{column.name!r} may leak the outcome: {signs[0]}. "
                "If it is known only afterwards, leave it out with --ignore or ignore in the spec."
            )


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
    largest = np.where(hits == sizes, sizes, 0).argmax()
    size = int(sizes[largest])
    if (
        hits[largest] < size
        or 4 * size < total
        or _log_ways(total, size) - _log_ways(rows, size) >= _BY_CHANCE
    ):
        return None
    value = column[int(first[largest])]
    shown = "blank" if value is None else f"{value:g}" if is_number else repr(value)
    return f"all {size:,} rows where it is {shown} have the same outcome"


def _auc(events: Ints, others: Ints) -> float:
    """From the counts in groups of rising value, taken whichever way round is higher."""
    if not (pairs := events.sum() * others.sum()):
        return 0.5
    auc = float(events @ (others.cumsum() - others / 2) / pairs)
    return max(auc, 1 - auc)


def _log_ways(count: int, chosen: int) -> float:
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)
