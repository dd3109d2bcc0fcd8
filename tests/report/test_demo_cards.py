"""The scorecards of the simulated demo, on screen and on paper."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect

import riskcard
from riskcard.report.pages.dashboard import dashboard
from riskcard.schema.periods import period_order
from riskcard.schema.spec_file import parse_spec
from riskcard.scorecard.bands import percent

PRINTED_WIDTHS = {"A4": 688, "Letter": 710}  # pixels within the margins


@pytest.fixture(scope="module")
def demo():
    simulation = riskcard.simulate(0, plain=True)
    study = riskcard.fit(simulation.table, spec=parse_spec(simulation.spec_text), folds=3, repeats=1)
    rows = study.scores.with_columns(time=period_order(study.scores["quarter"].to_list()))
    return study, rows.sort("time").partition_by("client", as_dict=True)


def test_a_card_tells_what_changed_by_one_model(visit, demo):
    study, histories = demo
    page = visit(dashboard(study))
    for (name,), rows in list(histories.items())[::8]:
        page.evaluate("name => { location.hash = `client/${name}` }", name)
        expect(page.locator("#client-name")).to_have_text(name)
        panel = page.locator(".panel", has_text=f"What changed since {rows['quarter'][-2]}")
        then, now = rows["risk"][-2:]
        assert ("rose" if now > then else "fell") in panel.inner_text()
        parts = [
            float(text.replace("−", "-"))
            for text in panel.locator("table").first.locator("tbody td:last-child").all_inner_texts()
        ]
        assert sum(parts) == pytest.approx(100 * (now - then), abs=0.3)
        assert page.locator(".history text").all_text_contents() == [*map(percent, rows["risk"])]


def test_every_reason_says_which_way_it_runs(demo):
    reasons = demo[0].scores.filter(pl.col("band") == "High")["reason_1"].drop_nulls()
    for reason in reasons:
        value, typical, side = re.fullmatch(
            r".* is (.*) \(typical (.*)\)\. (?:Being this (\w+)|That) raises the risk\.", reason
        ).groups()
        assert side is None or side == ("high" if float(value) > float(typical) else "low")
    assert len(reasons) > 20


@pytest.mark.parametrize("paper", PRINTED_WIDTHS)
def test_every_card_prints_on_one_page(visit, demo, paper):
    """All are measured as they would print, and the tallest are printed."""
    study, histories = demo
    page = visit(dashboard(study), width=PRINTED_WIDTHS[paper])
    page.emulate_media(media="print")
    show = (
        "name => new Promise(done => { addEventListener('view-shown', () => "
        "done(document.querySelector('main').offsetHeight), {once: "
        "true}); location.hash = `client/${name}` })"
    )
    try:
        heights = {name: page.evaluate(show, name) for (name,) in histories}
        for name in sorted(heights, key=heights.get)[-3:]:
            page.evaluate("location.hash = 'portfolio'")
            expect(page.locator("#clients")).to_be_visible()
            page.evaluate(show, name)
            assert page.pdf(format=paper).count(b"/Type /Page\n") == 1, name
    finally:
        page.emulate_media(media="null")


def test_a_phone_shows_the_latest_periods(visit, demo):
    (name,) = max(demo[1], key=lambda key: len(demo[1][key]))
    latest = visit(dashboard(demo[0]), f"client/{name}", width=320).locator(".history li").last.bounding_box()
    assert latest["x"] + latest["width"] <= 320
