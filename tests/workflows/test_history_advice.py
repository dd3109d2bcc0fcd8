"""`fit` says when history would help, and the tutorial for panels runs. All tables are simulated."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from table_files import run

import riskcard
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.trends import TrendTest
from riskcard.numerics.arrays import sigmoid
from riskcard.report.words import reason_name
from riskcard.workflows.panel_simulation import simulate_panel

QUICK = {"folds": 4, "repeats": 1, "scheme": "repeated"}


def advice(study):
    return [note for note in study.notes if note.code == "history"]


def test_following_the_advice_settles_it_and_matches_a_trend_made_by_hand():
    table = simulate_panel(1)[0]
    plain = riskcard.fit(table, "churn_date", **QUICK)
    (note,) = advice(plain)
    assert (note.remedy.setting, note.remedy.value) == ("history", ["active_users"])
    study = riskcard.fit(table, "churn_date", history=note.remedy.value, **QUICK)
    assert not advice(study) and study.validation.auc.estimate > plain.validation.auc.estimate + 0.02
    change = study.fitted.schema.columns[-1]
    assert [reason_name(change, x) for x in (-0.3, 0.3)] == ["Falling active users", "Rising active users"]
    by_hand = table.with_columns(trend=pl.col("active_users").pct_change().over("account"))
    theirs = riskcard.fit(by_hand, "churn_date", **QUICK)
    np.testing.assert_allclose(study.scores["risk"], theirs.scores["risk"], atol=1e-6)


def test_no_advice_where_history_is_useless():
    assert not advice(riskcard.fit(simulate_panel(1, trend=0)[0], "churn_date", **QUICK))


@pytest.mark.parametrize("inputs", [5, 70])
def test_the_score_test_keeps_its_level_though_the_model_underfits(inputs):
    """A change follows the present value, whose effect the model has halved."""
    rng, found = np.random.default_rng(0), {0.0: [], 0.7: []}
    for effect in [0.0] * 60 + [0.7] * 10:
        now, before = rng.normal(size=(2, 600, inputs))
        events = rng.random(600) < sigmoid(-1.5 + now[:, 0] + effect * (now - before)[:, 1])
        risks, one = sigmoid(-1.4 + now[:, 0] / 2), np.zeros((1, 600), dtype=int)
        both = np.column_stack([1 - risks, risks])[None]
        held = HeldOut(
            np.arange(600), events.astype(int), np.ones(600), np.arange(600) // 4, 1, both, one, one
        )
        found[effect].append(TrendTest.of(held, now, now - before).telling())
    assert sum(map(bool, found[0.0])) <= 3 and sum(own[:1] == [1] for own in found[0.7]) >= 8


def test_the_tutorial_runs(tmp_path, monkeypatch):
    text = (Path(__file__).parents[2] / "docs" / "panel-tutorial.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    shown = ""
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
        if language == "toml":
            Path("spec.toml").write_text(block)
        elif language == "text":  # what the commands just printed
            assert " ".join(block.split()) in " ".join(shown.split())
        else:
            results = [run(*shlex.split(line)[1:]) for line in block.splitlines()]
            shown = "".join(result.out + result.err for result in results)
            assert not any(result.code for result in results), shown
    challenges = json.loads(Path("second/validation.json").read_text())["challenges"]
    assert {item["result"] for item in challenges} == {"held"}
    review = json.loads(Path("review/review.json").read_text())
    assert review["period"] == "2026-Q2" and review["outcomes"]["ranking_held"] and review["changes"]["moves"]
    assert not any(item["alert"] for item in review["drift"] if item["name"] == "active_users change")
    assert pl.read_csv("scores.csv")["risk"].equals(pl.read_csv("review/review.csv")["risk"])
