"""The doubts that a portfolio's values settle, and the portfolio as it is without each fault."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from riskcard.errors import counted, listing
from riskcard.evaluation.suspects import inputs
from riskcard.evaluation.suspects.follow_up import restating
from riskcard.evaluation.suspects.neighbours import interpolated_rows
from riskcard.messages import Remedy
from riskcard.portfolio.detection import as_input
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.roles import stated_inputs
from riskcard.schema.factors import judged_factors
from riskcard.schema.outcome import NO_OUTCOME
from riskcard.workflows.inquiry import Doubt, Inquiry, as_time

_LOPSIDED = 1.5
_FEWEST_CURRENT = 5  # rows with no outcome, whose blanks then mean something


def sure_doubts(inquiry: Inquiry) -> Iterator[Doubt]:
    """Each is found in the portfolio that the one before it leaves."""
    for find, done in (
        (_interpolated, ", so they are scored but not trained on"),
        (_hindsight, ", and is left out"),
        (_follow_up, ", which is known only afterwards, and is left out"),
        (_counters, ", and is left out"),
        (_client, ", so each one's rows stay in one fold"),
    ):
        if (doubt := find(inquiry)) is not None:
            inquiry = Inquiry.of(doubt.mended.with_notes(doubt.note(done)))
            yield replace(doubt, mended=inquiry.portfolio)


def without_sure_faults(portfolio: Portfolio) -> Portfolio:
    """For work that validates nothing."""
    for doubt in sure_doubts(Inquiry.of(portfolio)):
        portfolio = doubt.mended
    return portfolio


def _removable(portfolio: Portfolio, names: Sequence[str]) -> list[str]:
    """A column stays if the spec makes it an input, or if there is no other."""
    stated = [*stated_inputs(portfolio.stated), *judged_factors(portfolio.spec.factors)]
    free = [name for name in names if name not in stated]
    return free if len(free) < portfolio.inputs.width else []


def _as_inputs(portfolio: Portfolio, names: Sequence[str]) -> Remedy:
    return as_input(*(column for column in portfolio.reading.columns if column.name in names))


def _without(portfolio: Portfolio, names: Sequence[str], kind: str, finding: str) -> Doubt:
    remedy = _as_inputs(portfolio, names)
    return Doubt(kind, (*names,), finding, f"without {listing(names)}", remedy, portfolio.without(names))


def _interpolated(inquiry: Inquiry) -> Doubt | None:
    portfolio, sample = inquiry.portfolio, inquiry.sample
    if "interpolated" in portfolio.spec.validation.skip_challenge:
        return None
    if (rows := interpolated_rows(sample)) is None:
        return None
    mended = replace(portfolio, weights=np.where(rows, 0.0, sample.weights))
    finding = f"{counted(rows.sum(), 'row')} lie between others of their outcome, as oversampling makes them"
    remedy = Remedy("If they are real, keep them", "skip_challenge", "interpolated")
    return Doubt("interpolated", (), finding, "without those rows", remedy, mended)


def without_oversampling(inquiry: Inquiry) -> Portfolio | None:
    """None unless one outcome was copied far more than another. Other copies count as a weight does."""
    sample = inquiry.sample
    values, labels = sample.frame.values[sample.rows], sample.labels[sample.rows]
    telling = [np.nan_to_num(x, nan=np.inf) for x in values.T if not inputs.counts_rows(x)]
    periods = [] if sample.clients.times is None else [np.nan_to_num(sample.clients.times[sample.rows])]
    firsts = np.unique(
        np.column_stack([sample.known_clients, labels, *periods, *telling]), axis=0, return_index=True
    )[1]
    times = [np.sum(labels == k) / np.sum(labels[firsts] == k) for k in np.unique(labels)]
    if max(times) < _LOPSIDED * min(times):
        return None
    weights = sample.weights.copy()
    weights[np.delete(sample.rows, firsts)] = 0.0
    return replace(inquiry.portfolio, weights=weights)


def _hindsight(inquiry: Inquiry) -> Doubt | None:
    portfolio, sample = inquiry.portfolio, inquiry.sample
    signs = {item.name: item.sign for item in inquiry.suspects if item.kind == "hindsight"}
    if (current := portfolio.current).sum() >= _FEWEST_CURRENT:
        blank = np.isnan(sample.frame.values)
        late = blank[current].all(axis=0) & (blank[sample.labels != NO_OUTCOME].mean(axis=0) < 0.5)
        sign = "it is blank in every row that has no outcome yet"
        signs |= {sample.frame.names[j]: sign for j in np.flatnonzero(late)}
    if not (names := _removable(portfolio, [*signs])):
        return None
    following = [name for name in portfolio.with_derived(names) if name not in names]
    signs |= dict.fromkeys(following, "it is derived from such a column")
    names = _removable(portfolio, [*names, *following]) or names
    finding = "; ".join(f"{name!r} may leak the outcome, since {signs[name]}" for name in names)
    return _without(portfolio, names, "hindsight", finding)


def _follow_up(inquiry: Inquiry) -> Doubt | None:
    portfolio, times = inquiry.portfolio, inquiry.sample.times
    if times is not None and inquiry.ended is not None:
        found = [*restating(inquiry.cases, inquiry.ended, times)]
    else:
        found = [name for name, sure in inquiry.possible_times if sure]
    if not (names := _removable(portfolio, found)):
        return None
    finding = f"{listing(names)} {'look' if len(names) > 1 else 'looks'} like how long each row was followed"
    doubt = _without(portfolio, names, "follow_up_input", finding)
    return doubt if portfolio.spec.timed else replace(doubt, remedy=as_time(names[0]))


def _counters(inquiry: Inquiry) -> Doubt | None:
    frame = inquiry.sample.frame
    found = [
        name
        for j, name in enumerate(frame.names)
        if not frame.levels[j]
        and inputs.counts_rows(frame.values[:, j])
        and inputs.follows_order(inquiry.cases, j)
    ]
    if not (names := _removable(inquiry.portfolio, found)):
        return None
    finding = f"{listing(names)} only counts the rows, whose order follows the outcome"
    return _without(inquiry.portfolio, names, "counter", finding)


def _client(inquiry: Inquiry) -> Doubt | None:
    portfolio, found = inquiry.portfolio, next(iter(inquiry.client_columns), None)
    if found is None or not found.sure:
        return None
    name = found.name
    if name in portfolio.dates:
        mended, remedy = inquiry.held_by(name), Remedy("If it does not, say so", "ignore", [name])
    elif _removable(portfolio, [name]):
        mended = portfolio.with_clients_from(name) if found.is_label else inquiry.held_by(name)
        remedy = replace(_as_inputs(portfolio, [name]), purpose="If it is an ordinary input, say so")
    else:
        return None
    verb = "names" if found.is_label else "marks out"
    finding = f"{name!r} {verb} {found.levels:,} clients, whose rows are alike"
    return Doubt("client", (name,), finding, f"with the rows of each {name!r} held together", remedy, mended)
