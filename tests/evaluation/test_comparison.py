import json

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from riskcard import Logistic, RandomForest, RiskcardError, RiskModel, compare, validate
from riskcard.core.registry import METHODS
from riskcard.evaluation import effort

QUICK = {"folds": 3, "repeats": 1}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(148, 4))
    return X, (2 * X[:, 0] + rng.logistic(size=148) > 0).astype(int)


def test_ties_losers_and_failures(table):
    methods = {"ours": Logistic(), "theirs": LogisticRegression(), "none": DummyClassifier()}
    found = compare(*table, methods | {"broken": LogisticRegression(tol=-1)}, **QUICK)
    assert [standing.verdict for standing in found.standings] == ["best", "tie", "worse"]
    assert found.standings[2].difference.estimate == pytest.approx(0.5 - found.best.validation.auc.estimate)
    assert [item.name for item in found.left_out] == ["broken"] and "'tol'" in found.left_out[0].reason
    np.testing.assert_array_equal(found["ours"].held_out.folds, found["none"].held_out.folds)
    np.testing.assert_array_equal(
        found["ours"].probabilities, validate(Logistic(), *table, **QUICK).probabilities
    )


def test_losses_rank_lowest_first(table):
    assert (
        compare(*table, [DummyClassifier(), "logistic"], metric="log_loss", **QUICK).best.name == "logistic"
    )


def test_every_method_runs_with_the_shared_arguments(table):
    X, y = table
    found = compare(X, np.where(y, "lost", "retained"), event="lost", directions={"x0": "+"}, **QUICK)
    assert {standing.name for standing in found.standings} == set(METHODS)
    assert all(s.validation.held_out.positive == 0 and s.validation.auc.low > 0.5 for s in found.standings)
    json.dumps(found.to_dict(), allow_nan=False)


def test_slow_methods_are_listed_unless_asked_for(table, monkeypatch):
    monkeypatch.setattr(effort, "_MOST_STEPS", 1)
    left_out = {item.name: item.reason for item in compare(*table, folds=2, repeats=1).left_out}
    assert "Too slow" in left_out["svm"] and "logistic" not in left_out
    assert compare(*table, ["knn"], **QUICK).best.name == "knn"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"methods": ["forrest"]}, "'forest'"), ({"metric": "logloss"}, "'log_loss'"), ({"evnt": 1}, "'event'")],
)
def test_mistakes(table, arguments, message):
    with pytest.raises(RiskcardError, match=f"Did you mean {message}"):
        compare(*table, **arguments)


def test_threads_and_a_dask_cluster_give_the_same_results(table):
    distributed = pytest.importorskip("distributed")
    methods = [RiskModel(), RandomForest(n_estimators=20)]
    alone, threaded = compare(*table, methods, **QUICK), compare(*table, methods, n_jobs=2, **QUICK)
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        spread = compare(*table, methods, scheduler=cluster.scheduler_address, **QUICK)
        assert cluster.scheduler.n_tasks > 0
    assert alone.to_dict() == threaded.to_dict() == spread.to_dict()
    np.testing.assert_array_equal(alone["RandomForest"].probabilities, spread["RandomForest"].probabilities)
