"""A card as one SELECT, so that a portfolio is scored by the engine that holds it."""

import re
from collections.abc import Sequence
from functools import reduce

import numpy as np
from sqlglot import exp

from riskcard.core.card import Card, Table
from riskcard.errors import RiskcardError, unknown
from riskcard.export.cards import require_card
from riskcard.export.model_file import SavedModel
from riskcard.export.sql_inputs import level_keys, reading_steps
from riskcard.export.sql_terms import Sql, call, case, is_null, joined, number, text, total
from riskcard.schema.columns import Schema
from riskcard.schema.text import text_key
from riskcard.scorecard.bands import BandScale, band_scale
from riskcard.scorecard.flags import SEPARATOR, FlagRule, flag_rules
from riskcard.scorecard.levels import level_scale
from riskcard.scorecard.scores import carried_names, level_column, score_column

DIALECTS = ("duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake")

_STEPS_A_STAGE = 12  # SQLite's parser overflows on calls nested much deeper

Stage = dict[str, Sql]  # the columns of one common table expression


def card_sql(
    saved: SavedModel, dialect: str = "duckdb", table: str = "clients", keep: Sequence[str] | None = None
) -> str:
    """Write a card as one SQL query, fit for a view.

    Parameters
    ----------
    saved : SavedModel
        Of a `RiskModel`, `ALRM` or two-class `Logistic`. Its spec gives the bands.
    dialect : {"duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake"}, default "duckdb"
    table : str, default "clients"
        The table to score, as table, schema.table or catalog.schema.table.
    keep : list of str, optional
        The columns to carry over. Defaults to the id and period; for a model with no id, to any period and
        the inputs.

    Returns
    -------
    str
        A query for the `keep` columns, then risk, band, each factor's score and level, and flags.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> saved = SavedModel.of(riskcard.RiskModel(factors=demo.factors).fit(X, y))
    >>> query = card_sql(saved, "postgres", table="crm.clients", keep=["client"])
    >>> query.startswith("WITH"), '"crm"."clients"' in query
    (True, True)
    """
    fitted, spec = saved.fitted, saved.spec
    card, schema = require_card(fitted), fitted.schema
    dialect = text_key(dialect).replace("postgresql", "postgres")
    if dialect not in DIALECTS:
        raise unknown("dialect", dialect, DIALECTS)
    if keep is None:
        keep = [name for name in (spec.id, spec.period) if name] + [*schema.names] * (spec.id is None)
    carried = {f"keep_{i}": _source(name, dialect) for i, name in enumerate(keep)}
    stages = {f"inputs_{i + 1}": stage for i, stage in enumerate(_reading(schema, dialect))}
    stages |= {"points": _points(card, schema), "risk": _risk(card)}
    source, query = _table(table, dialect).as_("source"), exp.Select()
    for name, stage in stages.items():
        select = exp.select(*(value.as_(alias) for alias, value in (carried | stage).items())).from_(source)
        query.with_(f"riskcard_{name}", _evaluated_once(select, dialect), copy=False)
        source, carried = exp.to_table(f"riskcard_{name}"), {alias: exp.column(alias) for alias in carried}
    results = _results(card, band_scale(fitted, spec.bands))
    results = dict(zip(carried_names(keep, results), carried.values(), strict=True)) | results
    query.select(*(value.as_(exp.to_identifier(name, True)) for name, value in results.items()), copy=False)
    return query.from_(source, copy=False).sql(dialect, pretty=True, max_text_width=110) + "\n"


def _identifier(name: str, dialect: str) -> exp.Identifier:
    """Snowflake stores a name in capitals unless it had to be quoted."""
    plain = dialect == "snowflake" and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
    return exp.to_identifier(name.upper() if plain else name, quoted=True)


def _source(name: str, dialect: str) -> Sql:
    """Qualified, or SQLite would take a missing column's name for a piece of text."""
    return exp.column(_identifier(name, dialect), "source")


def _table(name: str, dialect: str) -> exp.Table:
    parts = name.split(".")
    if len(parts) > 3 or not all(parts):
        raise RiskcardError(
            f"The table {name!r} must be named as table, schema.table or catalog.schema.table."
        )
    names = (_identifier(part, dialect) for part in reversed(parts))
    return exp.Table(**dict(zip(("this", "db", "catalog"), names, strict=False)))


