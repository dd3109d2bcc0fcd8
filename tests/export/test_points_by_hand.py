"""Someone reads the printed points card and adds it up. Every engine must give that total. Simulated data."""

import csv
import re
import sqlite3
from datetime import date, timedelta
from decimal import Decimal
from io import BytesIO

import duckdb
import numpy as np
import openpyxl
import polars as pl
import psycopg
import pytest

import riskcard
from riskcard.cli.main import main
from riskcard.export.model_file import read_model
from riskcard.export.sql import card_sql
from riskcard.export.workbook import card_workbook
from riskcard.report.pages.dashboard import dashboard

PAST = 500
QUICK = {"method": "points", "folds": 2, "repeats": 1}
SPEC = """
target = "default"
id = "id"
method = "points"
base_rate = 0.1
[points]
odds = 19
[bands]
cuts = [0.05, 0.2]
[validation]
folds = 2
repeats = 1
[types]
joined = "number"
[bins]
Share = [0.071, "9.3%"]
joined = [2020-01-01]
"""
HEADER = ["id", "age", "share", "spend", "bureau", "home", "joined", "default"]


def past_rows():
    rng = np.random.default_rng(0)
    for k, z in enumerate(rng.normal(size=(PAST, 6))):
        home = ["own", "with <b>parents</b>", "rent*", "boat"][np.digitize(z[4], [-0.7, 0, 0.7])]
        cells = [
            str(round(45 + 9 * z[0])),
            f"{8 + 2 * z[1]:.1f}%",
            "" if z[2] > 1.2 else f"${6000 * np.exp(z[2]):,.2f}",
            "-9" if z[3] > 1.2 else str(round(600 + 50 * z[3])),
            home,
            str(date(2020, 1, 1) + timedelta(days=round(300 * z[5]))),
        ]
        yield [f"past{k}", *cells, "yes" if z.sum() + rng.logistic() > 0 else "no"]


def amount(text):
    """With no binary fractions, as on paper. A date compares as it is written."""
    return text if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else Decimal(re.sub("[$,%]", "", text))


def holds(label, cell):
    if label == "blank" or not cell:
        return label == "blank" and not cell
    if label.startswith("code ") or cell == "-9":
        return label == f"code {cell}"
    if found := re.fullmatch(r"(?:(\S+) to )?(?:under|before) (\S+)|(\S+) or (?:more|later)", label):
        low, high = found[1] or found[3], found[2]
        return (not low or amount(low) <= amount(cell)) and (not high or amount(cell) < amount(high))
    return cell in re.split(", | or ", label)


def add_up(blocks, row):
    total = 0
    for title, lines in blocks:
        if title == "Rule":
            for words, points in lines:
                name, label = words.split(" is ")
                cell = row[name.lower()]
                parts = re.split(r", or | or (?=blank)", label)
                total += points * any(holds(part, cell) for part in parts)
        elif title is None:
            total += dict(lines)["Base"]
        else:
            met = [points for label, points in lines if holds(label, row[title.lower()])]
            (points,) = met or [dict(lines)["any other"]]
            total += points
    return total


def rows_on_the_cuts(blocks, usual):
    """Each printed cut, the value just below it, and then all that is no amount."""
    for title, lines in blocks:
        for label, _ in lines:
            name = (label.split(" is ")[0] if title == "Rule" else title or "").lower()
            for cut in re.findall(r"(?<!\S)\$?\d[\d,.%-]*(?<!,)", label):
                if name == "joined":
                    below = str(date.fromisoformat(cut) - timedelta(days=1))
                else:
                    below = "$" * ("$" in cut) + str(amount(cut) - Decimal("0.01")) + "%" * ("%" in cut)
                yield from (usual | {name: cut}, usual | {name: below})
    yield from (usual | {name: ""} for name in HEADER[1:-1])
    yield from (usual | change for change in ({"bureau": "-9"}, {"home": "castle"}, {"home": "rent*"}))


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([HEADER, *rows])


