"""Questioning an expert: choose a comparison, take the answer, refit, and choose again."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from riskcard.errors import RiskcardError
from riskcard.messages import Note, Remedy
from riskcard.methods.risk.questions import MOST_CANDIDATES, Question, best_question
from riskcard.numerics.arrays import Flags, Ints
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.steps import Steps
from riskcard.portfolio.timeline import latest_rows
from riskcard.schema.factors import group_inputs
from riskcard.schema.knowledge import Riskier, place_statements
from riskcard.schema.text import as_text, is_blank
from riskcard.workflows.estimators import fit_estimator, spec_estimator

_ENOUGH_CLIENTS = 10  # with every input filled in, to choose a factor by


@dataclass(frozen=True)
class Prompt:
    question: Question
    factor: str
    label: str
    clients: tuple[str, str]
    periods: tuple[str | None, str | None]
    inputs: list[tuple[str, str, str]]  # each of the factor's inputs, and the two clients' values


def _live(portfolio: Portfolio) -> Flags:
    """Whoever knows that a client left would answer with hindsight."""
    if portfolio.live is not None:
        return portfolio.live
    clients, current = portfolio.clients, portfolio.current
    if len(np.unique(clients.codes[current])) >= 2:
        return current
    steps = Steps.of(clients)
    return np.ones(len(current), dtype=np.bool_) if steps is None else steps.step == 0


class Interview:
    """Asks with the study's own model: the spec's method and settings."""

    def __init__(self, portfolio: Portfolio) -> None:
        spec = portfolio.spec
        if portfolio.ids is None:
            raise RiskcardError("Answers name clients.", "no_id", (), Remedy("Give their column", "id"))
        if not spec.factors:
            remedy = Remedy("Group the inputs", "factors")
            raise RiskcardError(
                "Questions compare clients on a factor, and there is none.", "no_factors", (), remedy
            )
        self.notes = [*portfolio.notes]
        if "knowledge" not in spec_estimator(spec).knowledge_parameters:
            text = (
                f"The {spec.method} method makes no use of answers, so the questions are the risk method's."
            )
            self.notes.append(Note(text, "unused_spec"))
            spec = spec.model_copy(update={"method": "risk", "settings": {}})
        elif spec_estimator(spec).unsimplified() is not None:  # answers teach the model behind the points
            spec = spec.model_copy(update={"method": "risk", "settings": {}})
        self._portfolio, self._clients = replace(portfolio, spec=spec), portfolio.clients
        self.model = fit_estimator(self._portfolio)
        # Experts know clients best as they are now, so the latest rows come first.
        named = np.array([not is_blank(client) for client in portfolio.ids])
        self._is_panel = self._clients.times is not None and self._clients.codes.max() + 1 < len(named)
        latest = latest_rows(self._clients, named & _live(portfolio) if self._is_panel else named)
        if self._is_panel:
            latest = latest[np.argsort(self._clients.codes[latest])]
        if self._clients.times is not None:
            latest = latest[np.argsort(-self._clients.times[latest], kind="stable")]
        self._rows = latest[:MOST_CANDIDATES] if self._is_panel else np.sort(latest[:MOST_CANDIDATES])
        self._matrix = self.model.fitted_.encode(portfolio.frame.take(self._rows))
        self._asked = self._already_answered()

    def _already_answered(self) -> set[Question]:
        spoken_of = [statement.factor for statement in self.model.statements]
        groups = group_inputs(self._portfolio.spec.factors, self.model.fitted_.schema, spoken_of)
        asked = set()
        for item in place_statements(self.model.statements, groups, self._clients):
            positions = np.flatnonzero(np.isin(self._rows, np.concatenate(item.rows))).tolist()
            if len(positions) == 2:
                asked.add(Question(item.group, *positions))
        return asked

    def _shown(self, factor: int) -> dict[int, Flags]:
        """The factor's inputs, each with the candidates that can be compared on it."""
        names, inputs = self.model.fitted_.schema.names, self._portfolio.inputs
        columns = [term.table.column for term in self.model.card_.terms if term.factor == factor]
        if not self._is_panel:
            return {j: np.ones(len(self._rows), dtype=np.bool_) for j in columns}
        filled = {j: inputs[names[j]].is_not_null().to_numpy()[self._rows] for j in columns}
        # An input that hardly anyone has yet would rule out every question on its factor.
        return {j: rows for j, rows in filled.items() if rows.sum() >= 2}

    def _best_among(self, positions: Ints, factors: Collection[int]) -> Question | None:
        if len(positions) < 2:
            return None
        place = {position: k for k, position in enumerate(positions.tolist())}
        asked = {
            Question(q.factor, place[q.first], place[q.second])
            for q in self._asked
            if q.first in place and q.second in place
        }
        found = best_question(self.model.card_, self._matrix[positions], factors, asked)
        return found and Question(found.factor, int(positions[found.first]), int(positions[found.second]))

    def _choose(self) -> Question | None:
        """Factors vie on the clients that have every input, or take turns where those are few."""
        shown = {factor: self._shown(factor) for factor in range(len(self._portfolio.spec.factors))}
        able = {factor: np.all([*rows.values()], axis=0) for factor, rows in shown.items() if rows}
        if not able:
            return None
        complete = np.flatnonzero(np.all([*able.values()], axis=0))
        if len(complete) == len(self._rows):
            return self._best_among(complete, able)
        turns = sorted(able, key=lambda factor: sum(q.factor == factor for q in self._asked))
        if len(complete) >= _ENOUGH_CLIENTS and (best := self._best_among(complete, able)):
            turns.insert(0, best.factor)
        questions = (self._best_among(np.flatnonzero(able[factor]), [factor]) for factor in turns)
        return next(filter(None, questions), None)

    def next(self) -> Prompt | None:
        """None when no question is left that could teach anything."""
        card, schema = self.model.card_, self.model.fitted_.schema
        question = self._choose()
        if question is None:
            return None
        self._asked.add(question)
        factor, pair = (
            card.factors[question.factor],
            self._clients.take(self._rows[[question.first, question.second]]),
        )
        first, second = self._matrix[question.first], self._matrix[question.second]
        periods = (
            [None, None]
            if pair.periods is None
            else [None if is_blank(p) else as_text(p) for p in pair.periods]
        )
        return Prompt(
            question,
            factor.name,
            factor.label,
            (as_text(pair.ids[0]), as_text(pair.ids[1])),
            (periods[0], periods[1]),
            [
                (schema.names[j], schema.columns[j].show(first[j]), schema.columns[j].show(second[j]))
                for j in self._shown(question.factor)
            ],
        )

    def statement(self, prompt: Prompt, riskier: int) -> Riskier:
        """The answer that client 0 or 1 is riskier. Store it, and then pass it to `learn`."""
        period, safer_period = prompt.periods[riskier], prompt.periods[1 - riskier]
        return Riskier(
            prompt.factor,
            prompt.clients[riskier],
            prompt.clients[1 - riskier],
            period,
            None if safer_period == period else safer_period,
        )

    def learn(self, statement: Riskier) -> None:
        spec = self._portfolio.spec
        self._portfolio = replace(
            self._portfolio, spec=spec.model_copy(update={"knowledge": (*spec.knowledge, statement)})
        )
        self.model = fit_estimator(self._portfolio)
