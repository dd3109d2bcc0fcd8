"""The query finds a judged client by its id, as Python does. The table is simulated."""

import sqlite3
from contextlib import closing

import duckdb
import polars as pl
import pytest
from report_studies import small_table

import riskcard
from riskcard.export.sql import card_sql


def test_the_spacing_of_an_id_does_not_lose_its_judgement():
    table = small_table(current=3).with_columns(client=pl.format("Firm  {}\xa0Ltd", pl.int_range(120)))
    said = [riskcard.KnownLevel(factor="sponsor", client="Firm 119 Ltd", level="High")]
    study = riskcard.fit(
        table, "left", id="client", factors={"sponsor": riskcard.Factor()}, knowledge=said, folds=2, repeats=1
    )
    assert study.scores["sponsor_level"][-1] == "High"
    for engine, dialect in ((sqlite3.connect(":memory:"), "sqlite"), (duckdb.connect(), "duckdb")):
        with closing(engine):
            engine.execute("CREATE TABLE clients (debt DOUBLE, visits DOUBLE, region TEXT, client TEXT)")
            engine.executemany("INSERT INTO clients VALUES (?, ?, ?, ?)", table.drop("left")[-3:].rows())
            rows = engine.execute(card_sql(study.saved, dialect)).fetchall()
        assert [row[1] for row in rows] == pytest.approx(study.scores["risk"][-3:].to_list())
