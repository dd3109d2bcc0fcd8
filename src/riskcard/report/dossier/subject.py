"""A study as the dossier may see it: its cases by outcome, and a schema that names nobody."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from riskcard.core.fitted import FittedModel
from riskcard.evaluation.accuracy import Accuracy
from riskcard.evaluation.groups import against_rest
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.results import Validation
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.portfolio.detection import names_clients
from riskcard.portfolio.portfolio import Portfolio
from riskcard.report.summary import StudySummary
from riskcard.report.trust import rarely_decides
from riskcard.report.words import in_nouns
from riskcard.schema.columns import Column, Schema
from riskcard.schema.learn import learn_schema
from riskcard.schema.spec import Spec
from riskcard.schema.survival import Survival
from riskcard.scorecard.bands import fine_percent
from riskcard.workflows.study import Study

FEWEST_FOR_A_NAME = 3  # clients; a level that fewer have may be the name of one
_FEW_LEVELS = 6  # under a header such as "customer", so few are kinds and not names
_MOST_EVENTS = 6  # classes that are judged one by one


@dataclass(frozen=True, eq=False)
class Cases:
    """The rows that descriptions are of."""

    matrix: Floats  # a column for each of `Subject.candidates`
    labels: Ints
    weights: Floats
    people: Ints  # a number for each client
    counted: bool  # whether the weights count cases

    def count(self, cells: Ints, size: int) -> tuple[Floats, Ints]:
        """For each of `size` cells: its rows or cases, and its clients."""
        rows = np.bincount(cells, self.weights if self.counted else None, size).astype(np.float64)
        if not self._repeated:
            return rows, np.bincount(cells, minlength=size)
        return rows, np.bincount(np.unique(self.people * size + cells) % size, minlength=size)

    def clients(self, chosen: Flags | slice = slice(None)) -> int:
        return int(np.count_nonzero(np.bincount(self.people[chosen])))

    @cached_property
    def _repeated(self) -> bool:
        return bool(np.bincount(self.people).max() > 1)


@dataclass(frozen=True, eq=False)
class Event:
    """One outcome against all others."""

    name: str
    accuracy: Accuracy
    held: HeldOut  # whose decisions say which rows are flagged
    ranked: HeldOut


@dataclass(frozen=True, eq=False)
class Subject:
    study: Study
    summary: StudySummary

    @property
    def portfolio(self) -> Portfolio:
        return self.study.portfolio

    @property
    def spec(self) -> Spec:
        return self.study.portfolio.spec

    @property
    def fitted(self) -> FittedModel:
        return self.study.fitted

    @property
    def validation(self) -> Validation:
        return self.study.validation

    @cached_property
    def used(self) -> Flags:
        """The rows that the model was fitted to."""
        weights = self.portfolio.weights
        return self.summary.roster.known & (True if weights is None else weights > 0)

    @cached_property
    def survival(self) -> Survival | None:
        """Of the rows used, where they have follow-up times."""
        return None if self.portfolio.times is None else self.portfolio.sample().survival

    @cached_property
    def cases(self) -> Cases:
        """The validated rows. Going forward those lack the first periods, so there they are all rows used."""
        if self.validation.scheme == "forward":
            sample = self.portfolio.sample()
            rows, labels, weights = sample.rows, sample.labels[sample.rows], sample.weights[sample.rows]
            people = sample.known_clients
            if sample.survival is not None:
                labels, weights = sample.outcomes, weights * sample.survival.censoring_weights
        else:
            held = self.validation.held_out
            rows, labels, weights, people = held.rows, held.labels, held.sample_weights, held.clients
        counts = weights > 0
        rows, labels, weights, people = rows[counts], labels[counts], weights[counts], people[counts]
        if self.portfolio.ids is not None:  # folds may hold whole groups of clients together
            people = self.portfolio.clients.codes[rows]
        counted = any(note.code == "counts" for note in self.validation.notes)
        matrix = self.study.matrix[:, : len(self.fitted.schema.columns)]
        if self._passed_over.columns:
            matrix = np.hstack([matrix, self._passed_over.encode(self.portfolio.frame)])
        return Cases(np.asfortranarray(matrix[rows]), labels, weights, people, counted)

    @cached_property
    def _passed_over(self) -> Schema:
        """The inputs that the method could have used, and did not keep."""
        kept, weights = self.fitted.schema, self.portfolio.weights
        if len(kept.names) == len(kept.names_in):
            return replace(kept, columns=())
        rows = np.flatnonzero(self.used)
        frame = self.portfolio.frame.for_training().take(rows)
        weights = np.ones(len(rows)) if weights is None else weights[rows]
        offered = learn_schema(frame, weights, kept.names, self.spec.codes, keep_codes=True)[0]
        return replace(offered, columns=tuple(c for c in offered.columns if c.name not in kept.names))

    @cached_property
    def candidates(self) -> tuple[Column, ...]:
        """The model's inputs and then those passed over, with numbers for levels that could be names."""
        columns = (*self.fitted.schema.columns, *self._passed_over.columns)
        return tuple(map(self._nameless, columns, self.cases.matrix.T))

    @cached_property
    def schema(self) -> Schema:
        """The model's, naming nobody."""
        return replace(self.fitted.schema, columns=self.candidates[: len(self.fitted.schema.columns)])

    def _nameless(self, column: Column, values: Floats) -> Column:
        if column.kind != "category":
            return column
        size = len(column.levels)
        cells = np.nan_to_num(values, nan=size).astype(np.int64) % (size + 1)  # a new level is −1
        people = self.cases.count(cells, size + 1)[1][:size]
        hidden = (people < FEWEST_FOR_A_NAME) | self._may_name_clients(column)
        if self.portfolio.ids is not None:  # a number may be both a level and an id by chance
            hidden |= [not name.isdigit() and name in self.portfolio.clients for name in column.levels]
        numbers = np.cumsum(hidden)
        levels = (f"(unnamed {numbers[k]})" if hidden[k] else name for k, name in enumerate(column.levels))
        return replace(column, levels=tuple(levels))

    def _may_name_clients(self, column: Column) -> bool:
        doubted = [item.columns for item in self.study.challenges if item.kind == "possible_client"]
        doubted += [n.columns for n in self.study.notes if n.code == "overruled" and "clients" in n.text]
        by_header = names_clients(column.name) and len(column.levels) > _FEW_LEVELS
        return by_header or any(column.name in names for names in doubted)

    @property
    def hides_levels(self) -> bool:
        return self.schema.columns != self.fitted.schema.columns

    @cached_property
    def threshold(self) -> float | None:
        """The risk from which a row is flagged; None for several classes, where the decision tells.

        Where none was given and even odds would flag hardly anyone, the top band begins there.
        """
        if len(self.fitted.classes) > 2 or self.fitted.threshold_given or not rarely_decides(self.validation):
            return self.validation.threshold
        return self.study.scale.cuts[-1]

    @cached_property
    def events(self) -> list[Event]:
        """The event or, where several classes have none among them, each of the commonest."""
        validation, held = self.validation, self.validation.held_out
        if self.threshold is not None:
            flagged = np.where(held.risks >= self.threshold, held.positive, 1 - held.positive)
            name = str(validation.classes[held.positive])
            return [Event(name, validation, replace(held, decisions=flagged), validation.ranked)]
        shares = np.bincount(held.labels, held.weights)
        labels = [k for k in np.argsort(-shares, kind="stable")[:_MOST_EVENTS].tolist() if 0 < shares[k] < 1]
        found = []
        for label in sorted(labels) if self.fitted.event is None else [held.positive]:
            own, name = against_rest(held, label), str(validation.classes[label])
            accuracy = Accuracy(own, ("the rest", name), None, None)
            found.append(Event(name, accuracy, own, against_rest(validation.ranked, label)))
        return found

    def said(self, text: str) -> str:
        """Our own words in a cell, with the spec's noun. The page does this for all but cells."""
        return in_nouns(text, self.spec.nouns)

    def of_event(self, event: Event) -> str:
        """For a title, where the event is not plain."""
        return f": “{event.name}” against the rest" * (len(self.fitted.classes) > 2)

    @property
    def flagging(self) -> str:
        if self.threshold is None:
            return "A row is flagged when the model decides for that class."
        top = self.threshold != self.validation.threshold
        why = f", where the “{self.study.scale.names[-1]}” band begins" * top
        return f"A row is flagged from a risk of {fine_percent(self.threshold)}{why}."
