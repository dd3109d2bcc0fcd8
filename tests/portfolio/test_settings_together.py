"""Settings that each work alone, given together. All tables are simulated."""

import numpy as np
import polars as pl
import pytest
from report_studies import small_table

import riskcard
from riskcard import RiskcardError
from riskcard.portfolio.training import read_portfolio
from riskcard.workflows.options import spec_with

TABLE = small_table()


def portfolio(table, **options):
    return read_portfolio(table, spec_with(None, {"target": "left"} | options))


def test_an_unreadable_cell_in_a_protected_column_is_told_of():
    table = TABLE.with_columns(age=pl.Series(["forty", *map(str, range(20, 139))]))
    (note,) = (note for note in portfolio(table, protected="age").notes if note.code == "unreadable")
    assert note.columns == ("age",) and "'forty'" in note.text


def test_a_shift_accepted_for_a_pair_is_accepted_for_both_parts():
    table = TABLE.with_columns(bp=pl.Series([f"{100 + k % 50}/{60 + k % 31}" for k in range(120)]))
    assert portfolio(table, accept_shift=["bp"]).spec.accept_shift == ("bp (first)", "bp (second)")


def test_the_value_takes_no_bins_though_a_formula_reads_it():
    table = TABLE.with_columns(worth=pl.int_range(120) + 1)
    with pytest.raises(RiskcardError, match="'worth' is the value and no input"):
        portfolio(table, value="worth", derived={"share": "debt / worth"}, bins={"worth": [50]})


def test_an_override_reaches_a_client_that_is_still_followed():
    table = TABLE.with_columns(client=pl.format("C{}", pl.int_range(120)), months=np.arange(120) % 30 + 1)
    stays, gone = (table.filter(left=left)["client"][0] for left in ("no", "yes"))
    overrides = [{"client": client, "band": "High", "reason": "Audit"} for client in (stays, gone)]
    notes = portfolio(table, id="client", time="months", overrides=overrides).notes
    (note,) = (note for note in notes if note.code == "past_overrides")
    assert note.text == f"1 override can reach no current client: {gone!r}."


def accounts():
    rng = np.random.default_rng(0)
    debt = rng.normal(size=90).round(2)
    status = [
        *np.where(debt + rng.logistic(size=90) > 0, "Churned", "Renewed")[:70],
        *["Current", "current "] * 10,
    ]
    owners = ["Chi Wong", "Chi Wong", "chi wong "] * 30
    return pl.DataFrame(
        {"account": [f"A{k}" for k in range(90)], "debt": debt, "boss": owners, "status": status}
    )


def test_a_pending_outcome_is_a_blank_in_the_fit_and_in_a_review():
    table, options = accounts(), {"event": "Churned", "owner": "boss", "repeats": 1, "folds": 2}
    merged = next(n for n in riskcard.fit(table, "status", **options).notes if n.code == "merged_classes")
    assert merged.remedy.setting == "pending"
    study = riskcard.fit(table, "status", pending=["Current"], **options)
    blanked = table.with_columns(table["status"].scatter(range(70, 90), None))
    assert study.scores.equals(riskcard.fit(blanked, "status", **options).scores)
    assert len(riskcard.review(study, table).calls.rows) == 20
    assert set(study.scores["owner"]) == {"Chi Wong"}


def test_what_names_a_client_that_has_gone_is_refused_until_it_is_set_aside():
    options = {"event": "Churned", "id": "account", "repeats": 1, "folds": 2}
    options["knowledge"] = [riskcard.Riskier("debt", "A1", "Gone"), riskcard.Riskier("debt", "A2", "A3")]
    options["overrides"] = [{"client": "Left", "band": "High", "reason": "A hunch"}]
    with pytest.raises(riskcard.RiskcardError, match=r"'Gone'.*also lacks 'Left'.*skip_absent"):
        riskcard.fit(accounts(), "status", **options)
    study = riskcard.fit(accounts(), "status", skip_absent=True, **options)
    assert len(study.model.findings_.statements) == 1 and "absent_clients" in [n.code for n in study.notes]
