"""The outcome column of a file: its spellings, its blanks, and which label is the event."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcard.errors import RiskcardError, listing, suggestion
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Flags
from riskcard.schema.outcome import SAY_EVENT, event_needed, find_event
from riskcard.schema.spec import Spec
from riskcard.schema.text import BLANKS, TRUTHS, WIDER_BLANKS, as_text, no_and_yes, text_key
from riskcard.tables.levels import level_text, recode
from riskcard.tables.notes import Notes, quoted
from riskcard.tables.raw import RawTable
from riskcard.tables.spellings import FAILURE
from riskcard.tables.typed import check_calculated

MOST_CLASSES = 50
_CLEAR_MAJORITY = 0.6
_RARE = 2  # rows; a third label this rare beside two common ones is a slip


def is_known(outcome: NDArray[Any]) -> Flags:
    return np.not_equal(outcome, None)  # type: ignore[call-overload]


def as_meant(table: RawTable, spec: Spec) -> RawTable:
    """With a blank for each outcome that is `pending`, and the event for each that is `also_event`."""
    if spec.target is None or not (spec.pending or spec.also_event):
        return table
    if spec.also_event and spec.event is None:
        raise RiskcardError(
            f"{listing(spec.also_event)} can count as the event only once it has a name.",
            "event_needed",
            [spec.target],
            SAY_EVENT,
        )
    meant: dict[str, str | None] = {text_key(label): as_text(spec.event) for label in spec.also_event}
    meant |= dict.fromkeys(map(text_key, spec.pending))
    cells = recode(table.column(spec.target), lambda text: meant.get(text_key(text), text))
    return replace(table, cells=table.cells.with_columns(cells.alias(spec.target)))


def note_absent_labels(table: RawTable, spec: Spec, notes: Notes) -> None:
    """A slip of the finger would leave those rows as stayers."""
    if not (said := (*spec.pending, *spec.also_event)):
        return
    found = recode(table.column(target := str(spec.target)).unique(), as_text).drop_nulls().sort()
    if absent := [label for label in said if text_key(label) not in set(map(text_key, found))]:
        text = f"{target!r} is never {listing(absent, joint='or')}. {suggestion(absent[0], found)}"
        notes.add(Note(text, "absent_outcome", [target], level="warning"))


def check_event(outcome: NDArray[Any], spec: Spec, notes: Notes) -> None:
    """Under a header such as Renewed, yes is the safe outcome.

    Only that it is the commoner gives that away.
    """
    counts = Counter(outcome[is_known(outcome)].tolist())
    if spec.event is not None or len(counts) != 2 or (found := find_event([*counts], None)) is None:
        return
    event, other = [*counts][found], [*counts][1 - found]
    share, target = counts[event] / counts.total(), str(spec.target)
    text = f"{target!r} is {str(event)!r} in {share:.0%} of the rows, so that may be the safe outcome."
    if share > 0.5 and (spec.capacity is not None or spec.owner is not None):
        text += " A call list would then hold the safest clients."
        raise RiskcardError(text, "event_needed", [target], SAY_EVENT)
    if share >= _CLEAR_MAJORITY:
        remedy = Remedy("If it is, ask for the risk of the other", "event", other)
        notes.add(Note(text, "common_event", [target], remedy, "warning"))


def training_outcome(table: RawTable, target: str, event: Any, notes: Notes) -> tuple[NDArray[Any], Any]:
    """Each row's class or None, and the event as the classes spell it."""
    labels = _labels(table, target, notes)
    counts = Counter(dict(labels.drop_nulls().value_counts().sort(target).rows()))
    _check_classes(counts, labels, table, event)
    classes = sorted(counts)
    if event is not None:
        event = _class_meant(event, classes)
        if event not in classes:
            raise RiskcardError(
                f"The event {event!r} never occurs in {target!r}. {suggestion(event, classes)}",
                "unknown_name",
                [target],
            )
    elif len(classes) == 2 and find_event(classes, None) is None:
        raise event_needed(classes, [target])
    if event is not None and len(classes) > 2:
        rest = [label for label in classes if label != event]
        text = f"The event is {event!r}; {listing(rest, MOST_CLASSES)} together are {_rest(event)!r}."
        remedy = Remedy("If one of them means not known yet, say so", "pending")
        notes.add(Note(text, "merged_classes", [target], remedy))
        remedy = Remedy("If one of them should, say so", "also_event")
        notes.add(Note(f"No outcome but {event!r} counts as the event.", "merged_classes", [target], remedy))
        labels = labels.replace(rest, _rest(event))
    whole = labels.str.contains(r"^(?:0|-?[1-9]\d{0,8})$").all()
    if whole:
        labels, event = labels.cast(pl.Int64), event and int(event)
    return np.array(labels.to_list(), dtype=object), event


