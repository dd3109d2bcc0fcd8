"""The bins that a user sets: cuts for a number, or groups of levels for text."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from itertools import pairwise
from typing import Any

import numpy as np

from riskcard.core.points import edge
from riskcard.errors import RiskcardError, listing
from riskcard.messages import Note
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Column, Schema
from riskcard.schema.frame import level_positions
from riskcard.schema.text import as_text
from riskcard.schema.units import DATE, DURATION

MOST_BINS = 50
_CUTS = {DATE: "dates, such as 2024-01-01", DURATION: "numbers of days, or times such as 0:05:00"}

Layout = tuple[tuple[float, ...], tuple[int, ...]]  # cuts and groups, as in `Binned`


def given_bins(bins: Any, schema: Schema, signs: Floats, notes: list[Note]) -> dict[int, Layout]:
    """By the input's position. A column that is not in use, as can happen in one fold, is passed over."""
    if not isinstance(bins, Mapping | None):
        raise RiskcardError(f"bins must be a dict of each input's cuts, not {bins!r}.")
    found: dict[int, Layout] = {}
    for name, entry in (bins or {}).items():
        if (j := schema.position(name)) is None:
            continue
        column, entries = schema.columns[j], _as_list(entry)
        if len(entries) >= MOST_BINS:
            raise RiskcardError(f"{name!r} has over the limit of {MOST_BINS} bins.", "limit", [column.name])
        if column.levels:
            found[j] = (), _groups(column, entries, bool(signs[j]), notes)
        else:
            found[j] = _cuts(column, entries, notes), ()
    return found


def _as_list(entry: Any) -> list[Any]:
    entry = entry.tolist() if hasattr(entry, "tolist") else entry
    return list(entry) if isinstance(entry, Sequence | set) and not isinstance(entry, str) else [entry]


def _refusal(column: Column, wanted: str) -> RiskcardError:
    return RiskcardError(f"The bins of {column.name!r} must be {wanted}.", "spec", [column.name])


def _cuts(column: Column, entries: list[Any], notes: list[Note]) -> tuple[float, ...]:
    wanted = _CUTS.get(column.unit, "numbers, such as [25, 40, 60]")
    try:
        cuts = sorted({_cut(column, entry) for entry in entries})
    except (TypeError, ValueError, OverflowError):
        raise _refusal(column, f"cuts at {wanted}, not {entries!r:.80}") from None
    if any(np.isnan(cuts)) or any(edge(high) <= low for low, high in pairwise(cuts)):
        raise _refusal(column, "cuts that can be told apart")
    cuts = [cut for cut in cuts if np.isfinite(cut)]  # some libraries want the open ends spelt out
    if outside := [cut for cut in cuts if not column.low < edge(cut) <= column.high]:
        text = (
            f"No training row lies beyond {listing(map(column.show, outside))} in the bins of "
            f"{column.name!r}, which runs from {column.show(column.low)} to {column.show(column.high)}. "
            "An empty bin gets the points of its neighbour."
        )
        notes.append(Note(text, "empty_bin", [column.name]))
    return tuple(cuts)


def _cut(column: Column, entry: Any) -> float:
    if column.unit == DATE:
        moment = datetime.fromisoformat(entry.isoformat() if isinstance(entry, date) else entry)
        return (moment.replace(tzinfo=None) - datetime(1970, 1, 1)).total_seconds() / 86_400
    if isinstance(entry, str) and column.unit == DURATION and ":" in entry:
        hours, minutes, seconds = map(float, entry.split(":"))
        return (3600 * hours + 60 * minutes + seconds) / 86_400
    if isinstance(entry, str) and entry.endswith("%") and (column.unit == "%" or abs(column.typical) <= 1):
        return float(f"{entry[:-1].strip()}e-2")
    return float(entry) + 0.0


def _groups(column: Column, entries: list[Any], directed: bool, notes: list[Note]) -> tuple[int, ...]:
    """Levels that no group names share one more bin. Bins are numbered as their first levels come."""
    groups, absent = [-1] * len(column.levels), []
    for k, entry in enumerate(entries):
        names = [*map(as_text, _as_list(entry))]
        for name, i in zip(
            names, level_positions(names, column.levels, column.kind == "ordered"), strict=True
        ):
            if not i >= 0:
                absent.append(name)
            elif groups[int(i)] not in (-1, k):
                raise _refusal(column, f"groups that share no level, but {name!r} is in two")
            else:
                groups[int(i)] = k
    if (
        entries
        and max(groups) < 0
        and not any(isinstance(entry, str | list | tuple | set) for entry in entries)
    ):
        raise _refusal(column, f"groups of its levels, since it holds text: {listing(column.levels)}")
    if absent:
        text = (
            f"The bins of {column.name!r} name {listing(absent)}, which no training row has. "
            f"Its levels are {listing(column.levels)}, and any other gets the average points."
        )
        notes.append(Note(text, "empty_bin", [column.name]))
    numbers = {k: number for number, k in enumerate(dict.fromkeys(groups))}
    groups = [numbers[k] for k in groups]
    if directed and groups != sorted(groups):
        raise _refusal(column, "groups of adjoining levels, for its direction to hold")
    return tuple(groups)
