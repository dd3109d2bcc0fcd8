"""Learning a schema from training rows, leaving out columns that can add nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from riskcard.errors import RiskcardError, listing
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Floats, plain
from riskcard.schema.codes import CANDIDATES, find_codes
from riskcard.schema.columns import Column, Schema, column_position
from riskcard.schema.copies import find_copies
from riskcard.schema.frame import Frame
from riskcard.schema.medians import column_medians
from riskcard.schema.moments import column_moments
from riskcard.schema.text import loose_key

MOST_LEVELS = 1_000
# A longer column's median is only shown, and comes from evenly spaced rows, unless it fills blanks.
_MEDIAN_ROWS = 10_000
_LARGEST = 1e150  # squares of larger numbers overflow, and those of their inverses vanish


def learn_schema(
    frame: Frame, weights: Floats, prefer: Sequence[str] = (), codes: Any = None, keep_codes: bool = False
) -> tuple[Schema, list[Note]]:
    """The schema and notes on what it omits. Of two copies, the first in `prefer` stays, else the first.

    `codes` are the special codes that the user states, by column. They count as blank unless `keep_codes`.
    """
    values, total, step = frame.values, float(weights.sum()), -(-len(frame) // _MEDIAN_ROWS)
    medians, moments = _describe(values, weights, step)
    special, notes = _special_codes(frame, weights, moments, codes, keep_codes)
    if special:
        values = values.copy()
        for j, own in special.items():
            values[np.isin(values[:, j], own), j] = np.nan
        medians, moments = _describe(values, weights, step)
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
            if name in frame.units:
                columns[j] = replace(columns[j], unit=frame.units[name][0], limits=frame.units[name][1])
            if name in frame.derived:
                columns[j] = replace(columns[j], derived=True)
            if j in special:
                columns[j] = _with_codes(columns[j], special[j], frame.values[:, j], weights, keep_codes)
        elif column := _text_column(frame, j, weights, blank / total):
            columns[j] = column
        else:
            names_clients.append(name)
    notes += frame.notes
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


def _describe(values: Floats, weights: Floats, step: int) -> tuple[Floats, Floats]:
    medians = column_medians(plain(values[::step]), plain(weights[::step]))
    return medians, column_moments(values, weights, np.where(np.isnan(medians), 0.0, medians))


def _special_codes(
    frame: Frame, weights: Floats, moments: Floats, stated: Any, keep: bool
) -> tuple[dict[int, tuple[float, ...]], list[Note]]:
    """Those stated for a column and no others, or else those that stand apart from its values."""
    given, notes = _stated_codes(frame, stated), []
    given |= {frame.names.index(name): () for name in frame.derived}
    for j, (low, high) in enumerate(moments[:2].T.tolist()):
        if j in given or frame.levels[j] is not None or not (low in CANDIDATES or high in CANDIDATES):
            continue
        if found := find_codes(frame.values[:, j], weights):
            given[j], name = found, frame.names[j]
            fate = "each has a value of its own" if keep else "each counts as blank"
            listed = ", ".join(f"{code:.12g}" for code in found)
            text = f"Read {listed} in {name!r} as special codes, not amounts: {fate}."
            notes.append(
                Note(
                    text, "special_codes", [name], Remedy("If they are amounts, say so", "codes", {name: []})
                )
            )
    return {j: own for j, own in given.items() if own}, notes


def _stated_codes(frame: Frame, stated: Any) -> dict[int, tuple[float, ...]]:
    try:
        entries = {
            name: tuple(np.unique(np.array(own, dtype=np.float64)).tolist())
            for name, own in (stated or {}).items()
        }
    except (AttributeError, TypeError, ValueError):
        raise RiskcardError(
            f"codes must be a dict with a list of numbers for each input, not {stated!r}."
        ) from None
    given = {column_position(name, frame.names): own for name, own in entries.items()}
    for j, own in given.items():
        if own and (frame.levels[j] is not None or not np.isfinite(own).all()):
            name = frame.names[j]
            raise RiskcardError(
                f"Only numbers can be codes, and only in a column of numbers; see {name!r}.", "spec", [name]
            )
    return given


def _with_codes(
    column: Column, codes: tuple[float, ...], values: Floats, weights: Floats, keep: bool
) -> Column:
    """A code that no training row has can only count as blank."""
    shares = {code: float(weights[values == code].sum() / weights.sum()) for code in codes if keep}
    own = {code: share for code, share in shares.items() if share}
    blank = float(weights[np.isnan(values)].sum() / weights.sum()) if keep else column.blank_share
    rest = tuple(code for code in codes if code not in own)
    return replace(
        column, blank_share=blank, codes=tuple(own), code_shares=tuple(own.values()), blank_codes=rest
    )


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
