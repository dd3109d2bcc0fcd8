"""Simulated tables with every type of column.

Each engine loads the CSV its own way, and must give Python's risks.
"""

import csv
import re
import sqlite3
from datetime import date, timedelta
from io import BytesIO

import duckdb
import numpy as np
import openpyxl
import polars as pl
import psycopg
import pytest
import sqlglot

import riskcard
from riskcard.export.model_file import SavedModel
from riskcard.export.sql import card_sql
from riskcard.export.workbook import card_workbook

ROWS, LATER = 150, 24


def spelt(rng, z):
    """By name: each cell of a column that rises with z, as people write that kind of thing."""

    def one_of(*options):
        return options[rng.integers(len(options))]

    no, yes = one_of(("no", "yes"), ("N", "Y"), ("FALSE", "TRUE"), ("f", "t"))
    day, blank = one_of("%Y-%m-%d", "%d/%m/%Y", "%Y-%m-%d 09:30:00"), one_of("", "n/a", "NULL")
    kinds = {
        "plain": lambda x: f"{x:.4f}",
        "flag": lambda x: yes if x > 0 else no,
        "bit": lambda x: str(int(x > 0)),
        "answer": lambda x: "yes" if x > 0.4 else "no" if x < -0.4 else "maybe",
        "region": lambda x: ["Nord", "süd", "East end"][int(np.digitize(x, [-0.5, 0.5]))],
        "icd9": lambda x: ["250.00", "250.10", "428.0"][int(np.digitize(x, [-0.5, 0.5]))],
        "share": lambda x: f"{40 + 9 * x:.1f}%",
        "spend": lambda x: f"${2000 * np.exp(x):,.2f}",
        "term": lambda x: f"{round(24 + 5 * x)} months",
        "crp": lambda x: "<5" if x < -1 else ">100" if x > 1.3 else f"{50 + 35 * x:.1f}",
        "bureau": lambda x: "-9" if x > 1.2 else str(round(600 + 50 * x)),
        "talk": lambda x: "{}:{:02}:{:02}".format(int(12 + 2.5 * x), *rng.integers(60, size=2)),
        "bp": lambda x: f"{round(135 + 15 * x)}/{rng.integers(60, 100)}",
        "joined": lambda x: (date(2020, 1, 1) + timedelta(days=round(300 * x))).strftime(day),
    }
    columns = {name: [*map(kinds[name], values)] for name, values in zip(kinds, z.T, strict=True)}
    for name in rng.choice([*columns], 6, replace=False):
        for row in [*rng.choice(ROWS, 6), ROWS + rng.integers(LATER)]:
            columns[name][row] = blank
    return columns


