import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from report_studies import demo_study, portfolio_of, small_table, study_of

import riskcard
from riskcard import client_card
from riskcard.portfolio.later import read_for_model
from riskcard.report import roster
from riskcard.report.pages.dashboard import dashboard
from riskcard.report.words import figure, odds
from riskcard.scorecard.bands import percent
from riskcard.workflows.comparison import compare_methods
from riskcard.workflows.review import run_review

MARKUP = "<img src=x onerror=alert(1)></script><!--"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return demo_study(tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="module")
def current(demo):
    return demo.scores.with_columns(value=demo.portfolio.values).filter(pl.col("quarter") == "Q1 2004")


def names(page):
    return page.locator("#clients tbody a").all_inner_texts()


def card_of(study, client):
    portfolio = study.portfolio
    return client_card(study.model, portfolio.inputs, client, ids=portfolio.ids, periods=portfolio.periods)


def shown_risk(page, element="#what-if-risk"):
    return float(page.get_attribute(element, "data-risk"))


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def tour(page):
    """Opens every view and a card, none of which may be wider than the window. Returns their text."""
    texts = []
    addresses = page.locator("nav a, #clients tbody tr:first-child a").evaluate_all(
        "all => all.map(a => a.hash)"
    )
    for address in addresses:
        page.evaluate("address => { location.hash = address }", address)
        view = page.locator(f'[data-view="{address[1:].split("/")[0]}"]')
        expect(view).to_be_visible()
        view.locator("details").evaluate_all("all => all.forEach(details => details.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
        texts.append(view.inner_text())
    text = "\n".join(texts)
    assert not re.findall(r"\b(?:undefined|NaN|nan|inf|null|false(?! alarm))\b", text)
    return text


def test_search_sort_and_filter(visit, demo, current):
    page = visit(dashboard(demo))
    assert names(page) == current.sort(pl.col("risk") * pl.col("value"), descending=True)["client"].to_list()
    page.get_by_role("button", name="Risk", exact=True).click()
    assert names(page) == current.sort("risk", descending=True)["client"].to_list()
    page.get_by_role("button", name="Client", exact=True).click()
    page.fill("#search", "FOODS")
    foods = current.filter(pl.col("client").str.ends_with("Foods")).sort("client")
    assert names(page) == foods["client"].to_list()
    page.select_option("#band-filter", "High")
    assert names(page) == foods.filter(band="High")["client"].to_list()
    page.select_option("#focus-filter", "Client Satisfaction: Low")
    assert names(page) == foods.filter(band="High", satisfaction_level="Low")["client"].to_list()
    page.fill("#search", "nobody")
    expect(page.locator("#count")).to_have_text("No client matches.")


def test_current_clients_come_first_and_past_rows_show_their_out_of_fold_risk(visit, demo, current):
    page = visit(dashboard(demo))
    page.select_option("#scope", "Current, then past")
    page.click("#more")
    assert len(names(page)) == 200
    expect(page.locator("#clients tbody tr").nth(84)).to_contain_text("held out")
    rows = downloaded(page)
    assert [row["Basis"] for row in rows] == ["current"] * 84 + ["held out"] * 148
    scores = {(row["client"], row["quarter"]): row for row in demo.scores.iter_rows(named=True)}
    for row in rows:
        expected = scores[row["Client"], row["Period"]]
        assert float(row["Risk"]) == (expected["risk_out_of_fold"] or expected["risk"])
        assert row["Pricing level"] == expected["pricing_level"]


def test_a_card_has_its_own_link_and_agrees_with_python(visit, demo, current):
    riskiest, safest = current.sort("risk")["client"].gather([-1, 0])
    card, page = card_of(demo, riskiest), visit(dashboard(demo), f"client/{riskiest}")
    expect(page.locator("#client-name")).to_have_text(riskiest)
    expect(page.locator("#client-facts")).to_contain_text("Q1 2004")
    expect(page.locator("#client-basis")).to_contain_text(
        " to ".join(dict.fromkeys(map(percent, card.interval)))
    )
    factors, reasons = (
        page.locator("#client-panels tbody").nth(k).locator("tr").all_inner_texts() for k in (0, 1)
    )
    for line, factor in zip(factors, card.factors, strict=False):
        assert factor.label in line and factor.level in line and odds(factor.score) in line
    assert len(reasons) == len(card.reasons) > 0
    for line, reason in zip(reasons, card.reasons, strict=True):
        assert f"{reason.value}\t{reason.typical}" in line
    assert page.locator(".history li").count() == (demo.scores["client"] == riskiest).sum()
    page.evaluate("name => { location.hash = `client/${name}` }", safest)
    expect(page.locator("#client-panels")).to_contain_text("What keeps the risk low")
    expect(page.locator("#client-panels")).not_to_contain_text("Main reasons")
    borderline = next(name for name in current["client"] if card_of(demo, name).borderline)
    page.evaluate("name => { location.hash = `client/${name}` }", borderline)
    expect(page.locator("#client-band")).to_contain_text("Borderline")
    page.evaluate("location.hash = 'client/%E0'")
    expect(page.get_by_text("This page has no client of that name")).to_be_visible()


def test_what_if_agrees_with_python(visit, demo, current):
    actionable, names = demo.portfolio.spec.actionable, demo.fitted.schema.names
    client = next(name for name in current["client"] if card_of(demo, name).smallest_change(actionable))
    card, page = card_of(demo, client), visit(dashboard(demo), f"client/{client}")
    assert shown_risk(page) == pytest.approx(card.risk, abs=1e-9)
    page.click("#levers summary")
    changes = {
        "overall_satisfaction": 8.37,
        "price_vs_market": 5000,
        "revenue_growth": None,
        "restructurings": 2,
    }
    for name, value in changes.items():
        page.fill(f"#input-{names.index(name)}", "" if value is None else str(value))
        card = card.what_if({name: value})
        assert shown_risk(page) == pytest.approx(card.risk, abs=1e-9)
    page.select_option(f"#input-{names.index('prior_rescoping')}", "yes")
    assert shown_risk(page) == pytest.approx(card.what_if(prior_rescoping="yes").risk, abs=1e-9)
    expect(page.locator("#what-if-flags")).to_contain_text(card.flags)
    page.get_by_role("button", name="Try this change").click()
    card = card_of(demo, client)
    lowered = card.what_if(card.smallest_change(actionable))
    assert shown_risk(page) == pytest.approx(lowered.risk, abs=1e-9)
    expect(page.locator("#what-if-band")).to_have_text(lowered.band)
    page.click("#reset")
    assert shown_risk(page) == pytest.approx(card.risk, abs=1e-9)
    expect(page.locator("#what-if")).to_contain_text("association, not cause")


@pytest.mark.parametrize("method", ["logistic", "alrm"])
def test_what_if_follows_straight_lines_beyond_the_training_range(visit, tmp_path, method):
    study = study_of(tmp_path, small_table(current=1), method=method)
    card, page = (
        client_card(study.model, study.portfolio.inputs, 119),
        visit(dashboard(study), "client/Line 121"),
    )
    page.locator("#levers details").evaluate_all("all => all.forEach(details => details.open = true)")
    page.fill("#input-0", "-4.5")
    assert shown_risk(page) == pytest.approx(card.what_if(debt=-4.5).risk, rel=1e-9)


def test_a_date_is_shown_and_changed_as_a_date(visit, tmp_path):
    table = small_table(current=1)
    days = (19_000 + 300 * table["debt"]).cast(pl.Int32)
    study = study_of(tmp_path, table.select("left", start=days.cast(pl.Date)), types={"start": "number"})
    page = visit(dashboard(study), "client/Line 121")
    expect(page.locator("#input-0")).to_have_value(str(days.cast(pl.Date)[-1]))
    page.fill("#input-0", "2022-01-08")
    card = client_card(study.model, study.portfolio.inputs, 119)
    assert shown_risk(page) == pytest.approx(card.what_if(start=19_000).risk, abs=1e-9)
    assert "Typically 2022-0" in tour(page)


def test_the_keyboard_reaches_a_card_and_returns(visit, demo):
    page = visit(dashboard(demo))
    page.focus("#download")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    first, second = names(page)[:2]
    assert first < second
    for _ in range(page.locator("#clients thead th:visible").count()):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#client-name")).to_be_focused()
    expect(page.locator("#client-name")).to_have_text(first)
    before = shown_risk(page)
    page.get_by_role("slider").first.press("PageUp")
    assert shown_risk(page) != before
    page.go_back()
    expect(page.get_by_role("link", name=first)).to_be_focused()


def test_markup_is_shown_as_text_and_formulas_stay_text(visit, tmp_path):
    clients = [f"Client {k}" for k in range(117)] + [f"{MARKUP} A/B #1%", '=SUM(A1),"x"', "@home"]
    table = small_table(current=3).with_columns(
        pl.col("region").replace("south", f"<b>{MARKUP}"), client=pl.Series(clients)
    )
    factor = {"inputs": [f"debt {MARKUP}"], "label": f"<i>{MARKUP}", "levels": ["<u>ok", f"={MARKUP}"]}
    study = study_of(
        tmp_path,
        table.rename({"debt": f"debt {MARKUP}"}),
        id="client",
        factors={"money": factor},
        bands={"names": ["<s>safe", "<s>risky"]},
        knowledge=[{"factor": "money", "riskier": clients[-3], "safer": clients[-2]}],
    )
    page = visit(dashboard(study))
    assert sorted(names(page)) == sorted(clients[-3:])
    assert {row["Client"] for row in downloaded(page)} == {clients[-3], '\'=SUM(A1),"x"', "'@home"}
    page.get_by_role("link", name="A/B").click()
    expect(page.locator("#client-name")).to_have_text(clients[-3])
    text = tour(page)
    assert all(name in text for name in (f"Debt {MARKUP}", f"<b>{MARKUP}", f"<i>{MARKUP}", "<s>risky"))
    assert page.locator("img, i, u, s").count() == 0


def test_every_view_of_the_demo_fits_a_phone(visit, demo):
    text = tour(visit(dashboard(demo), width=390))
    assert all(part in text for part in (demo.verdict, demo.validation.description, *demo.notes))
    assert figure(demo.validation.auc.estimate) in text


@pytest.mark.parametrize(
    ("method", "shows"), [("cart", "All clients"), ("forest", "Importance"), ("naive-bayes", "Density")]
)
def test_other_methods_show_what_they_have(visit, tmp_path, method, shows):
    assert shows in tour(visit(dashboard(study_of(tmp_path, small_table(), method=method)), width=390))


def test_several_classes_show_the_decided_class(visit, tmp_path):
    table = small_table().with_columns(
        left=np.array(list("abc"))[np.digitize(small_table()["debt"], [-0.5, 0.5])]
    )
    study = study_of(tmp_path, table, method="gaussian-bayes")
    page = visit(dashboard(study))
    decided = {row["Client"]: row["Decided"] for row in downloaded(page)}
    expected = np.array(list("abc"))[study.validation.usual_probabilities.argmax(axis=1)]
    assert [decided[f"Line {line}"] for line in range(2, 122)] == expected.tolist()
    assert "Chance of each class" in tour(page)


def test_a_model_with_no_inputs_says_that_it_cannot_be_trusted(visit, tmp_path):
    study = study_of(tmp_path, small_table(current=4).select("left", same=1))
    assert "cannot support a model" in tour(visit(dashboard(study)))


def test_a_large_portfolio_lists_the_riskiest_and_draws_a_page_at_a_time(visit, tmp_path):
    rows = roster.MOST_ROWS + 320
    study = study_of(tmp_path, small_table(rows, current=rows - 120), actionable=["debt"])
    page = visit(dashboard(study))
    expect(page.locator("h1").first).to_contain_text("of 10,200 current clients")
    expect(page.get_by_text("the 10,000 riskiest of 10,200 current clients")).to_be_visible()
    assert len(names(page)) == 100
    page.get_by_role("button", name="Risk", exact=True).click()
    page.locator("#clients tbody a").first.click()
    assert shown_risk(page, "#client-risk") == pytest.approx(
        study.scores["risk"][120:].sort()[200], abs=1e-12
    )


def test_a_comparison_lists_every_method(visit, tmp_path):
    portfolio = portfolio_of(tmp_path, small_table())
    result = compare_methods(portfolio, ["logistic", "gaussian-bayes", "knn"])
    comparison, text = result.comparison, tour(visit(dashboard(result), width=390))
    assert all(part in text for part in (comparison.verdict, *(s.title for s in comparison.standings)))


def test_a_review_shows_movers_drift_and_outcomes(visit, tmp_path, demo):
    now = demo.portfolio.inputs.with_columns(client=pl.Series(demo.portfolio.ids.tolist())).tail(84)
    outcomes = np.where(demo.scores["risk"].to_numpy()[-84:] > 0.5, "yes", "no")
    later = now.slice(2).with_columns(pl.col("price_vs_market") + 15, quarter=pl.lit("Q2 2004"))
    table = [now.with_columns(quarter=pl.lit("Q1 2004"), terminated=outcomes), later]
    pl.concat(table, how="diagonal").write_csv(tmp_path / "later.csv")
    review = run_review(demo.saved, read_for_model(tmp_path / "later.csv", demo.saved))
    page = visit(dashboard(review), width=390)
    page.locator(".movers a").first.click()
    expect(page.locator("#client-name")).to_have_text(review.changes.moves[0].client)
    text = tour(page)
    assert all(part in text for part in (review.outcomes.verdict, now["client"][0], "1 input has drifted"))
    assert "no new outcomes" in dashboard(replace(review, changes=None, outcomes=None, drift=()))


def test_the_page_rounds_ties_as_python_does(visit, demo):
    page, column = visit(dashboard(demo)), demo.fitted.schema.columns[0]
    values, shares = [102.35, 102.25, 102.45, -1.0005, 2580.5, 2581.5, 999.95], [0.125, 0.375, 0.0625, 0.285]
    script = (Path(riskcard.__file__).parent / "report/pages/static" / "format.js").read_text("utf-8")
    shown = page.evaluate(
        f"([values, shares]) => {{ {script}\n"
        "const input = { levels: [], codes: [], limits: [], affixes: ['', 1, ''] };"
        "return [values.map((value) => showValue(input, value)), shares.map(percent)] }",
        [values, shares],
    )
    assert shown == [[*map(column.show, values)], [*map(percent, shares)]]
