"""What a portfolio's values give cause to doubt, and the portfolio as it would be without each fault."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from riskcard.core.fitted import FittedModel
from riskcard.errors import counted, listing
from riskcard.evaluation.sample import Sample, guarded
from riskcard.evaluation.suspects import inputs
from riskcard.evaluation.suspects.cases import Cases
from riskcard.evaluation.suspects.clients import ClientColumn, client_columns
from riskcard.evaluation.suspects.follow_up import possible_times, restating
from riskcard.evaluation.suspects.neighbours import interpolated_rows, similar_rows
from riskcard.evaluation.suspects.times import BIRTH, calendar_values
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Flags
from riskcard.portfolio.detection import as_input
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.roles import stated_inputs
from riskcard.schema.factors import judged_factors
from riskcard.schema.knowledge import Clients
from riskcard.schema.outcome import NO_OUTCOME, find_event
from riskcard.scorecard.influence import swings
from riskcard.workflows.verdict import too_few_events

_LOPSIDED = 1.5
_FEWEST_CURRENT = 5  # rows with no outcome, whose blanks then mean something


@dataclass(frozen=True, eq=False)
class Doubt:
    kind: str
    columns: tuple[str, ...]
    finding: str  # a clause: "'Obs' only counts the rows"
    test: str  # a phrase: "without 'Obs'"
    remedy: Remedy  # that overrules a sure doubt, or settles an open one
    mended: Portfolio

    def note(self, ending: str = "") -> Note:
        text = f"{self.finding[0].upper()}{self.finding[1:]}{ending}."
        return Note(text, self.kind, self.columns, self.remedy, "warning")


def sure_doubts(portfolio: Portfolio, sample: Sample) -> Iterator[Doubt]:
    """Those that the values settle. Each is found in the portfolio that the one before it leaves."""
    finders: tuple[Callable[[Portfolio, Sample], Doubt | None], ...] = (
        _interpolated,
        _hindsight,
        _follow_up,
        _counters,
        _client,
    )
    for find in finders:
        if (doubt := find(portfolio, sample)) is not None:
            portfolio = doubt.mended.with_notes(doubt.note(_DONE[doubt.kind]))
            sample = guarded_sample(portfolio)
            yield replace(doubt, mended=portfolio)


def without_sure_faults(portfolio: Portfolio) -> Portfolio:
    """For work that validates nothing."""
    return [portfolio, *(doubt.mended for doubt in sure_doubts(portfolio, guarded_sample(portfolio)))][-1]


_DONE = {
    "interpolated": ", so they are scored but not trained on",
    "hindsight": ", and is left out",
    "follow_up_input": ", which is known only afterwards, and is left out",
    "counter": ", and is left out",
    "client": ", so each one's rows stay in one fold",
}


def guarded_sample(portfolio: Portfolio) -> Sample:
    """With copies as one client, and a row for each of the portfolio's."""
    merged = guarded(sample := portfolio.sample())
    return merged if merged.origins is None else sample


def _removable(portfolio: Portfolio, names: Sequence[str]) -> list[str]:
    """A column stays if the spec makes it an input, or if there is no other."""
    stated = [*stated_inputs(portfolio.stated), *judged_factors(portfolio.spec.factors)]
    free = [name for name in names if name not in stated]
    return free if len(free) < portfolio.inputs.width else []


def _as_inputs(portfolio: Portfolio, names: Sequence[str]) -> Remedy:
    return as_input(*(column for column in portfolio.reading.columns if column.name in names))


def _suspects(portfolio: Portfolio, sample: Sample) -> list[inputs.SuspectInput]:
    # A handful of events is parted from the rest by many an honest input.
    if too_few_events(sample, 0, portfolio.overlapping):
        return []
    return list(inputs.suspect_inputs(Cases.of(sample, most=inputs.MOST_ROWS), [*map(str, sample.classes)]))


def _interpolated(portfolio: Portfolio, sample: Sample) -> Doubt | None:
    if (
        "interpolated" in portfolio.spec.validation.skip_challenge
        or (rows := interpolated_rows(sample)) is None
    ):
        return None
    weights = np.where(rows, 0.0, sample.weights)
    finding = f"{counted(rows.sum(), 'row')} lie between others of their outcome, as oversampling makes them"
    remedy = Remedy("If they are real, keep them", "skip_challenge", "interpolated")
    return Doubt(
        "interpolated", (), finding, "without those rows", remedy, replace(portfolio, weights=weights)
    )


def without_oversampling(portfolio: Portfolio, sample: Sample) -> Portfolio | None:
    """None unless one outcome was copied far more than another.

    Other copies are cases, as a weight of 2 is.
    """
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
    return replace(portfolio, weights=weights)


