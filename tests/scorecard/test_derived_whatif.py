"""A what-if on a source moves what is derived from it. All tables are simulated."""

import json

import numpy as np
import polars as pl
import pytest
from awkward_panel import LOAN, awkward_panel, awkward_study, quick_fit, scored
from playwright.sync_api import expect

import riskcard
from riskcard.views import page_of

PANEL = awkward_panel().with_columns(pl.col("revenue", "users", LOAN, "price", "limit").cast(float))
CHANGES = [("price", 60), ("users", 9), ("limit", 2), ("grade", "poor"), ("plan", "basic"), ("users", -7)]
CHANGES += [("limit", 6), ("users", 30), ("price", 0), ("limit", None), ("price", -9), ("revenue", 100)]


def current(study):
    """The riskiest client with one complete row in the latest quarter, and that row."""
    rows = PANEL.drop("late").with_row_index().with_columns(study.scores["risk"]).filter(quarter="Q2 2025")
    rows = rows.filter(pl.col("client").str.extract(r"(\d+)").is_unique()).drop_nulls()
    rows = rows.filter(pl.col("price") > 0, pl.col("users") > 0, pl.col("client").str.starts_with("Firm"))
    return rows.sort("risk").select("client", "index").row(-1)


def test_a_what_if_gives_the_risk_of_the_table_so_changed():
    study, table = awkward_study(), PANEL.clone()
    client, row = current(study)
    card = riskcard.client_card(study, PANEL, client)
    assert card.risk == pytest.approx(study.scores["risk"][row], abs=1e-12)
    for name, value in CHANGES:
        card, table[row, name] = card.what_if({name: value}), value
        assert card.risk == pytest.approx(scored(study, table)["risk"][row], abs=1e-12)
    assert card.what_if({"grade (earlier)": "good"}).risk != card.what_if({"grade (earlier)": "poor"}).risk
    with pytest.raises(riskcard.RiskcardError, match=r"is derived.*'price'"):
        card.what_if(loan_to_price=0.5)


@pytest.mark.parametrize("method", ["risk", "logistic", "knn"])
def test_the_smallest_change_of_a_source_is_the_nearest_that_will_do(method):
    rng = np.random.default_rng(0)
    loan, price = rng.integers(50, 150, (2, 200))
    table = pl.DataFrame(
        {"loan": loan, "price": price, "bad": 4 * (loan / price - 1) + rng.logistic(size=200) > 0}
    )
    study = quick_fit(
        table, "bad", derived={"ratio": "loan / price"}, ignore=["loan", "price"], method=method
    )
    card = riskcard.client_card(study, {"loan": 100, "price": 60})
    lower = [value for value in range(60, 150) if card.what_if(price=value).band != "High"]
    assert card.band == "High" and card.smallest_change("price") == {"price": lower[0]}
    assert card.what_if(card.smallest_change(["loan", "price"])).band != "High"


def test_the_page_agrees_with_python(visit):
    study = awkward_study()
    client = current(study)[0]
    card = riskcard.client_card(study, PANEL, client)
    page = visit(page_of(study), f"client/{client}")

    def check(card):
        assert float(page.get_attribute("#what-if-risk", "data-risk")) == pytest.approx(card.risk, abs=1e-9)

    names = [entry["name"] for entry in json.loads(page.text_content("#data"))["inputs"]]
    page.click("#levers summary")
    for name, value in CHANGES:
        place = names.index(name)
        if isinstance(value, str):
            page.select_option(f"#input-{place}", value)
        else:
            page.fill(f"#input-{place}", "" if value is None else str(value))
        check(card := card.what_if({name: value}))
    ratio = page.locator(f"output#input-{study.fitted.schema.position('loan_to_price')}")
    expect(ratio).to_have_text("blank")


def test_the_page_suggests_pythons_smallest_change(visit):
    study = awkward_study("risk")
    client = current(study)[0]
    card, page = riskcard.client_card(study, PANEL, client), visit(page_of(study), f"client/{client}")
    lowered = card.what_if(card.smallest_change(["price", "users"]))
    page.get_by_role("button", name="Try this change").click()
    assert float(page.get_attribute("#what-if-risk", "data-risk")) == pytest.approx(lowered.risk, abs=1e-9)
    assert lowered.band != card.band
    expect(page.locator("#suggestion")).to_contain_text("Loan to price")
