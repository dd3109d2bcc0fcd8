"""The data: the outcome, the flow of rows, each column's part, and the inputs by outcome."""

import re
from collections.abc import Iterator

import numpy as np

from riskcard.errors import counted
from riskcard.evaluation.groups import FEWEST_OF_AN_OUTCOME, SMALL_CELL
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.rounding import quantiles, to_within
from riskcard.portfolio.roles import ROLES
from riskcard.report.dossier.blocks import (
    TOO_FEW,
    Block,
    Cell,
    Heading,
    Points,
    Prompt,
    Section,
    Sheet,
    Shown,
    number,
)
from riskcard.report.dossier.subject import Cases, Subject
from riskcard.report.overview import meaning
from riskcard.schema.columns import Column
from riskcard.schema.units import with_unit
from riskcard.scorecard.bands import percent

# Notes whose text speaks of columns and totals alone. Any other might quote a row, so only its kind is given.
_ON_OUTCOME = ("panel", "merged_classes", "possible_end", "possible_unfinished", "long_horizon")
_ON_COLUMNS = ("left_out", "constant", "copied_column", "id_like", "unused_columns", "hindsight", "counter")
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
    *("holds_rows", "possible_leak", "possible_client", "possible_period", "many_fits"),
)
_PARTS = {
    "target": "The outcome",
    "id": "Names the client",
    "group": "Groups clients, who stay in one fold",
    "period": "The period",
    "subperiod": "The part of the year",
    "weight": "Weighs the row",
    "value": "Ranks by value at risk",
    "owner": "Says who looks after the client",
}
_MOST_LEVELS, _MOST_CLASSES = 12, 8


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
        _inputs(subject, totals),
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
        outcome = f"The outcome was “{subject.events[0].name}” in {totals[event]:,.0f}"
        outcome += f" rows, of {counted(cases.clients(cases.labels == event), 'client')}" * bool(
            clients < used
        )
    inputs = counted(len(subject.candidates), "input")
    kept = "all" if used == read else f"{used:,}"
    return f"Of {counted(read, 'row')} read, {kept} were used, with {inputs}.{whose} {outcome}."


def _told(subject: Subject, codes: tuple[str, ...]) -> list[str]:
    known = subject.portfolio.meaning or ""
    return [note.text.replace(known, "").strip() for note in subject.study.notes if note.code in codes]


def _flow(subject: Subject, used: int, totals: Floats) -> Sheet:
    read, known = len(subject.portfolio.lines), int(subject.summary.roster.known.sum())
    current, held = int(subject.portfolio.current.sum()), subject.validation.held_out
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
        yield from (Heading("Notes from reading and fitting"), Points(items))


def _inputs(subject: Subject, totals: Floats) -> Sheet:
    cases, classes = subject.cases, [*map(str, subject.fitted.classes)]
    shown = np.sort(np.argsort(-totals, kind="stable")[:_MOST_CLASSES]).tolist()
    rows: list[list[Cell]] = []
    for column, values in zip(subject.candidates, cases.matrix.T, strict=True):
        blanks = cases.count(np.isnan(values).astype(np.int64), 2)[0]
        blank = _counted(blanks[1], blanks[1] / blanks.sum()) if blanks[1] else Shown("0", _values(0, 0))
        for k, (level, cells) in enumerate(_described(column, values, cases, len(classes))):
            rows.append(
                [column.name, level, *(cells[i] for i in shown), Shown("", _values()) if k else blank]
            )
    header = {f"outcome_{classes[i]}": f"{classes[i]} (n = {totals[i]:,.0f})" for i in shown}
    caption = (
        "Numbers: median, and quartiles. Levels: count, and share of that outcome's rows that are not blank. "
        f"A count of fewer than {SMALL_CELL} clients is withheld, and one that would give it away is blurred."
    )
    if subject.portfolio.weights is not None or np.ptp(cases.weights):
        caption += " Medians and shares are weighted."
    if len(shown) < len(classes):
        caption += f" These are the {len(shown)} commonest outcomes."
    header = {"input": "Input", "level": "", **header, "blank": "Blank"}
    return Sheet(
        "inputs", "Inputs by outcome", caption, header, rows, layout="dense" if len(shown) > 2 else "plain"
    )


def _values(count: float | None = None, part: float | None = None) -> dict[str, float | None]:
    return {
        "_count": None if count is None else float(count),
        "_share": None if part is None else float(part),
    }


