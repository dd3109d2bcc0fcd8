"""Questioning an expert: choose a comparison, keep the answer in the spec, refit, and choose again."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import tomlkit
from tomlkit.items import AoT

from riskcard.analysis.portfolio import Portfolio
from riskcard.analysis.timeline import latest_rows
from riskcard.errors import RiskcardError
from riskcard.models.risk.estimator import RiskModel
from riskcard.models.risk.questions import MOST_CANDIDATES, Question, best_question
from riskcard.schema.factors import group_inputs
from riskcard.schema.frame import as_frame
from riskcard.schema.knowledge import Riskier, place_statements
from riskcard.schema.text import as_text, is_blank
from riskcard.tables.source import text_encoding
from riskcard.tables.write import replacing


@dataclass(frozen=True)
class Prompt:
    question: Question
    factor: str
    label: str
    clients: tuple[str, str]
    periods: tuple[str | None, str | None]
    inputs: list[tuple[str, str, str]]  # each of the factor's inputs, and the two clients' values


class Interview:
    def __init__(self, portfolio: Portfolio) -> None:
        spec = portfolio.spec
        if portfolio.ids is None:
            raise RiskcardError('Answers name clients, so the spec needs their column: id = "client".')
        if not spec.factors:
            raise RiskcardError("Questions compare clients on a factor, and the spec has no [factors.NAME].")
        self._portfolio, self._frame = portfolio, as_frame(portfolio.inputs)
        self._clients, self._knowledge = portfolio.clients, list(spec.knowledge)
        self._fit()
        # Experts know clients best as they are now, so the latest rows come first.
        named = np.array([not is_blank(client) for client in portfolio.ids])
        latest = latest_rows(self._clients, named)
        if self._clients.times is not None:
            latest = latest[np.argsort(-self._clients.times[latest], kind="stable")]
        self._rows = np.sort(latest[:MOST_CANDIDATES])
        self._matrix = self._model.fitted_.encode(self._frame.take(self._rows))
        self._asked = self._already_answered()

    def _fit(self) -> None:
        portfolio, spec = self._portfolio, self._portfolio.spec
        self._model = RiskModel(spec.factors, spec.directions, self._knowledge, event=spec.event)
        self._model.fit(self._frame, portfolio.outcome, portfolio.weights, portfolio.ids, portfolio.periods)

    def _already_answered(self) -> set[Question]:
        spoken_of = [statement.factor for statement in self._knowledge]
        groups = group_inputs(self._portfolio.spec.factors, self._model.fitted_.schema, spoken_of)
        asked = set()
        for item in place_statements(self._knowledge, groups, self._clients):
            positions = np.flatnonzero(np.isin(self._rows, np.concatenate(item.rows))).tolist()
            if len(positions) == 2:
                asked.add(Question(item.group, *positions))
        return asked

    def next(self) -> Prompt | None:
        """None when no question is left that could teach anything."""
        card, schema = self._model.card_, self._model.fitted_.schema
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

    def answer(self, prompt: Prompt, riskier: int, spec_path: Path) -> None:
        """`riskier` is 0 or 1. The answer is on disk before anything else happens."""
        period, safer_period = prompt.periods[riskier], prompt.periods[1 - riskier]
        statement = Riskier(
            prompt.factor,
            prompt.clients[riskier],
            prompt.clients[1 - riskier],
            period,
            None if safer_period == period else safer_period,
        )
        append_statement(spec_path, statement)
        self._knowledge.append(statement)
        self._fit()


def append_statement(path: Path, statement: Riskier) -> None:
    """Add to the spec as it now stands on disk, keeping its comments and layout."""
    document = tomlkit.parse(path.read_text(encoding=text_encoding(path)))
    entry = {key: value for key, value in asdict(statement).items() if value is not None}
    key = next((key for key in document if key.strip().lower() == "knowledge"), "knowledge")
    statements = document.get(key)
    if isinstance(statements, list):
        statements.append(entry)
        statements[-1].trivia.indent = "\n" if isinstance(statements, AoT) else ""
    else:  # none yet, or a single [knowledge] table
        document[key] = [entry] if statements is None else [statements, entry]
    with replacing(path) as draft:
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")
