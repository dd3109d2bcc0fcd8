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
    assert study.scores.equals(plain.scores) and "is “Lost” or “Cancelled”." in dashboard(study)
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
    assert study.scores.columns[:3] == ["Customer No.", "Customer Name", "risk"]
    assert "25883 · Firm 159 Ltd" in dashboard(study)
    assert riskcard.score(study, table).columns[:2] == ["Customer No.", "Customer Name"]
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


def sharing_names(header, per_name=1.25):
    names = pl.format("Firm {} Ltd", (pl.int_range(pl.len()) / per_name).cast(pl.Int64))
    return accounts(current=30).select(names.alias("Client"), pl.all()).rename({"Customer No.": header})


@pytest.mark.parametrize("header", ["Account Number", "Contract No", "Application No"])
def test_a_number_under_any_header_tells_namesakes_apart(header):
    study = fit(sharing_names(header), capacity=30)
    spec = study.portfolio.spec
    assert (spec.id, spec.alias, spec.group, len(study.calls.rows)) == (header, "Client", "Client", 30)


def test_a_client_with_many_contracts_is_one_client_and_each_row_keeps_its_number():
    study = fit(sharing_names("Contract No", 4))
    assert study.portfolio.spec.id == "Client" and study.scores.columns[:2] == ["Client", "Contract No"]


def test_a_count_of_the_rows_is_no_clients_number():
    table = sharing_names("id").with_columns(id=pl.int_range(160))
    assert fit(table).scores.columns[:2] == ["Client", "risk"]


