"""What a reader does on a page, and what it then tells her. All clients are simulated."""

import csv

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from report_studies import small_table, study_of

from riskcard.report import roster
from riskcard.report.pages.dashboard import dashboard
from riskcard.report.terminal import print_study

NAMES = ["O’Brien Ltd", "Ørsted A/S", "Łódź Foods", "Weiß & Söhne"]
ROWS, CURRENT = 260, 140


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    rng = np.random.default_rng(1)
    table = small_table(ROWS, CURRENT).with_columns(
        name=pl.Series([*(f"Firm {k}" for k in range(ROWS - 4)), *NAMES]),
        revenue=pl.Series([f"€{value:,.0f}" for value in rng.lognormal(10, 1, ROWS)]),
        nurse=rng.choice(["Ann", "ann ", "Bo"], ROWS),
        discount=rng.integers(1, 30, ROWS) / 100,
        joined=pl.Series(np.datetime64("2020-01-01") + rng.integers(900, size=ROWS)),
    )
    settings = {"id": "name", "value": "revenue", "owner": "nurse", "capacity": 12, "noun": "patient"}
    inputs = {"types": {"joined": "number"}, "actionable": ("debt", "discount", "joined")}
    return study_of(tmp_path_factory.mktemp("page"), table, **settings, **inputs)


def names(page):
    return page.locator("#clients tbody a").all_inner_texts()


def test_reload_and_back_keep_the_search_filter_order_and_place(visit, study):
    page = visit(dashboard(study))
    page.fill("#search", "firm")
    page.select_option("#band-filter", "High")
    page.get_by_role("button", name="Risk", exact=True).click()
    page.get_by_role("button", name="Risk", exact=True).click()
    listed = names(page)
    assert 0 < len(listed) < 100
    page.mouse.wheel(0, 500)
    page.wait_for_url(lambda url: "top=" in url)
    top = page.evaluate("scrollY")
    page.reload()
    assert (names(page), page.input_value("#search"), page.evaluate("scrollY")) == (listed, "firm", top)
    page.locator("#clients tbody a").nth(5).click()
    page.reload()
    assert "band=High" in page.get_attribute(".card-tools a", "href")
    page.go_back()
    expect(page.locator("#band-filter")).to_have_value("High")
    assert names(page) == listed
    with page.expect_download() as download:
        page.click("#download")
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    stakes = dict(study.scores.select("name", "value_at_risk").rows())
    assert [(row["Patient"], float(row["Value at risk"])) for row in rows] == [
        (name, pytest.approx(stakes[name])) for name in listed
    ]


@pytest.mark.parametrize(
    ("typed", "found"), list(zip(["o'brien", "orsted", "lodz", "weiss sohne"], NAMES, strict=True))
)
def test_plain_letters_find_a_name(visit, study, typed, found):
    page = visit(dashboard(study))
    page.fill("#search", typed)
    assert names(page) == [found]


def test_the_what_if_reads_numbers_as_they_are_typed(visit, study):
    page = visit(dashboard(study), "client/Firm 200")

    def risk_with(name, text):
        page.locator(".lever", has_text=name).locator("input").last.fill(text)
        return page.get_attribute("#what-if-risk", "data-risk")

    assert risk_with("Discount", "5%") == risk_with("Discount", "0.05") != risk_with("Discount", "0.25")
    assert risk_with("Debt", "1,5") == risk_with("Debt", "1.5") != risk_with("Debt", "15")
    assert risk_with("Debt", "lots") is None and "Debt is not a number" in page.inner_text("#what-if-shift")
    risk_with("Debt", "0")
    risk_with("Discount", "45%")
    expect(page.locator("#what-if-flags")).to_contain_text("no past patient had such a value of discount")
    page.click("#reset")
    page.locator(".lever [type=date]").press("Backspace")
    expect(page.locator("#what-if-flags")).to_contain_text("blank in joined")


def test_each_owner_gets_a_list_of_the_most_urgent(visit, study):
    page = visit(dashboard(study), "calls")
    urgent = study.scores.tail(CURRENT).sort("value_at_risk", descending=True).head(12)
    assert urgent["call"].to_list() == [*range(1, 13)] and study.scores["call"].count() == 12
    lists = {
        panel.locator("h3").inner_text().split()[0].lower(): panel.locator("tbody a").all_inner_texts()
        for panel in page.locator(".calls").all()
    }
    assert lists == {
        owner: urgent.filter(pl.col("owner").str.to_lowercase() == owner)["name"].to_list()
        for owner in ("ann", "bo")
    }
    assert f"plausibly {study.calls.low} to {study.calls.high}" in page.inner_text("[data-view=calls] h1")


def test_a_card_reached_from_the_call_list_pages_through_that_list(visit, study):
    page = visit(dashboard(study), "calls")
    listed = page.locator(".calls tbody a").all_inner_texts()
    page.get_by_role("link", name=listed[0], exact=True).click()
    for name in listed[1:]:
        page.click("#next")
        expect(page.locator("#client-name")).to_have_text(name)
    assert page.get_attribute("#next", "href") is None
    page.get_by_role("link", name="← Whom to call").click()
    expect(page.locator(".view:visible")).to_have_attribute("data-view", "calls")


def test_money_keeps_its_currency_and_the_terminal_uses_the_noun(visit, study, capsys):
    page = visit(dashboard(study))
    assert page.inner_text(".summary .big").startswith("€")
    assert page.locator("#clients td.at-risk").first.inner_text().startswith("€")
    print_study(study)
    printed = capsys.readouterr().out.replace("clients.csv", "")
    assert "€" in printed and "patients" in printed and "client" not in printed.lower()


def test_every_view_names_the_event_and_uses_the_specs_noun(visit, study):
    page = visit(dashboard(study))
    for address in ("portfolio", "calls", "model", "trust", "client/Firm 200", "client/nobody"):
        page.evaluate("address => { location.hash = address }", address)
        expect(page.locator(".view:visible")).to_have_attribute(
            "data-view", "missing" if "nobody" in address else address.split("/")[0]
        )
        text = page.inner_text("body").replace("clients.csv", "")
        assert (
            "the chance that left is “yes”" in text and "patient" in text and "client" not in text.lower()
        ), address


def test_the_largest_stake_is_listed_however_long_the_table(tmp_path, monkeypatch):
    monkeypatch.setattr(roster, "MOST_ROWS", 20)
    table = small_table(ROWS, CURRENT).with_row_index("client")
    safest = table.tail(CURRENT).sort("debt")["client"][10]
    table = table.with_columns(revenue=pl.when(client=safest).then(1e9).otherwise(100))
    assert f'"link":["{safest}",' in dashboard(study_of(tmp_path, table, value="revenue"))


def test_with_any_method_the_change_that_mattered_most_comes_first(visit, tmp_path):
    rng = np.random.default_rng(2)
    table = pl.DataFrame(rng.normal(size=(202, 7)).round(2), [*"abcdef", "debt"]).with_columns(
        client=pl.Series([*(f"C{k}" for k in range(200)), "Acme", "Acme"]), wave=pl.Series([1] * 201 + [2])
    )
    table = table.with_columns(table["debt"].scatter([200, 201], [-2.0, 2.0]))
    table = table.with_columns(left=(table["debt"] + rng.logistic(size=202) / 3 > 0).scatter(201, None))
    study = study_of(tmp_path, table, id="client", period="wave", method="forest")
    changes = visit(dashboard(study), "client/Acme").locator(".panel", has_text="What changed")
    assert changes.locator("tbody th").first.inner_text() == "Debt"
    assert changes.locator("details tbody tr").count() == 3
