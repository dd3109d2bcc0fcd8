"""The manual's commands and examples run, and its links lead somewhere."""

import io
import re
import tomllib
from pathlib import Path

import polars as pl
import pytest
from tutorials import ROOT, blocks, follow

import riskcard

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_tutorial_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("1\ns\n2\n"))
    follow("docs/tutorial.md")
    assert len(tomllib.loads(Path("spec.toml").read_text())["knowledge"]) == 3
    written = ["first/report.html", "methods/comparison.html", "review/review.html", "card.xlsx", "card.sql"]
    assert all(Path(name).stat().st_size for name in written)
    assert len(Path("scores.csv").read_text().splitlines()) == 1 + 148 + 84


def test_the_credit_tutorial_reaches_a_dossier(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("docs/credit-tutorial.md")
    dossier, scores = (
        Path("credit/dossier.html").read_text(encoding="utf-8"),
        pl.read_csv("credit/scores.csv"),
    )
    assert all(words in dossier for words in ("Information value", "Marital", "Gini"))
    assert scores.group_by("points").agg(pl.col("risk").n_unique())["risk"].max() == 1
    assert not re.search(r"\b(Age|Marital)\b", Path("card.sql").read_text(encoding="utf-8"))


def test_the_clinical_tutorial_reaches_a_bedside_score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("docs/clinical-tutorial.md")
    model = riskcard.load("bedside/model.json")
    assert len(model.points_.rules) == 6 and model.horizon_ == 1826
    assert pl.read_csv("bedside/scores.csv")["risk"].mean() == pytest.approx(0.30, abs=0.015)


def test_the_teaching_guide_prints_what_it_shows(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    names = {}
    for language, text in blocks("docs/lecture.md"):
        if language == "python":
            exec(text, names)
        else:
            assert text in capsys.readouterr().out
    assert len(names["result"].table()) == 4


def test_the_example_of_follow_up_runs():
    names = {}
    exec(next(text for language, text in blocks("docs/follow-up.md") if language == "python"), names)
    assert names["model"].horizon_ == 12


@pytest.mark.parametrize("page", ["docs/python.md", "docs/scorecards.md", "docs/points.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in blocks(page):
        if language == "python":
            exec(text, names)
    assert names["model"].predict_proba(names["X"]).shape == (232, 2)


def test_ci_runs_the_readmes_test_command():
    (command,) = (line for _, text in blocks("README.md") for line in text.splitlines() if "pytest" in line)
    assert command in (ROOT / ".ci" / "run").read_text()


def anchors(text):
    """Those of the headings, and of the names whose docstrings the site puts in."""
    headings = re.findall(r"^#+ (.*)", text, re.M)
    names = re.findall(r"^::: (.*)", text, re.M)
    return names + [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            assert anchor in anchors(path.read_text(encoding="utf-8"))


def test_the_sites_menu_has_every_page():
    listed = re.findall(r'"([\w/-]+\.md)"', (ROOT / "zensical.toml").read_text(encoding="utf-8"))
    assert sorted(ROOT / "docs" / name for name in listed) == sorted((ROOT / "docs").rglob("*.md"))


def test_the_api_pages_have_every_public_name():
    pages = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs" / "api").glob("*.md"))
    assert set(riskcard.__all__) <= set(re.findall(r"^::: riskcard\.(\w+)$", pages, re.M))
