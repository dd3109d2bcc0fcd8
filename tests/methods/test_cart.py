from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from classic_references import expected, mixed, numbers
from sklearn.tree import DecisionTreeClassifier
from tree_references import rpart_new_rows, rpart_table

from riskcard import CART, RiskcardError

SETTINGS = {
    ("lecture", "gini"): {"min_split": 2, "cp": 0},
    ("lecture", "information"): {"min_split": 2, "cp": 0, "criterion": "entropy"},
    ("lecture", "minsplit3"): {"min_split": 3},
    ("lecture", "minsplit4"): {"min_split": 4},
    ("lecture", "minsplit8"): {"min_split": 8},
    ("kyphosis", "gini"): {},
    ("kyphosis", "information"): {"criterion": "entropy"},
    ("kyphosis", "gini_loss"): {"costs": [[0, 1], [4, 0]], "event": "present"},
    ("kyphosis", "information_prior"): {"criterion": "entropy", "priors": [0.65, 0.35]},
    ("stagec", "gini"): {},
    ("stagec", "information"): {"criterion": "entropy"},
    ("stagec", "gini_loss"): {"costs": [[0, 1], [3, 0]]},
}
rpart_cases = pytest.mark.parametrize(("table", "case"), SETTINGS)


def beside_rpart(table, case, **more):
    model = CART(**{"cp": 0.01} | SETTINGS[table, case] | more).fit(*rpart_table(table))
    return model, expected("lecture_cart" if table == "lecture" else f"cart_{table}")["cases"][case]


def assert_same_question(ours, theirs):
    assert ours.input == theirs["var"]
    assert ours.score == pytest.approx(theirs.get("improve", theirs.get("agree")))
    if "threshold" in theirs:
        assert ours.cut == pytest.approx(theirs["threshold"])
        return ("<" in ours.condition) == (theirs["left"] == "<")
    levels = ours.condition.split(" ", 2)[2].strip("{}").split(", ")
    assert levels in (theirs["left_levels"], theirs["right_levels"])
    return levels == theirs["left_levels"]


@rpart_cases
def test_splits_competitors_and_surrogates_are_rparts(table, case):
    model, rpart = beside_rpart(table, case, ties="first")
    trees, nodes = model.fitted_.predictor.trees, {node["id"]: node for node in rpart["nodes"]}
    assert len(trees.branches) == len(nodes)
    ids = {0: 1}
    for node in range(len(nodes)):
        theirs, ours = nodes[ids[node]], [split for split in model.splits_ if split.node == node]
        assert trees.weights[node] == pytest.approx(theirs["n"])
        if "split" not in theirs:
            assert not ours
            continue
        questions = [theirs["split"], *theirs["competitors"], *theirs["surrogates"]]
        same_way = [assert_same_question(*pair) for pair in zip(ours, questions, strict=True)]
        assert all(way == same_way[0] for way in same_way[1 + len(theirs["competitors"]) :])
        for branch in (0, 1):
            ids[trees.first[node] + branch] = 2 * ids[node] + (branch == same_way[0])


@rpart_cases
def test_cp_table_importances_and_fitted_leaves_are_rparts(table, case):
    model, rpart = beside_rpart(table, case)
    lines = [[line["cp"], line["nsplit"], line["rel_error"]] for line in rpart["cp_table"]]
    np.testing.assert_allclose(
        [[line.cp, line.splits, line.error] for line in model.cp_table_], lines, atol=1e-9
    )
    X, _ = rpart_table(table)
    importances = np.array([rpart["variable_importance"].get(name, 0.0) for name in X])
    np.testing.assert_allclose(model.feature_importances_, importances / importances.sum(), atol=1e-9)
    risks = pd.Series(model.predict_proba(X)[:, 1])
    assert (risks.groupby(np.array(rpart["training_node"])).nunique() == 1).all()


@rpart_cases
def test_predictions_are_rparts(table, case):
    model, rpart = beside_rpart(table, case)
    new = rpart_new_rows(table)
    np.testing.assert_allclose(model.predict_proba(new), rpart["new_prob"], atol=1e-9)
    assert model.predict(new).astype(str).tolist() == rpart["new_class"]


