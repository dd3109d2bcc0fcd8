import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import polars as pl
import pytest

from riskcard import load
from riskcard.cli.main import build_parser, main
from riskcard.workflows.files import STUDY_FILES as FILES


def riskcard(*arguments):
    return main([str(argument) for argument in arguments])


def imported_by(*arguments):
    """pandas is made unimportable, since scikit-learn would otherwise import it wherever it is installed."""
    code = (
        "import atexit, sys; sys.modules['pandas'] = None; "
        "atexit.register(lambda: print(*sys.modules)); import riskcard.__main__"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert "matplotlib" not in imported_by("demo", "--out", folder)
    return folder


@pytest.fixture
def three_classes(tmp_path):
    rng = np.random.default_rng(0)
    size = rng.normal(size=90)
    kind = np.array(["a", "b", "c"])[np.searchsorted([-1, 1], 2 * size + rng.normal(size=90))]
    pl.DataFrame({"size": size, "other": rng.normal(size=90), "kind": kind}).write_csv(tmp_path / "three.csv")
    return tmp_path / "three.csv"


def test_help_imports_nothing_heavy():
    assert not {"numpy", "polars", "pydantic", "rich"} & imported_by("--help")


def test_fit_repeats_the_demo_and_its_files_agree(demo, tmp_path, capsys):
    assert riskcard("fit", demo / "simulated.csv", "--spec", demo / "spec.toml", "--out", tmp_path) == 0
    assert all((tmp_path / name).read_bytes() == (demo / name).read_bytes() for name in FILES)
    table, scores = pl.read_csv(demo / "simulated.csv"), pl.read_csv(demo / "scores.csv")
    assert scores["client", "quarter"].equals(table["client", "quarter"])
    np.testing.assert_allclose(
        scores["risk"], load(demo / "model.json").predict_proba(table)[:, 1], atol=1e-12
    )
    validation, printed = json.loads((demo / "validation.json").read_text("utf-8")), capsys.readouterr()
    for metric in ("auc", "log_loss", "brier", "error"):
        assert validation[metric]["low"] < validation[metric]["estimate"] < validation[metric]["high"]
    riskiest = scores.tail(84).sort("value_at_risk")["client"][-1]
    assert validation["verdict"] in printed.out and riskiest in printed.out
    assert "Note:" in printed.err and "Note:" not in printed.out


def test_review_and_exports_of_the_demo(demo, tmp_path, capfd):
    model, scores = demo / "model.json", pl.read_csv(demo / "scores.csv")
    assert riskcard("export", model, "--to", "sql") == 0
    with duckdb.connect() as connection:
        connection.read_csv(demo / "simulated.csv", auto_type_candidates=["DOUBLE", "VARCHAR"]).create(
            "clients"
        )
        np.testing.assert_allclose(
            connection.sql(capfd.readouterr().out).pl()["risk"], scores["risk"], atol=1e-9
        )
    assert riskcard("export", model, "--to", "xlsx", "--out", tmp_path / "card.xlsx") == 0
    assert openpyxl.load_workbook(tmp_path / "card.xlsx").sheetnames == ["Score", "Points", "Working"]
    assert riskcard("review", model, demo / "simulated.csv", "--out", tmp_path) == 0
    moved = scores.group_by("client").agg(moved=pl.col("band").tail(2).n_unique() > 1).filter("moved")
    review = json.loads((tmp_path / "review.json").read_text("utf-8"))
    assert {move["client"] for move in review["changes"]["moves"]} == set(moved["client"])


def test_three_classes(three_classes, tmp_path, capsys):
    options = (three_classes, "--target", "kind", "--out", tmp_path)
    assert riskcard("compare", *options, "--methods", "risk,logistic,naive-bayes") == 0
    comparison = json.loads((tmp_path / "comparison.json").read_text("utf-8"))
    assert {method["method"] for method in comparison["methods"]} == {"logistic", "naive-bayes"}
    assert "needs two classes" in comparison["left_out"][0]["reason"]
    assert riskcard("fit", *options, "--method", "risk") == 2
    assert "--method" in capsys.readouterr().err
    assert riskcard("fit", *options) == 0
    assert "so this is logistic regression" in capsys.readouterr().err
    assert riskcard("fit", *options, "--method", "knn") == 0
    assert "holds the training rows" in capsys.readouterr().err
    assert riskcard("review", tmp_path / "model.json", three_classes, "--out", tmp_path) == 0


def test_users_text_cannot_drive_the_terminal(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    size = np.random.default_rng(0).normal(size=40)
    outcome = [None, *np.where(size > np.sin(np.arange(40)), "yes", "no").tolist()[1:]]
    names = ["[/red]\x1b[2J:smile:", *(f"c{i}" for i in range(39))]
    pl.DataFrame({"client": names, "[bold]size": size, "quit": outcome}).write_csv(tmp_path / "table.csv")
    assert riskcard("fit", tmp_path / "table.csv", "--target", "quit", "--out", tmp_path) == 0
    printed = capsys.readouterr().out
    assert (
        "[/red]" in printed and ":smile:" in printed and "[bold]size" in printed and "\x1b[2J" not in printed
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit nowhere.csv --target x --out out", "nowhere.csv"),
        ("fit simulated.csv --spec spec.toml", "--out"),
        ("fit simulated.csv --spec spec.toml --method forrest --out out", "Did you mean 'forest'"),
        ("fit simulated.csv --spec spec.toml --out spec.toml/out", "no folder"),
        ("fit scores.csv --target band --out .", "also an input"),
        ("export model.json --to sql --out model.json", "also an input"),
        ("export spec.toml --to sql", "no model file"),
        ("review nowhere.json simulated.csv --out out", "nowhere.json"),
        ("fti", "fit"),
    ],
)
def test_a_mistake_exits_2_with_one_message_and_writes_nothing(command, message, demo, capsys, monkeypatch):
    monkeypatch.chdir(demo)
    before = {path: path.read_bytes() for path in demo.iterdir()}
    assert riskcard(*command.split()) == 2
    printed = capsys.readouterr()
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out
    assert {path: path.read_bytes() for path in demo.iterdir()} == before


def test_the_demo_keeps_a_spec_that_was_edited(tmp_path):
    (tmp_path / "spec.toml").write_text("mine")
    assert riskcard("demo", "--out", tmp_path) == 2
    assert (tmp_path / "spec.toml").read_text() == "mine"


def test_ctrl_c_while_writing_replaces_no_file(three_classes, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("riskcard.tables.outputs.write_table", interrupt)
    (tmp_path / "model.json").write_text("old")
    assert (
        riskcard("fit", three_classes, "--target", "kind", "--method", "naive-bayes", "--out", tmp_path)
        == 130
    )
    assert (tmp_path / "model.json").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"model.json", "three.csv"}


def test_a_closed_pipe_ends_quietly(demo):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "riskcard", "export", demo / "model.json", "--to", "sql"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_reference_names_every_command_and_option():
    page = (Path(__file__).parents[2] / "docs" / "commands.md").read_text("utf-8")
    for name, command in build_parser()._subparsers._group_actions[0].choices.items():
        assert f"## {name}" in page
        assert set(re.findall(r"--[a-z-]+", command.format_usage())) <= set(re.findall(r"--[a-z-]+", page))


def test_init_writes_a_new_file_and_never_replaces_one(tmp_path, capsys):
    data, spec = tmp_path / "t.csv", tmp_path / "spec.toml"
    data.write_text("Größe,y\n1,0\n2,1\n3,0\n5,1\n", encoding="utf-8")
    words = ["init", str(data), "--target", "y", "--out", str(spec)]
    assert main(words) == 0 and "Größe" in tomllib.loads(spec.read_text(encoding="utf-8"))["types"]
    spec.write_text("# mine")
    assert main(words) == 2 and spec.read_text() == "# mine" and "exists already" in capsys.readouterr().err
