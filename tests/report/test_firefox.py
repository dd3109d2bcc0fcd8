"""The main paths through the simulated demo's page, in Firefox. The other browser tests run in Chromium."""

import pytest

import riskcard
from riskcard.schema.spec_file import parse_spec

driver = pytest.importorskip("marionette_driver")


@pytest.fixture(scope="module")
def opened(firefox, tmp_path_factory):
    folder, demo = tmp_path_factory.mktemp("demo"), riskcard.simulate(0, plain=True)
    study = riskcard.fit(demo.table, spec=parse_spec(demo.spec_text), folds=3, repeats=1, out=folder)
    return firefox, (folder / "report.html").as_uri(), study, demo.table


def find(browser, selector):
    return browser.find_element(driver.By.CSS_SELECTOR, selector)


def names(browser):
    return [link.text for link in browser.find_elements(driver.By.CSS_SELECTOR, "#clients tbody a")]


def shown(browser, view):
    driver.Wait(browser, timeout=10).until(lambda _: find(browser, f"[data-view={view}]").is_displayed())
    return find(browser, f"[data-view={view}]")


def test_from_a_search_to_a_card_a_what_if_and_back(opened):
    browser, address, study, table = opened
    browser.navigate(address)
    find(browser, "#search").send_keys("cedar")
    listed = names(browser)
    assert len(listed) == 6 and all(name.startswith("Cedar") for name in listed)
    browser.refresh()
    assert names(browser) == listed
    find(browser, "#clients tbody a").click()
    assert "What changed since" in shown(browser, "client").text
    (box := find(browser, ".lever [type=text]")).clear()
    box.send_keys("7,5")
    case = table.filter(client=listed[0], quarter="Q1 2004").with_columns(overall_satisfaction=7.5)
    risk = float(find(browser, "#what-if-risk").get_attribute("data-risk"))
    assert risk == pytest.approx(riskcard.score(study, case)["risk"][0])
    browser.go_back()
    shown(browser, "portfolio")
    assert names(browser) == listed


@pytest.mark.parametrize(
    ("view", "words"), [("calls", "should reach"), ("model", "matters most"), ("trust", "AUC")]
)
def test_each_view_opens(opened, view, words):
    browser, address, *_ = opened
    browser.navigate(address)
    find(browser, f'nav a[href="#{view}"]').click()
    assert words in shown(browser, view).text
