"""Derived and history inputs, from a spec to a later table. All tables are simulated."""

import json
import subprocess
import sys
import tomllib

import numpy as np
import polars as pl
import pytest
from awkward_panel import LOAN, SPEC, awkward_panel, awkward_study, quick_fit, scored
from hypothesis import given, settings
from hypothesis import strategies as st
from table_files import run

import riskcard
from riskcard import RiskcardError
from riskcard.portfolio.later import read_for_model
from riskcard.portfolio.training import read_portfolio
from riskcard.tables import delimited
from riskcard.workflows.draft import draft_spec
from riskcard.workflows.options import spec_with
from riskcard.workflows.panel_simulation import simulate_panel

PANEL = awkward_panel()
TIME = pl.col("quarter").str.slice(3).cast(int) * 4 + pl.col("quarter").str.slice(1, 1).cast(int) - 8097


def portfolio_of(table=PANEL, **changes):
    return read_portfolio(table, spec_with(SPEC, {"target": "late"} | changes))


def test_the_values_are_those_worked_out_by_hand():
    table = pl.DataFrame(
        [
            ("a", 1, 10, 50, 100, 0),
            ("a", 2, None, 50, 0, 0),
            ("a", 4, 4, 100, 100, 1),
            ("b", 1, 5, 30, -9, 1),
            ("b", 1, 7, 30, 60, 0),
            ("b", 2, 9, 90, 60, None),
            ("b", 3, -7, None, 60, None),
        ],
        ["who", "wave", "users", "loan", "price", "late"],
        orient="row",
    )
    options = {"target": "late", "id": "who", "period": "wave", "outcome_as": "written", "ignore": ["price"]}
    options |= {"history": ["users", "ratio"], "derived": {"twice": "2 * ratio", "ratio": "loan / price"}}
    portfolio = read_portfolio(table, spec_with(None, options | {"codes": {"price": [-9], "users": [-7]}}))
    assert portfolio.inputs.drop("users", "loan").to_dict(as_series=False) == {
        "twice": [1.0, None, 2.0, None, 1.0, 3.0, None],
        "ratio": [0.5, None, 1.0, None, 0.5, 1.5, None],
        "users change": [None, None, -6.0, None, None, 3.0, None],
        "ratio change": [None, None, 0.5, None, None, 1.0, None],
    }
    (note,) = (note for note in portfolio.notes if note.code == "no_answer")
    assert note.columns == ("ratio",) and note.endswith("row 1.")


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.integers(1, 4), st.integers(1, 1000))
def test_no_input_looks_at_a_later_row_or_at_the_order(now, seed):
    saved, others = awkward_study().saved, awkward_panel(seed).filter(now < TIME)
    past = PANEL.with_row_index().filter(now >= TIME)
    mixed = pl.concat([past, others], how="diagonal").sample(fraction=1, shuffle=True, seed=seed)
    whole = read_for_model(PANEL, saved).inputs[past["index"]]
    assert read_for_model(past, saved).inputs.equals(whole)
    found = read_for_model(mixed, saved).inputs.with_columns(mixed["index"])
    assert found.drop_nulls("index").sort("index").drop("index").equals(whole)


def test_training_looks_at_no_later_row():
    past = PANEL.with_row_index().filter(TIME <= 3)
    assert portfolio_of(past.drop("index")).inputs.equals(portfolio_of().inputs[past["index"]])


def test_every_way_of_scoring_gives_the_fits_risks(tmp_path, monkeypatch):
    study, path, model = awkward_study(), tmp_path / "panel.csv", tmp_path / "model.json"
    riskcard.save(study, model)
    PANEL.drop("late").rename({"price": "PRICE"}).write_csv(path)
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 900)
    numbers = PANEL.with_columns(pl.col("revenue", "users", LOAN, "price", "limit").cast(float))
    ways = [run("score", model, path).scores, riskcard.review(model, path).scores]
    for scores in (*ways, riskcard.scorecards(riskcard.load(model), numbers)):
        np.testing.assert_allclose(scores["risk"], study.scores["risk"], atol=1e-12)
        assert scores["flags"].to_list() == study.scores["flags"].to_list()


def test_scoring_with_formulas_imports_nothing_heavy(tmp_path):
    riskcard.save(awkward_study(), tmp_path / "model.json")
    PANEL.write_csv(tmp_path / "panel.csv")
    code = "import sys, riskcard; riskcard.score('model.json', 'panel.csv'); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert {"numba", "sklearn", "sqlglot"}.isdisjoint(done.stdout.split())


