"""Fairness: how each protected group fared, and which inputs hold or stand in for a personal trait."""

from collections.abc import Iterator

import polars as pl

from riskcard.errors import listing
from riskcard.evaluation.contrast import LEAST_VALUE
from riskcard.evaluation.fairness import Audit, OutcomeAudit, audit
from riskcard.evaluation.gaps import FALSE_GAPS, Comparison
from riskcard.evaluation.groups import FEWEST_CLIENTS, FEWEST_OF_AN_OUTCOME, SMALL_CELL
from riskcard.portfolio.protected import personal_trait
from riskcard.report.dossier.blocks import (
    TOO_FEW,
    Block,
    Heading,
    Prompt,
    Row,
    Section,
    Sheet,
    number,
    ranged,
)
from riskcard.report.dossier.subject import Event, Subject
from riskcard.schema.text import sentence
from riskcard.scorecard.bands import percent

_MEASURES = {
    "observed": "Events less mean risk",
    "flagged": "Flagged",
    "missed": "Missed",
    "false_alarms": "False alarms",
}
_HOW = (
    "Each group is compared with all the other rows on four figures from validation: calibration, which is "
    "the share with the event against the mean risk; the share flagged; the share of events missed; and "
    "the share of non-events flagged. Where nothing differs, the chance of reporting any gap at all is "
    f"{FALSE_GAPS:.0%} or less. A figure needs {FEWEST_CLIENTS} clients, and an error rate "
    f"{FEWEST_OF_AN_OUTCOME} with that outcome. Finding no gap does not show that there is none: see how "
    "wide the intervals are. Groups whose outcomes truly differ cannot be equal on all four."
)
_PROMPT = Prompt(
    [
        "Which traits the law protects in this use, and which idea of fairness applies.",
        "The reason for any gap, and for any input that is, or stands in for, such a trait.",
    ]
)


def fairness_section(subject: Subject) -> Section:
    outcomes = [(event.held, event.ranked) for event in subject.events]
    audits = audit(outcomes, subject.portfolio.protected, subject.schema, subject.study.matrix)
    blocks: list[Block] = [f"{_HOW} {subject.flagging}"] if audits else []
    findings = [_finding(item) for item in audits] or ["Not audited: no column was named as protected."]
    for item in audits:
        blocks += [Heading(f"By {item.column}"), _finding(item, False), *_tables(subject, item)]
    if not audits:
        blocks.append(f"{findings[0]} Nothing here shows that the model treats groups alike.")
    if traits := _traits(subject):
        caption = (
            "Judged from their names and levels. Whether each may be used depends on the law and the purpose."
        )
        sheet = Sheet(
            "personal_inputs",
            "Personal traits among the inputs",
            caption,
            {"input": "Input", "trait": "Seems to hold"},
            traits,
        )
        blocks += [Heading("Personal traits"), sheet]
        findings.append(f"Personal traits among the inputs: {listing(name for name, _ in traits)}.")
    else:
        blocks += [
            Heading("Personal traits"),
            "No input of the model seems, by its name or levels, to hold sex, age or the like.",
        ]
    alert = any(item.has_gap or item.stand_ins for item in audits) or bool(traits)
    return Section("Fairness", " ".join(findings), [*blocks, _PROMPT], alert)


def _traits(subject: Subject) -> list[tuple[str, str]]:
    """Among the model's inputs, and the columns that formulas read."""
    reading, inputs = subject.portfolio.reading, subject.portfolio.inputs
    used = [*(column for column in reading.columns if column.name in subject.schema.names), *reading.sources]
    unread = pl.Series(dtype=pl.String)
    found = {own.name: personal_trait(inputs.get_column(own.name, default=unread), own) for own in used}
    return [(name, trait) for name, trait in found.items() if trait]


