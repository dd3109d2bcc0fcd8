"""The data: the outcome, the flow of rows, each column's part, and the inputs by outcome."""

from collections.abc import Iterator

import numpy as np

from riskcard.errors import counted
from riskcard.numerics.arrays import Floats
from riskcard.report.dossier.blocks import Block, Bullets, Heading, Prompt, Section, Sheet, number
from riskcard.report.dossier.inputs import inputs_sheet
from riskcard.report.dossier.subject import Subject
from riskcard.report.overview import meaning
from riskcard.schema.spec import ROLES
from riskcard.scorecard.bands import percent

# Notes whose text speaks of columns and totals alone. Any other might quote a row, so only its kind is given.
_ON_OUTCOME = (
    "panel",
    "merged_classes",
    "possible_end",
    "possible_unfinished",
    "long_horizon",
    "follow_up",
    "as_of",
    "competing_risks",
)
_ON_COLUMNS = (
    "left_out",
    "constant",
    "copied_column",
    "id_like",
    "unused_columns",
    "hindsight",
    "follow_up_input",
    "counter",
)
_ON_READING = (
    "derived",
    "coded",
    "special_codes",
    "pair",
    "client",
    "copies",
    "interpolated",
    "similar",
    "overruled",
)
_ON_FITTING = (
    "history",
    "many_classes",
    "few_events",
    "unused_spec",
    "collinear",
    "too_wide",
    "few_rows",
    "base_rate",
)
_ON_FOLDS = ("forward", "fewer_folds", "lone_class", "counts", "overlapping_horizons", "given_states")
_SAID_ELSEWHERE = (
    *("id", "group", "period", "protected", "current_rows", "copied_rows", "grouped", "fewer_repeats"),
    *("holds_rows", "possible_leak", "possible_client", "possible_period", "many_fits", "possible_time"),
)
_PARTS = {
    "target": "The outcome",
    "id": "Names the client",
    "group": "Groups clients, who stay in one fold",
    "period": "The period",
    "subperiod": "The part of the year",
    "time": "The length of follow-up",
    "start": "The start of follow-up",
    "weight": "Weighs the row",
    "value": "Ranks by value at risk",
    "owner": "Says who looks after the client",
}


def data_section(subject: Subject) -> Section:
    cases, columns = subject.cases, subject.candidates
    used = int(subject.used.sum())
    totals = cases.count(cases.labels, len(subject.fitted.classes))[0]
    blank = np.isnan(cases.matrix)
    blocks: list[Block] = [
        Heading("The outcome"),
        " ".join([meaning(subject.summary.roster), *(_told(subject, _ON_OUTCOME))]),
        Heading("Rows and columns"),
        _flow(subject, used, totals),
        _columns(subject),
        Heading("The inputs"),
        f"{blank.any(axis=0).sum():,} of the {counted(len(columns), 'input')} had blanks, and "
        f"{percent(blank.any(axis=1).mean())} of rows had at least one. No row was dropped for a blank."
        if blank.any()
        else "No input had a blank.",
        inputs_sheet(subject, totals),
        *_notes(subject),
        Prompt(
            [
                "Where the data came from, over which dates, and who was eligible or excluded before they "
                "were read.",
                "How the outcome was established, and whether those who did so could see the inputs.",
                "What each input means, how it was measured, and that it is known when a risk is needed.",
                "Any action or treatment that may have changed the outcomes.",
            ]
        ),
    ]
    return Section("Data", _finding(subject, used, totals), blocks)


def _finding(subject: Subject, used: int, totals: Floats) -> str:
    cases, read, event = subject.cases, len(subject.portfolio.lines), subject.fitted.positive
    clients = len(np.unique(subject.portfolio.clients.codes[subject.used]))
    whose = f" They are of {counted(clients, 'client')}." * bool(clients < used)
    whose += f" They stand for {totals.sum():,.0f} cases." * cases.counted
    outcome = f"The outcome has {len(totals)} classes"
    if len(totals) == 2:
        opening = "The" if subject.survival is None else "At the horizon, the"
        outcome = f"{opening} outcome was “{subject.events[0].name}” in {totals[event]:,.0f}"
        if clients < used:
            outcome += f" rows, of {counted(cases.clients(cases.labels == event), 'client')}"
    inputs = counted(len(subject.candidates), "input")
    kept = "all" if used == read else f"{used:,}"
    return f"Of {counted(read, 'row')} read, {kept} were used, with {inputs}.{whose} {outcome}."


