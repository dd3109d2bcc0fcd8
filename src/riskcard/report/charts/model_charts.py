"""What a card has learnt, as charts: each input's curve, the interactions, and the factors' weights."""

from dataclasses import replace

import numpy as np

from riskcard.core.card import Card, CardFactor, Joint
from riskcard.core.wording import describe_product, subject_and_context
from riskcard.numerics.arrays import Floats, logit, sigmoid
from riskcard.report.charts.shapes import (
    GUIDE,
    Axis,
    Entry,
    Line,
    Plot,
    Ranking,
    Spread,
    bars,
    number_axis,
    share_axis,
)
from riskcard.report.words import heading, spoken_schema
from riskcard.schema.columns import Column, Schema
from riskcard.schema.units import DATE, DURATION, affixes, with_unit
from riskcard.scorecard.bands import percent
from riskcard.scorecard.levels import NO_EVIDENCE
from riskcard.scorecard.whatif import step_size

_POINTS = 41
_MOST_LEVELS = 16  # rows of one chart
_MOST_LINES = 4
_MOST_FACTORS = 12


def usual_range(column: Column, values: Floats | None) -> tuple[float, float]:
    """The span worth drawing. A few extreme values would squeeze all the others against one edge."""
    low, high = column.mean - 3 * column.spread, column.mean + 3 * column.spread
    if values is not None and len(known := values[~np.isnan(column.amounts(values))]):
        low, lower, upper, high = np.quantile(known, [0.02, 0.1, 0.9, 0.98], method="nearest").tolist()
        if upper > lower:
            low, high = max(low, 2 * lower - upper), min(high, 2 * upper - lower)
    low, high = max(low, column.low), min(high, column.high)
    return (low, high) if low < high else (column.low, column.high)


def _grid(column: Column, values: Floats | None) -> Floats:
    if column.levels:
        return np.arange(float(len(column.levels)))
    if values is not None and set(np.unique(values[~np.isnan(column.amounts(values))])) == {
        column.low,
        column.high,
    }:
        return np.unique([column.low, column.high])
    return np.unique(np.linspace(*usual_range(column, values), _POINTS))


def at_average_risk(card: Card, average_risk: float) -> Card:
    """Charts start from the average risk. Where a model is sharp, the intercept's would flatten them all."""
    return replace(card, intercept=float(logit(average_risk)))


def _alone(card: Card, inputs: set[int]) -> Card:
    """The card of a client who is average in every other input, with the uncertainty of these alone."""
    terms = [(t, span) for t, span in zip(card.terms, card.spans(), strict=True) if t.table.column in inputs]
    spans = zip(card.products, card.product_spans(), strict=True)
    joint = [(p, span) for p, span in spans if {p.left.column, p.right.column} <= inputs]
    kept = [0, *(i for _, span in (*terms, *joint) for i in range(span.start, span.stop))]
    covariance = card.covariance[np.ix_(kept, kept)]
    covariance[0] = covariance[:, 0] = 0.0
    return replace(
        card,
        terms=tuple(term for term, _ in terms),
        products=tuple(product for product, _ in joint),
        covariance=covariance,
    )


def _input_axis(column: Column, grid: Floats, label: str = "") -> Axis:
    if column.levels:
        return Axis(
            label, -0.5, len(grid) - 0.5, tuple((float(k), column.show(x)) for k, x in enumerate(grid))
        )
    if column.unit in (DATE, DURATION):
        days = np.quantile(grid, [0.15, 0.85]).tolist()
        return Axis(label, grid[0], grid[-1], tuple((day, column.show(day)) for day in days))
    if len(grid) < 3:
        return replace(number_axis(label, grid[0], grid[-1]), ticks=tuple((x, column.show(x)) for x in grid))
    whole = column.low.is_integer() and column.high.is_integer() and grid[-1] - grid[0] >= 2
    axis = number_axis(label, grid[0], grid[-1], least_step=float(whole and column.unit != "%"))
    before, scale, after = affixes(column.unit)
    if scale != 1:
        return replace(axis, ticks=tuple((x, with_unit(x, column.unit)) for x, _ in axis.ticks))
    return replace(
        axis, ticks=tuple((x, before + text + after * (len(after) <= 4)) for x, text in axis.ticks)
    )


def curves(card: Card, schema: Schema, matrix: Floats | None) -> list[Plot | Ranking]:
    """For each input, the risk of an otherwise average client."""
    spreads = []
    for j, column in enumerate(schema.columns):
        x = _grid(column, None if matrix is None else matrix[:, j])
        alone = _alone(card, {j})
        if len(x) > 2:
            x = np.unique(np.concatenate([x, *(t.table.knots for t in alone.terms)]).clip(x[0], x[-1]))
        x = np.append(x, [*column.codes, *[np.nan] * (column.blank_share > 0)])
        rows = np.broadcast_to(x[:, None], (len(x), len(schema.columns)))
        spreads.append(Spread(x, sigmoid(alone.log_odds(rows)), *alone.interval(rows)))
    # One strong input would flatten all the rest, so only the weaker half share a scale.
    tops = [_top(spread, column) for column, spread in zip(schema.columns, spreads, strict=True)]
    average, charts = float(sigmoid(np.array(card.intercept))), []
    for column, spread, top in zip(schema.columns, spreads, tops, strict=True):
        axis = share_axis("", max(top, float(np.median(tops)), 1.5 * average))
        charts.append((_by_level if _few_values(column, spread) else _curve)(column, spread, axis, average))
    return charts


def _few_values(column: Column, spread: Spread) -> bool:
    return bool(column.levels) or np.isfinite(column.amounts(spread.x)).sum() < 3