def _finding(item: Audit, named: bool = True) -> str:
    gaps = {gap.measure for outcome in item.outcomes for gap in outcome.gaps}
    names = ("calibration", "the share flagged", "events missed", "false alarms")
    found = [name for measure, name in zip(_MEASURES, names, strict=True) if measure in gaps]
    if found:
        text = f"a clear gap in {', '.join(found[:-1])}{' and ' * (len(found) > 1)}{found[-1]}"
    elif not any(outcome.compared for outcome in item.outcomes):
        text = TOO_FEW
    else:
        thin = any(_result(name, own) == TOO_FEW for own in item.outcomes for name in own.figures)
        text = "no clear gap" + f", but in some groups {TOO_FEW}" * thin
    inputs = [link.input for link in item.stand_ins or ()]
    standing = f" {listing(inputs, 3)} may stand in for it." if inputs else ""
    return f"By {item.column!r}: {text}.{standing}" if named else sentence(text) + standing


def _result(group: str, outcome: OutcomeAudit) -> str:
    """Of two groups only one is compared, and speaks for both."""
    compared, gaps = (
        [item for item in items if item.group == group or len(outcome.figures) == 2]
        for items in (outcome.compared, outcome.gaps)
    )
    return "a clear gap" if gaps else "no clear gap" if len(compared) == len(_MEASURES) else TOO_FEW


def _tables(subject: Subject, item: Audit) -> Iterator[Block]:
    for event, outcome in zip(subject.events, item.outcomes, strict=True):
        yield _groups(subject, event, item.column, outcome)
        if outcome.gaps:
            header = {
                "group": "Group",
                "measure": "Figure",
                "own": "In the group",
                "rest": "In the rest",
                "p_value": "p",
            }
            caption = "Each p is of one comparison. These are the ones that pass Holm's correction for all."
            title = f"Gaps by {item.column}{subject.of_event(event)}"
            about = {"column": item.column, "outcome": event.name}
            yield Sheet("gaps", title, caption, header, [*map(_gap, outcome.gaps)], about)
    alone = "Several inputs together may give a group away where none does alone."
    if not item.stand_ins:
        told = item.stand_ins is not None
        yield (
            f"No single input clearly stands in for it. {alone}"
            if told
            else f"Whether an input stands in for it: {TOO_FEW}."
        )
        return
    rows = [(link.input, link.group, number(link.value, ".2f")) for link in item.stand_ins]
    caption = (
        f"Their information value for being in a group, less chance, is {LEAST_VALUE:g} or more. {alone}"
    )
    header = {"input": "Input", "group": "Tells best", "information_value": "Information value"}
    yield Sheet(
        "stand_ins",
        f"Inputs that may stand in for {item.column}",
        caption,
        header,
        rows,
        {"column": item.column},
    )


def _gap(gap: Comparison) -> Row:
    style = (lambda x: f"{100 * x:+.1f} points") if gap.measure == "observed" else percent
    p_value = number(gap.p_value, lambda p: "<0.0001" if p < 1e-4 else f"{p:.4f}")
    return gap.group, _MEASURES[gap.measure], number(gap.own, style), number(gap.rest, style), p_value


def _groups(subject: Subject, event: Event, column: str, outcome: OutcomeAudit) -> Sheet:
    rows: list[Row] = [
        (
            name,
            number(own.rows if own.clients >= SMALL_CELL else None, missing="few"),
            number(own.predicted, percent, "–"),
            *(
                ranged(rate, percent, "–")
                for rate in (own.observed, own.flagged, own.missed, own.false_alarms)
            ),
            ranged(own.auc, ".2f", "–"),
            _result(name, outcome),
        )
        for name, own in outcome.figures.items()
    ]
    header = {"group": "Group", "rows": "Rows", "predicted": "Mean risk", "observed": "Had the event"}
    header |= {
        "flagged": "Flagged",
        "missed": "Missed",
        "false_alarms": "False alarms",
        "auc": "AUC",
        "result": "Result",
    }
    caption = f"With 95% intervals. A dash means {TOO_FEW}."
    about = {"column": column, "outcome": event.name}
    return Sheet(
        "fairness",
        f"Validated figures by {column}{subject.of_event(event)}",
        caption,
        header,
        rows,
        about,
        "dense",
    )
