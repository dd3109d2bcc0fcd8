"""Which rows are current, and what a call list promises. All clients are simulated."""

import numpy as np
import polars as pl

import riskcard
from riskcard.schema.knowledge import Clients
from riskcard.workflows.standing import current_rows


def test_a_row_is_current_unless_its_client_has_a_later_one():
    ids = np.array(["left", "left", "twice", "twice", "twice", "once"], dtype=object)
    clients = Clients(ids, np.array([1, 2, 1, 2, 2, 1], dtype=object))
    waiting = np.array([True, False, True, True, True, True])
    assert current_rows(clients, waiting).tolist() == [3, 4, 5]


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
