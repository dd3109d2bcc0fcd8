"""Questioning an expert: choose a comparison, take the answer, refit, and choose again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from riskcard.core.card import Card
from riskcard.errors import RiskcardError, listing, unknown
from riskcard.messages import Note, Remedy
from riskcard.methods.risk.questions import MOST_CANDIDATES, Question, best_question, once_answered
from riskcard.numerics.arrays import Flags, Ints
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.steps import Steps
from riskcard.portfolio.timeline import latest_rows
from riskcard.schema.factors import factor_named, group_inputs, judged_factors
from riskcard.schema.knowledge import (
    KnownLevel,
    Riskier,
    Statement,
    about_columns,
    expert_key,
    place_statements,
)
from riskcard.schema.text import as_text, is_blank, text_key
from riskcard.workflows.estimators import fit_estimator, spec_estimator

_ENOUGH_CLIENTS = 10  # with every input filled in, to choose a factor by


@dataclass(frozen=True)
class Prompt:
    """Which of two clients is riskier or, on a factor with no column, at which level one client is."""

    factor: str
    label: str
    rows: tuple[int, ...]  # of the portfolio
    clients: tuple[str, ...]  # their ids
    names: tuple[str, ...]  # as they are shown
    periods: tuple[str | None, ...]
    inputs: list[tuple[str, str, str]]  # each of the factor's inputs, and the two clients' values
    levels: tuple[str, ...] = ()  # empty for a comparison

    @classmethod
    def about(cls, portfolio: Portfolio, factor: str, rows: Sequence[int]) -> "Prompt":
        stated, named = portfolio.spec.factors[factor], portfolio.clients.take(np.array(rows))
        periods = [None] * len(rows) if named.periods is None else named.periods.tolist()
        return cls(
            factor,
            stated.label or factor,
            tuple(rows),
            tuple(map(as_text, named.ids)),
            tuple(map(portfolio.full_name, rows)),
            tuple(None if is_blank(period) else as_text(period) for period in periods),
            [],
            tuple(stated.levels) if len(rows) == 1 else (),
        )

    @property
    def choices(self) -> tuple[str, ...]:
        return self.levels or self.names

    def statement(self, choice: int, portfolio: Portfolio, expert: str | None) -> Riskier | KnownLevel:
        """What it means to pick this one of `choices`, with the outcomes as the portfolio now has them."""
        if self.levels:
            client, period = self.clients[0], self.periods[0]
            rows = portfolio.clients.rows_of(client, period)
            # A blank is not enough: within a horizon, a later row may already show how this one ends.
            beforehand = bool(portfolio.current[rows].all())
            return KnownLevel(self.factor, client, self.levels[choice], period, expert, beforehand)
        period, other = self.periods[choice], self.periods[1 - choice]
        names = self.clients[choice], self.clients[1 - choice]
        return Riskier(self.factor, *names, period, None if other == period else other, expert)


def _live(portfolio: Portfolio) -> Flags:
    """Whoever knows that a client left would answer with hindsight."""
    if portfolio.live is not None:
        return portfolio.live
    clients, current = portfolio.clients, portfolio.current
    if len(np.unique(clients.codes[current])) >= 2:
        return current
    steps = Steps.of(clients)
    return np.ones(len(current), dtype=np.bool_) if steps is None else steps.step == 0


def _owned(portfolio: Portfolio, expert: str | None, notes: list[Note]) -> Flags:
    """The expert's own rows, or all of them for somebody who owns none."""
    if expert is None or portfolio.owners is None:
        return np.ones(len(portfolio.lines), dtype=np.bool_)
    owners = {owner: text_key(owner) for owner in dict.fromkeys(portfolio.owners) if not is_blank(owner)}
    if text_key(expert) in owners.values():
        return np.array([owners.get(owner) == text_key(expert) for owner in portfolio.owners])
    # A slip of the finger must not send one owner the clients of all the others.
    if get_close_matches(text_key(expert), owners.values(), cutoff=0.75):
        raise unknown("owner", expert, owners)
    text = (
        f"{expert!r} is not among the owners, {listing(owners)}, so the questions are about anyone's clients."
    )
    notes.append(Note(text, "not_an_owner", [str(portfolio.spec.owner)], level="warning"))
    return np.ones(len(portfolio.lines), dtype=np.bool_)


def require_ids(portfolio: Portfolio) -> None:
    if portfolio.ids is None:
        raise RiskcardError("Answers name clients.", "no_id", (), Remedy("Give their column", "id"))