@pytest.fixture(scope="module", params=[[], ["--rules", "12"]], ids=["table", "rules"])
def case(request, tab, tmp_path_factory):
    """The folder that `fit` wrote, later rows, and their totals from the printed page."""
    folder = tmp_path_factory.mktemp("points")
    write(folder / "past.csv", past := [*past_rows()])
    (folder / "spec.toml").write_text(SPEC)
    fit = ["fit", f"{folder}/past.csv", "--spec", f"{folder}/spec.toml", "--out", str(folder), *request.param]
    assert main(fit) == 0
    tab.goto(f"{(folder / 'report.html').as_uri()}#model")
    printed = tab.locator(".points-card .blocks table").evaluate_all(
        "all => all.map(t => [t.tHead?.rows[0].cells[0].innerText, "
        "[...t.tBodies[0].rows].map(row => [...row.cells].map(cell => cell.innerText))])"
    )
    blocks = [(title, [(a, int(b.replace("−", "-"))) for a, b in lines]) for title, lines in printed]
    past = [dict(zip(HEADER, row, strict=True)) for row in past]
    later = [*rows_on_the_cuts(blocks, past[0] | {"default": ""})]
    later = [row | {"id": f"later{k:03}"} for k, row in enumerate(later)]
    write(folder / "later.csv", [row.values() for row in later])
    assert pl.read_csv(folder / "scores.csv")["points"].to_list() == [add_up(blocks, row) for row in past]
    totals = [add_up(blocks, row) for row in later]
    assert len(later) > 25 and len(set(totals)) > 5
    return folder, later, totals


def scores_of(folder):
    return riskcard.score(folder / "model.json", folder / "later.csv", on_note=lambda note: None)


def assert_agrees(cursor, case):
    folder, _, totals = case
    found = pl.DataFrame(cursor.fetchall(), [column[0] for column in cursor.description], orient="row").sort(
        "id"
    )
    expected = scores_of(folder)
    assert found["points"].to_list() == expected["points"].to_list() == totals
    assert found["band"].to_list() == expected["band"].to_list()
    for name in ("risk", "home_score", "share_score"):
        np.testing.assert_allclose(found[name], expected[name], atol=1e-12)


def test_duckdb(case):
    connection = duckdb.connect()
    connection.execute("CREATE TABLE clients AS FROM read_csv(?)", [str(case[0] / "later.csv")])
    assert_agrees(connection.execute(card_sql(read_model(case[0] / "model.json"))), case)


def as_text_in(connection, dialect, mark, case):
    connection.execute(
        f"CREATE TEMPORARY TABLE clients ({', '.join(f'{name} TEXT' for name in HEADER[:-1])})"
    )
    insert = f"INSERT INTO clients VALUES ({', '.join([mark] * len(HEADER[:-1]))})"
    connection.cursor().executemany(insert, [[*row.values()][:-1] for row in case[1]])
    assert_agrees(connection.execute(card_sql(read_model(case[0] / "model.json"), dialect)), case)
    connection.close()


def test_sqlite(case):
    as_text_in(sqlite3.connect(":memory:"), "sqlite", "?", case)


def test_postgres(case, postgres_port):
    connection = psycopg.connect(host="127.0.0.1", port=postgres_port, user="tester", dbname="postgres")
    as_text_in(connection, "postgres", "%s", case)


def mixed_rows(later):
    """Few rows that between them hold every changed cell, since each needs a workbook of its own."""
    values = {name: [*dict.fromkeys(row[name] for row in later)] for name in HEADER[1:-1]}
    size = max(map(len, values.values()))
    return [
        {"id": f"m{k:02}"} | {name: own[k % len(own)] for name, own in values.items()} for k in range(size)
    ]


def test_the_workbook(case, recalculate, tmp_path):
    folder, later, _ = case
    content, books, rows = card_workbook(read_model(folder / "model.json")), [], mixed_rows(later)
    for row in rows:
        books.append(book := openpyxl.load_workbook(BytesIO(content)))
        for name, cell in book["Score"].iter_rows(max_col=2):
            if name.value in row and cell.fill.fill_type:
                text = row[name.value]
                typed = name.value in ("home", "joined") or not text
                cell.value = text or None if typed else float(amount(text)) / 100 ** ("%" in text)
    sheets = [book["Score"] for book in recalculate(books)]
    write(tmp_path / "mixed.csv", [[*row.values(), ""] for row in rows])
    scores = riskcard.score(folder / "model.json", tmp_path / "mixed.csv", on_note=lambda note: None)
    printed = printed_in(openpyxl.load_workbook(BytesIO(content))["Points"])
    assert [sheet["B7"].value for sheet in sheets] == [add_up(printed, row) for row in rows]
    assert [(sheet["B7"].value, sheet["B5"].value) for sheet in sheets] == scores["points", "band"].rows()
    np.testing.assert_allclose([sheet["B4"].value for sheet in sheets], scores["risk"], atol=1e-9)


def printed_in(sheet):
    blocks, by_rules = {}, sheet["B3"].value == "Rule"
    for name, label, _, points in sheet.iter_rows(min_row=4, max_col=4, values_only=True):
        if points is not None:
            title = "Rule" if by_rules else label and name
            blocks.setdefault(title, []).append((label or name, points))
    return [*blocks.items()]


