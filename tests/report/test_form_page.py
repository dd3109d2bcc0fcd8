"""A form there and back, in both browsers, for the simulated demo."""

import shutil
import textwrap
import tomllib
from pathlib import Path

import polars as pl
import pytest
from form_filling import demo, portfolio_of

from riskcard.report.pages.form import form_page
from riskcard.workflows.answer_code import read_reply
from riskcard.workflows.forms import make_form, take_answers

MARKUP = '</script><img src=x onerror=alert(1)> "{{ 7 * 7 }}" & Söhne '
EXPERT = "<b>Zoë</b> & 李"


@pytest.fixture(scope="module")
def asked():
    table, spec = demo()
    table = table.with_columns(
        client=MARKUP + pl.col("client"), team=pl.col("team").replace({"North team": EXPERT})
    )
    portfolio = portfolio_of(table, spec)
    form = make_form(portfolio, EXPERT, 6)

    def riskier(code):
        statements = tomllib.loads(take_answers(portfolio, spec, code).spec_text)["knowledge"]
        assert {statement["expert"] for statement in statements} == {EXPERT}
        return [statement["riskier"] for statement in statements]

    return form_page(form), riskier


def pick(tab, question, choice):
    (label := tab.locator("fieldset").nth(question).locator("label").nth(choice)).click()
    return label.inner_text()


def test_there_and_back_on_a_phone(visit, asked):
    page, riskier = asked
    tab = visit(page, width=340)
    assert tab.inner_text("h1") == f"6 questions for {EXPERT}"
    pick(tab, 0, 0)
    picked = [pick(tab, 0, 1), pick(tab, 3, 0)]
    pick(tab, 4, 2)
    assert (
        all(name.startswith(MARKUP) for name in picked) and tab.inner_text("#progress") == "3 of 6 answered"
    )
    tab.locator("summary").first.click()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 340
    assert min(label.bounding_box()["height"] for label in tab.locator("label").all()) >= 44
    tab.click("#copy")
    copied = tab.evaluate("getSelection().toString()")
    assert "Copied" in tab.inner_text("#done") and riskier(copied) == picked
    picked[1] = pick(tab, 3, 1)
    with tab.expect_download() as download:
        tab.click("#save")
    saved = read_reply(download.value.path())
    assert riskier(saved) == riskier(f"{copied}\n{saved}") == picked


def test_it_needs_no_script_and_no_mouse(tab, asked, tmp_path):
    page, riskier = asked
    (path := tmp_path / "form.html").write_text(page, encoding="utf-8")
    plain = tab.context.browser.new_page(java_script_enabled=False)
    plain.goto(path.as_uri())
    for key in ("Tab", "Space", "ArrowDown"):
        plain.keyboard.press(key)
    assert not plain.is_visible("#copy")
    assert riskier(plain.inner_text("#code")) == [plain.locator("label").nth(1).inner_text()]
    plain.close()


def test_there_and_back_in_firefox(asked, tmp_path):
    driver = pytest.importorskip("marionette_driver")
    if (firefox := shutil.which("firefox-esr") or shutil.which("firefox")) is None:
        pytest.skip("no firefox on PATH")
    page, riskier = asked
    (path := tmp_path / "form.html").write_text(page, encoding="utf-8")
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    options = {"gecko_log": str(tmp_path / "log"), "workspace": str(tmp_path), "prefs": downloads}
    browser = driver.marionette.Marionette(bin=firefox, headless=True, port=0, **options)
    try:
        browser.start_session()
        browser.navigate(path.as_uri())
        labels = browser.find_elements(driver.By.CSS_SELECTOR, ".choices label")
        for k in (0, 1, 4):
            labels[k].click()
        picked = [labels[1].text, labels[4].text]
        browser.find_element(driver.By.ID, "copy").click()
        copied = browser.execute_script("return getSelection().toString()")
        assert riskier(textwrap.indent(textwrap.fill(copied, 40), "> ")) == picked
        browser.find_element(driver.By.ID, "save").click()
        saved = driver.Wait(browser, timeout=20).until(
            lambda _: "".join(map(Path.read_text, tmp_path.glob("Answers*.txt")))
        )
        assert riskier(saved) == picked
    finally:
        browser.quit(in_app=False)
        browser.cleanup()
