"""Simulated tables as honest but careless people keep them."""

import re

import numpy as np
import polars as pl
import pytest
from table_files import run

import riskcard
from riskcard import RiskcardError
from riskcard.report.pages.dashboard import dashboard
from riskcard.workflows.interview import Interview

QUICK = {"repeats": 1, "folds": 3}


def accounts(seed=0, rows=160, current=0):
    rng = np.random.default_rng(seed)
    debt = rng.normal(size=rows).round(3)
    status = np.where(2 * debt + rng.logistic(size=rows) > 1.2, "Lost", "Active").tolist()
    return pl.DataFrame(
        {
            "Customer No.": [str(20_000 + 37 * k + 10_000 * seed) for k in range(rows)],
            "debt": debt,
            "overdue": rng.gamma(2, 300, rows).round(2),
            "status": [*status[: rows - current], *[None] * current],
        }
    )


def fit(table, **options):
    return riskcard.fit(table, "status", **{"event": "Lost", **QUICK, **options})


def notes(result):
    return {note.code: note for note in result.notes}


def test_another_label_counts_as_the_event_in_the_fit_and_in_a_review():
    def split(table):
        odd = (pl.col("status") == "Lost") & (pl.int_range(pl.len()) % 2 == 1)
        return table.with_columns(status=pl.when(odd).then(pl.lit("cancelled ")).otherwise("status"))

    plain, study = fit(accounts()), fit(split(accounts()), also_event=["Cancelled"])
    assert study.scores.equals(plain.scores)
    later = accounts(1)
    assert riskcard.review(study, split(later)).to_dict() == riskcard.review(plain, later).to_dict()
    with pytest.raises(RiskcardError, match="only once it has a name"):
        fit(split(accounts()), event=None, also_event=["Cancelled"])


def test_the_options_for_outcomes_work_and_a_label_that_never_occurs_is_named(tmp_path):
    accounts(current=30).with_columns(pl.col("status").fill_null("Open")).write_csv(
        data := tmp_path / "t.csv"
    )
    result = run(
        "init", data, "--target", "status", "--event", "Lost", "--pending", "open", "--also-event", "Lots"
    )
    assert "130 with an outcome" in result.out and "never 'Lots'. Did you mean 'Lost'?" in result.err


def test_a_yes_that_is_the_commoner_outcome_is_doubted_and_gets_no_call_list_unasked():
    table = accounts(current=30).with_columns(pl.col("status").replace({"Active": "Yes", "Lost": "No"}))
    remedy = notes(fit(table, event=None))["common_event"].remedy
    assert (remedy.setting, remedy.value) == ("event", "No")
    with pytest.raises(RiskcardError, match="would then hold the safest"):
        fit(table, event=None, capacity=5)
    assert "common_event" not in notes(fit(table, event="Yes", capacity=5))
    rarer = table.with_columns(pl.col("status").replace({"Yes": "No", "No": "Yes"}))
    assert "common_event" not in notes(fit(rarer, event=None, capacity=5))


def test_with_nobody_current_the_list_holds_the_stayers_by_held_out_risk():
    study = fit(table := accounts(), capacity=8)
    stayers = study.scores.filter(table["status"] == "Active").sort("risk_out_of_fold", descending=True)
    assert stayers["call"].head(9).to_list() == [*range(1, 9), None] and study.scores["call"].count() == 8
    assert "look like those with it" in study.calls.promise and "The interval is 90%" not in dashboard(study)


def test_a_client_is_called_once_and_a_blank_value_does_not_hide_it():
    table = accounts(current=40).with_columns(worth=pl.int_range(160) % 7 + 100.0)
    plain = fit(table, capacity=5, value="worth")
    first = int(plain.calls.rows[0])
    twice = fit(pl.concat([table, table[first]]), capacity=5, value="worth")
    assert twice.calls.rows.tolist() == plain.calls.rows.tolist()
    assert twice.calls.of_events == pytest.approx(plain.calls.of_events)
    blank = fit(table.with_columns(table["worth"].clone().scatter(first, None)), capacity=5, value="worth")
    assert first in blank.calls.rows


def named(table):
    return table.select(pl.format("Firm {} Ltd", pl.int_range(pl.len())).alias("Customer Name"), pl.all())


