"""What a panel's values show of how its two-class outcome is laid out."""

import numpy as np
from scipy.special import bdtr

from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Flags
from riskcard.portfolio.steps import Steps
from riskcard.schema.spec import Layout

_CHANCE = 0.01
_FEWEST = 3  # clients, to show a pattern
_FEWEST_LASTING = 10  # clients whose event never clears, since a slow condition may last too


def find_layout(steps: Steps, events: Flags, known: Flags) -> Layout:
    """Only where the event plainly stops a client's rows is it taken for an end."""
    if steps.shared and not _followed(steps, events).any() and _rows_stop(steps, events, known):
        return "flag"
    if steps.shared and _is_constant(steps, events, known) and _leavers_are_gone(steps, events, known):
        return "status"
    return "written"


def layout_doubt(steps: Steps, events: Flags, known: Flags, target: str) -> Note | None:
    """For an outcome that is read as written, though it may mark an end."""
    followed = _followed(steps, events)
    again = steps.clients(events & (steps.step < steps.last(events)))
    cleared = known & ~events & (steps.step > steps.first(events))
    if again >= _FEWEST and _is_constant(steps, events, known):
        finding = "is the same on all of a client's rows"
        remedy = Remedy("If it tells whether the client has left since, say so", "outcome_as", "status")
    elif again >= _FEWEST_LASTING and not cleared.any():
        finding = "never changes back after an event"
        remedy = Remedy("If the first event ends the client, say so", "outcome_as", "flag")
    elif 10 * steps.clients(followed) <= steps.clients(events) and _rows_stop(
        steps, events & ~followed, known & ~followed
    ):
        finding = "nearly always has its event on a client's last row"
        remedy = Remedy("If the first event ends the client, say so", "outcome_as", "flag")
    else:
        return None
    text = f"{target!r} {finding}. It was read as written: each row's own outcome."
    return Note(text, "possible_end", [target], remedy)


def _followed(steps: Steps, events: Flags) -> Flags:
    return events & (steps.step < steps.final)


def _is_constant(steps: Steps, events: Flags, known: Flags) -> bool:
    return not np.isin(steps.codes[known & ~events], steps.codes[events]).any()


def _rows_stop(steps: Steps, events: Flags, known: Flags) -> bool:
    """Whether so many events would not all come last by chance, given how often other rows do."""
    early = known & (steps.step < 0)
    if (ended := steps.clients(early & events)) < _FEWEST or not (others := early & ~events).any():
        return False
    stopping = float(np.mean(steps.step[others] == steps.final[others]))
    return stopping < 0.5 and stopping**ended < _CHANCE


def _leavers_are_gone(steps: Steps, events: Flags, known: Flags) -> bool:
    """Whether most of the others reach the latest period, and clearly fewer of those with the event."""
    there, others = steps.final == 0, known & ~events
    leavers, left_there = steps.clients(events), steps.clients(events & there)
    share = steps.clients(others & there) / (steps.clients(others) + 1)
    return share >= 0.5 and 2 * left_there <= share * leavers and bdtr(left_there, leavers, share) < _CHANCE
