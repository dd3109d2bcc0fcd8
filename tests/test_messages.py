"""Notes and errors are data, and each edge words them in its own terms."""

import ast
import pickle
import re
from pathlib import Path

import polars as pl
import pytest
from report_studies import small_table
from table_files import run

import riskcard
from riskcard import Note, Remedy, RiskcardError
from riskcard.cli.main import build_parser
from riskcard.messages import as_keyword, as_option, by_harm

SOURCE = Path(riskcard.__file__).parent


@pytest.mark.parametrize(
    ("setting", "value", "option", "keyword"),
    [
        ("date_order", None, "--date-order", "the date_order= keyword"),
        ("ignore", ["a b", "$(x)"], "--ignore 'a b' --ignore '$(x)'", "ignore=['a b', '$(x)']"),
        ("types", {"né": "number"}, '"né" = "number" under [types] in the spec', "types={'né': 'number'}"),
    ],
)
def test_a_remedy_is_an_option_or_a_keyword(setting, value, option, keyword):
    remedy = Remedy("Do so", setting, value)
    assert (as_option(remedy), as_keyword(remedy)) == (option, keyword)


def test_following_a_notes_remedy_settles_it():
    table = small_table().with_columns(account=pl.format("A{}", pl.int_range(120) // 8))
    (note,) = (note for note in riskcard.fit(table, "left", repeats=1).notes if note.code == "id")
    study = riskcard.fit(table, "left", repeats=1, **{note.remedy.setting: note.remedy.value})
    assert note.columns == ("account",) and "account" in study.fitted.schema.names


def test_one_mistake_is_worded_for_each_edge(tmp_path):
    table = small_table().with_columns(pl.col("left").replace({"yes": "lost", "no": "kept"}))
    table.write_csv(tmp_path / "t.csv")
    with pytest.raises(RiskcardError, match="event= keyword") as caught:
        riskcard.fit(table, "left")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.columns, error.remedy.setting) == ("event_needed", ("left",), "event")
    assert run("fit", tmp_path / "t.csv", "--target", "left", "--out", tmp_path).err.endswith(
        "with --event.\n"
    )


def test_the_gravest_note_comes_first_and_each_once():
    notes = [Note("a", "x", level="detail"), Note("b", "x"), Note("c", "x", level="warning"), Note("b", "x")]
    assert by_harm(notes) == ("c", "b", "a")


def texts(path):
    return [n.value for n in ast.walk(ast.parse(path.read_text())) if isinstance(getattr(n, "value", 0), str)]


def test_only_the_command_line_spells_options():
    inner = [
        path for path in SOURCE.rglob("*.py") if path.parent.name != "cli" and path.name != "messages.py"
    ]
    spelt = [text for path in inner for text in texts(path) if re.search(r"\s--(?!help)[a-z]", text)]
    assert spelt == []


def test_the_manual_lists_every_code():
    codes = set()
    for path in SOURCE.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text())):
            if (
                getattr(getattr(call, "func", None), "id", None) in ("Note", "RiskcardError")
                and call.args[1:]
            ):
                codes |= {n.value for n in ast.walk(call.args[1]) if isinstance(n, ast.Constant)}
    listed = set(re.findall(r"`(\w+)`", (SOURCE.parents[1] / "docs" / "messages.md").read_text()))
    assert len(codes) > 50 and codes - listed == set()


def test_a_remedy_names_no_option_that_the_commands_lack():
    settings = {
        call.args[1].value
        for path in SOURCE.rglob("*.py")
        for call in ast.walk(ast.parse(path.read_text()))
        if getattr(getattr(call, "func", None), "id", None) == "Remedy"
        and isinstance(call.args[1], ast.Constant)
    }
    helps = "".join(
        command.format_help() for command in build_parser()._subparsers._group_actions[0].choices.values()
    )
    only_python = {"client", "ids", "periods"}
    worded = {as_option(Remedy("", setting)) for setting in settings - only_python}
    assert (
        len(worded) > 20
        and {words for words in worded if words not in helps and "in the spec" not in words} == set()
    )
