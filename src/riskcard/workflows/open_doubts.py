"""The doubts that a portfolio's values cannot settle. A fall in accuracy, or else the user, must."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from riskcard.core.fitted import FittedModel
from riskcard.errors import listing
from riskcard.evaluation.suspects import inputs
from riskcard.evaluation.suspects.neighbours import similar_rows
from riskcard.evaluation.suspects.times import BIRTH, calendar_values
from riskcard.messages import Note, Remedy
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.roles import stated_inputs
from riskcard.scorecard.influence import swings
from riskcard.workflows.inquiry import Doubt, Inquiry, as_time
from riskcard.workflows.verdict import too_few_events


def similar(inquiry: Inquiry) -> Doubt | None:
    """Near-identical rows, where no column has said whose they are."""
    portfolio = inquiry.portfolio
    if "similar" in portfolio.spec.validation.skip_challenge or inquiry.clients_are_stated:
        return None
    # A client column that the user has made an input overrules this too.
    stated = stated_inputs(portfolio.stated)
    if any(found.sure and found.name in stated for found in inquiry.client_columns):
        return None
    if (groups := similar_rows(inquiry.sample)) is None:
        return None
    remedy = Remedy("If they are separate clients, say so", "skip_challenge", "similar")
    finding = "many rows are nearly the same as others, as one client's are"
    test = "with near-identical rows held together"
    return Doubt("similar", (), finding, test, remedy, portfolio.grouped(groups))


def open_doubts(inquiry: Inquiry) -> Iterator[Doubt]:
    """Of clients and of leaks. A type in the spec has settled it."""
    portfolio, settled = inquiry.portfolio, inquiry.portfolio.stated.types
    found = next((found for found in inquiry.client_columns if found.name not in settled), None)
    if found is not None and (found.sure or found.is_label):
        name = found.name
        finding, test = f"{name!r} may name clients", f"with the rows of each {name!r} held together"
        remedy = Remedy("If it does, say so", "id" if portfolio.spec.id is None else "group", name)
        yield Doubt("possible_client", (name,), finding, test, remedy, inquiry.held_by(name))
    if signs := {item.name: item.sign for item in inquiry.suspects if item.name not in settled}:
        yield _possible_leak(portfolio, signs)


def too_good(portfolio: Portfolio, fitted: FittedModel) -> Doubt | None:
    """For a result that is all but perfect: its chief input may leak along with another."""
    if len(names := fitted.schema.names) < 2:
        return None
    moves = swings(fitted, fitted.encode(portfolio.frame), [[j] for j in range(len(names))])
    if (name := names[int(moves.argmax())]) in portfolio.stated.types:
        return None
    return _possible_leak(portfolio, {name: "with it the model is all but perfect"})


def _possible_leak(portfolio: Portfolio, signs: dict[str, str]) -> Doubt:
    finding = "; ".join(f"{name!r} may leak the outcome, since {sign}" for name, sign in signs.items())
    purpose = f"If {'it is' if len(signs) == 1 else 'they are'} known only afterwards, say so"
    # A column of blanks is left out of each fit, and factors and statements can still name it.
    blanks = dict.fromkeys(portfolio.with_derived(signs), pl.lit(None, pl.Float64))
    mended = replace(portfolio, inputs=portfolio.inputs.with_columns(**blanks))
    remedy = Remedy(purpose, "ignore", [*signs])
    return Doubt("possible_leak", (*signs,), finding, f"without {listing(signs)}", remedy, mended)


def possible_periods(inquiry: Inquiry) -> Iterator[Doubt]:
    """Dates and years that the outcome follows. Each may be a row's period, or only when a client joined."""
    portfolio, frame = inquiry.portfolio, inquiry.portfolio.frame
    if portfolio.periods is not None or too_few_events(inquiry.sample, 0):
        return
    free = [j for j, name in enumerate(frame.names) if name not in portfolio.stated.types]
    for name, values in (
        {**portfolio.dates} | {frame.names[j]: calendar_values(frame, j) for j in free}
    ).items():
        if values is None or np.isnan(values).mean() >= 0.25 or BIRTH.search(name):
            continue
        if inputs.follows_order(inquiry.cases.with_columns({name: values}), -1):
            dated = replace(
                portfolio, periods=values, spec=portfolio.spec.model_copy(update={"knowledge": ()})
            )
            finding = f"the outcome follows {name!r}, which may be the period"
            remedy = Remedy("If it says when each row was recorded, say so", "period", name)
            yield Doubt("possible_period", (name,), finding, f"forward in time by {name!r}", remedy, dated)


def possible_follow_up(inquiry: Inquiry) -> list[Note]:
    """Such as a tenure, which is an honest input if it was taken before the outcome's period began."""
    if not (names := [name for name, _ in inquiry.possible_times]):
        return []
    text = (
        f"{listing(names, joint='or')} may be how long each row was followed, "
        "which is no honest input unless it was known beforehand."
    )
    return [Note(text, "possible_time", names, as_time(names[0]))]


def overruled(inquiry: Inquiry) -> list[Note]:
    """A type in the spec is obeyed. But `init` writes one for every column, so it may have had no thought."""
    signs = {item.name: f"may leak the outcome, since {item.sign}" for item in inquiry.suspects}
    signs |= {found.name: "may name clients" for found in inquiry.client_columns if found.sure}
    ending = "It stays an input, since the spec gives it a type."
    return [
        Note(f"{name!r} {sign}. {ending}", "overruled", [name], level="warning")
        for name, sign in signs.items()
        if name in inquiry.portfolio.stated.types
    ]