def _hindsight(portfolio: Portfolio, sample: Sample) -> Doubt | None:
    signs = {item.name: item.sign for item in _suspects(portfolio, sample) if item.kind == "hindsight"}
    if (current := portfolio.current).sum() >= _FEWEST_CURRENT:
        blank = np.isnan(sample.frame.values)
        late = blank[current].all(axis=0) & (blank[sample.labels != NO_OUTCOME].mean(axis=0) < 0.5)
        signs |= {
            sample.frame.names[j]: "it is blank in every row that has no outcome yet"
            for j in np.flatnonzero(late)
        }
    if not (names := _removable(portfolio, [*signs])):
        return None
    following = [name for name in portfolio.with_derived(names) if name not in names]
    signs |= dict.fromkeys(following, "it is derived from such a column")
    names = _removable(portfolio, [*names, *following]) or names
    finding = "; ".join(f"{name!r} may leak the outcome, since {signs[name]}" for name in names)
    return Doubt(
        "hindsight",
        (*names,),
        finding,
        f"without {listing(names)}",
        _as_inputs(portfolio, names),
        portfolio.without(names),
    )


def _ended(portfolio: Portfolio, sample: Sample) -> tuple[Cases, Flags] | None:
    """The cases, and which had the event. On a panel, time so far is known when each row is written."""
    event = find_event(sample.classes.tolist(), portfolio.spec.event)
    if event is None or (portfolio.periods is not None and sample.known_clients.max() + 1 < len(sample.rows)):
        return None
    cases = Cases.of(sample, most=inputs.MOST_ROWS)
    return cases, cases.labels == event


def _possible_times(portfolio: Portfolio, sample: Sample) -> list[tuple[str, bool]]:
    ended = None if portfolio.spec.timed else _ended(portfolio, sample)
    return [] if ended is None else [*possible_times(*ended)]


def _as_time(name: str) -> Remedy:
    return Remedy("To count censored rows for as long as they were followed, name it", "time", name)


def _follow_up(portfolio: Portfolio, sample: Sample) -> Doubt | None:
    if sample.times is not None and (ended := _ended(portfolio, sample)):
        found = [*restating(*ended, sample.times)]
    else:
        found = [name for name, sure in _possible_times(portfolio, sample) if sure]
    if not (names := _removable(portfolio, found)):
        return None
    finding = f"{listing(names)} {'look' if len(names) > 1 else 'looks'} like how long each row was followed"
    remedy = _as_inputs(portfolio, names) if portfolio.spec.timed else _as_time(names[0])
    return Doubt(
        "follow_up_input", (*names,), finding, f"without {listing(names)}", remedy, portfolio.without(names)
    )


def possible_follow_up(portfolio: Portfolio, sample: Sample) -> list[Note]:
    """Such as a tenure, which is an honest input if it was taken before the outcome's period began."""
    if not (names := [name for name, _ in _possible_times(portfolio, sample)]):
        return []
    text = (
        f"{listing(names, joint='or')} may be how long each row was followed, "
        "which is no honest input unless it was known beforehand."
    )
    return [Note(text, "possible_time", names, _as_time(names[0]))]


def _counters(portfolio: Portfolio, sample: Sample) -> Doubt | None:
    frame = sample.frame
    found = [
        j for j, levels in enumerate(frame.levels) if not levels and inputs.counts_rows(frame.values[:, j])
    ]
    cases = Cases.of(sample, most=inputs.MOST_ROWS) if found else None
    telling = [frame.names[j] for j in found if cases and inputs.follows_order(cases, j)]
    if not (names := _removable(portfolio, telling)):
        return None
    finding = f"{listing(names)} only counts the rows, whose order follows the outcome"
    return Doubt(
        "counter",
        (*names,),
        finding,
        f"without {listing(names)}",
        _as_inputs(portfolio, names),
        portfolio.without(names),
    )


def _clients_are_stated(portfolio: Portfolio) -> bool:
    """A stated id that differs in every row says nothing of who stands behind the rows."""
    repeats = portfolio.clients.codes.max() + 1 < len(portfolio.lines)
    return portfolio.stated.group is not None or (portfolio.stated.id is not None and bool(repeats))


def _client_columns(portfolio: Portfolio, sample: Sample) -> list[ClientColumn]:
    if _clients_are_stated(portfolio) or portfolio.spec.group is not None:
        return []
    return client_columns(
        Cases.of(sample, one_a_client=True, most=inputs.MOST_ROWS).with_columns(portfolio.dates)
    )


def _held_by(portfolio: Portfolio, name: str) -> Portfolio:
    frame = portfolio.frame
    return portfolio.grouped(
        Clients(
            portfolio.dates[name] if name in portfolio.dates else frame.values[:, frame.names.index(name)]
        ).codes
    )


def _client(portfolio: Portfolio, sample: Sample) -> Doubt | None:
    found = next(iter(_client_columns(portfolio, sample)), None)
    if found is None or not found.sure:
        return None
    name, dated = found.name, found.name in portfolio.dates
    if not (dated or _removable(portfolio, [name])):
        return None
    mended = portfolio.with_clients_from(name) if found.is_label and not dated else _held_by(portfolio, name)
    finding = (
        f"{name!r} {'names' if found.is_label else 'marks out'} {found.levels:,} clients, "
        "whose rows are alike"
    )
    remedy = replace(_as_inputs(portfolio, [name]), purpose="If it is an ordinary input, say so")
    if dated:
        remedy = Remedy("If it does not, say so", "ignore", [name])
    return Doubt("client", (name,), finding, f"with the rows of each {name!r} held together", remedy, mended)


