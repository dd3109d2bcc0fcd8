"""Settings that each work alone, given together. All tables are simulated."""

import numpy as np
import polars as pl
import pytest
from report_studies import small_table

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
