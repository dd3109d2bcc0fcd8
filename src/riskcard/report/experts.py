"""What a fit made of each expert, and of each factor with no column, for every view."""

from collections import Counter
from dataclasses import dataclass
from math import log

from riskcard.core.findings import Findings
from riskcard.core.fitted import FittedModel
from riskcard.errors import counted
from riskcard.report.words import odds
from riskcard.schema.text import heading, text_key


@dataclass(frozen=True)
class ExpertRecord:
    name: str
    trust: float
    statements: int
    agreed: int

    def __str__(self) -> str:
        return f"{self.name}: trust {self.trust:.0%}, with {self.agreed:,} of {self.statements:,} agreed."


def expert_records(findings: Findings) -> list[ExpertRecord]:
    """The most trusted first, and none where no statement names its expert."""
    if not any(own.name for own in findings.experts):
        return []
    agreed = Counter(text_key(item.expert or "") for item in findings.statements if item.agreed)
    return [
        ExpertRecord(own.name or "No name", own.trust, own.statements, agreed[text_key(own.name or "")])
        for own in sorted(findings.experts, key=lambda own: -own.trust)
    ]


def judged_sentences(findings: Findings, fitted: FittedModel) -> list[str]:
    labels = {} if fitted.card is None else {factor.name: factor.label for factor in fitted.card.factors}
    sentences = []
    for own in findings.judged:
        first, *_, last = fitted.schema.columns[fitted.schema.names.index(own.factor)].levels
        ratio, low, high, stated = (odds(log(x)) for x in (own.odds_ratio, *own.interval, own.stated))
        basis = (
            f"plausibly {low} to {high}. That is learnt from {counted(own.outcomes, 'outcome')} of "
            f"clients judged beforehand, starting from {stated}."
            if own.outcomes
            else "which is assumed, and not validated: no client judged beforehand has an outcome yet."
        )
        sentences.append(
            f"{heading(labels[own.factor])} has no column. “{last}” against “{first}” "
            f"makes the odds {ratio}, {basis}"
        )
    return sentences
