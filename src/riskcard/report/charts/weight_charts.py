"""What matters most to a model, as bars."""

from collections.abc import Sequence

import numpy as np

from riskcard.core.card import Card
from riskcard.numerics.arrays import Floats
from riskcard.report.charts.shapes import GUIDE, Entry, Ranking, bars
from riskcard.schema.text import heading
from riskcard.scorecard.bands import percent
from riskcard.scorecard.levels import NO_EVIDENCE
from riskcard.scorecard.shares import whole_factors

_MOST_FACTORS = 12
_SWING = "How far a client's risk moves, on average, if it is given another's values."


def factor_weights(card: Card, influence: Floats | None) -> Ranking:
    """By `factor_influence` or, with no rows to measure that on, by the spread of each one's score."""
    factors = whole_factors(card)
    sizes = np.array([factor.spread for factor in factors]) if influence is None else influence
    texts = [percent(size / (sizes.sum() or 1.0)) if influence is None else _points(size) for size in sizes]
    entries = [
        Entry(heading(factors[f].label), sizes[f], texts[f])
        if factors[f].has_evidence
        else Entry(heading(factors[f].label), sizes[f], NO_EVIDENCE, series=GUIDE)
        for f in heaviest_first(card, influence)
    ]
    caption = (
        "Each factor's share of what moves the risk."
        if influence is None
        else f"{_SWING} What only cancels another factor is left out."
    )
    return _heaviest(entries, caption)


def input_weights(names: Sequence[str], moves: Floats) -> Ranking:
    """For a method that is no card, by `swings`."""
    return _heaviest(
        [Entry(heading(names[j]), moves[j], _points(moves[j])) for j in np.argsort(-moves, kind="stable")],
        _SWING,
    )


def _heaviest(entries: list[Entry], caption: str) -> Ranking:
    if len(entries) > _MOST_FACTORS:
        caption += f" The first {_MOST_FACTORS} of {len(entries):,}."
    return bars("What matters most", caption, entries[:_MOST_FACTORS])


def _points(move: float) -> str:
    return f"{100 * move:.{int(move < 0.0995)}f} points"


def heaviest_first(card: Card, influence: Floats | None) -> list[int]:
    """The factors' positions. Those with no evidence come last."""
    factors = whole_factors(card)
    sizes = [factor.spread for factor in factors] if influence is None else influence.tolist()
    return sorted(range(len(factors)), key=lambda f: (not factors[f].has_evidence, -sizes[f]))
