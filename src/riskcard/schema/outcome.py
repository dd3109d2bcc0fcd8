"""The outcome column: its classes, and which of them is the event."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.errors import RiskcardError, listing, unknown
from riskcard.messages import Remedy
from riskcard.numerics.arrays import Flags, Floats, Ints, plain
from riskcard.schema.frame import as_column
from riskcard.schema.text import TRUTHS, is_blank, no_and_yes, text_key

NO_OUTCOME = -1  # the label of a current client, who is scored but not trained on
SAY_EVENT = Remedy("Say which is the event, whose risk you want,", "event")


def code_outcome(outcome: Any, rows: int | None = None) -> tuple[NDArray[Any], Ints]:
    """The sorted classes, and each row's position among them or NO_OUTCOME."""
    cells = as_column("y", outcome, rows)
    if cells.dtype.kind in "biuf":
        return _classes(cells, cells == cells, np.ones(len(cells)))
    # Each spelling is read once, however many rows have it.
    listed = cells.tolist()
    places = {cell: k for k, cell in enumerate(dict.fromkeys(listed))}
    place = np.fromiter(map(places.__getitem__, listed), np.int64, len(listed))
    known = np.array([not is_blank(cell) for cell in places], dtype=np.bool_)
    classes, labels = _classes(np.fromiter(places, object, len(places)), known, np.bincount(place))
    return classes, labels[place]


def _classes(cells: NDArray[Any], known: Flags, rows: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """`rows` says how many each cell stands for."""
    labels = np.full(len(cells), NO_OUTCOME, dtype=np.int64)
    found = np.array(cells[known].tolist()) if cells.dtype == object else cells[known]
    if not known.any():
        raise RiskcardError("No row has an outcome: Input y contains NaN only, or is empty.", "no_outcome")
    if found.dtype.kind == "f" and np.isinf(found).any():
        raise RiskcardError("Input y contains infinity, which is no outcome.", "bad_outcome")
    if found.dtype.kind == "c" or (found.dtype.kind == "f" and (found != np.round(found)).any()):
        raise RiskcardError(
            "Unknown label type: the outcome must hold classes, not continuous amounts.", "bad_outcome"
        )
    if found.dtype.kind in "biuf":
        classes = np.unique(found)
        labels[known] = np.searchsorted(classes, found)
        return classes, labels
    # Of `Yes ` and `yes`, the commoner spelling names the class.
    spellings, spelling = np.unique(found, return_inverse=True)
    counts = np.bincount(spelling, rows[known])
    keys: list[Any] = [*map(text_key, spellings)]
    if no_and_yes(keys) and set(keys) <= TRUTHS.keys():
        keys = [TRUTHS[key] for key in keys]
    commonest = {keys[k]: spellings[k] for k in np.argsort(counts, kind="stable")}
    classes = np.array(sorted(commonest.values()))
    labels[known] = classes.searchsorted([commonest[key] for key in keys])[spelling]
    return classes, labels


def find_event(classes: Sequence[Any], event: Any) -> int | None:
    """The event's position among the classes. Unless given, it is 1, true or yes, or else unknown."""
    keys = [text_key(label) for label in classes]
    if event is not None and text_key(event) in keys:
        return keys.index(text_key(event))
    # A lone letter may as well be T for treated, unless the other class is a no.
    yes = [i for i, key in enumerate(keys) if TRUTHS.get(key) and (key != "t" or no_and_yes(keys))]
    # Among codes such as 1 and 2, either could be the event.
    numbered = any(key.isdigit() and key not in ("0", "1") for key in keys)
    usual = yes[0] if len(keys) == 2 and len(yes) == 1 and not numbered else None
    if event is not None and (usual is None or not TRUTHS.get(text_key(event))):
        raise unknown("event", event, classes)
    return usual


def event_needed(classes: Sequence[Any], columns: Sequence[str] = ()) -> RiskcardError:
    return RiskcardError(
        f"{listing(columns) or 'The outcome'} is either {listing(classes, joint='or')}.",
        "event_needed",
        columns,
        SAY_EVENT,
    )


def check_weights(weights: Any, rows: int) -> Floats:
    """One weight per row. A weight of 2 is a row given twice, and 0 a row left out."""
    if weights is None:
        return np.ones(rows)
    cells = as_column("sample_weight", np.full(rows, weights) if np.isscalar(weights) else weights, rows)
    try:
        array = plain(cells)
    except (TypeError, ValueError):
        raise RiskcardError("Every weight must be a number of 0 or more.", "bad_weight") from None
    if (bad := np.flatnonzero(~(np.isfinite(array) & (array >= 0)))).size:
        raise RiskcardError(
            f"Weights must be 0 or more, but row {bad[0] + 1} has {array[bad[0]]}.", "bad_weight"
        )
    if not array.any():
        raise RiskcardError("Every weight is zero; at least one weight must be non-zero.", "bad_weight")
    return array
