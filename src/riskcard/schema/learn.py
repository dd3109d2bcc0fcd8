"""Learning a schema from training rows, leaving out columns that can add nothing."""

from collections.abc import Sequence

import numpy as np

from riskcard.errors import RiskcardError, listing
from riskcard.messages import Note
from riskcard.numerics.arrays import Floats, plain
from riskcard.schema.columns import Column, Schema
from riskcard.schema.copies import find_copies
from riskcard.schema.frame import Frame
from riskcard.schema.medians import column_medians
from riskcard.schema.moments import column_moments
from riskcard.schema.text import loose_key

MOST_LEVELS = 1_000
# A longer column's median is only shown, and comes from evenly spaced rows, unless it fills blanks.
_MEDIAN_ROWS = 10_000
_LARGEST = 1e150  # squares of larger numbers overflow, and those of their inverses vanish


def learn_schema(frame: Frame, weights: Floats, prefer: Sequence[str] = ()) -> tuple[Schema, list[Note]]:
    """The schema and notes on what it omits. Of two copies, the first in `prefer` stays, else the first."""
    values, total = frame.values, float(weights.sum())
    step = -(-len(values) // _MEDIAN_ROWS)
    medians = column_medians(plain(values[::step]), plain(weights[::step]))
    moments = column_moments(values, weights, np.where(np.isnan(medians), 0.0, medians))
    columns: dict[int, Column] = {}
    constant, names_clients = [], []
    for j, (low, high, mean, spread, blank) in enumerate(moments.T.tolist()):
        name = frame.names[j]
        if low > high or (low == high and not blank):
            constant.append(name)
        elif frame.levels[j] is None:
            _check_size(name, low, high)
            median = medians[j]
            if step > 1 and blank:
                median = column_medians(plain(values[:, [j]]), weights)[0]
            columns[j] = Column(name, "number", (), low, high, mean, spread, float(median), blank / total)
        elif column := _text_column(frame, j, weights, blank / total):
            columns[j] = column
        else:
            names_clients.append(name)
    notes = list(frame.notes)
    if constant:
        text = f"Left out {listing(constant, 30)}: the same in every training row."
        notes.append(Note(text, "constant", constant))
    if names_clients:
        text = f"Left out {listing(names_clients)}: text that differs in most rows, as an id does."
        notes.append(Note(text, "id_like", names_clients))
    ranks = {key: rank for rank, key in enumerate(dict.fromkeys(map(loose_key, prefer)))}
    order = [*columns]
    if ranks:
        order.sort(key=lambda j: ranks.get(loose_key(frame.names[j]), len(ranks)))
    for copy, original in find_copies(frame, order).items():
        del columns[copy]
        pair = frame.names[copy], frame.names[original]
        notes.append(Note(f"Left out {pair[0]!r}: a copy of {pair[1]!r}.", "copied_column", pair))
    return Schema(tuple(columns.values()), frame.names, frame.named), notes


def _check_size(name: str, low: float, high: float) -> None:
    if max(-low, high) > _LARGEST:
        raise RiskcardError(
            f"{name!r} holds a number beyond ±{_LARGEST:g}. Correct or blank it.", "limit", [name]
        )
    if 0 < high - low < 1 / _LARGEST:
        raise RiskcardError(
            f"{name!r} varies by less than {1 / _LARGEST:g}. Give it in smaller units.", "limit", [name]
        )


def _text_column(frame: Frame, j: int, weights: Floats, blank_share: float) -> Column | None:
    """None for text with so many levels that it names rows and describes none."""
    name, all_levels, known = frame.names[j], frame.levels[j] or (), ~np.isnan(frame.values[:, j])
    counts = np.bincount(frame.values[known, j].astype(np.int64), weights[known])
    present = np.flatnonzero(counts)
    if len(present) > max(20, known.sum() / 2) and not frame.ordered[j]:
        return None
    if len(present) > MOST_LEVELS:
        raise RiskcardError(
            f"{name!r} has {len(present):,} levels; the limit is {MOST_LEVELS:,}. Group them or ignore it.",
            "limit",
            [name],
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