def similar(portfolio: Portfolio, sample: Sample) -> Doubt | None:
    """Near-identical rows, where no column has said whose they are."""
    if "similar" in portfolio.spec.validation.skip_challenge or _clients_are_stated(portfolio):
        return None
    # A client column that the user has made an input overrules this too.
    stated = stated_inputs(portfolio.stated)
    if stated and any(found.sure and found.name in stated for found in _client_columns(portfolio, sample)):
        return None
    if (groups := similar_rows(sample)) is None:
        return None
    remedy = Remedy("If they are separate clients, say so", "skip_challenge", "similar")
    finding = "many rows are nearly the same as others, as one client's are"
    return Doubt(
        "similar", (), finding, "with near-identical rows held together", remedy, portfolio.grouped(groups)
    )


def open_doubts(portfolio: Portfolio, sample: Sample) -> Iterator[Doubt]:
    """Those that only the user can settle. A type in the spec has settled it."""
    settled = portfolio.stated.types
    for found in [found for found in _client_columns(portfolio, sample) if found.name not in settled][:1]:
        if found.sure or found.is_label:
            name, role = found.name, "id" if portfolio.spec.id is None else "group"
            remedy = Remedy("If it does, say so", role, name)
            test = f"with the rows of each {name!r} held together"
            yield Doubt(
                "possible_client",
                (name,),
                f"{name!r} may name clients",
                test,
                remedy,
                _held_by(portfolio, name),
            )
    if signs := {item.name: item.sign for item in _suspects(portfolio, sample) if item.name not in settled}:
        finding = "; ".join(f"{name!r} may leak the outcome, since {sign}" for name, sign in signs.items())
        remedy = Remedy(
            f"If {'it is' if len(signs) == 1 else 'they are'} known only afterwards, say so",
            "ignore",
            [*signs],
        )
        yield Doubt(
            "possible_leak",
            (*signs,),
            finding,
            f"without {listing(signs)}",
            remedy,
            _blanked(portfolio, [*signs]),
        )


def possible_periods(portfolio: Portfolio, sample: Sample) -> Iterator[Doubt]:
    """Dates and years that the outcome follows.

    Each may say when a row was recorded, or only when a client joined.
    """
    if portfolio.periods is not None or too_few_events(sample, 0):
        return
    frame, cases = portfolio.frame, Cases.of(sample, most=inputs.MOST_ROWS)
    times = {
        name: calendar_values(frame, j)
        for j, name in enumerate(frame.names)
        if name not in portfolio.stated.types
    }
    for name, values in (dict(portfolio.dates) | times).items():
        if (
            values is not None
            and np.isnan(values).mean() < 0.25
            and not BIRTH.search(name)
            and inputs.follows_order(cases.with_columns({name: values}), -1)
        ):
            dated = replace(
                portfolio, periods=values, spec=portfolio.spec.model_copy(update={"knowledge": ()})
            )
            remedy = Remedy("If it says when each row was recorded, say so", "period", name)
            yield Doubt(
                "possible_period",
                (name,),
                f"the outcome follows {name!r}, which may be the period",
                f"forward in time by {name!r}",
                remedy,
                dated,
            )


def too_good(portfolio: Portfolio, fitted: FittedModel) -> Doubt | None:
    """For a result that is all but perfect: its chief input may leak along with another."""
    if len(names := fitted.schema.names) < 2:
        return None
    moves = swings(fitted, fitted.encode(portfolio.frame), [[j] for j in range(len(names))])
    if (name := names[int(moves.argmax())]) in portfolio.stated.types:
        return None
    finding = f"{name!r} may leak the outcome, since with it the model is all but perfect"
    remedy = Remedy("If it is known only afterwards, say so", "ignore", [name])
    return Doubt("possible_leak", (name,), finding, f"without {name!r}", remedy, _blanked(portfolio, [name]))


def overruled(portfolio: Portfolio, sample: Sample) -> list[Note]:
    """A type in the spec is obeyed. But `init` writes one for every column, so it may have had no thought."""
    if not (stated := portfolio.stated.types):
        return []
    signs = {item.name: f"may leak the outcome, since {item.sign}" for item in _suspects(portfolio, sample)}
    signs |= {found.name: "may name clients" for found in _client_columns(portfolio, sample) if found.sure}
    return [
        Note(
            f"{name!r} {sign}. It stays an input, since the spec gives it a type.",
            "overruled",
            [name],
            level="warning",
        )
        for name, sign in signs.items()
        if name in stated
    ]


def _blanked(portfolio: Portfolio, names: Sequence[str]) -> Portfolio:
    """A column of blanks is left out of each fit, and factors and statements can still name it."""
    blank = pl.lit(None, pl.Float64)
    return replace(
        portfolio, inputs=portfolio.inputs.with_columns(**dict.fromkeys(portfolio.with_derived(names), blank))
    )
