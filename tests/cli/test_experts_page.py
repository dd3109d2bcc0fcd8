"""The examples in docs/experts.md run, on the simulated demo."""

import re
import shlex
from pathlib import Path

import polars as pl
from form_filling import demo
from table_files import run

PAGE = (Path(__file__).parents[2] / "docs" / "experts.md").read_text(encoding="utf-8")


def test_the_pages_spec_and_commands_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, spec = demo()
    Path("demo").mkdir()
    table.write_csv("demo/simulated.csv")
    Path("demo/spec.toml").write_text(
        "\n".join(
            [spec, *re.findall(r"```toml\n(.*?)```", PAGE, re.S), "[validation]\nfolds = 2\nrepeats = 1\n"]
        )
    )
    writes, takes = (shlex.split(line) for line in re.findall(r"^riskcard (ask .*)", PAGE, re.M))
    assert "20 questions" in run(*writes).out
    page = Path("north.html").read_text()
    code = re.search(r'<p id="code".*', page)[0]
    Path("reply.txt").write_text(re.sub(r'<span class="word" id="w\d+-(?!0")\d+">\w+ </span>', "", code))
    assert "20 added" in run(*takes).out
    shown = run("fit", "demo/simulated.csv", "--spec", "demo/spec.toml", "--out", "out").out
    assert "North team: trust" in shown and "weight assumed, not learnt" in shown
    scores = pl.read_csv("out/scores.csv").filter(quarter="Q1 2004")
    assert scores.filter(client="Elm Foods").select("band", "sponsor_level").row(0) == ("High", "Has left")
    assert scores["sponsor_level"].to_list().count("In place") == 10


def test_a_level_is_asked_at_the_terminal(tmp_path, monkeypatch):
    table, spec = demo()
    table.write_csv(data := tmp_path / "data.csv")
    (path := tmp_path / "spec.toml").write_text(f"{spec}\n[factors.sponsor]\n")
    replies = iter(["4", "3", "q"])
    monkeypatch.setattr("builtins.input", lambda _: next(replies))
    shown = run("ask", data, "--spec", path, "--expert", "Key accounts").out
    client = re.search(r"where is (.*) in Q1 2004 on sponsor", shown)[1]
    assert table.filter(client=client)["team"][0] == "Key accounts" and "[3] High" in shown
    assert path.read_text().endswith(
        f'client = "{client}"\nlevel = "High"\nperiod = "Q1 2004"\nbeforehand = true\n'
    )
