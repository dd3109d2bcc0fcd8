"""From a dropped file to a review, as a person would go, in Chromium and in Firefox."""

import json
import time
import tomllib
from functools import partial
from urllib.parse import urljoin

import polars as pl
import pytest
from workbenches import QUICK, serving, write_demo, write_messy

from riskcard.workbench import errands

SETTLED = "body:not([data-sending]) main[data-ready=yes]"
DRAG = """const [source, target] = arguments[0].map((css) => document.querySelector(css));
const dataTransfer = new DataTransfer();
for (const [node, name] of [[source, "dragstart"], [target, "dragover"], [target, "drop"]]) {
  node.dispatchEvent(new DragEvent(name, { dataTransfer, bubbles: true, cancelable: true }));
}"""


class Person:
    """Waits, after each thing that it does, until the page has settled."""

    def until(self, script, argument=None):
        deadline = time.monotonic() + 240
        while not (found := self.script(script, argument)):
            assert time.monotonic() < deadline, (
                script,
                argument,
                self.script("return document.body.innerText"),
            )
            time.sleep(0.1)
        return found

    def see(self, css):
        return self.until("return document.querySelector(arguments[0])?.outerHTML", css)

    def text(self, css):
        return self.until("return document.querySelector(arguments[0])?.innerText", css)

    def do(self, action, *arguments):
        getattr(self, action)(*arguments)
        self.see(SETTLED)

    def go(self, view):
        self.click(f'a[href="#{view}"]')
        self.see(f"{SETTLED}#view-{view}")

    def framed(self, words):
        """Waits for the words in the page that is shown whole."""
        frame = "document.querySelector('iframe:not(.loading)')?.contentDocument.body"
        self.until(f"return {frame}?.innerText.includes(arguments[0])", words)


class InChromium(Person):
    def __init__(self, tab):
        tab.set_viewport_size({"width": 1100, "height": 900})
        tab.emulate_media(reduced_motion="reduce")
        self.tab, self.open, self.click, self.type, self.press = tab, tab.goto, tab.click, tab.fill, tab.press
        self.choose, self.pick, self.drag = tab.select_option, tab.set_input_files, tab.drag_and_drop

    def script(self, script, argument=None):
        return self.tab.evaluate(f"(argument) => (function () {{ {script} }})(argument)", argument)


class InFirefox(Person):
    def __init__(self, browser):
        self.browser, self.open = browser, browser.navigate

    def find(self, css):
        found = self.browser.find_element("css selector", css)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", [found])
        return found

    def script(self, script, argument=None):
        return self.browser.execute_script(script, [argument], sandbox=None)

    def click(self, css):
        self.find(css).click()

    def type(self, css, text):
        self.find(css).clear()
        self.find(css).send_keys(text)

    def press(self, css, key):
        self.find(css).send_keys({"Enter": "\ue007", "ArrowDown": "\ue015"}.get(key, key))

    def choose(self, css, value):
        self.find(css).find_element("css selector", f'option[value="{value}"]').click()

    def pick(self, css, path):
        self.find(css).send_keys(str(path))

    def drag(self, source, target):
        """Its driver cannot drag, so this sends the events that a drag would."""
        self.script(DRAG, [source, target])


@pytest.fixture
def in_chromium(tab):
    """The test fails if the page logs, throws, prompts or calls any address but a workbench's."""
    trouble = []
    watchers = {
        "console": lambda message: "ERR_CONNECTION" in message.text or trouble.append(message.text),
        "pageerror": lambda error: trouble.append(error),
        "dialog": lambda dialog: (trouble.append(dialog.message), dialog.dismiss()),
        "request": lambda it: (
            it.url.startswith(urljoin(tab.url, ".")) or it.is_navigation_request() or trouble.append(it.url)
        ),
    }
    for event, watcher in watchers.items():
        tab.on(event, watcher)
    yield InChromium(tab)
    for event, watcher in watchers.items():
        tab.remove_listener(event, watcher)
    tab.goto("about:blank")
    assert trouble == []


@pytest.fixture(params=["chromium", "firefox"])
def person(request, monkeypatch):
    few = partial(errands.compare_methods, methods=["logistic", "naive-bayes"])  # to save time
    monkeypatch.setattr(errands, "compare_methods", few)
    if request.param == "chromium":
        yield request.getfixturevalue("in_chromium")
    else:
        yield InFirefox(browser := request.getfixturevalue("firefox"))
        browser.navigate("about:blank")


def stated(client):
    return tomllib.loads(client.spec.read_text(encoding="utf-8"))


def field(*place):
    return f"[name='{json.dumps(place)}']"


