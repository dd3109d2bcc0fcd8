"""Derived and history inputs in SQL and the workbook, against Python. All tables are simulated."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta
from io import BytesIO

import duckdb
import numpy as np
import openpyxl
import polars as pl
import psycopg
import pytest
import sqlglot
from awkward_panel import GRADES, awkward_panel, awkward_study, quick_fit, scored

from riskcard.export.sql import card_sql
from riskcard.export.workbook import card_workbook
from riskcard.portfolio.later import read_for_model

LATER = awkward_panel(seed=1).with_row_index("row")


@pytest.fixture(params=["duckdb", "sqlite", "postgres"])
def in_sql(request):
    """Gives each row's risk and flags, from a table with a column `row`."""
    dialect = request.param
    if dialect == "postgres":
        port = request.getfixturevalue("postgres_port")
        connection = psycopg.connect(host="127.0.0.1", port=port, user="tester", dbname="postgres")
    else:
        connection = duckdb.connect() if dialect == "duckdb" else sqlite3.connect(":memory:")

    def score(study, table):
        kinds = {pl.String: "TEXT", pl.Date: "DATE", pl.Float64: "FLOAT8"}
        columns = [f'"{c.name.replace(chr(34), chr(34) * 2)}" {kinds.get(c.dtype, "INTEGER")}' for c in table]
        marks = f"({', '.join(['%s' if dialect == 'postgres' else '?'] * table.width)})"
        connection.execute(f"CREATE TEMPORARY TABLE clients ({', '.join(columns)})")
        cells = [x.isoformat() if isinstance(x, date) else x for row in table.rows() for x in row]
        connection.execute(f"INSERT INTO clients VALUES {', '.join([marks] * len(table))}", cells)
        rows = sorted(connection.execute(card_sql(study.saved, dialect, keep=["row"])).fetchall())
        connection.execute("DROP TABLE clients")
        return np.array([row[1] for row in rows], dtype=float), [row[-1] for row in rows]

    with closing(connection):
        yield score


def test_sql_gives_pythons_risks_and_flags(in_sql):
    study = awkward_study()
    expected, (risks, flags) = scored(study, LATER), in_sql(study, LATER)
    np.testing.assert_allclose(risks, expected["risk"], atol=1e-9)
    assert flags == expected["flags"].to_list()


@pytest.mark.parametrize("dialect", ["spark", "bigquery", "snowflake"])
def test_the_other_dialects_parse(dialect):
    query = sqlglot.parse_one(card_sql(awkward_study().saved, dialect), dialect)
    assert query.named_selects[2].lower() == "risk" and query.find(sqlglot.exp.Window)


def day(step, days=31):
    return date(2023, 10, 13) + timedelta(days=days * step)


FORMS = {
    "2024-Q1": lambda k: f"{2023 + k // 4}-Q{k % 4 + 1}",
    "H2 FY24": lambda k: f"H{k % 2 + 1} FY{(97 + k // 2) % 100:02}",
    "March 2024": lambda k: f"{day(k):%B %Y}",
    "5 Mar 24": lambda k: f"{day(k, 10).day} {day(k, 10):%b %y}",
    "Mar 5, 2024": lambda k: f"{day(k, 10):%b} {day(k, 10).day}, {day(k, 10).year}",
    "3/5/2024": lambda k: "{0.month}/{0.day}/{0.year}".format(day(k, 12)),
    "2024-W9": lambda k: "{}-W{}".format(*day(k, 21).isocalendar()),
    "Wave 9": lambda k: f"Wave {k + 1}",
    "202403": lambda k: int(f"{day(k):%Y%m}"),
    "a date": day,
    "a year and a month": lambda k: day(k).month,
}


