"""The searches of one portfolio for suspects, each made at most once, and the doubts that they raise."""

from dataclasses import dataclass
from functools import cached_property

from riskcard.evaluation.sample import Sample, guarded
from riskcard.evaluation.suspects import inputs
from riskcard.evaluation.suspects.cases import Cases
from riskcard.evaluation.suspects.clients import ClientColumn, client_columns
from riskcard.evaluation.suspects.follow_up import possible_times
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Flags
from riskcard.portfolio.portfolio import Portfolio
from riskcard.schema.knowledge import Clients
from riskcard.schema.outcome import find_event
from riskcard.schema.text import sentence
from riskcard.workflows.verdict import too_few_events


@dataclass(frozen=True, eq=False)
class Doubt:
    kind: str
    columns: tuple[str, ...]
    finding: str  # a clause: "'Obs' only counts the rows"
    test: str  # a phrase: "without 'Obs'"
    remedy: Remedy  # that overrules a sure doubt, or settles an open one
    mended: Portfolio

    def note(self, ending: str = "") -> Note:
        return Note(sentence(self.finding + ending), self.kind, self.columns, self.remedy, "warning")


@dataclass(frozen=True, eq=False)
class Inquiry:
    portfolio: Portfolio
    sample: Sample  # with copies as one client, and a row for each of the portfolio's

    @classmethod
    def of(cls, portfolio: Portfolio) -> "Inquiry":
        merged = guarded(sample := portfolio.sample())
        return cls(portfolio, merged if merged.origins is None else sample)

    @cached_property
    def cases(self) -> Cases:
        return Cases.of(self.sample, most=inputs.MOST_ROWS)

    @cached_property
    def suspects(self) -> list[inputs.SuspectInput]:
        # A handful of events is parted from the rest by many an honest input.
        if too_few_events(self.sample, 0, self.portfolio.overlapping):
            return []
        return list(inputs.suspect_inputs(self.cases, [*map(str, self.sample.classes)]))

    @cached_property
    def ended(self) -> Flags | None:
        """Which cases had the event. None on a panel, where time so far is known as each row is written."""
        portfolio, sample = self.portfolio, self.sample
        event = find_event(sample.classes.tolist(), portfolio.spec.event)
        is_panel = portfolio.periods is not None and sample.known_clients.max() + 1 < len(sample.rows)
        return None if event is None or is_panel else self.cases.labels == event

    @cached_property
    def possible_times(self) -> list[tuple[str, bool]]:
        if self.portfolio.spec.timed or self.ended is None:
            return []
        return [*possible_times(self.cases, self.ended)]

    @property
    def clients_are_stated(self) -> bool:
        """A stated id that differs in every row says nothing of who stands behind the rows."""
        stated = self.portfolio.stated
        return stated.group is not None or (stated.id is not None and self.portfolio.clients.repeat)

    @cached_property
    def client_columns(self) -> list[ClientColumn]:
        if self.clients_are_stated or self.portfolio.spec.group is not None:
            return []
        cases = Cases.of(self.sample, one_a_client=True, most=inputs.MOST_ROWS)
        return client_columns(cases.with_columns(self.portfolio.dates))

    def held_by(self, name: str) -> Portfolio:
        """With the rows that share a value of this input or date kept together."""
        dates, frame = self.portfolio.dates, self.portfolio.frame
        values = dates[name] if name in dates else frame.values[:, frame.names.index(name)]
        return self.portfolio.grouped(Clients(values).codes)


def as_time(name: str) -> Remedy:
    return Remedy("To count censored rows for as long as they were followed, name it", "time", name)