@pytest.mark.parametrize(("number", "client"), [("account", "Contract No"), ("row", "Client")])
def test_in_a_panel_the_id_is_what_is_followed_through_time(number, client):
    row = pl.int_range(160)
    table = accounts().select(
        "debt",
        "status",
        Client=pl.format("Firm {} Ltd", row // (12 if number == "account" else 4)),
        quarter=pl.format("Q{} 2020", row % 4 + 1),
        **{"Contract No": 70_001 + 13 * (row // 4 if number == "account" else row)},
    )
    assert fit(table, outcome_as="written").portfolio.spec.id == client


@pytest.mark.parametrize(
    ("header", "columns"),
    [("NHS Number", ["NHS Number", "Client"]), ("Social Security Number", ["Client", "risk"])],
)
def test_a_number_outranks_a_name_that_nobody_shares_yet_unless_it_is_private(header, columns):
    assert fit(sharing_names(header, 1)).scores.columns[:2] == columns


def test_a_name_in_several_spellings_does_not_part_a_customers_rows():
    row = pl.int_range(160)
    table = accounts().select(
        "debt",
        "status",
        Company=pl.format(
            "Firm {} Ltd{}", row // 4, pl.when(row % 4 < 3).then(pl.lit("")).otherwise(pl.lit("."))
        ),
        **{"Invoice No": 70_001 + 13 * row, "Customer ID": 4_000 + row // 4},
    )
    for columns in (table.columns, table.columns[::-1]):
        folds = fit(table.select(columns)).validation.held_out.folds[0].reshape(40, 4)
        assert (folds == folds[:, :1]).all()


@pytest.mark.parametrize("order", [1, -1])
def test_an_employers_number_joins_the_people_of_a_panel_and_is_not_their_id(order):
    row = pl.int_range(160)
    table = accounts().select(
        "debt",
        "status",
        Employee=pl.format("Person {} Smith", row // 2),
        quarter=pl.format("Q{} 2020", row % 2 + 1),
        **{"Company ID": 4_000 + row // 8},
    )
    spec = fit(table.select(table.columns[::order]), outcome_as="written").portfolio.spec
    assert (spec.id, spec.group) == ("Employee", "Company ID")


def test_an_email_address_is_the_client_behind_its_orders():
    row = pl.int_range(160)
    orders = (
        accounts()
        .rename({"Customer No.": "Order No"})
        .with_columns(Email=pl.format("p{}@example.com", row // 4))
    )
    spec = fit(orders).portfolio.spec
    assert (spec.id, spec.alias, spec.group) == ("Order No", None, "Email")
    panel = orders.with_columns(quarter=pl.format("Q{} 2020", row % 4 + 1))
    assert fit(panel, outcome_as="written").portfolio.spec.id == "Email"


def test_a_table_without_trainings_id_is_followed_by_its_alias_and_brings_no_old_outcomes():
    row = pl.int_range(pl.len())
    table = (
        renewing().with_columns(accounts(rows=320)["status"], **{"Customer No": 500 + row // 8}).drop("ended")
    )
    table = table.with_columns(Company=pl.format("Firm {} Ltd", row // 8))
    early = table.filter(pl.col("quarter") != "Q4 2021")
    later = table.slice(8).drop("Customer No").with_columns(pl.col("debt").round(2))
    review = riskcard.review(fit(early, outcome_as="written"), later)
    assert (review.portfolio.spec.id, review.outcomes.accuracy.n_rows) == ("Company", 39)
    trended = fit(early, outcome_as="written", history=["debt"])
    with pytest.raises(RiskcardError, match="needs 'Customer No', the id in training"):
        riskcard.score(trended, later)
    whole = riskcard.score(trended, table, on_note=print)["risk"]
    assert riskcard.score(trended, table.drop("Customer No"), id="Company", on_note=print)["risk"].equals(
        whole
    )


def renewing():
    """Forty firms over eight quarters, each with a new contract number every two. Every other one leaves."""
    row = pl.int_range(320)
    return accounts(rows=320).select(
        "debt",
        Company=pl.format("Firm {} Ltd", pl.max_horizontal(row // 8, 1)),  # the first has two accounts
        quarter=pl.format("Q{} {}", row % 4 + 1, 2020 + row % 8 // 4),
        ended=pl.when(row // 8 % 2 == 1, row // 8 > 1).then(pl.lit("2021-12-20")),
        **{"Contract No": 70_001 + 13 * (row // 2)},
    )


@pytest.mark.parametrize("header", ["Contract No", "Account No"])
@pytest.mark.parametrize("order", [1, -1])
def test_renewed_numbers_make_no_events_though_one_company_has_two_accounts(header, order):
    table = renewing().rename({"Contract No": header})
    study = riskcard.fit(table.select(table.columns[::order]), "ended", **QUICK)
    assert (study.portfolio.outcome == "yes").sum() == 19 and "late_ends" not in notes(study)
    assert "late_ends" in notes(riskcard.fit(renewing().drop("Company"), "ended", **QUICK))


def test_a_review_sees_all_of_a_clients_loans_in_any_order():
    table = sharing_names("Loan No", 4).with_columns(worth=pl.int_range(160) % 7 + 100.0)
    study = fit(table, capacity=4, value="worth")
    called = table[study.calls.rows]["Loan No"]
    for rows in (table, table.reverse()):
        assert rows[riskcard.review(study, rows).calls.rows]["Loan No"].equals(called)
    safe = table.with_columns(debt=pl.lit(-2.0) + pl.col("debt") / 100)
    worse = safe.with_columns(safe["debt"].clone().scatter(153, 2.0))
    moves = riskcard.review(study, worse, safe, accept_shift=["debt"]).changes.moves
    assert [move.row for move in moves] == [153]


def test_statements_and_overrides_may_use_the_alias_unless_clients_share_it():
    def stating(first, second):
        overrides = [{"client": first, "band": "Low", "reason": "Renewed"}]
        said = {"factors": {"money": ["debt"]}, "knowledge": [riskcard.Riskier("money", first, second)]}
        return fit(table, overrides=overrides, id="Account No", **said)

    table = sharing_names("Account No")
    by_name, by_number = stating("firm 127 ltd", "Firm 126 Ltd"), stating("25883", "25846")
    assert by_name.scores.equals(by_number.scores) and by_name.scores["override"][159]
    assert by_name.saved.spec == by_number.saved.spec
    with pytest.raises(RiskcardError, match="'Firm 124 Ltd' is the 'Client' of '25735' and '25772'"):
        stating("Firm 124 Ltd", "25846")
    with pytest.raises(RiskcardError, match="Did you mean 'Firm 127 Ltd'"):
        stating("Frim 127 Ltd", "25846")


def test_a_statement_about_a_shared_name_keeps_the_name_as_the_id():
    said = {
        "factors": {"money": ["debt"]},
        "knowledge": [riskcard.Riskier("money", "Firm 4 Ltd", "Firm 5 Ltd")],
    }
    assert fit(sharing_names("Contract No"), **said).portfolio.spec.id == "Client"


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


@pytest.mark.parametrize(
    "kept", [pl.int_range(160) % 7 > 0, pl.col("debt") > 0, pl.col("status") == "Active"]
)
@pytest.mark.parametrize("repeated", [False, True])
def test_nor_is_it_one_where_other_training_rows_have_gone(kept, repeated):
    first = accounts()
    if repeated:
        first = first.with_columns(first["Customer No."].gather(np.arange(160) // 2))
    edited = first.with_columns(pl.col("overdue") + 3).filter(kept)
    review = riskcard.review(fit(first), pl.concat([edited, accounts(1, 40)]))
    assert review.outcomes.accuracy.n_rows == 40 and "a period column" in notes(review)["old_outcomes"]


def test_the_edited_training_table_is_known_with_no_id_and_under_other_periods():
    plain = accounts().drop("Customer No.")
    assert riskcard.review(fit(plain), plain.with_columns(pl.col("overdue").round())).outcomes is None
    dated = accounts().with_columns(quarter=pl.format("Q{} 2020", pl.int_range(160) % 2 + 1))
    ends = pl.col("quarter").replace({"Q1 2020": "2020-03-31", "Q2 2020": "2020-06-30"})
    assert riskcard.review(fit(dated), dated.with_columns(ends, pl.col("overdue").round())).outcomes is None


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


def test_nor_do_the_leavers_alone_while_the_stayers_are_pending():
    later = accounts(1).with_columns(pl.col("status").replace("Active", None))
    review = riskcard.review(fit(accounts()), pl.concat([accounts(), later]))
    assert review.outcomes is None and "every new outcome is the event" in review.verdict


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
    assert all(re.fullmatch(r"\d{5} · Firm \d+ Ltd", name) for name in prompt.choices)
    assert interview.statement(prompt, 1).riskier == prompt.choices[1].partition(" · ")[0]
