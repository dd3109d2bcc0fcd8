import os
import sqlite3
import sys

import duckdb
import numpy as np
import polars as pl
import psycopg
import pytest
import sqlglot
from awkward_card import ID, LEVELS, SPEND, new_rows, python_scores, saved_model

from riskcard import CART, Logistic, RiskcardError, RiskModel
from riskcard.export.cards import OTHER_SPACES
from riskcard.export.model_file import SavedModel
from riskcard.export.sql import DIALECTS, card_sql

TYPES = {pl.Float64: "DOUBLE PRECISION", pl.String: "TEXT", pl.Boolean: "BOOLEAN", pl.Int64: "BIGINT"}


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    module = pytest.importorskip("pyspark.sql", reason="pyspark is not installed")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    builder = module.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    for setting in ("spark.driver.host", "spark.driver.bindAddress"):
        builder = builder.config(setting, "127.0.0.1")
    with builder.config(
        "spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("spark"))
    ).getOrCreate() as session:
        yield session


def run_on(connection, table, query, mark="?"):
    columns = ", ".join(
        f'"{name.replace(chr(34), chr(34) * 2)}" {TYPES[kind]}' for name, kind in table.schema.items()
    )
    cursor = connection.cursor()
    cursor.execute(f"CREATE TEMPORARY TABLE clients ({columns})")
    cursor.executemany(f"INSERT INTO clients VALUES ({', '.join([mark] * table.width)})", table.rows())
    cursor.execute(query)
    names, rows = [column[0] for column in cursor.description], cursor.fetchall()
    connection.close()
    return pl.DataFrame(rows, names, orient="row", infer_schema_length=None)


@pytest.fixture(params=["duckdb", "sqlite", "postgres", "spark"])
def score(request):
    def run(saved, table):
        query = card_sql(saved, request.param)
        if request.param == "spark":
            session = request.getfixturevalue("spark")
            session.createDataFrame(table.rows(), table.columns).createOrReplaceTempView("clients")
            return pl.from_arrow(session.sql(query).toArrow())
        if request.param == "postgres":
            port = request.getfixturevalue("postgres_port")
            connection = psycopg.connect(host="127.0.0.1", port=port, user="tester", dbname="postgres")
            return run_on(connection, table, query, "%s")
        return run_on({"duckdb": duckdb, "sqlite": sqlite3}[request.param].connect(":memory:"), table, query)

    return run


def assert_same(found, expected):
    for column in found:
        if column.dtype == pl.Float64:
            np.testing.assert_allclose(column, expected[column.name], rtol=1e-12, atol=1e-9)
        else:
            assert column.to_list() == expected[column.name].to_list()


@pytest.mark.parametrize("method", ["risk", "logistic"])
def test_the_engine_gives_pythons_scores(score, method):
    saved, table = saved_model(method), new_rows()
    table = table.with_columns(table["select"].clone().scatter([6, 7], [np.nan, np.inf]))
    found, expected = score(saved, table).sort(ID), python_scores(saved, table)
    explained = [name for name in expected.columns if name.endswith(("_score", "_level"))]
    assert found.columns == [ID, "risk", "band", *explained, "flags"]
    assert_same(found.drop(ID), expected)
    assert {"unseen", "unexpected", "value"} <= {flag.split()[0] for flag in found["flags"].drop_nulls()}


def test_codes_held_as_numbers_match_their_levels(score):
    table = new_rows().with_columns(plan=pl.Series([7.0, 12.0, 3.0] * 10))
    found, sure = score(saved_model(), table).sort(ID).drop(ID), table["plan"] != 7
    assert_same(found.filter(sure), python_scores(saved_model(), table).filter(sure))
    assert found.filter(~sure)["risk"].null_count() == 10  # 7 and 007 are both levels


def test_a_card_with_no_inputs_gives_the_share_of_events(score):
    saved = SavedModel.of(RiskModel().fit(pl.DataFrame({"same": [1.0] * 8}), [0, 1] * 4))
    assert score(saved, pl.DataFrame({"same": [1.0, 2.0]}))["risk"].to_list() == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("engine", [sqlite3, duckdb])
def test_a_wide_card(engine):
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(12, 130)))
    saved = SavedModel.of(Logistic(ridge=1.0).fit(table, [0, 1] * 6))
    found = run_on(engine.connect(":memory:"), table, card_sql(saved, engine.__name__.rstrip("3"), keep=[]))
    assert_same(found, python_scores(saved, table))


def test_sqlite_reads_empty_text_as_blank_and_not_as_zero():
    table = new_rows().head(3)
    as_imported = table.with_columns(pl.Series(SPEND, ["", "n/a", "12.5"]))
    found = run_on(sqlite3.connect(":memory:"), as_imported, card_sql(saved_model(), "sqlite"))
    expected = python_scores(saved_model(), table.with_columns(pl.Series(SPEND, [None, None, 12.5])))
    assert_same(found.drop(ID), expected)


def test_sqlite_refuses_a_table_that_lacks_an_input():
    with pytest.raises(sqlite3.OperationalError, match="debt"):
        run_on(sqlite3.connect(":memory:"), new_rows().drop("debt"), card_sql(saved_model(), "sqlite"))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_is_one_select_in_which_text_stays_text(dialect):
    (query,) = sqlglot.parse(card_sql(saved_model(), dialect, "sales.my clients"), dialect)
    assert isinstance(query, sqlglot.exp.Select)
    assert LEVELS[1].lower() in {literal.name for literal in query.find_all(sqlglot.exp.Literal)}
    assert {"my clients", SPEND} <= {name.name for name in query.find_all(sqlglot.exp.Identifier)}


def test_the_listed_spaces_are_pythons():
    assert {32, *OTHER_SPACES} == {code for code in range(0x4000) if chr(code).isspace()}


def test_refusals():
    with pytest.raises(RiskcardError, match="Only a card"):
        card_sql(SavedModel.of(CART().fit(np.arange(8.0)[:, None], [0, 1] * 4)))
    with pytest.raises(RiskcardError, match="Did you mean 'sqlite'"):
        card_sql(saved_model(), "sqllite")
