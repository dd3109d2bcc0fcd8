import numpy as np
import polars as pl
import pytest
from classic_references import expected, mixed, numbers, table
from scipy.spatial.distance import cdist

from riskcard import KNN
from riskcard.methods.knn.gower import gower_distances


def shares(distances, y, k):
    near = distances <= np.sort(distances, axis=1)[:, [k - 1]] * (1 + 1e-9)
    return near @ np.eye(y.max() + 1)[y] / near.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("case", ["symmetric", "asymmetric", "weighted"])
def test_gower_matches_daisy(case):
    data = table("gower").with_columns(pl.col("size").cast(pl.Enum(["small", "medium", "large"])))
    weights = dict(zip(data.columns, [2, 1, 0.5, 1, 3, 1], strict=True)) if case == "weighted" else None
    found = gower_distances(data, weights=weights, asymmetric=["rare"] if case == "asymmetric" else [])
    want = np.array(expected("gower")["cases"][case]["distance"], dtype=float)
    assert found == pytest.approx(want, abs=1e-9, nan_ok=True)


def test_gower_skips_blanks_and_constants_and_keeps_the_training_ranges():
    data = pl.DataFrame({"margin": [-30, -10, -20], "plan": ["a", "b", None], "flat": [5, 5, 5]})
    assert gower_distances(data) == pytest.approx(np.array([[0, 1, 0.5], [1, 0, 0.5], [0.5, 0.5, 0]]))
    new = pl.DataFrame({"margin": [-5], "plan": ["c"], "flat": [9]})
    assert gower_distances(new, data)[0] == pytest.approx([1, 0.625, 0.75])


@pytest.mark.parametrize(("rows", "width", "digits"), [(50, 4, 9), (1500, 2, 9), (1500, 3, 0), (700, 25, 9)])
@pytest.mark.parametrize("metric", ["euclidean", "gower", "hamming"])
def test_votes_equal_a_full_search_with_all_ties(rows, width, digits, metric):
    X, y = numbers(rows + 200, width, classes=3)
    X = X.round(0 if metric == "hamming" else digits)
    train, new = X[:rows], X[rows:]
    distances = {
        "euclidean": lambda: cdist(new / train.std(axis=0), train / train.std(axis=0)),
        "gower": lambda: np.minimum(abs(new[:, None] - train) / np.ptp(train, axis=0), 1).mean(axis=2),
        "hamming": lambda: cdist(new, train, "hamming"),
    }[metric]()
    for k in (1, 7):
        found = KNN(k=k, metric=metric).fit(train, y[:rows]).predict_proba(new)
        assert found == pytest.approx(shares(distances, y[:rows], k))


def test_gower_neighbours_on_text_and_blanks():
    X, y = mixed(700)
    found = KNN(k=5, metric="gower").fit(X[:600], y[:600]).predict_proba(X[600:])
    assert found == pytest.approx(shares(gower_distances(X[600:], X[:600]), y[:600], 5))


def test_k_is_chosen_with_each_client_left_out():
    X, y = numbers(300, 3)
    clients, scaled = np.arange(300) // 3, X / X.std(axis=0)
    distances = np.where(clients[:, None] == clients, np.inf, cdist(scaled, scaled))
    briers = [np.mean((shares(distances, y, k)[:, 1] - y) ** 2) for k in range(1, 61)]
    model = KNN().fit(X, y, ids=clients)
    assert model.fitted_.predictor.leave_one_out == pytest.approx(briers)
    assert model.k_ == np.argmin(briers) + 1


def test_rows_with_few_patterns_are_answered_by_their_own():
    X, y = pl.DataFrame({"notice": ["yes"] * 10 + ["no"] * 30}), [1] * 20 + [0] * 20
    assert KNN().fit(X, y).predict_proba(X)[[0, -1], 1] == pytest.approx([1, 1 / 3])


def test_one_huge_weight_matters_only_to_its_neighbours():
    X, y = numbers(400, 2)
    weights = np.where(np.arange(400) == 7, 1e30, 1.0)
    distances = cdist(X, X)
    found = KNN(k=5, standardise=False).fit(X, y, weights).predict_proba(X)
    near = distances[:, 7] <= np.sort(distances, axis=1)[:, 4]
    assert found[near, y[7]] == pytest.approx(1)
    assert found[~near] == pytest.approx(shares(distances, y, 5)[~near])


def test_a_large_table_chooses_k_whatever_its_order():
    X, y = numbers(2600, 2)
    forward, backward = KNN().fit(X, y), KNN(n_jobs=1).fit(X[::-1, ::-1], y[::-1])
    assert forward.fitted_.predictor.leave_one_out == pytest.approx(backward.fitted_.predictor.leave_one_out)
