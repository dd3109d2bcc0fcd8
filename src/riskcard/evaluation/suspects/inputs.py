"""Inputs that may have been written once the outcome was known, or that only count the rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import lgamma, log
from typing import Literal

import numpy as np

from riskcard.evaluation.suspects.cases import Cases
from riskcard.numerics.arrays import Flags, Floats, Ints

MOST_ROWS = 20_000
_BY_CHANCE, BEYOND_CHANCE = log(1e-3), log(1e-5)  # to doubt a column, and to cost it its place
_STRONG_AUC = 0.9
_LONE_AUC, _LEAD = 0.85, 0.08  # a little less, where no other input comes near
_SURE_BLANKS, _TELLING_BLANKS = 0.85, 0.7  # the AUC of being blank
_NEARLY_PURE, _PURE_ENOUGH = 0.95, 0.85
_LEAST_COUNTED, _DENSE = 20, 0.5


@dataclass(frozen=True)
class SuspectInput:
    name: str
    kind: Literal["hindsight", "counter", "strong"]  # the values cannot tell a strong input from a leak
    sign: str


def suspect_inputs(cases: Cases, classes: list[str]) -> Iterator[SuspectInput]:
    for j, name in enumerate(cases.frame.names):
        if sign := _hindsight(cases, j, classes):
            yield SuspectInput(name, "hindsight", sign)
        elif sign := _giveaway(cases, j):
            yield SuspectInput(name, "strong", sign)


def counts_rows(values: Floats) -> bool:
    """Whether nearly every row has a whole number of its own, with few numbers skipped."""
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < max(_LEAST_COUNTED, 0.95 * len(values)) or (distinct != distinct.round()).any():
        return False
    steps = np.diff(distinct)
    # Batches may be numbered from 1000 and from 5000, so the usual step counts and not the span.
    return bool(np.mean(steps == steps.min()) >= _DENSE)


def follows_order(cases: Cases, j: int) -> bool:
    """Whether the outcome differs along a column by more than chance."""
    place = cases.codes[j].clip(0) / (cases.codes[j].max() + 1)
    return min(cases.association((parts * place).astype(np.int64)) for parts in (2, 8)) < np.exp(_BY_CHANCE)


def _hindsight(cases: Cases, j: int, classes: list[str]) -> str | None:
    codes, labels = cases.codes[j], cases.labels
    if (filled := codes >= 0).any() and not filled.all():
        label = int(
            np.argmax(np.bincount(labels[filled], minlength=labels.max() + 1) / np.bincount(labels).clip(1))
        )
        own = labels == label
        hits, size = int((own & filled).sum()), int(filled.sum())
        only_there = hits >= _NEARLY_PURE * size and hits >= own.sum() / (4 if hits == size else 2)
        rare_elsewhere = filled[~own].mean() <= (1 - _NEARLY_PURE) * filled[own].mean()
        telling = _auc(filled * 1, own) >= _SURE_BLANKS or (only_there and rare_elsewhere)
        if telling and log_chance(own, filled) < BEYOND_CHANCE:
            return (
                f"it is filled in {'only' if hits == size else 'almost only'} where the outcome is "
                f"{classes[label]!r}"
            )
    pairs = len(np.unique((codes + 1) * (labels.max() + 1) + labels))
    if (
        pairs == len(np.unique(codes)) == cases.outcomes.shape[1]
        and _log_ways(len(cases), int(cases.outcomes.sum(axis=0).min())) > -BEYOND_CHANCE
    ):
        return "it is the outcome in other words"
    return None


def _giveaway(cases: Cases, j: int) -> str | None:
    """It must give away all classes but one. A group with none but the common outcome is no surprise."""
    sizes = cases.outcomes.sum(axis=0)
    rarer = cases.outcomes.T[np.argsort(sizes, kind="stable")][np.sort(sizes) <= 2 * len(cases) / 3] > 0
    signs = [sign for events in rarer if (sign := _gives_away(cases, j, events))]
    return signs[0] if signs and len(signs) >= len(sizes) - 1 else None


def _alone(cases: Cases, j: int, events: Flags) -> float:
    """The AUC of one input."""
    codes = cases.codes[j] + 1
    sizes, hits = np.bincount(codes), np.bincount(codes, events)
    if not cases.is_text(j) and 2 * sizes[0] < len(cases):
        return _auc(codes[codes > 0], events[codes > 0])
    if len(sizes) > len(cases) / 10:
        return 0.5
    # Levels ranked by their own outcomes flatter, the more there are.
    ranked = np.unique((hits / sizes.clip(1))[codes], return_inverse=True)[1]
    return _auc(ranked, events) - len(sizes) / len(cases) / 2


def _gives_away(cases: Cases, j: int, events: Flags) -> str | None:
    codes, total = cases.codes[j] + 1, int(events.sum())
    sizes, hits = np.bincount(codes), np.bincount(codes, events)
    if min(total, len(cases) - total) < 10:
        return None
    if (area := _alone(cases, j, events)) >= _STRONG_AUC:
        return "it alone all but separates the classes"
    if area >= _LONE_AUC and all(
        _alone(cases, k, events) <= area - _LEAD for k in range(len(cases.codes)) if k != j
    ):
        return "it alone tells far more than any other input"
    if (
        sizes[0]
        and _auc((codes == 0) * 1, events) >= _TELLING_BLANKS
        and log_chance(events, codes == 0) < BEYOND_CHANCE
    ):
        return "whether it is blank all but tells the outcome"
    purest, usual = int(np.argmax(np.where(hits >= _NEARLY_PURE * sizes, sizes, 0))), int(sizes.argmax())
    # As a loss is 0 until there is one, the rows that lack the commonest value are a group too.
    for word, level, group in (("", purest, codes == purest), ("not ", usual, codes != usual)):
        size, alike = int(group.sum()), int((group & events).sum())
        pure = (alike >= _NEARLY_PURE * size and size >= total / 4 and group[~events].mean() <= 0.05) or (
            alike >= _PURE_ENOUGH * size and alike >= total / 2 and group[~events].mean() <= 0.05
        )
        if pure and log_chance(events, group) < _BY_CHANCE:
            rows = f"{'all ' if alike == size else f'{alike:,} of the '}{size:,} rows"
            return f"{rows} where it is {word}{_shown(cases, j, codes == level)} have the same outcome"
    return None


def _shown(cases: Cases, j: int, rows: Flags) -> str:
    value, levels = cases.frame.values[rows.argmax(), j], cases.frame.levels[j]
    return "blank" if np.isnan(value) else repr(levels[int(value)]) if levels else f"{value:g}"


def _auc(codes: Ints, events: Flags) -> float:
    """Of values coded in rising order, taken whichever way round is higher."""
    hits, others = np.bincount(codes, events), np.bincount(codes, ~events)
    if not (pairs := hits.sum() * others.sum()):
        return 0.5
    area = float(hits @ (others.cumsum() - others / 2) / pairs)
    return max(area, 1 - area)


def log_chance(events: Flags, group: Flags) -> float:
    """The hypergeometric probability of so many events in the group."""
    rows, total, size, hits = len(events), int(events.sum()), int(group.sum()), int((events & group).sum())
    return _log_ways(total, hits) + _log_ways(rows - total, size - hits) - _log_ways(rows, size)


def _log_ways(count: int, chosen: int) -> float:
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)
