"""Formulas against DuckDB's reading of the same text, and earlier values against a plain loop."""

from itertools import product

import duckdb
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskcard import RiskcardError
from riskcard.schema.columns import Column
from riskcard.schema.formula_text import Parser
from riskcard.schema.formulas import evaluate
from riskcard.schema.history import Timeline, changes_in_percent
from riskcard.schema.knowledge import Clients

GRID = pl.DataFrame([*product([-2.5, 0.0, 1.0, 3.0, None], repeat=2)], ["a", "b"], orient="row")


def steps_of(text, names=("a", "b")):
    def column(name):
        return Column(name, "number", (), 0.0, 1.0, 0.5, 0.5, 0.5, 0.0)

    return Parser("x", names, column, column).steps(text)


@pytest.mark.parametrize(
    "text",
    [
        "a - b - 1 + a * b / 2 / 4",
        "-a * (b - -3) / b",
        "2 * a ^ 2 / 3 + power(b, -2) + b ** 3",
        "a > b",
        "a <> b AND NOT a >= 1 OR b < 0",
        "a IS NOT NULL AND b IS NULL",
        "a NOT IN (0, 1, b)",
        "a NOT BETWEEN b AND 2",
        "CASE WHEN a <= 0 THEN b WHEN b = 1 THEN 1e2 END",
        "CASE a WHEN 1 THEN 5 WHEN b THEN NULL ELSE .5 END",
        "if(a < b, ceil(a), floor(b)) + coalesce(nullif(a, 1), b, 7)",
        "sqrt(abs(a)) + ln(abs(b) + 1) + log10(a * a + 1)",
    ],
)
def test_a_formula_means_what_it_does_in_sql(text):
    connection = duckdb.connect()
    connection.execute("CREATE TABLE t (a DOUBLE, b DOUBLE)").executemany(
        "INSERT INTO t VALUES (?, ?)", GRID.rows()
    )
    expected = np.array(connection.execute(f"SELECT CAST({text} AS DOUBLE) FROM t").fetchall(), float)[:, 0]
    found = evaluate(steps_of(text), {column.name: column.to_numpy() for column in GRID})
    np.testing.assert_allclose(found, np.where(np.isfinite(expected), expected, np.nan), rtol=1e-14)


@pytest.mark.parametrize("text", ["1 / (1 / (a - a))", "ln(a - 1)", "sqrt(-a)", "least(a, b)", "0 * b"])
def test_what_has_no_answer_is_blank(text):
    assert np.isnan(evaluate(steps_of(text), {"a": np.ones(1), "b": np.array([np.nan])})).all()


def test_a_column_may_have_any_name():
    names = ["limit", "End", "Größe", 'a "b" -- c;', "Net Margin", "$x", "abs"]
    text = '=LIMIT + end + größe + "a ""b"" -- c;" + net_margin + "$x" + abs(abs)'
    assert evaluate(steps_of(text, names), {name: np.array(2.0**k) for k, name in enumerate(names)}) == 127


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("read_csv('a.csv')", "unknown function 'read_csv'"),
        ("(SELECT max(a) FROM 'a.csv')", "unknown function"),
        ("(FROM 'a.csv')", "formula for 'x'"),
        ("__import__('os')", "unknown function"),
        ("lead(a)", "unknown function 'lead'"),
        ("abs(a) OVER ()", "formula for 'x'"),
        ("a; b", "cannot have ';'"),
        ("a --b", "cannot have '--'"),
        ("a.b", "cannot have"),
        ("a || b", "cannot have"),
        ("a // b", "cannot have"),
        ("a b", "double quotes"),
        ("'a' / b", "double quotes"),
        ("a +", "cannot be read"),
        ('"a', "cannot be read"),
        ("", "cannot be read"),
        ("1 + 2", "names no column"),
        ("-a^2", "two ways"),
        ("a ^ b", "needs a power"),
        ("a * 1e999", "too large"),
        ("abs(a, b)", "another number"),
        ("earlier(a + 1)", "one column"),
        ("c", "Unknown column 'c'"),
        pytest.param("(" * 900 + "a" + ")" * 900, "too deeply|cannot be read", id="deep"),
        pytest.param("nullif(" * 12 + "a" + ", 1)" * 12, "too long", id="growing"),
        pytest.param("a+" * 2000, "limit", id="long"),
    ],
)
def test_all_else_is_refused(text, said):
    with pytest.raises(RiskcardError, match=said):
        steps_of(text)


WORDS = "a b 1 0 'x' ( ) , + - * / ^ < = . [ ] : ? $ @ not in is null case when then end abs( if( between and"


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=7))
def test_any_text_is_a_formula_or_gets_a_message(words):
    try:
        steps = steps_of(" ".join(["a", *words]))
    except RiskcardError:
        return
    assert evaluate(steps, {"a": np.ones(2), "b": np.ones(2)}).shape == (2,)


def maybe(values):
    return st.none() | st.sampled_from(values)


ROWS = st.lists(
    st.tuples(maybe("ABC"), maybe(range(5)), maybe([0.0, 1.0, 4.0, 9.0])), min_size=1, max_size=20
)


def earlier_of(rows):
    ids, periods, values = (np.array(column, dtype=object) for column in zip(*rows, strict=True))
    return Timeline.of(Clients(ids, periods)).earlier(values.astype(float))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(ROWS)
def test_an_earlier_value_is_the_latest_that_is_filled_in(rows):
    expected = []
    for client, period, _ in rows:
        past = [(t, x) for c, t, x in rows if None not in (c, t, x, period) and c == client and t < period]
        latest = [x for t, x in past if t == max(past)[0]] or [np.nan]
        expected.append((min(latest) + max(latest)) / 2)
    np.testing.assert_array_equal(earlier_of(rows), expected)


def test_amounts_change_in_percent_and_scores_by_their_difference():
    rng = np.random.default_rng(0)
    amounts, others = (
        rng.lognormal(size=200),
        [rng.integers(1, 11, 200), rng.normal(size=200), rng.normal(650, 60, 200)],
    )
    assert changes_in_percent(amounts, "") and changes_in_percent(amounts / 1000, "$")
    assert not any(changes_in_percent(x.astype(float), "") for x in [*others, (amounts - 0.5).clip(0)])
