"""A card's odds ratios, each over a stated range of one input."""

from collections.abc import Iterator, Mapping, Sequence
from math import exp

import numpy as np

from riskcard.core.card import Card
from riskcard.evaluation.groups import SMALL_CELL
from riskcard.evaluation.intervals import Estimate
from riskcard.numerics.arrays import Z_95, Flags, Floats
from riskcard.numerics.rounding import quantiles, to_within
from riskcard.report.dossier.blocks import Cell, Sheet, Shown, ranged
from riskcard.report.dossier.formula import BLANK, exactly
from riskcard.report.dossier.subject import Cases, Subject
from riskcard.schema.columns import Column

_MOST_INPUTS, _MOST_LEVELS = 100, 12


def ratio_text(ratio: float) -> str:
    if not 0.001 <= ratio <= 999:
        return ">999" if ratio > 1 else "<0.001"
    return f"{ratio:.{3 if ratio < 0.1 else 2 if ratio < 10 else 1}f}"


def as_ratio(push: float, margin: float | None) -> Shown:
    """From log-odds."""
    ends = (exp(np.clip(push + side * (margin or 0.0), -700, 700)) for side in (0, -1, 1))
    cell = ranged(Estimate(*ends), ratio_text)
    return cell if margin else Shown(cell.text, {**cell.values, "_low": None, "_high": None})


def weightiest(card: Card) -> list[int]:
    """The inputs that have an effect of their own, the largest first."""
    spreads = np.bincount([t.table.column for t in card.terms], [t.table.spread for t in card.terms])
    return [j for j in np.argsort(-spreads.round(9), kind="stable").tolist() if spreads[j] > 0]


def odds_ratios(
    card: Card, columns: Sequence[Column], moves: Sequence[tuple[int, float, float]]
) -> list[Shown]:
    """For each move of one input from a value to another, while all the others are typical."""
    ends = np.tile([column.typical for column in columns], (2, len(moves), 1))
    for k, (j, start, end) in enumerate(moves):
        ends[:, k, j] = start, end
    change = card.design(ends[1]) - card.design(ends[0])
    errors = np.sqrt(((change @ card.covariance) * change).sum(axis=1).clip(0))
    return [*map(as_ratio, card.log_odds(ends[1]) - card.log_odds(ends[0]), Z_95 * errors)]


def odds_sheet(subject: Subject, card: Card, title: str, about: Mapping[str, str]) -> Sheet:
    cases, columns, order = subject.cases, subject.schema.columns, weightiest(card)
    moves = [
        (j, *move) for j in order[:_MOST_INPUTS] for move in _moves(columns[j], cases.matrix[:, j], cases)
    ]
    joined = {side.column for joint in card.products for side in (joint.left, joint.right)}
    rows: list[list[Cell]] = []
    for (j, *span), ratio in zip(moves, odds_ratios(card, columns, moves), strict=True):
        name = Shown(columns[j].name + " †" * (j in joined), {"": columns[j].name}, is_number=False)
        rows.append([name, *(_label(columns[j], x) for x in span), ratio])
    caption = (
        "What the odds are multiplied by when one input moves and the others stay. A number moves between "
        "round values near its quartiles, and a level from the commonest. The weightiest input comes "
        "first. The 95% intervals come from the fit, by a normal approximation, and allow for no search "
        "among models."
    )
    caption += " † It interacts, and the ratio holds where its partners are typical." * bool(joined)
    caption += f" These are the first {_MOST_INPUTS} inputs." * (len(order) > _MOST_INPUTS)
    if any(len(columns[j].levels) > _MOST_LEVELS for j in order):
        caption += f" Of an input's levels, the {_MOST_LEVELS} commonest are given."
    header = {"input": "Input", "from": "From", "to": "To", "odds_ratio": "Odds ratio"}
    return Sheet("odds_ratios", title, caption, header, rows, about)


def _label(column: Column, value: float) -> str:
    if np.isnan(value):
        return BLANK
    return column.show(value) if column.levels or value in column.codes else exactly(value, column.unit)


def _moves(column: Column, values: Floats, cases: Cases) -> Iterator[tuple[float, float]]:
    """From and to, encoded. Only values that several clients have are visited."""

    def is_common(chosen: Flags) -> bool:
        return cases.clients(chosen) >= SMALL_CELL

    known = ~np.isnan(column.amounts(values))
    if not known.any():
        return
    if column.levels:
        size = len(column.levels)
        people = cases.count(np.where(known, values + 1, 0).astype(np.int64), size + 1)[1][1:]
        start, *others = np.argsort(-people, kind="stable")[:_MOST_LEVELS].tolist()
        yield from ((start, k) for k in sorted(others) if people[k] >= SMALL_CELL)
    else:
        start, end = _span(values[known], cases.weights[known])
        if start < end and is_common(known & (values < end)) and is_common(known & (values > start)):
            yield start, end
    yield from ((start, code) for code in column.codes if is_common(values == code))
    if is_common(np.isnan(values)):
        yield start, np.nan


def _span(values: Floats, weights: Floats) -> tuple[float, float]:
    """The quartiles or, where one value fills them, from that one to the median of the others."""
    low, high = quantiles(values, weights, [0.25, 0.75]).tolist()
    if low == high and (others := values != low).any():
        low, high = sorted([low, float(quantiles(values[others], weights[others], [0.5])[0])])
    step = (high - low) / 4
    if (values % 1 == 0).all():
        low, high, step = np.floor(low), np.ceil(high), max(step, 1.0)
    return to_within(low, step), to_within(high, step)