def answer_compare_download_and_review(person, client, later):
    before = len(stated(client).get("knowledge", []))
    person.go("questions")
    first = person.text("#question table")
    person.do("click", "#skip")
    assert person.text("#question table") != first
    safer, riskier = (person.text(f"#question th:nth-of-type({k})").split("\n")[0] for k in (1, 2))
    person.do("click", "#answer-2")
    (statement,) = stated(client)["knowledge"][before:]
    assert (statement["riskier"], statement["safer"]) == (riskier, safer)
    assert "×" in person.text("#sureness table")

    person.go("outputs")
    tries = client.bench.tries
    person.do("click", "#comparing")
    assert "Naive Bayes" in person.text("#comparison") and client.bench.tries >= tries + 2
    person.do("click", '[aria-label="Use Logistic regression"]')
    assert stated(client)["method"] == "logistic"
    person.go("comparison")
    person.framed("same splits")
    person.go("outputs")
    fetch = """const request = new XMLHttpRequest();
    request.open("GET", document.querySelector(`a[download][href$="${arguments[0]}"]`).href, false);
    request.send();
    return request.responseText"""
    assert person.script(fetch, "spec.toml") == client.spec.read_text(encoding="utf-8")
    assert len(pl.read_csv(person.script(fetch, "calls.csv").encode())) == stated(client)["capacity"]
    assert "Naive Bayes" in person.script(fetch, "comparison.html")

    person.do("pick", "#file-review", later)
    assert "moved to a higher band" in person.text("#review .finding")
    person.go("review")
    person.framed("moved")


def move_by_keyboard(person, client):
    before = client.spec.read_text()
    for _ in range(2):  # past the first factor on offer, which must not be taken
        person.do("press", "#factor-current_ratio", "ArrowDown")
    assert client.spec.read_text() == before
    person.do("press", "#factor-current_ratio", "Enter")
    assert person.script("return document.activeElement.id") == "factor-current_ratio"


def test_from_a_messy_workbook_to_a_call_list_and_a_review(person, tmp_path):
    (spec := tmp_path / "spec.toml").write_text(f"# Quick\n{QUICK}")
    with serving(spec) as client:
        person.open(client.address)
        person.see("#file-data")
        person.do("pick", "#file-data", write_messy(tmp_path / "accounts.xlsx"))
        assert person.text(".candidates button").startswith("Status")
        person.do("click", ".candidates button")
        person.do("click", "#problem button[data-with*=Lost]")
        assert "'Exit interview' may leak" in person.text("#notes") and "€" in person.text("#columns")
        person.do("choose", '[aria-label="Role of Fee"]', "value")
        person.click(".order:has([aria-label='Order of Size']) summary")
        person.type(".order[open] input", "Small, Medium, Large")
        person.do("click", ".order[open] button")

        person.go("results")
        assert "ranks unseen clients" in person.text("#verdict")
        person.framed("of 40 current clients")
        person.type("#call-list input", "40")
        person.choose(field("owner"), "Manager")
        person.do("click", "#call-list button")
        person.framed("<img src=x onerror=alert(1)> & Co")
        person.framed("these 40 should reach")

        person.go("adjust")
        person.drag('[data-input="Survey score"] .grip', "#box-new-factor")
        person.type("dialog [name=name]", "<b>Mood</b>")
        person.do("press", "dialog [name=name]", "Enter")
        person.do("drag", '[data-input="Visits"] .grip', '[data-factor="<b>Mood</b>"]')
        person.do("choose", '[aria-label="Direction of Late payments"]', "-")
        assert "The data disagree" in person.text('[data-input="Late payments"]')
        assert "clients moved" in person.text("#moved") and "−0.0" in person.text("#gain")
        person.do("click", "#undo")
        assert stated(client) == {
            "target": "Status",
            "event": "Lost",
            "value": "Fee",
            "capacity": 40,
            "owner": "Manager",
            "validation": {"folds": 3, "repeats": 1},
            "types": {"Size": ["Small", "Medium", "Large"]},
            "factors": {"<b>Mood</b>": {"inputs": ["Survey score", "Visits"]}},
        }
        answer_compare_download_and_review(person, client, write_messy(tmp_path / "later.xlsx", later=True))


