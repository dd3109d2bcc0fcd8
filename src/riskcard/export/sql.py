"""A card as one SELECT, so that a portfolio is scored by the engine that holds it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
from sqlglot import exp

from riskcard.core.card import Card
from riskcard.core.points import Binned
from riskcard.core.table import Table
from riskcard.errors import RiskcardError, unknown
from riskcard.export.cards import require_card
from riskcard.export.model_file import SavedModel
from riskcard.export.sql_clients import remarks
from riskcard.export.sql_inputs import level_keys
from riskcard.export.sql_stages import Stage, stage_name
from riskcard.export.sql_terms import Sql, call, case, is_null, joined, number, text, total
from riskcard.export.sql_values import flagged, input_stages, pair_parts
from riskcard.schema.columns import Schema
from riskcard.schema.text import text_key
from riskcard.scorecard.bands import BandScale, band_scale
from riskcard.scorecard.flags import SEPARATOR, FlagRule, flag_rules
from riskcard.scorecard.levels import level_scale
from riskcard.scorecard.scores import POINTS, carried_names, level_column, score_column
from riskcard.scorecard.shares import interaction_shares, whole_factors
from riskcard.tables.reading import Reading

DIALECTS = ("duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake")

# By whether the model is supported. The verdict may quote the user's text, which no comment holds safely.
_WARNINGS = {
    False: "-- The data did not support this model. Do not act on its risks.\n",
    True: "-- This model's verdict has a caveat. Read it in model.json before you act on its risks.\n",
}

_LONGEST_NAMES = {"postgres": 63, "snowflake": 255, "bigquery": 300}  # bytes


def card_sql(
    saved: SavedModel, dialect: str = "duckdb", table: str = "clients", keep: Sequence[str] | None = None
) -> str:
    """Write a card as one SQL query, fit for a view.

    Parameters
    ----------
    saved : SavedModel
        Of a `RiskModel`, `PointsModel`, `ALRM` or two-class `Logistic`. Its spec gives the bands.
    dialect : {"duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake"}, default "duckdb"
    table : str, default "clients"
        The table to score, as table, schema.table or catalog.schema.table.
    keep : list of str, optional
        The columns to carry over. Defaults to the id, alias and period; for a model with no id, to any
        period and the inputs.

    Returns
    -------
    str
        A query for the `keep` columns, then risk, band, any points, each factor's score and level, and flags.
        A row with text that the query cannot read as a number gets a flag, and no risk.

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
    card, schema, parts = require_card(saved), fitted.schema, pair_parts(saved.reading or Reading())
    dialect = text_key(dialect).replace("postgresql", "postgres")
    if dialect not in DIALECTS:
        raise unknown("dialect", dialect, DIALECTS)
    if keep is None:
        names = (
            name for name in (*schema.names, *saved.derivation.columns) if name not in saved.derivation.made
        )
        inputs = dict.fromkeys(parts.get(name, (name, 0))[0] for name in names if spec.id is None)
        keep = [*dict.fromkeys([*filter(None, (spec.id, spec.alias, spec.period, spec.subperiod)), *inputs])]
    carried = {f"keep_{i}": _source(name, dialect) for i, name in enumerate(keep)}
    first = input_stages(saved, dialect, partial(_source, dialect=dialect))
    stages = {stage_name(k): stage for k, stage in enumerate(first)}
    stages |= {"riskcard_points": _points(card, schema), "riskcard_risk": _risk(card)}
    source, query = _table(table, dialect).as_("source"), exp.Select()
    for name, stage in stages.items():
        select = exp.select(*(value.as_(alias) for alias, value in (carried | stage).items())).from_(source)
        query.with_(name, _evaluated_once(select, dialect), copy=False)
        source, carried = exp.to_table(name), {alias: exp.column(alias) for alias in carried}
    results = _results(card, band_scale(fitted, spec.bands))
    results = dict(zip(carried_names(keep, results), carried.values(), strict=True)) | results
    aliases = _aliases([*results], dialect)
    query.select(
        *(value.as_(alias) for alias, value in zip(aliases, results.values(), strict=True)), copy=False
    )
    warning = "" if saved.warning is None else _WARNINGS[saved.supported]
    body = query.from_(source, copy=False).sql(dialect, pretty=True, max_text_width=110)
    return f"{warning}{remarks(saved)}{body}\n"


def _identifier(name: str, dialect: str) -> exp.Identifier:
    """Snowflake stores a name in capitals unless it had to be quoted."""
    plain = dialect == "snowflake" and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
    return exp.to_identifier(name.upper() if plain else name, quoted=True)