def test_the_newest_quarter_alone_needs_the_previous_table(tmp_path):
    study, latest = awkward_study(), PANEL.select(TIME == 5).to_series().fill_null(False)
    newest, before, expected = (
        PANEL.filter(latest),
        PANEL.filter(~latest),
        study.scores.filter(latest)["risk"],
    )
    for job in (riskcard.score, riskcard.review):
        with pytest.raises(RiskcardError, match="no client has an earlier row") as caught:
            job(study, newest)
        assert (caught.value.code, caught.value.remedy.setting) == ("no_history", "previous")
    restated = PANEL.with_columns(users=pl.when(latest).then(pl.lit("5")).otherwise("users"))
    for previous in (before, restated):
        np.testing.assert_allclose(scored(study, newest, previous=previous)["risk"], expected, atol=1e-12)
    np.testing.assert_allclose(riskcard.review(study, newest, before).scores["risk"], expected, atol=1e-12)
    notes = []
    as_new = scored(study, newest, accept_shift=["users change"], on_note=notes.append)
    assert as_new["flags"].str.contains("no earlier value").all()
    assert [note.level for note in notes if note.code == "no_earlier"] == ["warning"]


def test_where_earlier_rows_are_cut_off_a_risk_is_right_or_flagged():
    study, recent = awkward_study(), PANEL.select(TIME >= 4).to_series().fill_null(False)
    review, whole = riskcard.review(study, PANEL.filter(recent)), study.scores.filter(recent)
    flagged = review.scores["flags"].str.contains("no earlier value").fill_null(False)
    differs = (review.scores["risk"] - whole["risk"]).abs() > 1e-12
    assert differs.any() and not flagged.all() and not (differs & ~flagged).any()
    assert [note.level for note in review.notes if note.code == "no_earlier"] == ["warning"]
    assert [note.level for note in riskcard.review(study, PANEL).notes if note.code == "no_earlier"] == [
        "detail"
    ]


def test_a_period_that_was_left_out_is_named():
    notes = []
    scored(awkward_study(), PANEL.filter(TIME == 5), previous=PANEL.filter(TIME < 4), on_note=notes.append)
    (note,) = (note for note in notes if note.code == "skipped_period")
    assert "between Q4 2024 and Q2 2025" in note and note.level == "warning"
    assert "skipped_period" not in [note.code for note in riskcard.review(awkward_study(), PANEL).notes]


def test_the_history_of_a_pair_is_that_of_both_parts():
    pressure = [f"{100 + 7 * k % 60}/{60 + 11 * k % 35}" for k in range(len(PANEL))]
    inputs = portfolio_of(PANEL.with_columns(bp=pl.Series(pressure)), history=["bp", *SPEC["history"]]).inputs
    assert {"bp (first) change", "bp (second) change"} <= {*inputs.columns}


@pytest.mark.parametrize("column", ["client", "quarter", "price"])
def test_a_later_table_must_have_what_the_formulas_need(column):
    with pytest.raises(RiskcardError, match=f"needs '{column}'"):
        scored(awkward_study(), PANEL.drop(column))


def test_a_source_that_is_no_input_is_watched_too():
    cells = pl.Series(["9999", "soon", *PANEL["price"][2:]])
    flags = scored(awkward_study(), PANEL.with_columns(price=cells))["flags"]
    assert flags[:2].str.contains("unreadable cell in price").all()
    with pytest.raises(RiskcardError, match="loan_to_price"):
        scored(awkward_study(), PANEL.with_columns(pl.col("price").cast(float).replace(-9, None) / 100))


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"derived": {"x": "late + 1"}}, "'late' is the target, so 'x' cannot"),
        ({"derived": {"x": "earlier(late)"}}, "'late' is the target"),
        ({"history": ["late"]}, "'late' is the target"),
        ({"history": ["client"]}, "'client' is the id"),
        ({"derived": {"x": "y + 1", "y": "2 * x"}}, "'x' needs 'y' needs 'x'"),
        ({"derived": {"x": "x_change"}, "history": ["x"]}, "circle"),
        ({"derived": {"Price": "2 * users"}}, "already 'price'"),
        ({"derived": {"users_change": "2 * users"}, "history": ["users"]}, "already 'users_change'"),
        ({"derived": {"x": "plan * 2"}}, "is a category"),
        ({"derived": {"x": "plan = 'basik'"}}, "no level of 'plan'.*basic"),
        ({"derived": {"x": 3}}, "must be text"),
        ({"history": ["plan"]}, "no order"),
        ({"history": ["user"]}, "Unknown column 'user', given under history"),
        ({"derived": {"x": "2 * users"}, "actionable": ["x"]}, "follows from 'users'"),
        ({"derived": {"x": "limit"}, "types": {"x": ["0", "1"]}}, "not among its levels"),
    ],
)
def test_a_mistake_in_the_spec_is_named(changes, said):
    with pytest.raises(RiskcardError, match=said):
        read_portfolio(PANEL, spec_with(None, {"target": "late", "outcome_as": "written"} | changes))


