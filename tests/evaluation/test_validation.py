import json
import pickle
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from peer_logistic import peer_logistic
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from riskcard import ALRM, Logistic, RiskcardError, Riskier, RiskModel, simulate, validate

QUICK = {"folds": 4, "repeats": 2}


@dataclass(repr=False, eq=False)
class Spy(RiskModel):
    """Records what each fold's model was shown."""

    shown: ClassVar[list] = []

    def _fit(self, data):
        self.shown.append((data.table.index, self.knowledge))
        return super()._fit(data)


@pytest.fixture
def shown():
    Spy.shown.clear()
    return Spy.shown


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 3))
    return X, (X[:, 0] + rng.logistic(size=120) > 0).astype(int), np.arange(120) % 40


def test_leaving_one_client_out_gives_scikit_learns_probabilities(table):
    X, y, clients = table
    peer = peer_logistic(solver="newton-cholesky", tol=1e-12)
    expected = cross_val_predict(peer, X, y, groups=clients, cv=LeaveOneGroupOut(), method="predict_proba")
    for model in (Logistic(), peer):
        np.testing.assert_allclose(
            validate(model, X, y, groups=clients, scheme="loo").probabilities, expected, atol=1e-7
        )


@pytest.mark.parametrize("scheme", ["repeated", "loo", "forward"])
def test_a_model_with_no_information_scores_a_half(table, scheme):
    X, y, _ = table
    found = validate(DummyClassifier(), X, y, scheme=scheme, periods=np.arange(120) // 20)
    assert found.auc.estimate == pytest.approx(0.5)
    np.testing.assert_allclose(found.roc.y, found.roc.x, atol=1e-12)


@pytest.mark.parametrize("argument", ["groups", "ids"])
def test_remembering_a_client_earns_nothing(argument):
    rng = np.random.default_rng(1)
    clients = np.arange(400) % 100
    X, y = rng.normal(size=(100, 4))[clients], rng.integers(2, size=100)[clients]
    assert validate(KNeighborsClassifier(1), X, y, **QUICK).auc.estimate < 0.6  # copies are held together
    X = X + rng.normal(scale=0.01, size=X.shape)
    assert validate(KNeighborsClassifier(1), X, y, **QUICK).auc.estimate > 0.9
    found = validate(KNeighborsClassifier(1), X, y, **QUICK, **{argument: clients})
    assert found.auc.low < 0.5 < found.auc.high
    assert found.n_clients == 100


def test_row_order_changes_nothing(table):
    X, y, clients = table
    order = np.random.default_rng(2).permutation(120)
    first, second = (
        validate(Logistic(), X, y, groups=clients),
        validate(Logistic(), X[order], y[order], groups=clients[order]),
    )
    np.testing.assert_allclose(first.probabilities[order], second.probabilities, atol=1e-8)


def test_renaming_levels_keeps_the_folds(table):
    X, y, _ = table
    folds = [
        validate(
            Logistic(), pd.DataFrame({"a": X[:, 0], "b": np.where(X[:, 1] > 0.5, *words)}), y
        ).held_out.folds
        for words in (("yes", "no"), ("late", "punctual"))
    ]
    np.testing.assert_array_equal(*folds)


@pytest.mark.parametrize("named_by", ["ids", "index", "groups"])
def test_statements_about_a_held_out_client_are_left_out(table, shown, named_by):
    X, y, clients = table
    names, y = np.array([f"c{i}" for i in clients]), np.where(np.arange(120) >= 80, np.nan, y)
    knowledge = [Riskier("a", f"c{i}", f"c{i + 1}") for i in range(0, 40, 2)]
    X = pd.DataFrame(X, columns=[*"abc"], index=names if named_by == "index" else None)
    found = validate(
        Spy(knowledge=knowledge), X, y, **QUICK, **({} if named_by == "index" else {named_by: names})
    )
    assert np.isnan(found.probabilities[80:]).all() and not np.isnan(found.probabilities[:80]).any()
    assert len(shown) == 8
    for index, statements in shown:
        seen = set(index if named_by == "index" else names[index])
        assert len(seen) == 30 and len(index) == 90
        assert statements == [item for item in knowledge if {item.riskier, item.safer} <= seen]


def test_forward_validation_knows_only_the_past(table, shown):
    X, y, clients = table
    periods = np.repeat(["Q3 2003", "Q4 2003", "Q1 2004"], 40)
    knowledge = [Riskier("x0", 1, 2, period) for period in ("Q3 2003", "Q4 2003", None)]
    found = validate(Spy(knowledge=knowledge), X, y, ids=clients, periods=periods, scheme="forward")
    assert [(list(index), said) for index, said in shown] == [
        ([*range(40)], knowledge[:1]),
        ([*range(80)], knowledge[:2]),
    ]
    assert np.isnan(found.probabilities[:40]).all() and found.n_rows == 80


def test_given_states_are_cut_to_each_fold(table):
    X, y, _ = table
    model = ALRM(
        factors={"one": ["x0"], "two": ["x1", "x2"]}, states=np.column_stack([X[:, 0], 0.1 * X[:, 1]])
    )
    found = validate(model, X, y, folds=3, repeats=1)
    assert found.auc.low > 0.5 and "states" in found.notes[0]


def test_three_events_give_three_folds_and_no_nan(table):
    found = validate(RiskModel(), table[0], np.arange(120) < 3)
    assert found.folds == 3 and "3 folds" in found.notes[0]
    json.dumps(found.to_dict(), allow_nan=False)
    assert all(item.low <= item.estimate <= item.high for item in found.estimates.values())


def test_a_large_table_gets_fewer_repeats():
    X = np.random.default_rng(3).normal(size=(2_500, 1))
    found = validate(DummyClassifier(), X, X[:, 0] > 0)
    assert found.repeats == 1 and "1 repeat" in found.notes[0]


def test_a_class_of_one_client_is_noted(table):
    X, y, _ = table
    found = validate(Logistic(), X, ["rare", *np.where(y, "a", "b")[1:]], **QUICK)
    np.testing.assert_allclose(found.probabilities.sum(axis=1), 1)
    assert found.probabilities[0, 2] == 0 and "'rare'" in found.notes[0]


def test_decisions_follow_the_costs_and_the_event(table):
    X, y, _ = table
    y = np.where(y, "lost", "retained")
    found = validate(Logistic(event="lost", costs={"missed": 4, "false_alarm": 1}), X, y, scheme="loo")
    assert found.error.estimate == pytest.approx(((found.probabilities[:, 0] >= 0.2) != (y == "lost")).mean())


def test_a_base_rate_is_judged_at_that_rate(table):
    found = validate(Logistic(base_rate=0.05), *table[:2], **QUICK)
    assert found.calibration.observed.estimate == pytest.approx(0.05)
    assert found.calibration.predicted == pytest.approx(0.05, abs=0.01)
    assert "base rate of 5%" in found.notes[0]


def test_other_estimators(table):
    X, y, _ = table
    assert validate(SVC(), X, y, folds=3, repeats=1).auc.low > 0.5
    documents = ["late again" if event else "all well" for event in y]
    assert (
        validate(make_pipeline(CountVectorizer(), MultinomialNB()), documents, y, **QUICK).auc.estimate == 1
    )


def test_recurrence_knowledge_and_band_stability():
    simulation = simulate(1, clients=300, rows=600)
    data, pair = simulation.table, simulation.interactions[0]
    arguments = data.select(simulation.inputs), data["terminated"]
    found = validate(RiskModel(directions=simulation.directions), *arguments, groups=data["client"], **QUICK)
    plain = validate(RiskModel(), *arguments, groups=data["client"], **QUICK)
    assert found.recurrence(*pair) == found.recurrence(*reversed(pair)) > 0.5
    assert plain.knowledge_effect is None
    assert found.knowledge_effect.auc.estimate == pytest.approx(found.auc.estimate - plain.auc.estimate)
    high = found.repeat_probabilities[:, :600, 1] >= 0.5
    assert 0.8 < found.band_stability([0.5]) < (high[0] == high[1]).mean()
    assert pickle.loads(pickle.dumps(found)).auc == found.auc


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scheme": "foward"}, "Did you mean 'forward'"),
        ({"scheme": "forward"}, "needs each row's period"),
        ({"scheme": "forward", "periods": [1] * 120}, "follows others"),
        ({"folds": 1}, "at least 2"),
        ({"groups": [1, 2]}, "groups has 2"),
        ({"y": np.arange(120) == 0}, "too few events"),
        ({"model": Logistic}, "needs a classifier"),
    ],
)
def test_mistakes(table, arguments, message):
    with pytest.raises(RiskcardError, match=message):
        validate(**{"model": Logistic(), "X": table[0], "y": table[1]} | arguments)