def test_the_page_adds_up_and_the_what_if_moves_on_the_cut(case, visit):
    folder, later, totals = case
    review = riskcard.review(folder / "model.json", folder / "later.csv")
    page = visit(dashboard(review), f"client/{later[0]['id']}")
    for row, total in zip(review.scores.sort("id").rows(named=True), totals, strict=True):
        shown, risk, reasons = page.evaluate(
            """name => {
              dispatchEvent(new CustomEvent("open-client", { detail: name }));
              const reasons = [...document.querySelectorAll("#client-panels > :nth-child(2) tbody th")];
              const find = (id) => document.getElementById(id);
              const total = find("client-total").textContent;
              return [total, find("what-if-risk").dataset.risk, reasons.map(th => th.textContent)];
            }""",
            row["id"],
        )
        assert (int(shown.replace("−", "-")), float(risk)) == (total, pytest.approx(row["risk"], abs=1e-12))
        if row["band"] != "Low":
            assert [f"{words}." for words in reasons] == [*filter(None, (row[f"reason_{k}"] for k in "1234"))]
    start = len(later) - 1
    page.locator("#levers details").evaluate_all("all => all.forEach(details => (details.open = true))")
    page.get_by_label("Home").select_option(later[0]["home"])
    tried = [
        k for k, row in enumerate(later[:start]) if row["share"].startswith(("7.1", "7.09", "9.3", "9.29"))
    ]
    assert tried
    for k in tried:
        page.get_by_role("textbox", name="Share").fill(later[k]["share"])
        assert page.inner_text("#what-if-shift").replace("−", "-").startswith(f"A total of {totals[k]}.")


def pages(page):
    return [page.pdf(format=paper).count(b"/Type /Page\n") for paper in ("A4", "Letter")]


def test_the_card_prints_on_one_page(case, visit):
    html = (case[0] / "report.html").read_text(encoding="utf-8")
    assert pages(visit(html, "model")) == [1, 1]


@pytest.mark.parametrize(
    ("inputs", "cuts", "rules"), [(7, 5, None), (11, 5, None), (24, 5, None), (40, 1, 40)]
)
def test_long_cards_print_on_one_page_too(inputs, cuts, rules, visit):
    rng = np.random.default_rng(0)
    z = rng.normal(size=(300, inputs))
    names = [f"balance of account number {k}" for k in range(inputs)]
    table = pl.DataFrame(dict(zip(names, 50_000 + 9000 * z.T, strict=True)) | {"bad": z.sum(axis=1) > 0})
    bins = {name: np.linspace(40_000, 60_000, cuts + 2)[1:-1].round().tolist() for name in names}
    study = riskcard.fit(table, "bad", bins=bins, rules=rules, **QUICK)
    assert len(study.model.points_table()) > 0.7 * inputs * cuts
    assert pages(visit(dashboard(study), "model")) == [1, 1]


def test_a_clients_page_prints_on_one_page(visit):
    demo = riskcard.simulate()
    study = riskcard.fit(demo.table, "terminated", actionable=demo.inputs[:4], **QUICK)
    assert len(study.model.points_.inputs) == 15
    assert pages(visit(dashboard(study), "client/Hazel Health")) == [1, 1]


def test_a_card_may_be_empty(visit):
    clients = pl.DataFrame({"a": [0, 0, 1, 1] * 30, "y": [0, 1] * 60, "id": [f"c{k}" for k in range(120)]})
    empty = riskcard.fit(clients, "y", rules=3, **QUICK)
    assert "No rule tells the cases apart" in visit(dashboard(empty), "model").inner_text(".points-card")
    assert set(duckdb.sql(card_sql(empty.saved)).pl()["points", "risk"].rows()) == {(0, 0.5)}


def test_a_later_table_needs_only_the_inputs_on_the_card():
    table = riskcard.simulate().table
    study = riskcard.fit(table, "terminated", rules=2, **QUICK)
    later = table.select("client", "quarter", *study.model.points_table()["input"].unique())
    assert (
        riskcard.score(study, later, on_note=lambda note: None)["points"].to_list()
        == study.scores["points"].to_list()
    )
    found = duckdb.connect().register("clients", later).sql(card_sql(study.saved)).pl()
    assert sorted(found["points"]) == sorted(study.scores["points"])


def test_a_total_whose_risk_is_a_cut_is_in_the_higher_band():
    X = pl.DataFrame({"x": np.arange(200.0)})
    model = riskcard.PointsModel().fit(X, np.arange(200) % 7 < np.arange(200) / 40)
    for total, risk in zip(model.points(X)[::40], model.predict_proba(X)[::40, 1], strict=True):
        bands = riskcard.Bands(names=("Accept", "Refuse"), cuts=(np.nextafter(risk, 1),))
        scores = riskcard.scorecards(model, X, bands=bands)
        assert ((scores["band"] == "Refuse") == (scores["points"] <= total)).all()
