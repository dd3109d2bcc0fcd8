"""The horizon for follow-up times, and what the risk then means, in words."""

import re
from typing import Any

from riskcard.errors import counted
from riskcard.messages import Note, Remedy
from riskcard.portfolio.header_words import header_words
from riskcard.portfolio.panel_notes import event_words
from riskcard.schema.spec import Spec
from riskcard.schema.survival import ROUND_DAYS, ROUND_MONTHS, Survival
from riskcard.tables.notes import Notes

_FEW_LEFT = 10
_UNIT = re.compile(r"(?<![a-z])(day|week|month|year)s?(?![a-z])")


def time_unit(spec: Spec, written: str) -> str:
    """What the cells say, or else the header. It only words the horizon and helps to round it."""
    named = _UNIT.search(header_words(spec.time or ""))
    return written or (f"{named[1]}s" if named else "")


def round_horizons(unit: str) -> tuple[float, ...]:
    return {"days": ROUND_DAYS, "months": ROUND_MONTHS}.get(unit, ())


def timed_meaning(spec: Spec, unit: str, event: Any, dated: bool) -> str:
    what = event_words(spec, event, dated)
    if not unit:
        return f"The risk is the chance that {what} by the time {spec.time!r} reaches {spec.horizon:,g}."
    span = f"{spec.horizon:,g} {unit.removesuffix('s') if spec.horizon == 1 else unit}"
    start = repr(spec.start) if spec.start else "the start"
    return f"The risk is the chance that {what} within {span} of {start}."


def note_follow_up(survival: Survival, spec: Spec, meaning: str, chosen: bool, notes: Notes) -> None:
    names, counts = [name for name in (spec.start, spec.time) if name], survival.weights > 0
    happened, survived = int((survival.happened & counts).sum()), int((survival.survived & counts).sum())
    text = (
        f"{meaning} Of {counted(counts.sum(), 'row')}, {happened:,} had the event by then, "
        f"{survived:,} did not, and {counts.sum() - happened - survived:,} were censored sooner and count "
        f"for as long as they were followed. Kaplan-Meier gives {survival.risk:.1%}."
    )
    remedy = Remedy("That horizon is a round one near the median event. Choose another", "horizon")
    notes.add(Note(text, "follow_up", names, remedy if chosen else None))
    if survived < _FEW_LEFT:
        text = (
            f"The horizon is outlasted by only {counted(survived, 'row')}, so the figures rest on very few."
        )
        notes.add(Note(text, "long_horizon", names, Remedy("Shorten it", "horizon"), "warning"))