@pytest.fixture(scope="module", params=range(3))
def drawn(request, tmp_path_factory):
    """A study, a later file, and Python's risks for it."""
    rng, folder = np.random.default_rng(request.param), tmp_path_factory.mktemp("drawn")
    z = rng.normal(size=(ROWS + LATER, 14))
    table = pl.DataFrame({"id": [f"c{k:03}" for k in range(len(z))]} | spelt(rng, z))
    events = z.sum(axis=1) / 2 + rng.logistic(size=len(z)) > 0
    table.with_columns(quit=events).head(ROWS).write_csv(folder / "past.csv", quote_style="necessary")
    with (later := folder / "later.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([table.columns, *table.tail(LATER).rows()])
    method = ["risk", "logistic", "risk"][request.param]
    options = {"types": {"joined": "number"}, "folds": 2, "repeats": 1, "method": method}
    study = riskcard.fit(folder / "past.csv", "quit", **options)
    assert len(study.fitted.schema.columns) == 15
    return study, later, riskcard.score(study, later, on_note=lambda note: None)["risk"].to_numpy()


def cells_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def assert_risks(rows, expected):
    found = [risk for _, risk, *_ in sorted(rows)]
    np.testing.assert_allclose(np.array(found, dtype=float), expected, atol=1e-9)


def test_duckdb(drawn):
    study, later, risks = drawn
    connection = duckdb.connect()
    connection.execute("CREATE TABLE clients AS FROM read_csv(?)", [str(later)])
    assert_risks(connection.execute(card_sql(study.saved)).fetchall(), risks)


@pytest.mark.parametrize("kind", ["TEXT", "NUMERIC"])
def test_sqlite(drawn, kind):
    """Its .import makes every column text, or fills a table that is already there."""
    study, later, risks = drawn
    (header, *rows), connection = cells_of(later), sqlite3.connect(":memory:")
    connection.execute(f"CREATE TABLE clients ({', '.join(f'{name} {kind}' for name in header)})")
    connection.executemany(f"INSERT INTO clients VALUES ({', '.join('?' * len(header))})", rows)
    assert_risks(connection.execute(card_sql(study.saved, "sqlite")).fetchall(), risks)
    connection.close()


def test_postgres(drawn, postgres_port):
    """It guesses no types, so each column gets the first that its cells allow."""
    study, later, risks = drawn
    with psycopg.connect(
        host="127.0.0.1", port=postgres_port, user="tester", dbname="postgres", autocommit=True
    ) as connection:
        header = cells_of(later)[0]
        connection.execute(f"CREATE TEMPORARY TABLE clients ({', '.join(f'{name} TEXT' for name in header)})")
        with connection.cursor().copy("COPY clients FROM STDIN (FORMAT csv, HEADER)") as copy:
            copy.write(later.read_bytes())
        connection.execute("SET datestyle = 'ISO, DMY'")
        for name in header:
            for kind in ("BOOLEAN", "FLOAT8", "TIMESTAMP", "TIME"):
                try:
                    connection.execute(
                        f"ALTER TABLE clients ALTER {name} TYPE {kind} USING CAST({name} AS {kind})"
                    )
                    break
                except psycopg.DataError:
                    continue
        assert_risks(connection.execute(card_sql(study.saved, "postgres")).fetchall(), risks)


def as_typed(text):
    """What a spreadsheet makes of text as it is typed."""
    if text in ("TRUE", "FALSE"):
        return text == "TRUE"
    if re.fullmatch(r"\$?-?[\d,]+(\.\d+)?%?", text):
        return float(re.sub("[$,%]", "", text)) / 100 ** text.endswith("%")
    if parts := re.fullmatch(r"(\d\d)/(\d\d)/(\d{4})", text):
        return date(*map(int, reversed(parts.groups())))
    return text or None


def test_the_workbook(drawn, recalculate):
    study, later, risks = drawn
    (header, *rows), content, books = cells_of(later), card_workbook(study.saved), []
    chosen = sorted(
        range(LATER), key=lambda row: -len({"", "n/a", "NULL", "<5", ">100", "-9"} & {*rows[row]})
    )[:4]
    for row in chosen:
        cells = dict(zip(header, rows[row], strict=True))
        cells["bp (first)"], cells["bp (second)"] = (cells["bp"].split("/") * 2)[:2]
        books.append(book := openpyxl.load_workbook(BytesIO(content)))
        for name, cell in book["Score"].iter_rows(max_col=2):
            if name.value in cells and cell.fill.fill_type:
                cell.value = as_typed(cells[name.value])
    found = [book["Score"]["B4"].value for book in recalculate(books)]
    np.testing.assert_allclose(np.array(found, dtype=float), risks[chosen], atol=1e-9)


def test_the_page(drawn, tab, tmp_path):
    study, later, risks = drawn
    review = riskcard.review(study, later, out=tmp_path)
    for row in np.argsort(-risks)[:3].tolist():
        scores = review.scores.row(row, named=True)
        tab.goto(f"{(tmp_path / 'review.html').as_uri()}#client/{scores['id']}")
        tab.wait_for_function(
            "name => document.querySelector('[data-view=client] h1').innerText == name", arg=scores["id"]
        )
        assert float(tab.get_attribute("#what-if-risk", "data-risk")) == pytest.approx(risks[row], abs=1e-9)
        value, typical = re.search(r" is (.*) \(typical (.*)\)", scores["reason_1"]).groups()
        assert {value, typical} <= {
            *re.split(
                r"[\t\n]+|Actual | · typical ",
                tab.text_content("[data-view=client]") + tab.inner_text("[data-view=client]"),
            )
        }


@pytest.mark.parametrize("cell", ["about 7", "<2", "1.2.3"])
def test_text_that_an_export_cannot_read_gets_no_risk(drawn, cell):
    study, later, risks = drawn
    connection = duckdb.connect()
    connection.execute("CREATE TABLE clients AS FROM read_csv(?)", [str(later)])
    connection.execute("UPDATE clients SET crp = ? WHERE id = (SELECT min(id) FROM clients)", [cell])
    first, *rest = sorted(connection.execute(card_sql(study.saved)).fetchall())
    assert set(first[1:-1]) == {None} and first[-1].startswith("unreadable cell in crp")
    assert_risks(rest, risks[1:])


def test_results_have_names_that_each_engine_can_hold():
    rng, long = np.random.default_rng(0), "é" * 40
    X = pl.DataFrame(rng.normal(size=(40, 3)), [f"{long} a", f"{long} b", "debt (%)"])
    saved = SavedModel.of(riskcard.Logistic().fit(X, rng.integers(2, size=40)))
    names = {
        d: sqlglot.parse_one(card_sql(saved, d), d).named_selects
        for d in ("postgres", "bigquery", "snowflake")
    }
    assert all(len(set(own)) == 12 for own in names.values())
    assert max(len(name.encode()) for name in names["postgres"]) <= 63
    assert all(re.fullmatch(r"\w+", name, re.ASCII) for name in names["bigquery"])
    assert {"RISK", "BAND", "FLAGS"} <= set(names["snowflake"])


def test_a_boolean_matches_a_level_that_was_trained_as_yes():
    X = pl.DataFrame({"loan": ["yes", "no", "unknown", "yes", "no", "no"] * 5})
    model = riskcard.Logistic().fit(X, [1, 0, 0, 1, 1, 0] * 5)
    as_words, as_booleans = (
        model.predict_proba(pl.DataFrame({"loan": cells})) for cells in (["yes", "no"], [True, False])
    )
    np.testing.assert_array_equal(as_words, as_booleans)