def _evaluated_once(select: exp.Select, dialect: str) -> exp.Select:
    """OFFSET keeps these planners from copying a stage's expressions into every place that uses them."""
    if dialect == "sqlite":
        select = select.limit(exp.Literal.number(-1), copy=False)
    return select.offset(0, copy=False) if dialect in ("sqlite", "postgres") else select


def _input(position: int) -> Sql:
    return exp.column(f"x{position}")


def _reading(schema: Schema, dialect: str) -> list[Stage]:
    steps = [reading_steps(column, dialect) for column in schema.columns]
    stages = []
    for start in range(0, max(map(len, steps), default=0), _STEPS_A_STAGE):
        cells = [_input(j) if start else _source(name, dialect) for j, name in enumerate(schema.names)]
        stages.append(
            {
                f"x{j}": reduce(lambda x, step: step(x), steps[j][start : start + _STEPS_A_STAGE], cell)
                for j, cell in enumerate(cells)
            }
        )
    return stages


def _lookup(table: Table, schema: Schema) -> Sql:
    column, x = schema.columns[table.column], _input(table.column)
    if column.levels:
        levels = [(text(key), number(table.values[i])) for key, i in level_keys(column).items()]
        return case([(text(""), number(table.blank)), *levels], number(0.0), of=x)
    knots, values = table.knots, table.values
    special = [(is_null(x), number(table.blank))]
    special += [
        (x.eq(number(code)), number(value))
        for code, value in zip(table.codes, table.code_values, strict=True)
    ]
    if table.extends:
        return case(special, number(values[0]) + number(table.slope) * (x - number(knots[0])))
    pieces = [
        (x < number(knots[i + 1]), number(values[i]) + number(slope) * (x - number(knots[i])))
        for i, slope in enumerate(np.diff(values) / np.diff(knots))
    ]
    return case([*special, (x < number(knots[0]), number(values[0])), *pieces], number(values[-1]))


def _broken(rule: FlagRule) -> Sql:
    x, column = _input(rule.position), rule.column
    if rule.kind == "range":
        beyond = (x < number(column.plausible[0])).or_(x > number(column.plausible[1]))
        return beyond.and_(x.isin(*map(number, column.codes)).not_()) if column.codes else beyond
    if rule.kind == "unseen":
        return x.isin(text(""), *map(text, level_keys(column))).not_()
    return x.eq(text("")) if column.levels else is_null(x)


def _points(card: Card, schema: Schema) -> Stage:
    def tables(factor: int) -> list[Sql]:
        return [_lookup(term.table, schema) for term in card.terms if term.factor == factor]

    stage = {f"factor_{i}": exp.cast(total(tables(i)), "DOUBLE") for i in range(len(card.factors))}
    products = (number(p.weight) * _lookup(p.left, schema) * _lookup(p.right, schema) for p in card.products)
    flags = [case([(_broken(rule), text(SEPARATOR + rule.text))], text("")) for rule in flag_rules(schema)]
    return stage | {"interactions": exp.cast(total(products), "DOUBLE"), "flags": joined(flags or [text("")])}


def _risk(card: Card) -> Stage:
    kept = {name: exp.column(name) for name in (f"factor_{i}" for i in range(len(card.factors)))}
    log_odds = exp.paren(total([number(card.intercept), *kept.values(), exp.column("interactions")]))
    # As in Python; PostgreSQL raises an error where EXP overflows or underflows.
    limits = [(log_odds > number(700), number(-700)), (log_odds < number(-700), number(700))]
    risk = exp.Div(this=number(1), expression=exp.paren(number(1) + call("EXP", case(limits, -log_odds))))
    return kept | {"risk": risk, "flags": exp.column("flags")}


def _in_words(value: Sql, words: Sequence[str], cuts: Sequence[float]) -> Sql:
    return case(
        ((value < number(cut), text(word)) for cut, word in zip(cuts, words, strict=False)), text(words[-1])
    )


def _results(card: Card, scale: BandScale) -> Stage:
    results = {"risk": exp.column("risk"), "band": _in_words(exp.column("risk"), scale.names, scale.cuts)}
    for i, factor in enumerate(card.factors):
        results[score_column(factor.name)] = score = exp.column(f"factor_{i}")
        results[level_column(factor.name)] = _in_words(score, *level_scale(factor))
    after_separator = call("SUBSTR", exp.column("flags"), exp.Literal.number(len(SEPARATOR) + 1))
    return results | {"flags": call("NULLIF", after_separator, text(""))}
