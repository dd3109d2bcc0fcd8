import numpy as np
import pandas as pd
import pytest
from classic_references import mixed, numbers
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.metrics import log_loss

from riskcard import AdaBoost, Bagging, RandomForest, RiskcardError, save


@pytest.mark.parametrize("classes", [2, 3])
def test_adaboost_decides_as_scikit_learns(classes):
    X, y = numbers(900, classes=classes)
    X = X.astype(np.float32)
    ours = AdaBoost(n_estimators=20, calibrate=False).fit(X[:400], y[:400])
    theirs = AdaBoostClassifier(n_estimators=20, random_state=0).fit(X[:400], y[:400])
    assert (ours.predict(X) == theirs.predict(X)).all()
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


def test_adaboosts_risks_beat_the_base_rate_and_the_raw_votes():
    losses = []
    for seed in range(5):
        X, y = numbers(1148, 18, seed)
        models = (AdaBoost(calibrate=on).fit(X[:148], y[:148]) for on in (True, False))
        losses.append([log_loss(y[148:], model.predict_proba(X[148:])) for model in models])
    calibrated, raw = np.mean(losses, axis=0)
    assert calibrated < min(raw - 0.1, np.log(2) - 0.05)


def test_adaboost_stops_at_a_faultless_stump_without_claiming_certainty():
    X = np.arange(40.0)[:, None]
    model = AdaBoost().fit(X, X[:, 0] >= 20)
    assert len(model.fitted_.predictor.trees.roots) == 1
    assert 0.8 < model.predict_proba([[39.0]])[0, 1] < 0.999


def test_a_forest_is_as_close_to_scikit_learns_as_chance_allows():
    X, y = numbers(600, classes=3)
    ours = RandomForest(n_estimators=1000).fit(X[:200], y[:200])
    theirs = RandomForestClassifier(200, min_samples_leaf=3, oob_score=True, random_state=0).fit(
        X[:200], y[:200]
    )
    assert np.abs(ours.predict_proba(X[200:]) - theirs.predict_proba(X[200:])).mean() < 0.025
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=0.025)
    assert ours.oob_error_ == pytest.approx(1 - theirs.oob_score_, abs=0.04)


def test_out_of_bag_error_keeps_a_clients_rows_together():
    rng = np.random.default_rng(0)
    ids = np.repeat(np.arange(100), 4)
    X, y = rng.normal(size=(100, 5))[ids] + rng.normal(0, 0.01, (400, 5)), rng.integers(2, size=100)[ids]
    assert RandomForest(min_leaf=1).fit(X, y).oob_error_ < 0.05
    assert RandomForest(min_leaf=1).fit(X, y, ids=ids).oob_error_ > 0.35


def test_a_majority_vote_counts_whole_trees():
    X, y = numbers()
    votes = 14 * Bagging(n_estimators=7, voting="majority", min_leaf=10).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(votes, votes.round(), atol=1e-9)  # a drawn leaf gives half a vote
    averaged = 14 * Bagging(n_estimators=7, min_leaf=10).fit(X, y).predict_proba(X)
    assert not np.allclose(averaged, averaged.round())


def test_threads_change_nothing_and_the_seed_does():
    X, y = mixed(6000)
    one, two, other = (
        RandomForest(n_estimators=14, n_jobs=jobs, random_state=seed).fit(X, y)
        for jobs, seed in ((1, 0), (2, 0), (1, 1))
    )
    assert np.array_equal(one.predict_proba(X), two.predict_proba(X))
    assert one.oob_error_ == two.oob_error_
    assert not np.array_equal(one.predict_proba(X), other.predict_proba(X))


@pytest.mark.parametrize("method", [Bagging, AdaBoost])
@pytest.mark.parametrize("column", [np.arange(90.0), [*"abc"] * 30])
def test_being_blank_is_learnt_from(method, column):
    y = np.arange(90) % 2
    X = pd.DataFrame({"input": column}).where(y[:, None] == 0)
    assert (method().fit(X, y).predict(X) == y).all()


def test_a_forests_file_is_compact(tmp_path):
    model = RandomForest(n_estimators=100, min_leaf=1).fit(*numbers(148, 18))
    save(model, tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 30 * len(model.fitted_.predictor.trees.branches)


@pytest.mark.parametrize(
    "setting", [{"n_estimators": 0}, {"max_features": 1.5}, {"voting": "soft"}, {"n_jobs": 0}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(RiskcardError, match=next(iter(setting))):
        RandomForest(**setting).fit(*numbers())
