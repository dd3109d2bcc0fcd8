"""Questions for an expert to answer by email, and the answers' way back into the spec.

Nothing is kept in between. Each question's code names its factor and its rows, so the table may be sorted,
grow or gain outcomes meanwhile.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from riskcard.errors import RiskcardError, counted, listing
from riskcard.messages import Note
from riskcard.portfolio.portfolio import Portfolio
from riskcard.schema.factors import factor_named, judged_factors
from riskcard.schema.ids import id_key
from riskcard.schema.knowledge import KnownValue, Riskier, Statement, expert_key
from riskcard.schema.periods import unambiguous
from riskcard.schema.spec_file import parse_spec
from riskcard.schema.text import as_text, is_blank, loose_key, text_key
from riskcard.workflows.answer_code import CANNOT_SAY, UNANSWERED, Reply, digest, find_replies
from riskcard.workflows.interview import Interview, Prompt, require_ids
from riskcard.workflows.spec_editing import with_statements
from riskcard.workflows.sure_doubts import without_sure_faults

MOST_QUESTIONS = 200
# A question's code is its factor's and then, for each row, a name and a mark: a digest of one of its cells.
_FACTOR, _NAME, _MARK = 4, 7, 3
_MARKED_INPUTS = 4
_LEAST_MARKS = 0.6  # the share that must still be right, so that a corrected cell or column does no harm

Topic = tuple[str, str, frozenset[int]]  # an expert, a factor and rows: each has one answer


@dataclass(frozen=True)
class Form:
    """All that the page may show. `report.pages.form.form_page` renders it."""

    expert: str | None
    nouns: tuple[str, str]
    questions: dict[str, Prompt]  # by code
    notes: tuple[Note, ...]  # for the analyst, and not on the page

    @property
    def clients(self) -> set[str]:
        return {client for prompt in self.questions.values() for client in prompt.clients}


@dataclass(frozen=True)
class Taken:
    """The spec with the answers in it, and what that did."""

    spec_text: str
    experts: tuple[str, ...]
    added: int
    changed: int
    withdrawn: int
    unchanged: int
    notes: tuple[Note, ...]

    @property
    def summary(self) -> str:
        counts = {
            "added": self.added,
            "changed": self.changed,
            "withdrawn": self.withdrawn,
            "in the spec already": self.unchanged,
        }
        done = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        return f"Answers{f' from {listing(self.experts)}' * bool(self.experts)}: {done or 'none to take in'}."


def make_form(portfolio: Portfolio, expert: str | None = None, questions: int = 20) -> Form:
    """The most useful questions about live clients: the expert's own, where the spec has an owner."""
    if not 1 <= questions <= MOST_QUESTIONS:
        raise RiskcardError(f"A form has 1 to {MOST_QUESTIONS} questions, not {questions:,}.", "limit")
    portfolio = without_sure_faults(portfolio)
    interview = Interview(portfolio, expert, live_only=True)
    if not (prompts := list(islice(iter(interview.next, None), questions))):
        raise RiskcardError(
            "No question is left to ask: there are too few live clients, or all are answered.", "no_questions"
        )
    # By factor, which is easier to answer, and by name, since the order of choosing could hint at risks.
    order = list(portfolio.spec.factors)
    prompts.sort(key=lambda prompt: (order.index(prompt.factor), prompt.clients))
    varied = _marked_inputs(portfolio)
    rows = sorted({row for prompt in prompts for row in prompt.rows})
    codes = {
        row: name + _mark(portfolio, row, varied[k % len(varied)])
        for k, (row, name) in enumerate(zip(rows, _row_names(portfolio, rows), strict=True))
    }
    by_code = {_factor_code(p.factor, p.levels) + "".join(codes[row] for row in p.rows): p for p in prompts}
    return Form(interview.expert, portfolio.spec.nouns, by_code, tuple(interview.notes))


def _marked_inputs(portfolio: Portfolio) -> list[str]:
    """The most varied, and none that the answers themselves will change."""
    judged = judged_factors(portfolio.spec.factors)
    counts = {cells.name: cells.n_unique() for cells in portfolio.inputs if cells.name not in judged}
    most = sorted(counts, key=lambda name: (-counts[name], name))[:_MARKED_INPUTS]
    return [name for name in most if counts[name] > 1] or most


def _factor_code(name: str, levels: tuple[str, ...]) -> str:
    return digest(_FACTOR, loose_key(name), *map(text_key, levels))


def _row_names(portfolio: Portfolio, rows: list[int]) -> Iterator[str]:
    ids, periods, by_case = portfolio.clients.ids, portfolio.periods, portfolio.clients.by_case
    for row in rows:
        period = "" if periods is None or is_blank(periods[row]) else text_key(periods[row])
        yield digest(_NAME, id_key(ids[row], by_case), period)


def _mark(portfolio: Portfolio, row: int, column: str) -> str:
    cell = portfolio.inputs[column][row]
    return digest(_MARK, loose_key(column), f"{cell:.6g}" if isinstance(cell, float) else text_key(cell))


