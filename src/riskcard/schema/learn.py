"""Learning a schema from training rows, leaving out columns that can add nothing."""

from collections.abc import Collection

import numpy as np

from riskcard.arrays import Floats
from riskcard.errors import RiskcardError, listing
from riskcard.kernels.moments import column_moments
from riskcard.schema.columns import Column, Schema
from riskcard.schema.copies import find_copies
from riskcard.schema.frame import Frame
from riskcard.schema.text import text_key

MOST_LEVELS = 1_000
# A longer column's median is only shown, and comes from evenly spaced rows, unless it fills blanks.
_MEDIAN_ROWS = 2_000
_LARGEST = 1e150  # squares of larger numbers overflow


def learn_schema(frame: Frame, weights: Floats, prefer: Collection[str] = ()) -> tuple[Schema, list[str]]:
    """The schema and notes on what it leaves out. Of two copies, the first stays, or one in `prefer`."""
    values, total = frame.values, float(weights.sum())
    step = -(-len(values) // _MEDIAN_ROWS)
    medians = _medians(values[::step], weights[::step])
    moments = column_moments(values, weights, np.where(np.isnan(medians), 0.0, medians))
    columns: dict[int, Column] = {}
    constant, names_clients = [], []
    for j, (low, high, mean, spread, blank) in enumerate(moments.T.tolist()):
        name = frame.names[j]
        if low > high or (low == high and not blank):
            constant.append(name)
        elif frame.levels[j] is None:
            if max(-low, high) > _LARGEST:
                raise RiskcardError(f"{name!r} holds a number beyond ±{_LARGEST:g}. Correct or blank it.")
            median = _medians(values[:, [j]], weights)[0] if blank and step > 1 else medians[j]
            columns[j] = Column(name, "number", (), low, high, mean, spread, float(median), blank / total)
        elif column := _text_column(frame, j, weights, blank / total):
            columns[j] = column
        else:
            names_clients.append(name)
    notes = list(frame.notes)
    if constant:
        notes.append(f"Left out {listing(constant, 30)}: the same in every training row.")
    if names_clients:
        notes.append(f"Left out {listing(names_clients)}: text that differs in most rows, as an id does.")
    preferred = set(map(text_key, prefer))
    order = sorted(columns, key=lambda j: text_key(frame.names[j]) not in preferred) if prefer else [*columns]
    for copy, original in find_copies(frame, order).items():
        del columns[copy]
        notes.append(f"Left out {frame.names[copy]!r}: a copy of {frame.names[original]!r}.")
    return Schema(tuple(columns.values()), frame.names, frame.named), notes


def _medians(values: Floats, weights: Floats) -> Floats:
    """Each column's weighted median, as if rows were repeated; NaN where all is blank."""
    columns = np.arange(values.shape[1])
    if (weights == weights[0]).all():
        ascending = np.sort(values.T)
        known = len(values) - np.isnan(ascending).sum(axis=1)
        below, above = (known - 1) // 2, known // 2
    else:
        order = np.argsort(values.T)
        ascending = np.take_along_axis(values.T, order, axis=1)
        running = np.cumsum(np.where(np.isnan(ascending), 0.0, weights[order]), axis=1)
        half = running[:, -1:] / 2
        below, above = (running >= half * (1 - 1e-12)).argmax(1), (running > half * (1 + 1e-12)).argmax(1)
    return (ascending[columns, below] + ascending[columns, above]) / 2


def _text_column(frame: Frame, j: int, weights: Floats, blank_share: float) -> Column | None:
    """None for text with so many levels that it names rows and describes none."""
    name, all_levels, known = frame.names[j], frame.levels[j] or (), ~np.isnan(frame.values[:, j])
    counts = np.bincount(frame.values[known, j].astype(np.int64), weights[known])
    present = np.flatnonzero(counts)
    if len(present) > max(20, known.sum() / 2) and not frame.ordered[j]:
        return None
    if len(present) > MOST_LEVELS:
        raise RiskcardError(
            f"{name!r} has {len(present):,} levels; the limit is {MOST_LEVELS:,}. Group them or ignore it."
        )
    shares, codes = counts[present] / counts.sum(), np.arange(len(present))
    mean = float(shares @ codes)
    typical = np.searchsorted(np.cumsum(shares), 0.5 - 1e-12) if frame.ordered[j] else shares.argmax()
    return Column(
        name,
        "ordered" if frame.ordered[j] else "category",
        tuple(all_levels[i] for i in present),
        0.0,
        len(present) - 1.0,
        mean,
        float(np.sqrt(shares @ (codes - mean) ** 2)),
        float(typical),
        blank_share,
    )