def _aliases(names: Sequence[str], dialect: str) -> list[exp.Identifier]:
    """The results' names within the engine's limits. One that is cut keeps its ending and gains a number."""
    most, aliases = _LONGEST_NAMES.get(dialect), list[str]()
    for name in names:
        alias = name = re.sub(r"[^A-Za-z0-9_]", "_", name) if dialect == "bigquery" else name
        stem, ending = (name[:-6], name[-6:]) if name.endswith(("_score", "_level")) else (name, "")
        for k in count(1):
            if (not most or len(alias.encode()) <= most) and alias.lower() not in map(str.lower, aliases):
                break
            alias = stem.encode()[: most and most - 12].decode(errors="ignore") + f"_{k}{ending}"
        aliases.append(alias)
    return [_identifier(alias, dialect) for alias in aliases]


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


def _lookup(table: Table, schema: Schema) -> Sql:
    column, x = schema.columns[table.column], _input(table.column)
    if column.levels:
        levels = [(text(key), number(table.values[i])) for key, i in level_keys(column).items()]
        return case([(text(""), number(table.blank)), *levels], number(table.unseen), of=x)
    knots, values = table.knots, table.values
    special = [(is_null(x), number(table.blank))]
    special += [
        (x.eq(number(code)), number(value))
        for code, value in zip(table.codes, table.code_values, strict=True)
    ]
    if table.extends:
        return case(special, number(values[0]) + number(table.slope) * (x - number(knots[0])))
    if table.stepped:
        steps = [(x < number(knot), number(value)) for knot, value in zip(knots[1:], values, strict=False)]
        return case([*special, *steps], number(values[-1]))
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

    stage = {
        f"factor_{i}": case([(exp.column("unread").eq(text("")), exp.cast(total(tables(i)), "DOUBLE"))])
        for i in range(len(card.factors))
    }
    # A pair's layers sum to its table, in far fewer branches than a case for each cell.
    for k, product in enumerate(card.products):
        layers = (
            number(p.weight) * _lookup(p.left, schema) * _lookup(p.right, schema) for p in product.layers
        )
        stage[f"interaction_{k}"] = exp.cast(total(layers), "DOUBLE")
    if card.points is not None:
        tables_of = {term.table.column: term.table for term in card.terms}
        parts = [_lookup(_in_points(tables_of[own.column], own), schema) for own in card.points.inputs]
        summed = exp.cast(total([number(card.points.base), *parts]), "BIGINT")
        stage[POINTS] = case([(exp.column("unread").eq(text("")), summed)])
    flags = [flagged(_broken(rule), rule.text) for rule in flag_rules(schema)]
    return stage | {"flags": joined([exp.column("unread"), exp.column("lacking"), *flags])}


def _in_points(table: Table, own: Binned) -> Table:
    return replace(table.holding(np.array(own.points, dtype=np.float64)[own.cells]), unseen=own.points[-1])


def _risk(card: Card) -> Stage:
    kept = {
        f"factor_{i}": total(
            [
                exp.column(f"factor_{i}"),
                *(number(share) * exp.column(f"interaction_{k}") for k, share in enumerate(shares) if share),
            ]
        )
        for i, shares in enumerate(interaction_shares(card).T)
    }
    log_odds = exp.paren(total([number(card.intercept), *(score.copy() for score in kept.values())]))
    if (points := card.points) is not None:
        kept[POINTS] = exp.column(POINTS)
        summed = exp.cast(exp.column(POINTS), "DOUBLE")
        log_odds = exp.paren(number(points.intercept) + number(points.slope) * summed)
    # As in Python; PostgreSQL raises an error where EXP overflows or underflows.
    limits = [(log_odds > number(700), number(-700)), (log_odds < number(-700), number(700))]
    risk = exp.Div(this=number(1), expression=exp.paren(number(1) + call("EXP", case(limits, -log_odds))))
    return kept | {"risk": risk, "flags": exp.column("flags")}


def _in_words(value: Sql, words: Sequence[str], cuts: Sequence[float]) -> Sql:
    below = [(value < number(cut), text(word)) for cut, word in zip(cuts, words, strict=False)]
    return case([*below, (is_null(value).not_(), text(words[-1]))])


def _results(card: Card, scale: BandScale) -> Stage:
    results = {"risk": exp.column("risk"), "band": _in_words(exp.column("risk"), scale.names, scale.cuts)}
    if card.points is not None:
        results[POINTS] = exp.column(POINTS)
    for i, factor in enumerate(whole_factors(card)):
        results[score_column(factor.name)] = score = exp.column(f"factor_{i}")
        results[level_column(factor.name)] = _in_words(score, *level_scale(factor))
    after_separator = call("SUBSTR", exp.column("flags"), exp.Literal.number(len(SEPARATOR) + 1))
    return results | {"flags": call("NULLIF", after_separator, text(""))}