def _top(spread: Spread, column: Column) -> float:
    """The highest risk to make room for. A curve words blank and codes, and a wide interval may run off."""
    drawn = ~np.isnan(column.amounts(spread.x)) | _few_values(column, spread)
    return float(min(spread.high[drawn].max(), 2 * spread.y[drawn].max()))


def _curve(column: Column, spread: Spread, axis: Axis, average: float) -> Plot:
    known = ~np.isnan(column.amounts(spread.x))
    caption = f"Typically {column.show(column.typical)}."
    for x, risk in zip(spread.x[~known], spread.y[~known], strict=True):
        caption += f" When {column.show(x)}: {percent(risk)} risk."
    spread = Spread(spread.x[known], spread.y[known], spread.low[known], spread.high[known])
    lines = [Line(spread.x[[0, -1]], np.full(2, average), series=GUIDE), Line(spread.x, spread.y)]
    return Plot(heading(column.name), caption, _input_axis(column, spread.x), axis, lines, ribbon=spread)


def _by_level(column: Column, spread: Spread, axis: Axis, average: float) -> Ranking:
    shown = np.sort(np.argsort(-np.abs(spread.y - average), kind="stable")[:_MOST_LEVELS])
    if column.kind == "category":
        shown = shown[np.argsort(-spread.y[shown], kind="stable")]
    caption = f"Typically {column.show(column.typical)}."
    if len(shown) < len(spread.x):
        caption += f" The {len(shown)} of {len(spread.x):,} levels furthest from average."
    entries = [
        Entry(column.show(spread.x[k]), spread.y[k], percent(spread.y[k]), (spread.low[k], spread.high[k]))
        for k in shown
    ]
    return Ranking(heading(column.name), caption, axis, entries, guide=average)


def ranked_curves(card: Card, schema: Schema, matrix: Floats | None) -> list[Plot | Ranking]:
    """The heaviest factor's inputs first, each captioned with its factor."""
    charts, ranked = curves(card, schema, matrix), {}
    for f, factor in sorted(enumerate(card.factors), key=lambda pair: heaviest_first(pair[1])):
        inputs = [term.table.column for term in card.terms if term.factor == f]
        for j in sorted(inputs, key=lambda j: -_reach(charts[j])):
            label = "" if factor.name == schema.names[j] else f"{heading(factor.label)}. "
            note = "" if factor.has_evidence else " No evidence of an effect."
            if j not in ranked:
                ranked[j] = replace(charts[j], caption=label + charts[j].caption + note)
    return list(ranked.values())


def _reach(chart: Plot | Ranking) -> float:
    return float(
        np.ptp(chart.lines[-1].y if isinstance(chart, Plot) else [entry.value for entry in chart.entries])
    )


def interaction(card: Card, product: Joint, schema: Schema, matrix: Floats | None) -> Plot:
    """The risk along the input that the title is about, with a line for a few values of the other."""
    schema = spoken_schema(schema)
    tables = subject_and_context(card, product)
    along, other = (schema.columns[table.column] for table in tables)
    a, b = (table.column for table in tables)
    x, settings = (_grid(schema.columns[j], None if matrix is None else matrix[:, j]) for j in (a, b))
    if along.levels:
        x = _spanning(x, tables[0](x))
    if other.levels:
        settings = _spanning(settings, tables[1](settings))
    else:
        step = step_size(other, np.zeros(0) if matrix is None else matrix[:, b], settings[-1] - settings[0])
        ends = (np.quantile(settings, [0.1, 0.9], method="nearest") / step).round() * step
        settings = np.unique(np.append(ends, round(other.typical / step) * step) + 0.0)
    alone, lines = _alone(card, {a, b}), []
    for series, setting in enumerate(settings[: 1 if a == b else None]):
        rows = np.zeros((len(x), len(schema.columns)))
        rows[:, b], rows[:, a] = setting, x
        name = "" if a == b else other.show(setting)
        places = np.arange(float(len(x))) if along.levels else x
        lines.append(Line(places, sigmoid(alone.log_odds(rows)), name, series))
    sentence = describe_product(card, product, schema)
    risk = share_axis("Risk", max(line.y.max() for line in lines))
    across, key = _input_axis(along, x, heading(along.name)), "" if a == b else heading(other.name)
    return Plot(sentence[0].upper() + sentence[1:], "", across, risk, lines, key=key)


def _spanning(levels: Floats, effects: Floats) -> Floats:
    """A few levels, from the lowest effect to the highest, in their own order."""
    picks = np.linspace(0, len(levels) - 1, min(len(levels), _MOST_LINES)).round().astype(np.int64)
    return levels[np.sort(np.argsort(effects, kind="stable")[picks])]


def factor_weights(card: Card, matrix: Floats | None) -> Ranking:
    """The heaviest factors. The interactions have a share too, where there are rows to measure it on."""
    joint = 0.0 if matrix is None else float(card.product_scores(matrix).sum(axis=1).std())
    total = joint + sum(factor.spread for factor in card.factors) or 1.0
    entries = [
        Entry(heading(factor.label), factor.spread, percent(factor.spread / total))
        if factor.has_evidence
        else Entry(heading(factor.label), factor.spread, NO_EVIDENCE, series=GUIDE)
        for factor in sorted(card.factors, key=heaviest_first)[:_MOST_FACTORS]
    ]
    caption = "Each factor's share of what moves the risk from one client to the next."
    if len(card.factors) > _MOST_FACTORS:
        caption += f" The first {_MOST_FACTORS} of {len(card.factors):,}."
    together = Entry("Inputs acting together", joint, percent(joint / total), series=2)
    return bars("What matters most", caption, entries + [together] * bool(joint))


def heaviest_first(factor: CardFactor) -> tuple[bool, float]:
    return not factor.has_evidence, -factor.spread
