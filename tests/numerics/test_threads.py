import threading

import numpy as np
import pytest
from classic_references import numbers
from sklearn.naive_bayes import GaussianNB

import riskcard
from riskcard.numerics import threads
from riskcard.numerics.threads import in_blocks, in_threads, thread_count, thread_limit


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr(threads, "_cores", lambda: 4)


def test_a_limit_can_be_lowered_but_not_raised():
    assert (thread_count(), thread_count(-2), thread_count(3)) == (4, 3, 3)
    with thread_limit(2), thread_limit(-1), thread_limit(None):
        assert (thread_count(), thread_count(1), thread_count(3)) == (2, 1, 2)


def test_work_in_a_thread_starts_no_more():
    assert in_blocks(lambda rows: (rows.start, thread_count()), 5, 2) == [(0, 1), (2, 1), (4, 1)]


def test_a_few_items_at_once_share_the_allowance():
    assert list(in_threads(lambda _: thread_count(), range(3), 2)) == [2, 2, 2]


def test_no_item_begins_once_the_results_are_abandoned():
    begun, go_on = [], threading.Event()

    def work(item):
        begun.append(item)
        if item:
            go_on.wait(0.2)

    results = in_threads(work, range(100), 2, ahead=100)
    next(results)
    results.close()
    assert len(begun) < 10


def test_folds_side_by_side_give_the_very_same_risks():
    X, y = numbers(3_000, 6)
    alone, together = (riskcard.validate(riskcard.RiskModel(), X, y, folds=5, n_jobs=n) for n in (1, None))
    np.testing.assert_array_equal(alone.probabilities, together.probabilities)


def test_folds_stay_on_one_thread_for_another_librarys_estimator_or_one_that_asks_for_that(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", lambda thread: pytest.fail("a thread began"))
    for model in (GaussianNB(), riskcard.RiskModel(n_jobs=1)):
        assert riskcard.validate(model, *numbers(200, 4), repeats=1).folds == 10


def test_items_are_read_only_as_far_as_threads_need():
    read = []
    results = in_threads(str, (read.append(k) or k for k in range(100)), 2)
    assert (next(results), len(read)) == ("0", 3) and len(list(results)) == 99


@pytest.mark.parametrize("n_jobs", [1, None])
def test_n_jobs_governs_every_thread(n_jobs, monkeypatch):
    X, y = numbers(40_000, 4)
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: started.append(thread) or start(thread))
    jobs = [
        lambda: riskcard.RiskModel(n_jobs=n_jobs).fit(X, y),
        lambda: riskcard.RandomForest(n_estimators=2, n_jobs=n_jobs).fit(X, y).predict_proba(X),
        lambda: riskcard.validate(riskcard.RiskModel(), X, y, folds=2, n_jobs=n_jobs),
        lambda: riskcard.score(riskcard.Logistic().fit(X[:99], y[:99]), np.tile(X, (7, 1)), n_jobs=n_jobs),
    ]
    for job in jobs:
        started.clear()
        job()
        assert bool(started) == (n_jobs is None)
