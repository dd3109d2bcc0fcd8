"""What the experts said, the limits of the evidence, and what is needed to do it all again."""

import platform
from collections import Counter
from importlib.metadata import version
from typing import Any

import tomlkit

from riskcard.core.findings import Findings
from riskcard.errors import counted
from riskcard.report.dossier.blocks import Block, Bullets, Prompt, Section, Sheet, Verbatim, number, signed
from riskcard.report.dossier.subject import Subject
from riskcard.schema.factors import factor_named, judged_factors
from riskcard.schema.knowledge import KnownLevel, Riskier, about_columns
from riskcard.schema.text import text_key

_KINDS = {Riskier: "One client is riskier than another", KnownLevel: "A client is at a level"}
_OF_CLIENTS = ("knowledge", "overrides", "states")  # keys of a spec or of its settings
_LIMITS = (
    "The model describes association in past cases, not cause. Changing an input need not change the risk.",
    "Validation was internal: every figure comes from this one table. It cannot show how the model does in "
    "another population, nor a change in the overall share of events.",
    "Choices made after seeing results, such as among methods or inputs, lie outside the folds and flatter "
    "the figures.",
    "If only some cases could have an outcome, as only accepted applicants do, the model speaks for such "
    "cases alone.",
)
_LIBRARIES = ("numpy", "scipy", "polars", "numba", "scikit-learn")


def knowledge_section(subject: Subject) -> Section:
    spec, title = subject.spec, "Experts' knowledge"
    if not (spec.knowledge or spec.directions or spec.overrides or judged_factors(spec.factors)):
        return Section(
            title,
            "None was given.",
            ["No statements or directions were given. The model rests on the data alone."],
        )
    findings, effect = subject.fitted.predictor.findings() or Findings(), subject.validation.knowledge_effect
    blocks: list[Block] = []
    parts = []
    if findings.statements:
        upheld = sum(item.agreed for item in findings.statements)
        parts.append(f"The model agrees with {upheld:,} of {counted(len(findings.statements), 'statement')}.")
        blocks.append(_statements(subject, findings))
    if len(findings.experts) > 1:
        blocks.append(_experts(findings))
    if findings.judged and (knowledge := subject.summary.knowledge):
        said = len(spec.knowledge) - len(about_columns(spec.knowledge, spec.factors))
        parts.append(
            f"{counted(said, 'statement')} gave the scores of {counted(len(findings.judged), 'factor')} "
            "with no column."
        )
        blocks.append(Bullets(knowledge.judged))
    if spec.overrides:
        parts.append(
            f"The spec has {counted(len(spec.overrides), 'override')} of a band, which no figure here "
            "reflects."
        )
    directions = spec.directions if "directions" in subject.study.saved.parameters else {}
    if directions:
        opposed = findings.contrary_directions
        parts.append(
            f"The data oppose {len(opposed) or 'none'} of {counted(len(directions), 'stated direction')}."
        )
        rows = [
            (words, ", ".join(names), ", ".join(name for name in names if name in opposed) or "None")
            for sign, words in (("+", "Never lowers the risk"), ("-", "Never raises the risk"))
            if (names := [name for name, own in directions.items() if own == sign])
        ]
        header = {"direction": "More of it", "inputs": "Inputs", "opposed": "Opposed by the data"}
        blocks.append(
            Sheet(
                "directions",
                "Stated directions",
                "The model follows each, whatever the data say.",
                header,
                rows,
            )
        )
    finding = " ".join(parts) or "This method makes no use of what was given."
    blocks.insert(0, f"{finding} {signed(str(effect or ''))}".strip())
    blocks.append(Prompt(["Who the experts were, how they were asked, and whether they knew the outcomes."]))
    return Section(title, finding, blocks)


def _experts(findings: Findings) -> Sheet:
    ranked = sorted(findings.experts, key=lambda expert: (-expert.statements, -expert.trust))
    rows = [
        (f"Expert {k}", number(own.statements), number(own.trust, ".0%")) for k, own in enumerate(ranked, 1)
    ]
    header = {"expert": "Expert", "statements": "Statements", "trust": "Share of face value given"}
    return Sheet("experts", "Trust in each expert", "Their names are in report.html.", header, rows)


