"""The manual's commands and examples run, and its links lead somewhere."""

import io
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from riskcard.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


def test_the_tutorial_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("1\ns\n2\n"))
    for language, text in blocks("docs/tutorial.md"):
        if language == "toml":
            assert tomllib.loads(Path("spec.toml").read_text())["id"] == "client"
            Path("spec.toml").write_text(text)
        for line in text.splitlines() if language == "sh" else ():
            command, _, redirected = line.partition(" > ")
            status, shown = main(shlex.split(command)[1:]), capsys.readouterr()
            assert status == 0, shown.err
            if redirected:
                Path(redirected).write_text(shown.out)
    assert len(tomllib.loads(Path("spec.toml").read_text())["knowledge"]) == 3
    written = ["first/report.html", "methods/comparison.html", "review/review.html", "card.xlsx", "card.sql"]
    assert all(Path(name).stat().st_size for name in written)
    assert len(Path("scores.csv").read_text().splitlines()) == 1 + 148 + 84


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
