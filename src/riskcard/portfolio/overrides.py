"""The spec's overrides, checked against the table and pinned to the period from which each holds."""

from dataclasses import replace

from riskcard.errors import RiskcardError, counted, listing, unknown
from riskcard.messages import Note, Remedy
from riskcard.portfolio.by_client import override_places
from riskcard.portfolio.portfolio import Portfolio
from riskcard.schema.periods import unambiguous
from riskcard.schema.spec import Override
from riskcard.schema.spells import Spell
from riskcard.schema.text import match_name


def with_overrides(portfolio: Portfolio) -> Portfolio:
    if not (spec := portfolio.spec).overrides:
        return portfolio
    if portfolio.ids is None:
        raise RiskcardError("Overrides name clients.", "no_id", (), Remedy("Give their column", "id"))
    by_row: dict[int, Override] = {}
    for override in spec.overrides:
        row, pinned = _pinned(override, portfolio)
        if by_row.setdefault(row, pinned) != pinned:
            when = f" from {pinned.period}" * (pinned.period is not None)
            raise RiskcardError(f"{pinned.client!r} has two overrides{when}. Keep one.", "override")
    overrides = tuple(by_row.values())
    places = override_places(overrides, portfolio.clients)
    portfolio = replace(portfolio, spec=spec.model_copy(update={"overrides": overrides}), overridden=places)
    there = portfolio.current if portfolio.times is None else portfolio.current | portfolio.times.ongoing
    live = set(portfolio.clients.codes[there].tolist())
    if gone := [own.client for row, own in by_row.items() if portfolio.clients.codes[row] not in live]:
        text = f"{counted(len(gone), 'override')} can reach no current client: {listing(gone)}."
        portfolio = portfolio.with_notes(Note(text, "past_overrides"))
    return portfolio


def _pinned(override: Override, portfolio: Portfolio) -> tuple[int, Override]:
    """Its first row, and itself with the client, the band and the period spelt as they are elsewhere."""
    clients, names, order = portfolio.clients, portfolio.spec.bands.names, portfolio.reading.date_order
    if (band := match_name(override.band, names)) is None:
        raise unknown("band", override.band, names).within(f"The override of {override.client!r}")
    period = unambiguous(override.period, order) if order else override.period
    row = int(clients.rows_of(override.client, period, "An override").max())
    spell = Spell.at(clients, row, band)
    return row, Override(client=spell.client, band=band, reason=override.reason, period=spell.since)
