"""How a panel's outcome was read and what the risk means, in words."""

from typing import Any

import numpy as np

from riskcard.errors import counted
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Floats
from riskcard.portfolio.panel import Panel
from riskcard.schema.spec import Spec
from riskcard.schema.text import TRUTHS, text_key
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import PanelReading

_LAYOUTS = {
    "date": "each client's end date",
    "status": "each client's status today, with the event on its last row",
    "flag": "an end, marked in its period",
    "written": "an event that may recur",
}
_GAP_THAT_MATTERS = 0.015  # in the mean risk


def event_words(spec: Spec, event: Any, dated: bool) -> str:
    """A yes or a 1 needs no naming."""
    if dated:
        return f"{spec.target!r} falls"
    if TRUTHS.get(text_key(event)) and not spec.also_event:
        return f"{spec.target!r} happens"
    return f"{spec.target!r} becomes {' or '.join(map(repr, (event, *spec.also_event)))}"


def meaning(reading: PanelReading, spec: Spec, event: Any) -> str:
    what = event_words(spec, event, reading.layout == "date")
    several = f"{reading.horizon:,} {reading.unit}s, the row's own included"
    span = several if reading.horizon > 1 else f"one {reading.unit}"
    return f"The risk is the chance that {what} within {span}."


def note_reading(
    panel: Panel, table: RawTable, spec: Spec, event: Any, latest: str | None, notes: Notes, usual: bool
) -> None:
    """`usual` is for a reading that can surprise nobody, as when a saved model's is used again."""
    steps, reading, target = panel.steps, panel.reading, str(spec.target)
    unfinished, remedy = panel.judged and panel.closed < 0, None
    facts = []
    if unfinished:
        facts.append(f"{latest} looks unfinished, so it is current")
        remedy = Remedy("If it is over, say so", "last_period", "finished")
    elif panel.judged and (reading.layout in ("date", "status") or not panel.events[steps.step == 0].any()):
        facts.append(f"{latest} counts as finished")
        remedy = Remedy("If it is not over yet, say so", "last_period", "unfinished")
    if reading.layout == "status" and spec.outcome_as is None and (unfinished or remedy is None):
        remedy = Remedy("If it is each row's own outcome, say so", "outcome_as", "written")
    if after := int(panel.after_end.sum()):
        facts.append(f"{counted(after, 'row')} after an end: only scored")
    if vanished := steps.clients(panel.vanished):
        facts.append(f"{counted(vanished, 'client')} vanished with no event: counted while there")
    if partial := int((panel.follow_up.weights(reading.horizon) < 1).sum()):
        facts.append(f"{counted(partial, 'row')} followed for less than the horizon: counted in part")
    text = f"{'; '.join([f'Read {target!r} as {_LAYOUTS[reading.layout]}', *facts])}."
    plain = (usual and not unfinished) or (reading.is_per_row and not (remedy or after))
    text += f" {meaning(reading, spec, event)}"
    notes.add(Note(text, "panel", [target], None if usual else remedy, "detail" if plain else "change"))
    notes.add_lines(
        Note(f"With no {spec.period!r}, a row is only scored:", "undated_rows", [str(spec.period)]),
        table.lines.filter(panel.undated),
    )
    if panel.late is not None:
        text = (
            f"If {spec.id!r} changes at each renewal, some events are false: use an id that lasts. "
            f"{target!r} is long after the client's last row, which gets the event, on"
        )
        notes.add_lines(Note(text, "late_ends", [target], level="warning"), table.lines.filter(panel.late))


def note_horizon(panel: Panel, weights: Floats | None, spec: Spec, notes: Notes) -> None:
    """What a horizon of several periods may spoil."""
    follow_up, horizon = panel.follow_up, panel.reading.horizon
    if horizon == 1:
        return
    if spec.validation.scheme == "forward":
        text = "Going forward, a client's earlier rows train on events that are then tested, which flatters."
        remedy = Remedy("Test on unseen clients", "scheme", "repeated")
        notes.add(Note(text, "overlapping_horizons", [str(spec.target)], remedy, "warning"))
    # Counting rows in part is close to a life table, until most are cut short and the risk is high.
    own = np.where(follow_up.periods > 0, 1.0 if weights is None else weights, 0.0)
    mean = np.average(follow_up.within(horizon), weights=own * follow_up.weights(horizon))
    risk = follow_up.life_table_risk(horizon, own)
    if spec.base_rate is None and abs(risk - mean) > _GAP_THAT_MATTERS and 0.001 < risk < 0.999:
        text = (
            f"Few rows were followed for the whole horizon, so the risks average {mean:.1%} "
            f"where a life table gives {risk:.1%}."
        )
        remedy = Remedy("Shorten the horizon, or match the life table", "base_rate", round(risk, 3))
        notes.add(Note(text, "long_horizon", [str(spec.target)], remedy, "warning"))
