"""The column that statements make for a factor which has none. No outcome enters it, and no hindsight."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from riskcard.errors import RiskcardError, counted
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Ints
from riskcard.portfolio.portfolio import Portfolio
from riskcard.schema.factors import Factor, Group, factor_named, judged_factors
from riskcard.schema.judged import judged_steps, steps_of
from riskcard.schema.knowledge import Clients, Placed, place_statements
from riskcard.schema.spec import Spec
from riskcard.schema.spells import Spell, spells_in_force
from riskcard.schema.text import match_name, match_names


def without_ignored_factors(spec: Spec) -> Spec:
    """Such a factor is ignored by its own name, as a column is, and its statements go with it."""
    if not (ignored := match_names(spec.ignore, judged_factors(spec.factors))):
        return spec
    gone = set(ignored.values())
    update = {
        "ignore": tuple(name for name in spec.ignore if name not in ignored),
        "factors": {name: factor for name, factor in spec.factors.items() if name not in gone},
        "knowledge": tuple(
            item for item in spec.knowledge if factor_named(item.factor, spec.factors) not in gone
        ),
    }
    return spec.model_copy(update=update)


def with_judgements(portfolio: Portfolio, columns: Sequence[str]) -> Portfolio:
    """With an input for each such factor, after the others. `columns` are the table's own."""
    spec = portfolio.spec
    for name, factor in judged_factors(spec.factors).items():
        if (column := match_name(name, dict.fromkeys([*columns, *portfolio.inputs.columns]))) is not None:
            raise RiskcardError(
                f"The factor {name!r} has no inputs, but {column!r} is a column. List it, or rename one.",
                "spec",
                [column],
            )
        if portfolio.ids is None:
            text = f"The factor {name!r} has no inputs, so statements score it, and they name clients."
            raise RiskcardError(text, "no_id", (), Remedy("Give their column", "id"))
        own = [item for item in spec.knowledge if factor_named(item.factor, spec.factors) == name]
        group = Group(name, factor.label or name, tuple(factor.levels), ())
        portfolio = _with_column(portfolio, name, factor, place_statements(own, [group], portfolio.clients))
    return portfolio


def _with_column(portfolio: Portfolio, name: str, factor: Factor, placed: list[Placed]) -> Portfolio:
    clients, known = portfolio.clients, ~portfolio.awaiting
    beforehand = [item for item in placed if item.statement.beforehand]
    # Otherwise it would slide to each client's last row, and that row has an outcome only for those who left.
    undated = (item for item in beforehand if item.statement.period is None)
    if portfolio.periods is not None and (item := next(undated, None)):
        raise RiskcardError(f"'{item.statement}' was said beforehand, so it needs its period.", "statement")
    steps = np.where(known, _row_steps(factor, beforehand, clients), _row_steps(factor, placed, clients))
    words = [*steps_of(factor)]
    cells = pl.Series(name, [*words, None], dtype=pl.Enum(words)).gather(steps)
    portfolio = replace(portfolio, inputs=portfolio.inputs.with_columns(cells))
    afterward = [item for item in placed if not item.statement.beforehand]
    if late := sum(bool(known[np.concatenate(item.rows)].any()) for item in afterward):
        text = (
            f"{counted(late, 'statement')} on {name!r} may have been made knowing the outcome, and so had "
            "no part in its weight or in validation. Add beforehand = true only to those that were not."
        )
        portfolio = portfolio.with_notes(Note(text, "hindsight_statements"))
    if not placed:
        text = f"The factor {name!r} has no inputs and no statements yet, so it moves no risk."
        portfolio = portfolio.with_notes(Note(text, "unjudged"))
    return portfolio


def _row_steps(factor: Factor, placed: list[Placed], clients: Clients) -> Ints:
    """−1 for a row that no statement reaches. A judgement stands until the next, and never looks back."""
    steps = judged_steps(factor, placed)
    in_force = spells_in_force([Spell.at(clients, row, None) for row in steps], clients)
    if clients.times is not None:  # a row with no period could be from before the judgement
        in_force[np.isnan(clients.times) & ~np.isin(np.arange(len(in_force)), [*steps])] = -1
    return np.array([*steps.values(), -1])[in_force]


def judgement_spells(portfolio: Portfolio) -> dict[str, tuple[Spell, ...]]:
    """Those columns in brief, by which a later table is scored: each change in where a client stands."""
    found, clients = {}, portfolio.clients
    for name in judged_factors(portfolio.spec.factors):
        cells, spells, latest = portfolio.inputs[name].to_list(), [], dict[int, str | None]()
        times = np.zeros(len(cells)) if clients.times is None else np.nan_to_num(clients.times, nan=-np.inf)
        for row in np.lexsort((portfolio.awaiting, times, clients.codes)).tolist():
            if latest.get(code := int(clients.codes[row])) != cells[row]:
                latest[code] = cells[row]
                spells.append(Spell.at(clients, row, cells[row]))
        found[name] = tuple(spells)
    return found