def later_outcome(table: RawTable, target: str, classes: Sequence[Any], notes: Notes) -> NDArray[Any]:
    """Outcomes that came in after training, as the model's classes."""
    labels = _labels(table, target, notes)
    by_text = {as_text(label): label for label in classes}
    rest = next((label for label in classes if any(label == _rest(other) for other in classes)), None)
    meant: dict[str | None, Any] = {None: None}
    for label in labels.drop_nulls().unique(maintain_order=True):
        meant[label] = by_text.get(_class_meant(label, [*by_text]), rest)
        if meant[label] is None:
            raise RiskcardError(
                f"{target!r} is {quoted(label)} on {table.place(labels == label)}, but the "
                f"model's outcomes are {listing(classes)}. Correct it, or leave it blank.",
                "bad_outcome",
                [target],
            )
    return np.array([meant[label] for label in labels], dtype=object)


def _rest(event: Any) -> str:
    return f"not {event}"


def _class_meant(label: Any, classes: Sequence[str]) -> str:
    """The class that a label stands for, as `TRUE` does for `yes`; or else the label."""
    key = text_key(level_text(as_text(label), ()))
    if same := [name for name in classes if text_key(name) == key]:
        return same[0]
    if key in TRUTHS and no_and_yes(classes):
        return next(name for name in classes if TRUTHS.get(text_key(name)) == TRUTHS[key])
    return as_text(label)


def _labels(table: RawTable, target: str, notes: Notes) -> pl.Series:
    """Each class in its commonest spelling."""
    check_calculated(table, target)
    labels = recode(table.column(target), lambda text: level_text(text, BLANKS | {"na", "?", "-", "."}))
    failed = labels.str.contains(FAILURE).fill_null(False)
    notes.add_lines(
        Note(f"{target!r} counts as blank where it is an error:", "unreadable", [target], level="warning"),
        table.lines.filter(failed),
        labels.filter(failed),
    )
    labels = labels.set(failed, None)
    spellings = (
        labels.drop_nulls().value_counts(name="\0").sort("\0", target, descending=[True, False])[target]
    )
    if len(spellings) > 20 * MOST_CLASSES:
        return labels
    is_yes_no = no_and_yes(label for label in spellings if label.lower() not in WIDER_BLANKS - {"none"})
    keys = {label: TRUTHS.get(label.lower()) if is_yes_no else label.lower() for label in spellings}
    commonest: dict[Any, str | None] = {None: None}
    for label, key in keys.items():
        commonest.setdefault(key, label)
    return recode(labels, lambda label: commonest[keys[label]])


def _check_classes(counts: Counter[str], labels: pl.Series, table: RawTable, event: Any) -> None:
    target = labels.name
    if not counts:
        raise RiskcardError(
            f"{target!r} is blank in every row, so there is no outcome to learn from.", "no_outcome", [target]
        )
    if len(counts) == 1:
        blanks = " A blank means not known yet; if it means no, fill it in." * bool(labels.null_count())
        raise RiskcardError(
            f"{target!r} has only one value, {listing(counts)}. A model needs rows of both outcomes.{blanks}",
            "one_class",
            [target],
        )
    amounts = labels.str.contains(r"^-?\d*[.,]\d+$").any() and len(counts) > 5
    if amounts or len(counts) > min(MOST_CLASSES, max(5, counts.total() / 2)):
        raise RiskcardError(
            f"{target!r} has {len(counts):,} different values, such as {listing([*counts][:3])}. "
            f"The outcome must be a class, such as yes or no, with at most {MOST_CLASSES} values.",
            "bad_outcome",
            [target],
        )
    (first, _), (second, rows), *others = counts.most_common()
    if not others or rows <= 2 * _RARE or others[0][1] > _RARE:
        return
    for label, _ in others:
        misspelt = get_close_matches(label.lower(), [first.lower(), second.lower()])
        if event is None or ((misspelt or no_and_yes([first, second])) and text_key(event) != label.lower()):
            raise RiskcardError(
                f"{target!r} is {quoted(label)} on {table.place(labels == label)}, but nearly "
                f"always {listing([first, second], joint='or')}. Correct it, or leave it blank if not known.",
                "bad_outcome",
                [target],
            )
