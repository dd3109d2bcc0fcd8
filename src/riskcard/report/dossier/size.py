"""Whether the rows were enough, and what twice as many would probably buy."""

from dataclasses import replace

import numpy as np

from riskcard.errors import counted
from riskcard.evaluation import sample_size
from riskcard.evaluation.more_rows import gain_from_doubling
from riskcard.evaluation.sample_size import SampleSize
from riskcard.methods.linear.logistic.fitted import LogisticFit
from riskcard.numerics.arrays import logit, sigmoid
from riskcard.report.dossier.blocks import Block, Heading, Prompt, Row, Section, Sheet, number
from riskcard.report.dossier.subject import Event, Subject
from riskcard.schema.survival import Survival

_CRITERIA = {
    "shrinkage": f"Coefficients need shrinking by {1 - sample_size.SHRINKAGE:.0%} at most",
    "optimism": f"Nagelkerke's R² flatters by {sample_size.OPTIMISM:g} at most",
    "overall_risk": f"The overall risk is known to ±{100 * sample_size.MARGIN:g} points",
    "rows": "Rows needed: the largest of these",
    "events": "Events among them",
}
_SCENARIOS = {"validated": "As validated", "modest": "If modest"}


def size_section(subject: Subject) -> Section:
    parameters = max(sample_size.count_parameters(subject.candidates), 1)
    sizes = {event: own for event in subject.events if (own := _sizes(subject, event, parameters))}
    blocks: list[Block] = [
        "The criteria of Riley and colleagues (doi:10.1002/sim.7992) give the rows that a plain regression "
        f"needs. These inputs would give it {counted(parameters, 'parameter')}. Curves, interactions and "
        "trees need more rows than that, and shrinkage softens a shortfall without curing it. The criteria "
        "are meant to be applied before data are gathered; here they are applied afterwards."
        + " They are made for two classes, so with more they are a rough guide."
        * (len(subject.fitted.classes) > 2),
        *(_sheet(subject, event, own) for event, own in sizes.items()),
    ]
    finding, short = "The validated rows have only one outcome, so no size can be worked out.", True
    if sizes:
        needed = max(own.get("validated", own["modest"]).rows for own in sizes.values())
        finding, short = _judged(subject, needed, max(own["modest"].rows for own in sizes.values()))
        if not any("validated" in own for own in sizes.values()):
            finding = f"For a modest model, {finding}"
    blocks += [finding, Heading("What twice the rows would buy"), *_doubling(subject)]
    blocks.append(Prompt(["How the size of the study was decided."]))
    return Section("Sample size", finding, blocks, short)


def _sizes(subject: Subject, event: Event, parameters: int) -> dict[str, SampleSize]:
    """By scenario. Rows are needed as they were sampled, so any correction to a base rate is undone."""
    if (survival := subject.survival) is not None:  # validation gives no R² of the times themselves
        return {"modest": sample_size.for_time_to_event(*_follow_up(survival), survival.horizon, parameters)}
    held = event.held
    if held.base_rate is not None:
        risks = sigmoid(logit(held.risks.clip(1e-12, 1 - 1e-12)) - subject.fitted.shift)
        both = np.stack([1 - risks, risks] if held.positive else [risks, 1 - risks], axis=2)
        held = replace(held, probabilities=both, base_rate=None)
    if not 0 < (share := float(held.weights @ held.events)) < 1 - 1e-12:
        return {}
    found = {"modest": sample_size.for_event(share, parameters)}
    if subject.study.supported and (r_squared := sample_size.validated_r_squared(held)) > 0:
        found = {"validated": sample_size.for_event(share, parameters, r_squared)} | found
    return found


def _follow_up(survival: Survival) -> tuple[float, float]:
    """The rate of events, and the mean length."""
    mean = float(np.average(survival.times, weights=survival.weights))
    return float(np.average(survival.events, weights=survival.weights)) / mean, mean


def _sheet(subject: Subject, event: Event, sizes: dict[str, SampleSize]) -> Sheet:
    rows: list[Row] = [("Cox and Snell's R² assumed", *(number(s.r_squared, ".3f") for s in sizes.values()))]
    rows += [
        (text, *(number(getattr(own, name)) for own in sizes.values())) for name, text in _CRITERIA.items()
    ]
    caption = f"A modest model has {sample_size.MODEST_SHARE:.0%} of the largest possible R²."
    if subject.survival is not None:
        rate, mean = _follow_up(subject.survival)
        caption += (
            f" These are the criteria for a time to event, with a mean follow-up of {mean:,.4g} and a "
            f"constant {rate:.3g} events in each unit of time. Events after the horizon count."
        )
    elif "validated" not in sizes:
        caption += " Validation found no R² to rely on."
    header = {"criterion": "Criterion", **{name: _SCENARIOS[name] for name in sizes}}
    return Sheet(
        "sample_size", f"Rows needed{subject.of_event(event)}", caption, header, rows, {"outcome": event.name}
    )


def _judged(subject: Subject, needed: int, modest: int) -> tuple[str, bool]:
    cases, asked = subject.cases, f"Riley's criteria ask for {counted(needed, 'row')}"
    rows = round(cases.weights.sum()) if cases.counted else int(subject.used.sum())
    clients = rows if cases.counted else rows - len(cases.people) + cases.clients()
    if rows < needed:
        return f"{asked}, and there are {rows:,}: too few.", True
    if clients < needed:
        return f"{asked}. There are {rows:,}, but of only {clients:,} clients, which may be too few.", True
    caveat = f" as strong as this model, though a modest one would need {modest:,}" * bool(rows < modest)
    return f"{asked}, and there are {rows:,}: enough for a plain regression{caveat}.", False


def _doubling(subject: Subject) -> list[Block]:
    validation, fitted = subject.validation, subject.fitted
    narrower = "Twice the clients would narrow every interval by about 30%."
    if fitted.card is None and not isinstance(fitted.predictor, LogisticFit):
        return [f"{narrower} For this method, the gain in accuracy cannot be told without fitting again."]
    if not subject.study.supported or validation.scheme == "forward":
        why = "Going forward in time" if subject.study.supported else "With no model that the data support"
        return [f"{narrower} {why}, the gain in accuracy cannot be told."]
    gains = gain_from_doubling(validation, fitted.probabilities(subject.study.matrix))
    rows = [
        (title, number(now, ".3f"), number(gain, "+.3f"), number(now + gain, ".3f"))
        for title, now, gain in (
            ("AUC", validation.auc.estimate, gains.auc),
            ("Log loss saved", validation.skill.estimate, gains.skill),
        )
    ]
    caption = (
        "A rough guide: a quarter of the gap between accuracy on the training rows and on rows held out. "
        "The true gain may well be half of this, or double."
    )
    header = {"measure": "Measure", "now": "Now", "gain": "Likely gain", "doubled": "With twice the rows"}
    return [narrower, Sheet("twice_the_rows", "With twice the rows", caption, header, rows)]
