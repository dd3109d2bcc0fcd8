"""What a study or a review comes to, as plain data. The terminal, pages and notebook all show this."""

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from riskcard.core.card import CardFactor
from riskcard.core.findings import Findings
from riskcard.core.fitted import FittedModel
from riskcard.core.registry import METHODS
from riskcard.core.wording import describe_product
from riskcard.errors import counted
from riskcard.evaluation.accuracy import Accuracy
from riskcard.evaluation.drift import Drift
from riskcard.evaluation.effects import KnowledgeEffect
from riskcard.evaluation.results import Validation
from riskcard.messages import Note
from riskcard.numerics.arrays import Floats
from riskcard.report.charts.weight_charts import heaviest_first
from riskcard.report.experts import ExpertRecord, expert_records, judged_sentences
from riskcard.report.overview import Overview, overview
from riskcard.report.roster import Roster
from riskcard.report.words import in_nouns
from riskcard.schema.text import spoken
from riskcard.scorecard.scores import has_risk
from riskcard.scorecard.shares import clear_interactions
from riskcard.workflows.calls import AHEAD, most_urgent
from riskcard.workflows.changes import Move
from riskcard.workflows.review import Review
from riskcard.workflows.study import Study
from riskcard.workflows.verdict import Challenge

MOST_CLIENTS = 10
_MOST_NAMES = 40


@dataclass(frozen=True)
class Interaction:
    sentence: str
    recurrence: float | None  # the share of validation's fits that found it too
    clear: bool  # whether its size is told apart from nothing


@dataclass(frozen=True)
class Knowledge:
    """What became of the experts' statements and directions."""

    effect: KnowledgeEffect | None
    trust: float | None
    upheld: list[str]
    disputed: list[str]
    cycles: list[list[str]]
    opposed: tuple[str, ...]  # inputs
    experts: list[ExpertRecord]  # empty where none is named
    judged: list[str]  # a sentence on the weight of each factor with no column

    @property
    def statements(self) -> int:
        return len(self.upheld) + len(self.disputed)


@dataclass(frozen=True)
class ListedClient:
    name: str
    risk: float
    interval: tuple[float, float] | None
    band: str
    reason: str | None


@dataclass(frozen=True, eq=False)
class Summary:
    verdict: Note
    warning: str | None  # a verdict that is bad or has a caveat, for every view to repeat
    title: str
    facts: list[tuple[str, str]]  # the rows, the outcomes, and the columns by role
    accuracy: Accuracy | None  # None for a review with too few new outcomes
    factors: list[CardFactor]  # the heaviest first
    interactions: list[Interaction] | None  # in the card's order; None for a method that looks for none
    knowledge: Knowledge | None
    roster: Roster
    overview: Overview
    riskiest: list[ListedClient]  # of the current clients, as the page ranks them
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class StudySummary(Summary):
    description: str  # of the validation
    whom: str  # validation's figures are about
    challenges: tuple[Challenge, ...]
    band_changes: Floats | None  # shares of rows by [band under one fit, band under another]


@dataclass(frozen=True, eq=False)
class ReviewSummary(Summary):
    rises: list[Move]  # the largest first
    falls: list[Move]
    alerts: list[Drift]


_summaries: WeakKeyDictionary[Study, StudySummary] = WeakKeyDictionary()


def summarise_study(study: Study) -> StudySummary:
    """The pages and the terminal share one, which takes a while on a long table."""
    if study not in _summaries:
        _summaries[study] = _summarise(study)
    return _summaries[study]


def _summarise(study: Study) -> StudySummary:
    validation = study.validation
    return StudySummary(
        **_shared(study, _roster(study, out_of_fold=validation.usual_probabilities), validation),
        accuracy=validation,
        warning=None if study.verdict.code == "supported" else study.verdict.plain,
        description=validation.description,
        whom=validation.whom,
        challenges=study.challenges,
        band_changes=validation.band_changes(study.scale.cuts) if has_risk(study.fitted) else None,
    )


def summarise_review(review: Review) -> ReviewSummary:
    moves = () if review.changes is None else review.changes.moves
    return ReviewSummary(
        **_shared(review, _roster(review, reviewed=review.current, given_before=review.earlier), None),
        warning=review.saved.warning and review.saved.warning.text,
        accuracy=None
        if review.outcomes is None or review.outcomes.calibration_held is None
        else review.outcomes.accuracy,
        rises=[move for move in moves if move.risk > move.risk_before],
        falls=[move for move in reversed(moves) if move.risk < move.risk_before],
        alerts=[drift for drift in review.drift if drift.alert],
    )