def _told(subject: Subject, codes: tuple[str, ...]) -> list[str]:
    known = subject.portfolio.meaning or ""
    return [note.text.replace(known, "").strip() for note in subject.study.notes if note.code in codes]


def _flow(subject: Subject, used: int, totals: Floats) -> Sheet:
    read, known = len(subject.portfolio.lines), int(subject.summary.roster.known.sum())
    current, held = int(subject.portfolio.current.sum()), subject.validation.held_out.followed
    validated = len(np.unique(held.rows[held.weights > 0]))
    removed = [
        ("Less: awaiting an outcome, and only scored", current),
        ("Less: with no outcome for another reason", read - known - current),
        ("Less: with a weight of 0, or set aside by a challenge", known - used),
    ]
    steps = [("Read", read), *(step for step in removed if step[1]), ("Used to fit the model", used)]
    if validated < used:
        steps.append(("Of those, counted in validation", validated))
    unit = "Cases with" if subject.cases.counted else "With"
    outcomes = [
        (f"{unit} the outcome “{name}”", round(n))
        for name, n in zip(subject.fitted.classes, totals, strict=True)
    ]
    if subject.survival is not None:
        outcomes = [(f"{text} at the horizon", count) for text, count in outcomes]
        outcomes.append(("Censored before the horizon", int((subject.survival.censoring_weights == 0).sum())))
    at = len(steps) - (validated < used and subject.validation.scheme == "forward")  # see `Subject.cases`
    rows = [(step, number(count)) for step, count in (*steps[:at], *outcomes, *steps[at:])]
    return Sheet("flow", "From rows read to rows used", "", {"step": "Rows", "rows": "Number"}, rows)


def _columns(subject: Subject) -> Sheet:
    spec, names = subject.spec, subject.schema.names
    parts = {name: _PARTS.get(role, role.title()) for role in ROLES if (name := getattr(spec, role))}
    reasons = {
        name: note.text for note in subject.study.notes if note.code in _ON_COLUMNS for name in note.columns
    }
    unused = [*spec.ignore, *(name for name in subject.schema.names_in if name not in names)]
    parts |= dict.fromkeys(spec.protected, "Protected: never an input, and audited")
    parts |= {
        column.name: "Considered, and not kept by the model" for column in subject.candidates[len(names) :]
    }
    by_part: dict[str, list[str]] = {}
    for name in dict.fromkeys([*parts, *unused]):
        reason = reasons.get(name, "Left out by the author")
        reason = f"Left out: {reason.rpartition(': ')[2]}" if reason.startswith("Left out '") else reason
        by_part.setdefault(parts.get(name) or reason.rstrip("."), []).append(name)
    rows = [(", ".join(own), subject.said(part)) for part, own in by_part.items()]
    return Sheet(
        "columns", "Columns that are no inputs of the model", "", {"columns": "Column", "part": "Part"}, rows
    )


def _notes(subject: Subject) -> Iterator[Block]:
    given = (*_ON_READING, *_ON_FITTING, *_ON_FOLDS)
    kinds: dict[str, list[str]] = {}
    for note in subject.study.notes:
        if note.code not in (*given, *_ON_OUTCOME, *_ON_COLUMNS, *_SAID_ELSEWHERE):
            kinds.setdefault(note.code, []).extend(note.columns)
    items = _told(subject, given)
    if kinds:
        listed = "; ".join(
            code.replace("_", " ") + f" ({', '.join(dict.fromkeys(names))})" * bool(names)
            for code, names in kinds.items()
        )
        items.append(
            f"Further notes may quote single rows, and are in validation.json. Their kinds: {listed}."
        )
    if items:
        yield from (Heading("Notes from reading and fitting"), Bullets(items))
