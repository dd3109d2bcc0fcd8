"""The data that the page's scripts read: the model's tables, and a column for each fact about the rows."""

from typing import Any

import numpy as np
from pydantic_core import to_json

from riskcard.core.card import Card
from riskcard.core.table import Table
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.report.charts.model_charts import usual_range
from riskcard.report.charts.shapes import number_axis
from riskcard.report.overview import band_tones
from riskcard.report.pages.points_payload import points_payload
from riskcard.report.pages.tie_data import tie_data, ties_of
from riskcard.report.roster import Roster
from riskcard.report.words import judged_basis, tone
from riskcard.schema.columns import Column, Schema
from riskcard.schema.text import as_text, heading, spoken
from riskcard.schema.units import affixes
from riskcard.scorecard.flags import flag_rules
from riskcard.scorecard.levels import level_scale
from riskcard.scorecard.reason_words import side_of, sides
from riskcard.scorecard.scores import has_risk
from riskcard.scorecard.shares import interaction_shares, whole_factors
from riskcard.scorecard.whatif import lower_band, step_size
from riskcard.workflows.calls import Calls

MOST_PERIODS = 12  # of one client's history
_MOST_ADVISED = 1_000  # rows, the most urgent first, that get a smallest change
_MOST_UNDONE = 500  # rows whose changes are scored one by one, for a model that the page cannot evaluate


def payload(roster: Roster, calls: Calls | None) -> str:
    """JSON that is safe inside a script element, where only `<` could end it early."""
    fitted, spec = roster.fitted, roster.portfolio.spec
    card, rows = fitted.card, roster.listed
    ties, wide = ties_of(roster, rows)
    actionable = [j for j in map(ties.position, spec.actionable) if j is not None]
    data = {
        "hasRisk": has_risk(fitted),
        "classes": list(map(str, fitted.classes)),
        "target": heading(spec.target or "outcome"),
        "valueName": None if roster.portfolio.values is None else heading(spec.value or "value"),
        "valueAffixes": affixes(roster.portfolio.value_unit),
        "bands": [{"name": n, "tone": t} for n, t in zip(roster.band_names, band_tones(roster), strict=True)],
        "cuts": roster.scale.cuts,
        "averageRisk": fitted.average_risk,
        "inputs": [_input(column, wide[:, j]) | tie_data(ties, j) for j, column in enumerate(ties.columns)],
        "flagRules": [
            {"input": rule.position, "kind": rule.kind, "text": rule.text, "plausible": rule.column.plausible}
            for rule in flag_rules(fitted.schema)
        ],
        "actionable": list(dict.fromkeys(actionable)),
        "card": None if card is None else _card(card, fitted.schema, roster.influence),
        "course": _course(roster),
        "currentCount": min(len(roster.current), roster.limit),
        "rows": _rows(roster, rows) | _calls(roster, rows, calls) | _explanations(roster, rows),
        "history": _history(roster),
        "earlier": _earlier(roster),
    }
    return (
        to_json(data, inf_nan_mode="null", fallback=lambda array: array.tolist())
        .decode()
        .replace("<", "\\u003c")
    )


def _input(column: Column, values: Floats) -> dict[str, Any]:
    low, high = usual_range(column, values)
    return {
        "label": heading(column.name),
        "name": spoken(column.name),
        "sides": None if side_of(column, np.array([column.typical]), 0.0)[0] == 2 else sides(column),
        "levels": column.levels,
        "unit": column.unit,
        "affixes": affixes(column.unit),
        "limits": column.limits,
        "codes": column.codes,
        "blankCodes": [*column.blank_codes, *column.stray_codes],
        "typical": column.typical,
        "range": (column.low, column.high),
        "slider": [low, high, step_size(column, values, high - low)],
        "values": values,
    }


def _card(card: Card, schema: Schema, influence: Floats | None) -> dict[str, Any]:
    def table(of: Table) -> dict[str, Any]:
        return {
            "input": of.column,
            "knots": of.knots,
            "values": of.values,
            "blank": of.blank,
            "unseen": of.unseen,
            "stepped": of.stepped,
            "extends": of.extends,
            "codes": of.codes,
            "codeValues": of.code_values,
        }

    shares = interaction_shares(card)
    factors = [
        {
            "label": heading(factor.label),
            "basis": judged_basis(factor),
            "spread": 0 if influence is None else influence[f] * factor.has_evidence,
            "levels": [{"name": word, "tone": tone(k, len(words))} for k, word in enumerate(words)],
            "cuts": level_scale(factor)[1],
            "tables": [table(term.table) for term in card.terms if term.factor == f],
            "shares": [(k, share) for k, share in enumerate(shares[:, f].tolist()) if share],
        }
        for f, factor in enumerate(whole_factors(card))
        for words in [level_scale(factor)[0]]
    ]
    products = [
        [{"weight": p.weight, "left": table(p.left), "right": table(p.right)} for p in product.layers]
        for product in card.products
    ]
    points = card.points and points_payload(card.points, schema)
    return {"intercept": card.intercept, "factors": factors, "products": products, "points": points}


def _course(roster: Roster) -> dict[str, Any] | None:
    if (course := roster.fitted.predictor.over_time()) is None:
        return None
    axis = number_axis(roster.time_title, 0.0, float(course.times[-1]))
    return vars(course) | {"title": axis.label, "ticks": axis.ticks}