class Interview:
    """Asks with the study's own model: the spec's method and settings."""

    _card: Card  # as sure as it will be once the open questions are answered

    def __init__(self, portfolio: Portfolio, expert: str | None = None, live_only: bool = False) -> None:
        """A panel, or a named expert, is asked only about live clients in any case."""
        spec, self.expert = portfolio.spec, as_text(expert or "") or None
        require_ids(portfolio)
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
        self._refit()
        # Experts know clients best as they are now, so the latest rows come first.
        named = np.array([not is_blank(client) for client in self._clients.ids])
        self._is_panel = self._clients.times is not None and self._clients.repeat
        live = self._is_panel or live_only or self.expert
        latest = latest_rows(self._clients, named & _live(portfolio) if live else named)
        latest = latest[_owned(portfolio, self.expert, self.notes)[latest]]
        if self._is_panel:
            latest = latest[np.argsort(self._clients.codes[latest])]
        if self._clients.times is not None:
            latest = latest[np.argsort(-self._clients.times[latest], kind="stable")]
        self._rows = latest[:MOST_CANDIDATES] if self._is_panel else np.sort(latest[:MOST_CANDIDATES])
        self._matrix = self.model.fitted_.encode(portfolio.frame.take(self._rows))
        self._asked = self._already_answered()
        self._unjudged, self._turns = self._to_judge(latest), 0

    def _to_judge(self, rows: Ints) -> list[tuple[str, int]]:
        """A level to ask for each factor with no column and live client, where it could change the most."""
        portfolio, factors = self._portfolio, self._portfolio.spec.factors
        if not (judged := judged_factors(factors)):
            return []
        rows, fitted = (
            rows[portfolio.current[rows]] if portfolio.current.any() else rows[:0],
            self.model.fitted_,
        )
        risks = fitted.probabilities(fitted.encode(portfolio.frame.take(rows)))[:, 0]
        stakes = (
            risks * (1 - risks) * (1 if portfolio.values is None else np.nan_to_num(portfolio.values[rows]))
        )
        rows = rows[np.lexsort((self._clients.codes[rows], -stakes))]
        said = {
            (factor_named(item.factor, factors), int(self._clients.rows_of(*item.subjects[0])[-1]))
            for item in portfolio.spec.knowledge
            if len(item.subjects) == 1 and expert_key(item) == text_key(self.expert or "")
        }
        waiting = [(name, row) for row in rows.tolist() for name in judged if (name, row) not in said]
        return sorted(waiting, key=lambda asked: portfolio.inputs[asked[0]][asked[1]] is not None)

    def _already_answered(self) -> set[Question]:
        """By this expert. Another's answer is worth a second opinion, if the model is still unsure."""
        spoken_of = [statement.factor for statement in self.model.statements]
        groups = group_inputs(self._portfolio.spec.factors, self.model.fitted_.schema, spoken_of)
        asked = set()
        for item in place_statements(
            about_columns(self.model.statements, self._portfolio.spec.factors), groups, self._clients
        ):
            positions = np.flatnonzero(np.isin(self._rows, np.concatenate(item.rows))).tolist()
            if len(positions) == 2 and expert_key(item.statement) == text_key(self.expert or ""):
                asked.add(Question(item.group, *positions))
        return asked

    def _shown(self, factor: int) -> dict[int, Flags]:
        """The factor's inputs, each with the candidates that can be compared on it."""
        names, inputs = self.model.fitted_.schema.names, self._portfolio.inputs
        columns = [term.table.column for term in self._card.terms if term.factor == factor]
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
        found = best_question(self._card, self._matrix[positions], factors, asked)
        return found and Question(found.factor, int(positions[found.first]), int(positions[found.second]))

    def _choose(self) -> Question | None:
        """Factors vie on the clients that have every input, or take turns where those are few."""
        shown = {
            factor: self._shown(factor)
            for factor, own in enumerate(self._portfolio.spec.factors.values())
            if own.inputs
        }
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
        self._turns += 1
        # Levels and comparisons take turns, while there are both.
        question = None if self._unjudged and self._turns % 2 else self._choose()
        if question is None:
            if not self._unjudged:
                return None
            factor, row = self._unjudged.pop(0)
            return Prompt.about(self._portfolio, factor, [row])
        self._asked.add(question)
        self._card = once_answered(self._card, self._matrix, question)
        pair, columns = [question.first, question.second], self.model.fitted_.schema.columns
        first, second = self._matrix[pair]
        inputs = [
            (columns[j].name, columns[j].show(first[j]), columns[j].show(second[j]))
            for j in self._shown(question.factor)
        ]
        factor = self._card.factors[question.factor].name
        return replace(Prompt.about(self._portfolio, factor, self._rows[pair].tolist()), inputs=inputs)

    def statement(self, prompt: Prompt, choice: int) -> Riskier | KnownLevel:
        """The answer that is this one of the prompt's `choices`. Store it, and then pass it to `learn`."""
        return prompt.statement(choice, self._portfolio, self.expert)

    def learn(self, statement: Statement) -> None:
        spec = self._portfolio.spec
        self._portfolio = replace(
            self._portfolio, spec=spec.model_copy(update={"knowledge": (*spec.knowledge, statement)})
        )
        self._refit()

    def _refit(self) -> None:
        self.model = fit_estimator(self._portfolio)
        self._card = self.model.fitted_.require_card()