@pytest.fixture(scope="module", params=FORMS)
def dated(request):
    """A model of five periods, and a table of twelve, in which text order is not time order."""
    rng, steps = np.random.default_rng(0), [*range(12)] * 8
    columns = {"client": np.repeat([*"abcdefgh"], 12), "when": [*map(FORMS[request.param], steps)]}
    table = pl.DataFrame(columns | {"x": rng.normal(size=96), "y": rng.integers(2, size=96)})
    roles = {"id": "client", "period": "when", "outcome_as": "written", "history": ["x"]}
    if request.param == "a year and a month":
        table = table.rename({"when": "month"}).with_columns(when=pl.Series([day(k).year for k in steps]))
        roles["subperiod"] = "month"
    elif request.param not in ("Wave 9", "202403"):
        roles["derived"] = {"late": "x * (when - start)"}
        table = table.with_columns(start=date(2020, 1, 1))
    study = quick_fit(table.filter(pl.Series(steps) < 5), "y", **roles)
    return study, table.sample(fraction=1, shuffle=True, seed=0).with_row_index("row")


def test_sql_orders_periods_as_python_does(dated, in_sql):
    study, table = dated
    expected = scored(study, table, accept_shift=study.fitted.schema.names)["risk"]
    np.testing.assert_allclose(in_sql(study, table)[0], expected, atol=1e-9)


def test_sql_gives_no_risk_where_it_cannot_know_the_history(in_sql):
    study = quick_fit(awkward_panel().select("client", "quarter", "users", "late"), "late", history="users")
    rows = [(c, f"Q{q} 2025", "50") for c in "abc" for q in (1, 2, 3)]
    rows[1], rows[4] = ("a", "Q2 2025", "about 7"), ("b", "spring", "50")
    table = pl.DataFrame(rows, ["client", "quarter", "users"], orient="row").with_row_index("row")
    risks, flags = in_sql(study, table)
    assert np.isnan(risks).tolist() == [False, *[True] * 5, *[False] * 3]
    assert "in an earlier row" in flags[2] and "the client's quarter" in flags[3]
    risks, flags = in_sql(study, table.filter(quarter="Q3 2025"))
    assert np.isnan(risks).all() and all("no client has an earlier row" in flag for flag in flags)


def test_the_workbook_works_them_out(recalculate):
    study = awkward_study()
    expected, operands = scored(study, LATER), read_for_model(LATER, study.saved).operands
    tests = [
        pl.col("price") == "0",
        pl.col("price") == "-9",
        pl.col("users") == "-7",
        pl.col("limit").is_null(),
    ]
    tests += [
        pl.col("limit") == "0",
        pl.col("limit") == "2",
        pl.col("plan").is_null(),
        pl.col("limit") == "6",
    ]
    usable = LATER.filter(pl.Series(~(operands["grade (earlier)"] % 1 > 0)), pl.col("quarter") == "Q1 2025")
    others = LATER.filter(pl.col("quarter") == "Q1 2024")
    chosen = [pl.concat([usable, others]).filter(test)["row"][0] for test in tests] + [others["row"][0]]
    content = card_workbook(study.saved)
    books = [openpyxl.load_workbook(BytesIO(content)) for _ in range(len(chosen) + 1)]
    for row, book in zip(chosen, books, strict=False):
        cells = LATER.row(row, named=True)
        cells["quarter"] = f"{cells['quarter'][3:]}-01-01"
        cells |= {n: None if np.isnan(x[row]) else x[row] for n, x in operands.items() if "(earlier)" in n}
        if (grade := cells["grade (earlier)"]) is not None:
            cells["grade (earlier)"] = GRADES[int(grade)]
        for name, cell in book["Score"].iter_rows(min_row=8, max_col=2):
            if cell.fill.fill_type and name.value not in ("Input", "Factor"):
                cell.value = cells[name.value]
    *found, untouched = (book["Score"] for book in recalculate(books))
    np.testing.assert_allclose([sheet["B4"].value for sheet in found], expected["risk"][chosen], atol=1e-9)
    assert [sheet["B6"].value for sheet in found] == expected["flags"][chosen].to_list()
    stored = openpyxl.load_workbook(BytesIO(content), data_only=True)["Score"]["B4"].value
    assert untouched["B4"].value == pytest.approx(stored, abs=1e-9)