def test_the_demo_from_its_table_to_a_review(person, tmp_path):
    spec, data = write_demo(tmp_path)
    table = pl.read_csv(data)
    table.filter(pl.col("terminated").is_null()).with_columns(
        quarter=pl.lit("Q2 2004"), overall_satisfaction=pl.col("overall_satisfaction").reverse()
    ).write_csv(later := tmp_path / "later.csv")
    with serving(spec) as client:
        person.open(client.address)
        person.see("#file-data")
        person.do("pick", "#file-data", data)
        assert person.text("main h1") == "148 past cases and 84 current clients"
        person.do("choose", '[aria-label="Type of share_repurchases"]', "category")
        person.go("results")
        person.framed("of 84 current clients")

        person.go("adjust")
        move_by_keyboard(person, client)
        person.type(field("costs", "missed"), "4")
        person.type(field("costs", "false_alarm"), "1")
        person.do("press", field("costs", "false_alarm"), "Enter")
        assert "20% or more" in person.text("#risks") and person.text("#gain") == "No change"
        person.type(field("bands", "cuts"), "30, 60")
        person.do("press", field("bands", "cuts"), "Enter")
        person.choose("#setting-codes select", "officer_changes")
        person.type("#setting-codes input", "-9")
        person.do("click", "#setting-codes form button")
        person.type(field("horizon"), "-2")
        person.do("press", field("horizon"), "Enter")
        assert "Nothing was changed" in person.text("#refusal")
        found = stated(client)
        assert (found["bands"], found["codes"]) == ({"cuts": [0.3, 0.6]}, {"officer_changes": [-9]})
        assert found["factors"]["pricing"]["inputs"][-1] == "current_ratio" and "horizon" not in found
        assert spec.read_text().startswith("# A simulated portfolio")
        answer_compare_download_and_review(person, client, later)


def test_a_form_goes_there_and_back(person, tmp_path):
    with serving(*write_demo(tmp_path, f"{QUICK}\n[factors.sponsor]\ninputs = []\n")) as client:
        person.open(f"{client.address}#questions")
        person.see(f"{SETTLED} #form")
        person.type("#form [name=expert]", "North team")
        person.type("#form [name=questions]", "4")
        person.do("click", "#form button")
        assert "4 questions" in person.text("#form .finding")
        link = person.script("return document.querySelector('#form a').getAttribute('href')")
        (form := tmp_path / "form.html").write_bytes(client.file(link.removeprefix("files/")))
        person.open(form.as_uri())
        for number in (1, 2, 4):
            person.click(f"label:has(#q{number}-0)")
        reply = f"Here you are.\n\n{person.text('#code')}\n\nBest wishes"

        person.open(f"{client.address}#questions")
        person.see(f"{SETTLED} #reply")
        person.type("#reply textarea", reply)
        person.do("click", "#reply button")
        assert person.text("#reply .finding") == "Answers from 'North team': 3 added."
        assert [item.get("expert") for item in stated(client)["knowledge"]].count("North team") == 3
        once = client.spec.read_text()
        (file := tmp_path / "reply.txt").write_text(reply)
        person.do("pick", "#file-answers", file)
        assert "3 in the spec already" in person.text("#reply .finding") and client.spec.read_text() == once

        person.type("#signature input", "South team")
        person.do("press", "#signature input", "Enter")
        person.do("press", "#skip", "1")
        assert stated(client)["knowledge"][-1]["expert"] == "South team"


def test_news_spares_what_is_being_typed_and_old_text_cannot_undo_an_edit(in_chromium, tmp_path):
    person = in_chromium
    with serving(*write_demo(tmp_path)) as client:
        person.open(f"{client.address}#adjust")
        person.see(f"{SETTLED}[data-stage=validated]")
        person.click("#spec-text summary")
        person.type("textarea", 'target = "terminated"')
        person.type(field("costs", "missed"), "7")
        client.spec.write_text(theirs := client.spec.read_text().replace("capacity = 15", "capacity = 9"))
        person.until("return document.querySelector(arguments[0]).value === '9'", field("capacity"))
        assert person.script("return document.activeElement.value") == "7"
        person.do("click", "#spec-text button")
        assert client.spec.read_text() == theirs and "since you began" in person.text("#spec-text")
        person.click("#spec-text [type=reset]")
        person.until("return document.querySelector('textarea').value === arguments[0]", theirs)
        person.do("press", "#new-factor", "Control+z")
        assert stated(client)["capacity"] == 15
    assert "does not answer" in person.text("#trouble")


def test_a_file_can_be_dropped_and_every_view_fits_a_phone_and_names_its_controls(in_chromium, tmp_path):
    person, (spec, data) = in_chromium, write_demo(tmp_path)
    drop = """const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([arguments[0]], "dropped.csv"));
    const event = new DragEvent("drop", { dataTransfer, bubbles: true });
    document.querySelector(".dropzone").dispatchEvent(event);"""
    nameless = """return [...document.querySelectorAll("input, select, textarea, button, iframe")]
    .filter((it) => !(it.labels?.length || it.ariaLabel || it.title))
    .filter((it) => !(it.matches("button") && it.textContent))
    .map((it) => it.outerHTML)"""
    with serving(spec) as client:
        person.tab.set_viewport_size({"width": 360, "height": 700})
        person.open(client.address)
        person.see(".dropzone")
        person.do("script", drop, data.read_text())
        for view in ("results", "adjust", "questions", "outputs", "data"):
            person.go(view)
            person.script("for (const it of document.querySelectorAll('details')) it.open = true")
            assert person.script("return document.documentElement.scrollWidth") == 360, view
            assert person.script(nameless) == []
        assert "dropped.csv" in person.text(".brand")