def _rows(roster: Roster, rows: Ints) -> dict[str, Any]:
    values, several = roster.portfolio.values, len(roster.fitted.classes) > 2
    overridden = roster.portfolio.overridden is not None
    return {
        "link": list(roster.links.values()),
        "name": list(map(roster.name, rows.tolist())),
        "id": None if roster.portfolio.spec.alias is None else [*map(roster.portfolio.name, rows.tolist())],
        "client": roster.clients.codes[rows],
        "period": list(map(roster.period, rows.tolist())),
        "time": None if roster.clients.times is None else roster.clients.times[rows],
        "outcome": list(map(roster.outcome, rows.tolist())),
        "ahead": None if roster.ahead is None else roster.ahead[rows],
        "outOfFold": roster.validated[rows].astype(np.int64),
        "flags": roster.flags.gather(rows).to_list(),
        "risk": roster.risk[rows],
        "band": roster.band[rows],
        "modelBand": roster.model_band[rows] if overridden else None,
        "override": list(map(roster.override, rows.tolist())) if overridden else None,
        "value": None if values is None else values[rows],
        "probabilities": roster.probabilities[rows].round(6) if several else None,
    }


def _calls(roster: Roster, rows: Ints, calls: Calls | None) -> dict[str, Any]:
    owners = roster.portfolio.owners
    return {
        "owner": None if owners is None else owners[rows].tolist(),
        "call": None if calls is None else calls.places(len(roster.matrix)).gather(rows).to_list(),
    }


def _explanations(roster: Roster, rows: Ints) -> dict[str, Any]:
    if (card := roster.fitted.card) is None:
        return {}
    matrix = roster.matrix[rows]
    # Rounding must not turn a near certainty into 0% or 100%.
    low, high = (end.round(6).clip(1e-6, 1 - 1e-6) for end in card.interval(matrix))
    columns: dict[str, Any] = {"low": low, "high": high}
    if roster.explains:
        inputs, pushes, partners = roster.reasons(rows)
        columns |= {
            "reasons": inputs,
            "pushes": pushes.round(3 if card.points is None else 9),
            "partners": partners,
        }
    if actionable := roster.portfolio.spec.actionable:
        ties, wide = ties_of(roster, rows[:_MOST_ADVISED])
        changed = lower_band(roster.fitted, wide, roster.scale, actionable, ties)[0]
        moved = _differ(changed, wide)
        columns["changes"] = [
            [(j, row[j]) for j in np.flatnonzero(m)] for row, m in zip(changed, moved, strict=True)
        ]
    return columns


def _differ(first: Floats, second: Floats) -> Flags:
    """Two blanks do not."""
    return (first != second) & ~(np.isnan(first) & np.isnan(second))


def _earlier(roster: Roster) -> dict[int, list[Any]]:
    """By place in the list: the period before, the risk then and now, and the inputs that differed."""
    earlier, places = roster.earlier, np.full(len(roster.matrix), -1)
    places[roster.listed] = np.arange(len(roster.listed))
    if not has_risk(roster.fitted) or not len(shown := np.flatnonzero(places[earlier.rows] >= 0)):
        return {}
    rows, old, event = earlier.rows[shown], earlier.matrix[shown], roster.fitted.positive
    moved = _differ(old, roster.matrix[rows])
    risks = np.column_stack([roster.fitted.probabilities(old)[:, event], roster.final[rows, event]])
    effects = (
        {} if roster.fitted.card else _undone(roster, rows, old, np.flatnonzero(places[rows] < _MOST_UNDONE))
    )
    return {
        int(places[row]): [
            earlier.periods[k] and as_text(earlier.periods[k]),
            *both,
            np.flatnonzero(differ),
            values[differ],
            effects[row][differ] if row in effects else None,
        ]
        for k, row, both, values, differ in zip(
            shown.tolist(), rows.tolist(), risks.tolist(), old, moved, strict=True
        )
    }


def _undone(roster: Roster, rows: Ints, old: Floats, chosen: Ints) -> dict[int, Floats]:
    """By row, what each input's change adds to the risk, the others having changed too."""
    fitted, now = roster.fitted, roster.matrix[rows[chosen]]
    effects = np.tile(roster.final[rows[chosen], fitted.positive, None], len(fitted.schema.columns))
    for j in range(effects.shape[1] * bool(len(chosen))):
        mixed = now.copy()
        mixed[:, j] = old[chosen, j]
        effects[:, j] -= fitted.probabilities(mixed)[:, fitted.positive]
    return dict(zip(rows[chosen].tolist(), effects.round(4), strict=True))


def _history(roster: Roster) -> dict[int, list[Any]]:
    """The last rows of each client that has several: period, final risk, band, outcome and link."""
    risks, bands = roster.placed(roster.final)
    codes, times = roster.clients.codes, roster.clients.times
    rows = np.lexsort((~roster.known, codes if times is None else times, codes))
    rows = rows[np.isin(codes[rows], codes[roster.listed]) & (np.bincount(codes) > 1)[codes[rows]]]
    history = {}
    for own in np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1):
        if len(own := own[-MOST_PERIODS:]) > 1:
            history[int(codes[own[0]])] = [
                (
                    roster.period(row) or roster.portfolio.place(row),
                    round(float(risks[row]), 6),
                    int(bands[row]),
                    outcome,
                    roster.links.get(row),
                )
                for row, outcome in zip(own.tolist(), map(roster.outcome, own.tolist()), strict=True)
            ]
    return history