def take_answers(portfolio: Portfolio, spec_text: str, answers: str, expert: str | None = None) -> Taken:
    """Put the answers into a spec's text. Twice is the same as once, and a changed answer replaces the old.

    `answers` is any text that holds the code of one or more forms. `expert` signs those that name nobody.
    """
    replies, notes = find_replies(answers), list[Note]()
    require_ids(portfolio := without_sure_faults(portfolio))
    everyone = list(range(len(portfolio.lines)))
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(_row_names(portfolio, everyone)):
        rows.setdefault(name, []).append(row)
    said: dict[Topic, Statement | None] = {}
    for reply in (replies := [_signed(reply, expert) for reply in replies]):
        for prompt, choice in _answered(portfolio, rows, reply, notes):
            statement = prompt.statement(0 if choice == CANNOT_SAY else choice, portfolio, reply.expert)
            said[_meaning(portfolio, statement)[0]] = None if choice == CANNOT_SAY else statement
    experts = tuple(dict.fromkeys(reply.expert for reply in replies if reply.expert))
    return _merged(portfolio, spec_text, said, experts, notes)


def _signed(reply: Reply, expert: str | None) -> Reply:
    if expert and reply.expert and text_key(expert) != text_key(reply.expert):
        raise RiskcardError(f"These answers are from {reply.expert!r}, not {expert!r}.", "other_form")
    return replace(reply, expert=reply.expert or as_text(expert or "") or None)


def _answered(
    portfolio: Portfolio, rows: dict[str, list[int]], reply: Reply, notes: list[Note]
) -> list[tuple[Prompt, int]]:
    """Refuses the form of another table, even one with the same clients."""
    width = _NAME + _MARK
    parts = {code: [code[k : k + width] for k in range(_FACTOR, len(code), width)] for code in reply.choices}
    marked = [
        any(
            _mark(portfolio, row, column) == part[_NAME:]
            for row in rows.get(part[:_NAME], ())
            for column in portfolio.inputs.columns
        )
        for part in {part for own in parts.values() for part in own}
    ]
    if not marked or np.mean(marked) < _LEAST_MARKS:
        raise RiskcardError(
            f"These answers are to a form made from another table: {portfolio.source.name} lacks its "
            "clients, or has other figures for them.",
            "other_form",
        )
    factors = {
        _factor_code(name, () if factor.inputs else tuple(factor.levels)): name
        for name, factor in portfolio.spec.factors.items()
    }
    answered, lost = [], 0
    for code, choice in reply.choices.items():
        own = [rows.get(part[:_NAME], [-1])[-1] for part in parts[code]]
        if choice == UNANSWERED:
            continue
        if code[:_FACTOR] not in factors or -1 in own or len(own) not in (1, 2):
            lost += 1
            continue
        prompt = Prompt.about(portfolio, factors[code[:_FACTOR]], own)
        if choice == CANNOT_SAY or choice < len(prompt.choices):
            answered.append((prompt, choice))
    if lost:
        text = f"Left out {counted(lost, 'answer')} about a client or a factor that is gone or was renamed."
        notes.append(Note(text, "lost_answers", level="warning"))
    return answered


def _meaning(portfolio: Portfolio, statement: Statement) -> tuple[Topic, object]:
    """What it is about, and what it says of that, however names and periods are spelt."""
    order = portfolio.reading.date_order
    rows = [
        int(portfolio.clients.rows_of(client, unambiguous(period, order) if order else period)[-1])
        for client, period in statement.subjects
    ]
    topic = (
        expert_key(statement),
        factor_named(statement.factor, portfolio.spec.factors) or "",
        frozenset(rows),
    )
    if isinstance(statement, Riskier):
        return topic, rows[0]
    return topic, statement.value if isinstance(statement, KnownValue) else text_key(statement.level)


def _merged(
    portfolio: Portfolio,
    spec_text: str,
    said: dict[Topic, Statement | None],
    experts: tuple[str, ...],
    notes: list[Note],
) -> Taken:
    replaced: dict[int, Statement | None] = {}
    counts, waiting = Counter[str](), dict(said)
    for position, old in enumerate(parse_spec(spec_text).knowledge):
        topic, meaning = _meaning(portfolio, old)
        if topic not in said:
            continue
        new = said[topic]
        waiting.pop(topic, None)
        if new is not None and _meaning(portfolio, new)[1] == meaning:
            counts["unchanged"] += 1
        elif old.beforehand and not portfolio.current[[*topic[2]]].all():
            counts["late"] += 1  # to take back those that proved wrong would flatter the rest
        else:
            replaced[position] = new
            counts["withdrawn" if new is None else "changed"] += 1
    if counts["late"]:
        text = f"Kept {counted(counts['late'], 'answer')} as first given, since its row is no longer current."
        notes.append(Note(text, "late_answers"))
    added = [statement for statement in waiting.values() if statement is not None]
    done = counts["changed"], counts["withdrawn"], counts["unchanged"]
    text = with_statements(spec_text, added, replaced)
    return Taken(text, experts, len(added), *done, tuple(dict.fromkeys(notes)))
