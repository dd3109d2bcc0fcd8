"""What holds for every method that predicts with the flat tree."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from classic_references import mixed, stored_again
from pydantic import TypeAdapter
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator
from tree_references import one_at_a_time

import riskcard
from riskcard import C45, CART, CHAID, AdaBoost, Bagging, RandomForest
from riskcard.core.exhibits import Bars, Listing, TreePicture

DETERMINISTIC = [
    CART(),
    CART(min_split=2, cp=0, criterion="entropy"),
    C45(),
    C45(trials=3, rule_set=True),
    CHAID(alpha_split=0.5, alpha_merge=0.3, bonferroni=False),
    AdaBoost(n_estimators=15, max_depth=2),
]
ALL = [
    *DETERMINISTIC,
    CART(cp="cv", folds=3),
    Bagging(n_estimators=8),
    RandomForest(n_estimators=12, min_leaf=1),
]
every_method = pytest.mark.parametrize("model", ALL, ids=repr)


def tied_table(rows=150, seed=0, classes=2):
    """Whole numbers, few levels and blanks, so that equal splits abound."""
    X, y = mixed(rows, seed, classes)
    X, rng = X.to_pandas(), np.random.default_rng(seed)
    X["debt"], X["age"] = (3 * X["debt"]).round(), (X["age"] / 4).round()
    X["late"], X["trade"] = rng.choice(["no", "yes"], rows), rng.choice([*"abcdefg"], rows)
    X["plan"] = X["plan"].astype(object)
    return X, y


@pytest.mark.parametrize(
    "model",
    [
        CART(),
        C45(),
        C45(trials=2, rule_set=True),
        CHAID(),
        AdaBoost(n_estimators=10),
        Bagging(n_estimators=5),
        RandomForest(n_estimators=5),
    ],
    ids=repr,
)
def test_scikit_learns_checks(model):
    resampled = {"check_sample_weight_equivalence_on_dense_data": "rows are drawn at random"}
    check_estimator(
        model, expected_failed_checks=resampled if isinstance(model, Bagging) else None, on_skip=None
    )


@every_method
@pytest.mark.parametrize("classes", [2, 3])
def test_order_units_and_names_change_nothing(model, classes):
    def disguised(X):
        X = X[X.columns[::-1]].replace({"no": "zero", "yes": "one", "east": "west", "a": "z", "c": "y"})
        return X.assign(debt=X["debt"] * 0.37, age=X["age"] * 1e5 / 3).rename(columns=lambda name: name[::-1])

    for seed in range(4):
        (X, y), (new, _) = tied_table(150, seed, classes), tied_table(200, 99)
        shuffled = np.random.default_rng(seed).permutation(len(y))
        plain = clone(model).fit(X, y).predict_proba(new)
        other = clone(model).fit(disguised(X).iloc[shuffled].reset_index(drop=True), y[shuffled])
        np.testing.assert_allclose(other.predict_proba(disguised(new)), plain, atol=1e-9)


@pytest.mark.parametrize("model", DETERMINISTIC, ids=repr)
def test_whole_weights_are_repeated_rows(model):
    X, y = tied_table(classes=3)
    weights = np.random.default_rng(0).integers(4, size=len(y))
    rows = np.repeat(np.arange(len(y)), weights)
    repeated = clone(model).fit(X.iloc[rows].reset_index(drop=True), y[rows]).predict_proba(X)
    np.testing.assert_allclose(clone(model).fit(X, y, weights).predict_proba(X), repeated, atol=1e-9)


@every_method
def test_weights_that_add_up_to_one_are_no_fewer_rows(model):
    X, y = tied_table()
    scaled = clone(model).fit(X, y, np.full(len(y), 1 / len(y))).predict_proba(X)
    np.testing.assert_allclose(scaled, clone(model).fit(X, y).predict_proba(X), atol=1e-9)


@every_method
def test_the_compiled_walk_follows_the_definition(model):
    X, y = tied_table(400)
    rng = np.random.default_rng(0)
    X["branch"] = [
        f"branch {2 * code + label * (code % 2)}"
        for code, label in zip(rng.integers(55, size=400), y, strict=True)
    ]
    for table in (X, X.drop(columns="branch")):
        fitted = clone(model).fit(table, y).fitted_
        trees, matrix = fitted.predictor.trees, fitted.encode(table.apply(rng.permutation)[:40])
        matrix = np.where(rng.random(matrix.shape) < 0.25, np.nan, matrix)
        plain = [sum(one_at_a_time(trees, row, root) for root in trees.roots) for row in matrix]
        np.testing.assert_allclose(trees.sums(matrix), plain, atol=1e-12)


def test_a_split_of_hundreds_of_levels_finds_room():
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.arange(600) % 200)
    X, y = pd.DataFrame({"trade": [f"trade {code}" for code in codes]}), codes % 2
    assert (AdaBoost(n_estimators=1, categories="subset", calibrate=False).fit(X, y).predict(X) == y).all()


@every_method
def test_constant_inputs_give_the_class_shares(model):
    y = np.arange(200) % 4 == 0
    model = clone(model).fit(np.ones((200, 2)), y)
    assert model.predict_proba([[1.0, 5.0]])[0, 1] == pytest.approx(
        0.25, abs=0.03 * isinstance(model, Bagging) + 1e-9
    )
    assert not model.feature_importances_.any()
    stored_again(model.fitted_.predictor).check(model.fitted_.schema, 2)
    assert not any(isinstance(exhibit, Bars) for exhibit in model.fitted_.exhibits())


@every_method
def test_costs_move_decisions_towards_the_dear_class(model):
    X, y = tied_table(300)
    new = tied_table(300, seed=1)[0]
    model = clone(model).set_params(min_leaf=10)
    even = model.fit(X, y).predict(new).mean()
    assert model.set_params(costs={"missed": 8, "false_alarm": 1}).fit(X, y).predict(new).mean() > even


def lists_in(value):
    if isinstance(value, list) and value:
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from lists_in(item)


@every_method
def test_a_stored_model_is_the_same_and_a_damaged_one_is_refused_or_harmless(model):
    X, y = tied_table()
    fitted = clone(model).fit(X, y).fitted_
    matrix, adapter, rng = fitted.encode(X), TypeAdapter(type(fitted.predictor)), np.random.default_rng(0)
    assert np.array_equal(stored_again(fitted.predictor).probabilities(matrix), fitted.probabilities(matrix))
    text, refused = adapter.dump_json(fitted.predictor), 0
    for _ in range(120):
        content = json.loads(text)
        lists = [items for items in lists_in(content) if len(items) != 2 or rng.random() < 0.05]
        items = lists[rng.integers(len(lists))]
        items[(at := rng.integers(len(items))) : at + 1] = [[], [-3], [0], [2], [10**6], [None], [1, 1]][
            rng.integers(7)
        ]
        try:
            damaged = adapter.validate_python(content)
            damaged.check(fitted.schema, 2)
        except ValueError:
            refused += 1
            continue
        np.testing.assert_allclose(damaged.probabilities(matrix).sum(axis=1), 1.0)
        damaged.exhibits(fitted.schema, ["no", "yes"])
    assert refused > 50


@pytest.mark.parametrize("model", [CART(), C45(), CHAID()], ids=repr)
def test_the_picture_and_the_rules_account_for_every_row(model):
    X, y = tied_table(300)
    model = clone(model).fit(X.dropna(), y[X.notna().all(axis=1)])
    picture, listing, *_ = model.fitted_.exhibits()
    assert isinstance(picture, TreePicture)
    assert isinstance(listing, Listing)
    assert sum(child.rows for child in picture.root.children) == picture.root.rows == len(X.dropna())
    assert sum(map(int, re.findall(r"(\d+) rows?\)", model.rules()))) == len(X.dropna())


def test_a_deep_tree_is_drawn_in_part():
    X = np.arange(3000.0)[:, None]
    model = CART(min_split=2, cp=0).fit(X, np.arange(3000) % 2)

    def count(node):
        return 1 + sum(map(count, node.children))

    picture, listing, *_ = model.fitted_.exhibits()
    assert (count(picture.root), len(listing.rows), len(model.rules().splitlines())) == (63, 200, 3000)
    assert "too large" in picture.caption


@pytest.mark.parametrize("method", [riskcard.CART, riskcard.CHAID, riskcard.C45])
def test_a_drawn_leaf_counts_its_rows_and_decides_by_the_costs(method):
    X = [["a"]] * 40 + [["b"]] * 100 + [["c"]] * 100
    y = ["yes"] * 40 + ["yes"] * 30 + ["no"] * 170
    model = method(costs={"missed": 5, "false_alarm": 1}).fit(X, y)
    leaves = {tuple(leaf.counts): leaf.label for leaf in model.fitted_.exhibits()[0].root.children}
    apart, joined = {(0, 40): "yes", (70, 30): "yes"}, {(70, 70): "yes"}
    assert leaves == {(100, 0): "no"} | (joined if method is riskcard.CART else apart)
