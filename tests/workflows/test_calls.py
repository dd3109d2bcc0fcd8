"""Which rows are current, and what a call list promises. All clients are simulated."""

import numpy as np
import polars as pl

import riskcard
from riskcard.portfolio.training import read_portfolio
from riskcard.report.summary import summarise_review
from riskcard.schema.spec import Spec


def test_a_row_is_current_unless_its_client_has_a_later_one():
    table = {
        "client": ["left", "left", "twice", "twice", "twice", "once", "old"],
        "wave": [1, 2, 1, 2, 2, 1, 1],
        "debt": [1, 2, 3, 4, 5, 6, 7],
        "y": [None, 1, None, None, None, None, 0],
    }
    portfolio = read_portfolio(table, Spec(target="y", id="client", period="wave", outcome_as="written"))
    assert np.flatnonzero(portfolio.current).tolist() == [3, 4, 5]


def test_the_promised_events_hold_the_true_number():
    held = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(400, 3))
        events = X[:, 0] - 1 + rng.logistic(size=400) > 0
        table = pl.DataFrame(X).with_columns(y=pl.Series([*events[:200].tolist(), *[None] * 200]))
        calls = riskcard.fit(table, "y", capacity=30, method="logistic", repeats=1, folds=5).calls
        assert len(calls.rows) == 30 and calls.high - calls.low < 15
        held.append(calls.low <= events[calls.rows].sum() <= calls.high)
    assert np.mean(held) >= 0.8


def test_a_review_calls_nobody_whose_outcome_is_in_and_says_who_had_the_event():
    table = riskcard.simulate(0, plain=True).table
    study = riskcard.fit(table, "terminated", event="yes", capacity=8, method="logistic", repeats=1)
    waiting = table["terminated"].is_null()
    over = riskcard.review(study, table.with_columns(table["terminated"].fill_null("yes")))
    assert over.calls is None and "look back" in summarise_review(over).overview.lead
    first = study.calls.rows[0]
    partly = riskcard.review(study, table.with_columns(table["terminated"].scatter(int(first), "yes")))
    assert first not in partly.calls.rows and waiting[partly.calls.rows].all()
    leaver = table.filter(quarter="Q4 2003", terminated="yes")["client"][0]
    gone = riskcard.review(study, table.filter(~(waiting & (pl.col("client") == leaver)))).changes.departed
    assert {departure.client: departure.event for departure in gone}[leaver] is True
