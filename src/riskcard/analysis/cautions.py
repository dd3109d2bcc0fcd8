"""What the user should hear about a training table before trusting any model of it."""

from collections.abc import Iterator
from math import lgamma, log
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.arrays import Flags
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
    groups = (
        pl.DataFrame({"value": column, "event": events})
        .group_by("value")
        .agg(rows=pl.len().cast(pl.Int64), events=pl.col("event").sum().cast(pl.Int64))
    )
    is_number = column.dtype.is_numeric()
    if is_number or len(groups) <= rows / 10:
        order = pl.col("value") if is_number else pl.col("events") / pl.col("rows")
        ranked = (groups.drop_nulls() if is_number else groups).sort(order)
        if 2 * ranked["rows"].sum() > rows and min(total, rows - total) >= 5 and _auc(ranked) >= _LEAKING_AUC:
            return "it alone all but separates the classes"
    pure = groups.filter(pl.col("rows") == pl.col("events"), 4 * pl.col("events") >= total)
    for value, size, _ in pure.sort("rows", "value", descending=True).rows():
        if _log_ways(total, size) - _log_ways(rows, size) < _BY_CHANCE:
            shown = "blank" if value is None else f"{value:g}" if is_number else repr(value)
            return f"all {size:,} rows where it is {shown} have the same outcome"
    return None


def _auc(ranked: pl.DataFrame) -> float:
    """Of groups in order, taken whichever way round is higher."""
    events = ranked["events"].to_numpy().astype(np.float64)
    others = ranked["rows"].to_numpy() - events
    if not (pairs := events.sum() * others.sum()):
        return 0.5
    auc = float(events @ (others.cumsum() - others / 2) / pairs)
    return max(auc, 1 - auc)


def _log_ways(count: int, chosen: int) -> float:
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)