def test_the_lectures_tree_as_rules():
    assert CART(min_split=4, cp=0.01).fit(*rpart_table("lecture")).rules().splitlines() == [
        "if Sales < 17.5 then no (75%, 4 rows)",
        "if Sales ≥ 17.5 and Duration < 23.5 then no (67%, 3 rows)",
        "if Sales ≥ 17.5 and Duration ≥ 23.5 then yes (100%, 4 rows)",
    ]


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_three_classes_split_as_scikit_learn_does(criterion):
    X, y = numbers(600, classes=3)
    X = X.astype(np.float32)
    ours = CART(criterion=criterion, min_split=2, min_leaf=15, max_depth=3, cp=0).fit(X, y)
    theirs = DecisionTreeClassifier(criterion=criterion, min_samples_leaf=15, max_depth=3).fit(X, y)
    assert (ours.predict(X) == theirs.predict(X)).all()


@pytest.mark.parametrize(("classes", "categories"), [(2, "subset"), (4, "subset"), (4, "single")])
def test_the_best_subset_is_the_best_by_brute_force(classes, categories):
    rng = np.random.default_rng(3)
    codes = rng.integers(7, size=400)
    y = (rng.normal(size=(7, classes))[codes] + rng.gumbel(size=(400, classes))).argmax(axis=1)

    def impurity(rows):
        return rows.sum() - (np.bincount(y[rows]) ** 2).sum() / rows.sum()

    sizes = range(1, 7 if categories == "subset" else 2)
    parts = [np.isin(codes, levels) for size in sizes for levels in combinations(range(7), size)]
    best = impurity(codes >= 0) - min(impurity(part) + impurity(~part) for part in parts)
    X = pd.DataFrame({"level": [f"level {code}" for code in codes]})
    assert CART(cp=0, categories=categories).fit(X, y).splits_[0].score == pytest.approx(best)


def test_a_category_that_mimics_a_split_exactly_stands_in_for_it():
    X = pd.DataFrame({"debt": np.arange(40.0), "rating": ["good"] * 30 + ["poor", "bad"] * 5})
    model = CART(cp=0.01).fit(X, X["debt"] >= 30)
    assert model.predict(pd.DataFrame({"debt": [np.nan] * 2, "rating": ["good", "bad"]})).tolist() == [
        False,
        True,
    ]


def test_ordered_levels_are_never_parted_out_of_order():
    sizes, y = np.tile(["small", "medium", "large"], 20), np.tile([0, 1, 0], 20)
    ordered = pd.DataFrame({"size": pd.Categorical(sizes, ["small", "medium", "large"], ordered=True)})
    assert len(CART().fit(ordered, y).rules().splitlines()) == 3
    assert len(CART().fit(pd.DataFrame({"size": sizes}), y).rules().splitlines()) == 2


def test_cross_validation_finds_the_one_true_split():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 5))
    model = CART(cp="cv").fit(X, (X[:, 2] > 0) ^ (rng.random(600) < 0.15))
    assert len(model.cp_table_) > 2
    assert [split.input for split in model.splits_ if split.role == "primary"] == ["x2"]


def test_cross_validated_errors_are_those_of_refitting_without_each_row():
    X, y = mixed(40, seed=2)
    X, settings = X.to_pandas(), {"min_split": 6, "ties": "first", "smoothing": 0}
    table = CART(cp="cv", folds=40, **settings).fit(X, y).cp_table_
    cp = np.sqrt(table[0].cp * table[1].cp)
    risks = [
        CART(cp=cp, **settings).fit(X.drop(i), np.delete(y, i)).predict_proba(X[i : i + 1]) for i in range(40)
    ]
    errors = (np.vstack(risks).argmax(axis=1) != y).sum()
    assert table[1].cv_error == pytest.approx(errors / np.bincount(y).min())


def test_cross_validation_keeps_a_clients_rows_together():
    rng = np.random.default_rng(1)
    ids = np.repeat(np.arange(60), 5)
    X, y = rng.normal(size=(60, 4))[ids], rng.integers(2, size=60)[ids]
    model = CART(cp="cv", min_split=2)
    assert model.fit(X, y).cp_table_[-1].cv_error < 0.2
    assert model.fit(X, y, ids=ids).cp_table_[-1].cv_error > 0.7


def test_default_risks_are_never_certain():
    X, y = rpart_table("kyphosis")
    assert CART(cp=0.01).fit(X, y).predict_proba(X).min() == 0
    assert CART().fit(X, y).predict_proba(X).min() > 0.03


@pytest.mark.parametrize(
    "setting", [{"cp": "best"}, {"cp": -1}, {"criterion": "gain"}, {"min_leaf": 0}, {"priors": [1, 2]}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(RiskcardError, match=next(iter(setting))):
        CART(**setting).fit(*numbers())
