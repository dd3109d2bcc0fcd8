import json
import pickle
import random
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone

from riskcard import ALRM, KNN, Factor, KnownLevel, Logistic, RiskcardError, Riskier, RiskModel, load, save
from riskcard.core.registry import METHODS

JUNK = [None, -1, 0, 1, 2, 7, 10**9, 1e300, -0.5, "x", True, [], [[]], {}, [None], [1, 2, 3]]


def table(classes=2):
    rng = np.random.default_rng(0)
    size, region = rng.normal(size=90), rng.choice(["north", "söuth", "east"], 90)
    X = pl.DataFrame(
        {"size": size, "region": region, "debt": np.where(rng.random(90) < 0.2, np.nan, rng.normal(size=90))}
    )
    cuts = [0.3] if classes == 2 else [-0.5, 1]
    return X, np.array(["no", "yes", "maybe"])[
        np.searchsorted(cuts, 2 * size + (region == "east") + rng.normal(size=90))
    ]


def saved(model, path):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        save(model, path)
    return path


def small(method):
    model = METHODS[method].estimator()()
    return model.set_params(n_estimators=3) if "n_estimators" in model.get_params() else model


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_model_scores_exactly_and_saves_the_same(method, classes, tmp_path):
    X, y = table(2 if small(method).two_classes_only else classes)
    model = small(method).fit(X, y)
    loaded = load(saved(model, tmp_path / "a.json"))
    assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(loaded)).predict(X), model.predict(X))
    assert saved(loaded, tmp_path / "b.json").read_bytes() == (tmp_path / "a.json").read_bytes()


def test_a_loaded_model_can_be_cloned_and_fitted_again(tmp_path):
    X, y = table()
    knowledge = [Riskier("money", 1, 2), KnownLevel("money", 3, "Weak")]
    factors = {"money": Factor(["size", "debt"], "Money", ("Strong", "Weak")), "$place": ("region",)}
    states = pd.DataFrame({"money": np.where(np.arange(90) < 9, 0.5, np.nan)})
    for model in (
        RiskModel(factors, {"size": "+"}, knowledge, costs=np.array([[0, 1], [3, 0]])),
        ALRM(factors, states=states),
    ):
        loaded = load(saved(model.fit(X, y), tmp_path / "model.json"))
        assert (loaded.factors, loaded.knowledge) == (model.factors, model.knowledge)
        np.testing.assert_array_equal(clone(loaded).fit(X, y).predict_proba(X), model.predict_proba(X))


def test_saving_says_when_the_file_holds_rows(tmp_path):
    with pytest.warns(UserWarning, match="holds the training rows"):
        save(KNN().fit(*table()), tmp_path / "model.json")
    with warnings.catch_warnings(action="error"):
        save(Logistic().fit(*table()), tmp_path / "model.json")


def test_an_unfitted_model_is_refused(tmp_path):
    with pytest.raises(RiskcardError, match="Expected a fitted"):
        save(Logistic(), tmp_path / "model.json")


def test_reading_a_card_imports_nothing_heavy(tmp_path):
    path = saved(RiskModel().fit(*table()), tmp_path / "model.json")
    code = "import sys, riskcard.export.model_file as m; m.read_model(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code, path], capture_output=True, text=True, check=True
    ).stdout
    assert not {"sklearn", "scipy", "numba", "matplotlib", "pandas"} & set(modules.split())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 2', '"version": 3', "newer riskcard.*Upgrade"),
        ('"riskcard model"', '"other"', "no model file"),
        ('"predictor": {', '"predictor": ', "not complete JSON"),
        ('"intercept"', '"intercpt"', "'fitted.predictor.card.intercpt' is no known key.*'intercept'"),
        ('"risk"', '"rsik"', "Did you mean 'risk'"),
        ('"threshold": 0.5', '"threshold": NaN', "fitted.threshold"),
        ('"event": 1', '"event": 5', "none of the classes"),
        ('"directions": null', '"directoins": null', "directoins"),
    ],
)
def test_a_damaged_or_newer_file_gets_one_message(old, new, message, tmp_path):
    path = saved(RiskModel().fit(*table()), tmp_path / "model.json")
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")
    with pytest.raises(RiskcardError, match=message):
        load(path)


def damage(content, rng):
    """Replace, drop or repeat one value anywhere in the fitted model."""
    parent, key = content, "fitted"
    if rng.random() < 0.7:
        parent, key = content["fitted"], "predictor"
    while (
        isinstance(child := parent[key], dict | list) and child and (parent is content or rng.random() < 0.93)
    ):
        parent, key = child, rng.choice([*child] if isinstance(child, dict) else range(len(child)))
    if (action := rng.random()) < 0.15:
        del parent[key]
    elif action < 0.3 and isinstance(parent, list):
        parent.append(parent[key])
    else:
        parent[key] = rng.choice(JUNK)
    return content


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("method", METHODS)
def test_random_damage_is_refused_or_still_gives_probabilities(method, tmp_path):
    X, y = table()
    path, rng, refused = saved(small(method).fit(X, y), tmp_path / "model.json"), random.Random(0), 0
    text = path.read_text("utf-8")
    for _ in range(60):
        path.write_text(json.dumps(damage(json.loads(text), rng)))
        try:
            np.testing.assert_allclose(load(path).predict_proba(X).sum(axis=1), 1, atol=1e-6)
        except RiskcardError:
            refused += 1
    assert refused > 20