def test_a_formula_cannot_bring_back_a_protected_column():
    religion = pl.col("plan").replace({"basic": "Christian", "pro": "Muslim", "max": "Hindu"})
    with pytest.raises(RiskcardError, match="protected"):
        portfolio_of(
            PANEL.with_columns(religion=religion), derived=SPEC["derived"] | {"x": "religion = 'Hindu'"}
        )


def test_history_needs_a_panel():
    options = {"target": "late", "history": ["users"]}
    for table in (PANEL.unique("client").filter(TIME == 0), PANEL.drop("quarter")):
        with pytest.raises(RiskcardError, match="rows in two periods"):
            read_portfolio(table, spec_with(None, options))


def test_they_take_factors_directions_and_types_and_read_naturally():
    study = awkward_study("risk")
    card, schema = study.fitted.card, study.fitted.schema
    debt = {
        schema.names[t.table.column]: t.table for t in card.terms if card.factors[t.factor].name == "debt"
    }
    assert set(debt) == {"loan_to_price", "loan_to_price change"}
    assert (np.diff(debt["loan_to_price"].values) >= 0).all()
    assert schema.columns[schema.position("strained")].levels == ("0", "1", "2")
    assert "half" not in schema.names and "price" not in schema.names
    assert study.scores["reason_1"].str.contains(r"^loan to price is 1[\d.]+% \(typical").any()


def test_a_derived_value_is_never_taken_for_a_code():
    rng = np.random.default_rng(0)
    b = rng.integers(1000, 2000, 120)
    table = pl.DataFrame({"a": b + np.append([-99] * 6, rng.integers(20, size=114)), "b": b, "y": b % 2})
    study = quick_fit(table, "y", derived={"gap": "a - b"}, ignore=["a", "b"])
    assert study.fitted.schema.names == ("gap",) and study.fitted.schema.columns[0].low == -99
    risks = scored(study, pl.DataFrame({"a": [2999, 2998, 2997], "b": 2000}))["risk"]
    assert risks.is_sorted() or risks.is_sorted(descending=True)


def test_what_is_derived_from_a_leak_is_left_out_with_it():
    table = simulate_panel(accounts=150)[0]
    table = table.with_columns(refund=pl.when(pl.col("churn_date").is_not_null()).then(pl.col("revenue") / 7))
    table = table.unique("account", keep="last", maintain_order=True).drop("quarter")
    table = table.with_columns(pl.col("churn_date").is_not_null())
    study = quick_fit(table, "churn_date", derived={"net": "days_overdue + coalesce(refund, 0) / 1000"})
    assert not {"refund", "net"} & {*study.fitted.schema.names}


def test_the_drafted_spec_changes_nothing():
    portfolio = portfolio_of()
    again = read_portfolio(PANEL, spec_with(tomllib.loads(draft_spec(portfolio)), {}))
    assert again.inputs.equals(portfolio.inputs) and again.reading.derivation == portfolio.reading.derivation


@pytest.mark.parametrize("steps", [["$users", "exec"], ["$users", "+"], ["$nobody"], ["$users", 1.0], [1.0]])
def test_a_damaged_formula_is_refused(steps, tmp_path):
    riskcard.save(awkward_study(), path := tmp_path / "model.json")
    content = json.loads(path.read_text())
    content["reading"]["derivation"]["formulas"][-1]["steps"] = steps
    path.write_text(json.dumps(content))
    with pytest.raises(RiskcardError, match="damaged"):
        riskcard.load(path)