def _counted(count: float, part: float) -> Shown:
    return Shown(f"{count:,.0f}", _values(count, part), percent(part))


def _described(
    column: Column, values: Floats, cases: Cases, classes: int
) -> Iterator[tuple[str, list[Shown]]]:
    """A line for a number, and one for each level or special code."""
    known = ~np.isnan(values)
    if column.levels:
        names, cells = [*column.levels], np.where(known, values, -1).astype(np.int64)
    elif not column.codes and np.isin(values[known], (0, 1)).all():
        names, cells = ["0", "1"], np.where(known, values, -1).astype(np.int64)
    else:
        amounts = ~np.isnan(column.amounts(values))
        yield "", _middles(column, values, cases, [amounts & (cases.labels == k) for k in range(classes)])
        if not column.codes:
            return
        names = ["an amount", *map(column.show, column.codes)]
        cells = np.where(known, (values[:, None] == column.codes) @ np.arange(1, len(names)), -1)
    names, cells = _commonest(names, cells, cases)
    size = (len(names) + 1) * classes
    places = (cells + 1) * classes + cases.labels
    counts, people, weights = (
        table.reshape(-1, classes)[1:]
        for table in (*cases.count(places, size), np.bincount(places, cases.weights, size))
    )
    rare = (people.sum(axis=1) < SMALL_CELL) & people.any(axis=1)
    by_outcome = [_guarded(*own, rare) for own in zip(counts.T, people.T, weights.T, strict=True)]
    yield from ((name, [own[k] for own in by_outcome]) for k, name in enumerate(names))


def _commonest(names: list[str], cells: Ints, cases: Cases) -> tuple[list[str], Ints]:
    """Where levels are many, or several are rare, those are taken together. A blank is −1."""
    people = cases.count(cells + 1, len(names) + 1)[1][1:]
    kept = people >= max(SMALL_CELL, np.sort(people)[::-1][_MOST_LEVELS:].max(initial=0) + 1)
    if (rest := int((~kept).sum())) < 2:
        return names, cells
    places = np.append(np.where(kept, np.cumsum(kept) - 1, kept.sum()), -1)
    others = f"({rest:,} {'other ' * bool(kept.any())}levels)"
    return [*(name for name, keep in zip(names, kept, strict=True) if keep), others], places[cells]


def _guarded(counts: Floats, people: Ints, weights: Floats, rare: Flags) -> list[Shown]:
    """One outcome's cells. In a `rare` level even a 0 would tell its clients' outcomes.

    A lone small count could be had from the total, so the next smallest is blurred too.
    """
    small = (people < SMALL_CELL) & ((people > 0) | rare)
    cells = [
        _counted(count, weight / (weights.sum() or 1.0))
        for count, weight in zip(counts, weights, strict=True)
    ]
    exact = bool((counts == people).all())  # whether a row is a client
    for k in np.flatnonzero(small):
        cells[k] = Shown(f"<{SMALL_CELL}" if exact else "few", _values())
    if small.sum() == 1 and (people >= SMALL_CELL).any():
        k = np.where(people >= SMALL_CELL, counts, np.inf).argmin()
        least = counts[k] + counts[small].sum() - (SMALL_CELL - 1)
        cells[k] = Shown(f"≥{least:,.0f}" if exact else "withheld", _values())
    return cells


def _middles(column: Column, values: Floats, cases: Cases, outcomes: list[Flags]) -> list[Shown]:
    """A quartile may be one client's value, so it keeps only the digits that the spread warrants."""
    found = [
        quantiles(values[rows], cases.weights[rows], [0.5, 0.25, 0.75])
        if cases.clients(rows) >= FEWEST_OF_AN_OUTCOME
        else np.zeros(0)
        for rows in outcomes
    ]
    step = min((np.ptp(own) for own in found if len(own) and np.ptp(own)), default=column.spread) / 20
    cells, endings = [], ("_median", "_q1", "_q3")
    for own in found:
        rounded = [to_within(value, step) for value in own]
        texts = [re.sub("^-", "−", with_unit(value, column.unit)) for value in rounded]
        cells.append(
            Shown(texts[0], dict(zip(endings, rounded, strict=True)), " to ".join(texts[1:]))
            if texts
            else Shown("", dict.fromkeys(endings), TOO_FEW)
        )
    return cells
