"""Questioning an expert: choose a comparison, take the answer, refit, and choose again."""

from dataclasses import dataclass, replace

import numpy as np

from riskcard.errors import RiskcardError
from riskcard.messages import Note, Remedy
from riskcard.methods.risk.questions import MOST_CANDIDATES, Question, best_question
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.timeline import latest_rows
from riskcard.schema.factors import group_inputs
from riskcard.schema.knowledge import Riskier, place_statements
from riskcard.schema.text import as_text, is_blank
from riskcard.workflows.estimators import fit_estimator, spec_estimator


@dataclass(frozen=True)
class Prompt:
    question: Question
    factor: str
    label: str
    clients: tuple[str, str]
    periods: tuple[str | None, str | None]
    inputs: list[tuple[str, str, str]]  # each of the factor's inputs, and the two clients' values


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
        self._portfolio, self._clients = replace(portfolio, spec=spec), portfolio.clients
        self.model = fit_estimator(self._portfolio)
        # Experts know clients best as they are now, so the latest rows come first.
        named = np.array([not is_blank(client) for client in portfolio.ids])
        latest = latest_rows(self._clients, named)
        if self._clients.times is not None:
            latest = latest[np.argsort(-self._clients.times[latest], kind="stable")]
        self._rows = np.sort(latest[:MOST_CANDIDATES])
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

    def next(self) -> Prompt | None:
        """None when no question is left that could teach anything."""
        card, schema = self.model.card_, self.model.fitted_.schema
        question = best_question(card, self._matrix, range(len(self._portfolio.spec.factors)), self._asked)
        if question is None:
            return None
        self._asked.add(question)
        factor, pair = (
            card.factors[question.factor],
            self._clients.take(self._rows[[question.first, question.second]]),
        )
        first, second = self._matrix[question.first], self._matrix[question.second]
        columns = [term.table.column for term in card.terms if term.factor == question.factor]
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
                for j in columns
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
