"""Which outcomes a review counts, and what it calls drift. The clients are simulated."""

import numpy as np
import polars as pl
import pytest

import riskcard


def period(seed, name, rows=150, sign=1, age=0):
    rng = np.random.default_rng(seed)
    debt = rng.normal(size=rows).round(3)
    table = {
        "client": [f"c{k}" for k in range(rows)],
        "quarter": name,
        "debt": debt,
        "held": np.arange(rows) % 13 + age,
    }
    return pl.DataFrame(table | {"quit": sign * 2 * debt + rng.logistic(size=rows) > 0})


def known(table, rows):
    return table.with_columns(pl.when(pl.int_range(pl.len()) < rows).then("quit"))


def fit(table):
    return riskcard.fit(table, "quit", repeats=1, scheme="repeated")


FIRST = period(0, "Q1 2020")


def test_both_files_count_and_each_outcome_once():
    study, second, third = fit(FIRST), period(1, "Q2 2020", sign=-1), known(period(2, "Q3 2020"), 2)
    for data in (third, pl.concat([FIRST, second, third])):
        review = riskcard.review(study, data, second)
        assert (review.outcomes.accuracy.n_rows, review.verdict.code) == (152, "fit_again")


def test_one_early_outcome_does_not_discard_its_period():
    second = period(1, "Q2 2020")
    study = fit(pl.concat([FIRST, known(second, 1)]))
    assert riskcard.review(study, pl.concat([FIRST, second])).outcomes.accuracy.n_rows == 149


@pytest.mark.parametrize("lacking", [["quarter"], ["quarter", "client"]])
def test_training_rows_are_known_without_periods(lacking, tmp_path):
    riskcard.save(fit(FIRST.drop(lacking)), tmp_path / "model.json")
    both = (
        pl.concat([period(1, "", 60, sign=-1), FIRST]).drop(lacking).sample(fraction=1, shuffle=True, seed=0)
    )
    outcomes = riskcard.review(tmp_path / "model.json", both).outcomes
    assert outcomes.accuracy.n_rows == 60 and outcomes.ranking_held is False


def test_a_handful_of_outcomes_gets_no_verdict():
    review = riskcard.review(fit(FIRST), known(period(1, "Q2 2020", sign=-1), 12))
    assert review.verdict.code == "few_outcomes"
    assert (review.outcomes.ranking_held, review.outcomes.calibration_held) == (None, None)


def test_a_model_that_never_ranked_does_not_hold():
    review = riskcard.review(fit(period(0, "Q1 2020", sign=0)), period(1, "Q2 2020", sign=0))
    assert review.verdict.code == "fit_again" and "never ranked" in review.outcomes.verdict


def test_a_missing_outcome_column_is_named():
    assert "no column 'quit'" in riskcard.review(fit(FIRST), period(1, "Q2 2020").drop("quit")).verdict


def test_what_rises_with_the_calendar_is_no_drift():
    study = fit(FIRST)
    aged = riskcard.review(study, period(1, "Q1 2021", age=12), FIRST)
    assert [(drift.name, drift.ageing) for drift in aged.drift if drift.alert or drift.ageing] == [
        ("held", True)
    ]
    grown = period(1, "Q1 2021").with_columns(
        pl.col("held") + np.random.default_rng(0).integers(12, size=150)
    )
    assert riskcard.review(study, grown, FIRST).verdict.columns == ("held",)


def test_the_training_table_under_other_labels_has_no_new_outcomes():
    assert riskcard.review(fit(FIRST), FIRST.with_columns(quarter=pl.lit("2020-03-31"))).outcomes is None