def _shared(result: Study | Review, roster: Roster, validation: Validation | None) -> dict[str, Any]:
    fitted, portfolio = roster.fitted, roster.portfolio
    target, card = portfolio.spec.target or "the outcome", fitted.card
    searched = "interactions" in result.saved.parameters and (card is None or card.points is None)
    return {
        "verdict": result.verdict,
        "title": f"{METHODS[fitted.method].title} of {target} in {portfolio.source.name}",
        "facts": _facts(roster),
        "factors": [] if card is None else [card.factors[f] for f in heaviest_first(card, roster.influence)],
        "interactions": _interactions(fitted, validation) if searched else None,
        "knowledge": _knowledge(fitted, validation),
        "roster": roster,
        "overview": overview(roster),
        "riskiest": _riskiest(result, roster) if has_risk(fitted) else [],
        "notes": result.notes,
    }


def _roster(result: Study | Review, **more: Any) -> Roster:
    fitted, portfolio = result.saved.fitted, result.portfolio
    if portfolio.spec.target is None:  # a later table need not have the outcome's column, but views name it
        portfolio = replace(
            portfolio, spec=portfolio.spec.model_copy(update={"target": result.saved.spec.target})
        )
    ahead = result.table[AHEAD].to_numpy() if portfolio.times is not None else None
    return Roster(fitted, portfolio, result.matrix, result.scale, result.table["flags"], ahead=ahead, **more)


def _facts(roster: Roster) -> list[tuple[str, str]]:
    fitted, spec = roster.fitted, roster.portfolio.spec
    outcomes = ", ".join(
        f"{label} {share:.0%}{' (the event)' * (i == fitted.event)}"
        for i, (label, share) in enumerate(
            zip(fitted.classes, fitted.class_weights / fitted.class_weights.sum(), strict=True)
        )
    )
    clients = in_nouns(counted(roster.clients.codes.max() + 1, "client"), spec.nouns)
    facts = [
        ("Rows", f"{len(roster.matrix):,}, of {clients}"),
        ("Outcomes" + " by the horizon" * spec.timed, outcomes),
    ]
    facts += [
        (role.title(), name)
        for role in ("id", "alias", "group", "period", "subperiod", "start", "time", "weight", "value")
        if (name := getattr(spec, role))
    ]
    for kind, title in (("number", "Numbers"), ("category", "Categories"), ("ordered", "Ordered")):
        if names := [column.name for column in fitted.schema.columns if column.kind == kind]:
            rest = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
            facts.append((title, ", ".join(names[:_MOST_NAMES]) + rest))
    return facts


def _interactions(fitted: FittedModel, validation: Validation | None) -> list[Interaction]:
    if (card := fitted.card) is None:
        return []
    return [
        Interaction(
            describe_product(card, product, fitted.schema),
            None if validation is None else validation.recurrence(*pair),
            clear,
        )
        for product, pair, clear in zip(
            card.products, card.product_names(fitted.schema), clear_interactions(card).tolist(), strict=True
        )
    ]


def _knowledge(fitted: FittedModel, validation: Validation | None) -> Knowledge | None:
    findings = fitted.predictor.findings() or Findings()
    effect = None if validation is None else validation.knowledge_effect
    if not (findings.statements or findings.contrary_directions or findings.judged or effect):
        return None
    texts = [
        _with_label(item.statement, fitted) + f" ({item.expert})" * bool(item.expert)
        for item in findings.statements
    ]
    agreed = [item.agreed for item in findings.statements]
    return Knowledge(
        effect,
        findings.trust,
        [text for text, is_agreed in zip(texts, agreed, strict=True) if is_agreed],
        [text for text, is_agreed in zip(texts, agreed, strict=True) if not is_agreed],
        [[texts[i] for i in cycle] for cycle in findings.cycles],
        findings.contrary_directions,
        expert_records(findings),
        judged_sentences(findings, fitted),
    )


def _with_label(statement: str, fitted: FittedModel) -> str:
    """A statement ends with its factor's name, for which a reader knows only the label."""
    for factor in () if fitted.card is None else fitted.card.factors:
        if statement.endswith(ending := f" on {factor.name}"):
            return f"{statement.removesuffix(ending)} on {spoken(factor.label)}"
    return statement


def _riskiest(result: Study | Review, roster: Roster) -> list[ListedClient]:
    rows = most_urgent(roster.current, roster.risk, roster.portfolio.values)[:MOST_CLIENTS]
    return [
        ListedClient(
            roster.name(row),
            scores["risk"],
            None if scores["risk_low"] is None else (scores["risk_low"], scores["risk_high"]),
            scores["band"],
            roster.first_reason(row),
        )
        for row, scores in zip(rows.tolist(), result.table[rows].iter_rows(named=True), strict=True)
    ]
