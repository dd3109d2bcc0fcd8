"""Whether accuracy and the risks given held from one period to the next."""

from dataclasses import replace

import numpy as np

from riskcard.errors import listing
from riskcard.evaluation.contrast import risk_shift
from riskcard.evaluation.gaps import clear_level, compare_groups
from riskcard.evaluation.groups import GroupFigures
from riskcard.numerics.arrays import Flags
from riskcard.report.dossier.blocks import Block, Prompt, Section, Sheet, number, ranged, share
from riskcard.report.dossier.subject import Event, Subject
from riskcard.schema.text import as_text
from riskcard.scorecard.bands import percent

_TITLE = "Stability by period"
_MOST_PERIODS, _ROWS_A_PERIOD = 12, 30
_PROMPT = Prompt(["How the model will be monitored, by whom, and what would prompt a new fit."])


def stability_section(subject: Subject) -> Section:
    if len(periods := _periods(subject)) < 2:
        lack = (
            "no column gives the period"
            if subject.portfolio.periods is None
            else "only one period was validated"
        )
        text = f"Not measured: {lack}."
        return Section(_TITLE, text, [f"{text} Nothing here shows that the model holds over time.", _PROMPT])
    events = [_weighed(subject, event, periods) for event in subject.events]
    compared = [compare_groups(event.held, periods, ["observed"]) for event in events]
    level = clear_level([item for items in compared for item in items])
    apart = [item for items in compared for item in items if item.p_value < level]
    if apart and len(subject.events) > 1:
        finding = (
            f"Calibration was clearly different in {listing(dict.fromkeys(item.group for item in apart))}."
        )
    elif apart:
        sides = [
            f"too {word} in {listing(names)}"
            for word, sign in (("low", 1), ("high", -1))
            if (names := [item.group for item in apart if sign * (item.own - item.rest) > 0])
        ]
        finding = f"Against other times, the risks were clearly {', and '.join(sides)}."
    elif any(compared):
        finding = f"Calibration does not clearly differ among {len(periods)} stretches of time."
    else:
        finding = "Each period has too few to tell."
    mixed = (
        " The folds mix the periods, so this is no test of forecasting: the forward challenge is."
        if subject.validation.scheme != "forward"
        else " Each was scored by a model of earlier periods only."
    )
    blocks: list[Block] = [
        finding + mixed,
        *(_sheet(subject, event, periods) for event in events),
        _PROMPT,
    ]
    return Section(_TITLE, finding, blocks, bool(apart))


def _periods(subject: Subject) -> dict[str, Flags]:
    """The validated rows of each, in time order. Where they are many or thin, neighbours are joined."""
    held = subject.validation.held_out
    labels, times = subject.portfolio.periods, subject.portfolio.clients.times
    if labels is None or times is None:
        return {}
    times = np.where(held.weights > 0, times[held.rows], np.nan)
    dated = np.flatnonzero(~np.isnan(times))
    starts, firsts, sizes = np.unique(times[dated], return_index=True, return_counts=True)
    count = int(np.clip(len(dated) // _ROWS_A_PERIOD, 2, _MOST_PERIODS))
    blocks = (
        np.arange(len(starts)) if len(starts) <= count else (sizes.cumsum() - sizes / 2) * count // len(dated)
    )
    found = {}
    for block in np.unique(blocks):
        first, last = np.flatnonzero(blocks == block)[[0, -1]]
        names = dict.fromkeys(as_text(labels[held.rows[dated[firsts[k]]]]) for k in (first, last))
        found[" to ".join(names)] = (times >= starts[first]) & (times <= starts[last])
    return found


def _weighed(subject: Subject, event: Event, periods: dict[str, Flags]) -> Event:
    """Later periods have been followed for less long."""
    times = subject.portfolio.clients.times
    assert times is not None
    starts = [times[event.held.rows[chosen]].min() for chosen in periods.values()]
    blocks = np.searchsorted(starts[1:], times, side="right")
    return replace(event, held=event.held.weighed_within(blocks), ranked=event.ranked.weighed_within(blocks))


def _sheet(subject: Subject, event: Event, periods: dict[str, Flags]) -> Sheet:
    rows = []
    for name, chosen in periods.items():
        own, shift = GroupFigures.of(event.held, event.ranked, chosen), risk_shift(event.held, chosen)
        psi, chance = (None, None) if shift is None else (shift.index, shift.chance_index)
        index = number(psi, ".2f"), number(chance, ".2f", "")
        rows.append(
            (
                name,
                number(own.rows),
                number(own.predicted, percent),
                share(own.observed),
                ranged(own.auc),
                *index,
            )
        )
    header = {
        "period": "Period",
        "rows": "Rows",
        "predicted": "Mean risk",
        "observed": "Had the event",
        "auc": "AUC",
        "psi": "PSI",
        "psi_by_chance": "By chance",
    }
    caption = (
        "PSI is the population stability index of the period's risks against all the others'. Beside it is "
        "what it reads on average, for so many clients, when nothing has moved."
    )
    return Sheet(
        "periods",
        f"Validated figures by period{subject.of_event(event)}",
        caption,
        header,
        rows,
        {"outcome": event.name},
    )