def _statements(subject: Subject, findings: Findings) -> Sheet:
    """Counted, since each names clients."""
    agreed = {item.statement: item.agreed for item in findings.statements}
    labels = {name: factor.label or name for name, factor in subject.spec.factors.items()}
    counts: dict[tuple[str, str], Counter[bool]] = {}
    for item in subject.spec.knowledge:
        if str(item) in agreed:
            factor = labels.get(factor_named(item.factor, subject.spec.factors) or "", item.factor)
            kind = subject.said(_KINDS.get(type(item), "A client has a score"))
            counts.setdefault((factor, kind), Counter())[agreed[str(item)]] += 1
    rows = [
        (*key, number(own.total()), number(own[True]), number(own[False]))
        for key, own in sorted(counts.items())
    ]
    caption = (
        "They name clients, so only counts are given. A fold set aside those about rows that it held out."
    )
    if findings.trust is not None:
        caption += f" Judged against the outcomes, they were given {findings.trust:.0%} of their face value."
    if findings.cycles:
        caption += f" {sum(map(len, findings.cycles))} of them run in a circle, and cannot all be true."
    header = {
        "factor": "Factor",
        "kind": "Kind",
        "statements": "Statements",
        "agreed": "Agreed",
        "disputed": "Disputed",
    }
    return Sheet("statements", "Statements about clients", caption, header, rows)


def limits_section(subject: Subject, earlier: list[Section]) -> Section:
    items = [*_LIMITS]
    if subject.portfolio.ids is None and subject.spec.group is None:
        items.append(
            "No column names the client, so each row counts as one unless a challenge found otherwise."
        )
    if subject.study.verdict.code != "supported":
        items.append(subject.study.verdict.text)
    items += [f"{section.title}: {section.finding}" for section in earlier if section.alert]
    prompt = Prompt(["Limits that the table cannot show, such as who is missing from it, and what follows."])
    finding = "Validated only on its own table. It shows association, not cause."
    return Section("Limits", finding, [Bullets(items), prompt])


def record_section(subject: Subject) -> Section:
    portfolio, ours = subject.portfolio, f"riskcard {version('riskcard')}"
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    rows = [("Data", portfolio.source.name)]
    rows += [(f"SHA-256 of {portfolio.digest[0]}", portfolio.digest[1])] if portfolio.digest else []
    rows += [("Software", ours), ("Python and libraries", f"Python {platform.python_version()}, {libraries}")]
    stated = portfolio.stated.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    stated["ignore"] = [name for name in stated.get("ignore", ()) if name not in portfolio.stated.protected]
    withheld: list[str] = []
    if "bins" in stated:
        stated["bins"] = {name: _nameless(subject, name, own) for name, own in stated["bins"].items()}
    stated = {key: value for key, value in stated.items() if value != []}
    text = tomlkit.dumps(_shareable(stated, withheld)).strip()
    blocks: list[Block] = [
        Sheet("record", "What was run", "", {"item": "Item", "value": "Value"}, rows),
        "The spec, with the options given. With all of it, the same data and versions give the same results."
        + f" It lacks what speaks of single clients: {', '.join(withheld)}." * bool(withheld),
        Verbatim(text),
        Prompt(
            [
                "Ethical approval and consent, funding, conflicts of interest, any protocol or "
                "registration, and how the data and code can be had.",
                "Developer, independent reviewer and approver, each with a date; and the decision, with "
                "its conditions.",
            ]
        ),
    ]
    digest = f", on data whose digest begins {portfolio.digest[1][:12]}" if portfolio.digest else ""
    return Section("Record", f"Written by {ours}{digest}.", blocks)


def _nameless(subject: Subject, name: str, entry: Any) -> Any:
    """Without the levels that the tables leave unnamed, or that the model never saw."""
    shown = next((column for column in subject.candidates if column.name == name), None)
    if not isinstance(entry, list) or shown is None or shown.kind != "category":
        return entry
    named = set(map(text_key, shown.levels))

    def masked(item: Any) -> Any:
        if isinstance(item, list):
            return [*map(masked, item)]
        return item if text_key(item) in named else "(unnamed)"

    return masked(entry)


def _shareable(value: Any, withheld: list[str], depth: int = 0) -> Any:
    """Without nulls, which TOML lacks, or entries about clients, whose keys go into `withheld`."""
    if isinstance(value, list):
        return [_shareable(item, withheld, depth + 1) for item in value if item is not None]
    if not isinstance(value, dict):
        return value
    found = {}
    for key, item in value.items():
        if depth == 0 and key in _OF_CLIENTS:
            withheld.append(key)
        elif item is not None:
            found[key] = _shareable(item, withheld, depth + (key != "settings"))
    return found