def test_a_name_and_a_number_are_both_carried_and_shown():
    study = fit(table := named(accounts(current=30)), capacity=3)
    assert study.scores.columns[:3] == ["Customer Name", "Customer No.", "risk"]
    assert "Firm 159 Ltd · 25883" in dashboard(study)
    assert riskcard.score(study, table).columns[:2] == ["Customer Name", "Customer No."]
    assert riskcard.score(study, table.drop("Customer No."))["risk"].equals(study.scores["risk"])
    assert len(riskcard.review(study, table.drop("Customer No.")).calls.rows) == 3


@pytest.mark.parametrize("order", [1, -1])
def test_namesakes_are_two_clients_who_stay_in_one_fold(order):
    table = named(accounts(current=30)).with_columns(
        pl.col("Customer Name").replace("Firm 158 Ltd", "Firm 159 Ltd")
    )
    study = fit(table.select(table.columns[::order]), owner=None, capacity=30)
    spec = study.portfolio.spec
    assert (spec.id, spec.alias, spec.group) == ("Customer No.", "Customer Name", "Customer Name")
    assert len(study.calls.rows) == len(riskcard.review(study, table.tail(30)).current) == 30


def test_ids_that_a_spreadsheet_has_rounded_are_refused():
    table = accounts().with_columns(pl.format("4.1000{}E+11", pl.int_range(160) % 10).alias("Customer No."))
    with pytest.raises(RiskcardError, match=r"'4\.10000E\+11' on row 0 and elsewhere") as refusal:
        fit(table)
    assert fit(table, ignore=refusal.value.remedy.value).validation.n_clients == 160


def test_an_edited_training_row_is_no_new_outcome():
    study, edited = fit(accounts()), accounts().with_columns(pl.col("overdue").round())
    assert riskcard.review(study, pl.concat([edited, accounts(1, 40)])).outcomes.accuracy.n_rows == 40
    review = riskcard.review(study, edited.with_columns(edited["status"].clone().scatter(range(9), "Lost")))
    assert review.outcomes is None and "training saw every case" in review.verdict


def test_the_next_years_rows_of_those_who_stayed_are_new_outcomes():
    first = accounts()
    later = accounts(1).with_columns(first["Customer No."]).filter(first["status"] == "Active")
    assert riskcard.review(fit(first), later).outcomes.accuracy.n_rows == len(later)


def test_row_numbers_do_not_make_another_table_old():
    first, later = (
        accounts(seed).with_columns(pl.int_range(1, 161).alias("Customer No.")) for seed in (0, 1)
    )
    assert riskcard.review(fit(first), later).outcomes.accuracy.n_rows == 160


def test_an_export_of_stayers_alone_does_not_judge_the_model():
    review = riskcard.review(fit(accounts()), accounts(1).filter(status="Active"))
    assert (
        review.outcomes is None
        and "only_stayers" in notes(review)
        and "no row has the event" in review.verdict
    )


def test_levels_that_replace_common_ones_are_a_slip_but_an_added_level_is_not():
    grades = pl.Series(np.random.default_rng(0).choice(["I", "II", "III", "IV"], 160))
    study = fit(table := accounts().with_columns(grade=grades))
    with pytest.raises(RiskcardError, match="'grade' is never 'IV', and has levels"):
        riskcard.score(study, table.with_columns(grades.replace("IV", "4").alias("grade")))
    added = table.with_columns(grade=grades.clone().scatter(range(40), "V"))
    assert len(riskcard.score(study, added, on_note=print)) == 160


@pytest.mark.parametrize(("others", "doubted"), [(22, False), (220, True)])
def test_rows_in_line_are_taken_for_oversampling_only_where_they_would_balance_the_outcomes(others, doubted):
    rng = np.random.default_rng(0)
    # Accounts on a few plans differ only in size, so each plan's lie on a line.
    in_line = rng.uniform(1, 9, (6, 5))[rng.integers(6, size=220)] * rng.uniform(1, 9, (220, 1))
    table = pl.DataFrame(np.vstack([in_line, rng.uniform(1, 60, (others, 5))]), [*"abcde"])
    study = fit(table.with_columns(status=pl.Series(["Active"] * 220 + ["Lost"] * others)))
    assert ("interpolated" in notes(study)) == doubted


def test_a_question_gives_both_names_and_its_answer_the_id():
    factors = {"money": ["debt", "overdue"]}
    interview = Interview(fit(named(accounts(current=30)), factors=factors).portfolio)
    prompt = interview.next()
    assert all(re.fullmatch(r"Firm \d+ Ltd · \d{5}", name) for name in prompt.choices)
    assert interview.statement(prompt, 1).riskier == prompt.choices[1].partition(" · ")[0]
