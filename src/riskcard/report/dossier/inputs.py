"""The table of inputs by outcome, with no count that is small enough to point at a client."""

import re
from collections.abc import Iterator

import numpy as np

from riskcard.evaluation.groups import FEWEST_OF_AN_OUTCOME, SMALL_CELL
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.rounding import quantiles, to_within
from riskcard.report.dossier.blocks import TOO_FEW, Cell, Sheet, Shown
from riskcard.report.dossier.subject import Cases, Subject
from riskcard.schema.columns import Column
from riskcard.schema.units import with_unit
from riskcard.scorecard.bands import percent

_MOST_LEVELS, _MOST_CLASSES = 12, 8
_GRADES = (0, 1, 2, 3, 4)  # a number with no other values is counted as levels are


def inputs_sheet(subject: Subject, totals: Floats) -> Sheet:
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
    header = {
        f"outcome_{classes[i]}": f"{subject.spec.target}: {classes[i]} (n = {totals[i]:,.0f})" for i in shown
    }
    caption = (
        "Numbers: median, and quartiles. Levels: count, and share of that outcome's rows that are not blank. "
        f"A count of fewer than {SMALL_CELL} clients is withheld, and one that would give it away is blurred."
    )
    if subject.portfolio.weights is not None or np.ptp(cases.weights):
        caption += " Medians and shares are weighted."
    if subject.survival is not None:
        caption += (
            " Outcomes are at the horizon. Rows censored sooner are left out, and the rest stand for them."
        )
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
    elif not column.codes and known.any() and np.isin(values[known], _GRADES).all() and not column.unit:
        grades = np.unique(values[known])
        names, cells = [f"{grade:g}" for grade in grades], np.where(known, grades.searchsorted(values), -1)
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
