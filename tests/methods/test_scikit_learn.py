"""Inside scikit-learn's searches, pipelines and folds."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from risk_samples import FACTORS, samples
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import riskcard
from riskcard import ALRM, Logistic, RiskcardError, Riskier, RiskModel, validate

SAMPLE = samples()["statements"]
X, y, STATEMENTS = SAMPLE.X, SAMPLE.y, SAMPLE.parameters["knowledge"]
NUMBERS = X[["debt", "age"]]
FOLDS = KFold(3, shuffle=True, random_state=0)


def by_hand(kind):
    """Each fold with the statements that are wholly about its own rows."""
    risks = np.empty(len(y))
    for train, test in FOLDS.split(X):
        own = [s for s in STATEMENTS if all(client in train for client, _ in s.subjects)]
        assert 0 < len(own) < len(STATEMENTS)
        risks[test] = (
            kind(FACTORS, knowledge=own).fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])[:, 1]
        )
    return risks


@pytest.mark.parametrize("kind", [RiskModel, ALRM])
def test_statements_follow_labelled_rows_into_folds(kind):
    model, expected = kind(FACTORS, knowledge=STATEMENTS), by_hand(kind)
    for table, more in ((X, {}), (pl.from_pandas(X), {"params": {"ids": np.arange(len(y))}})):
        found = cross_val_predict(model, table, y, cv=FOLDS, method="predict_proba", **more)
        np.testing.assert_allclose(found[:, 1], expected, atol=1e-9)


def test_a_search_scores_and_then_serves_as_the_model(tmp_path):
    model = RiskModel(FACTORS, knowledge=STATEMENTS)
    search = GridSearchCV(model, {"interactions": [False, True]}, cv=FOLDS, scoring="neg_log_loss").fit(X, y)
    risks = model.set_params(**search.best_params_).fit(X, y).predict_proba(X)[:, 1]
    riskcard.save(search, tmp_path / "model.json")
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    np.testing.assert_allclose(riskcard.scorecards(search, X)["risk"], risks)
    np.testing.assert_allclose(riskcard.load(tmp_path / "model.json").predict_proba(X)[:, 1], risks)
    assert riskcard.client_card(search, X, 4).risk == pytest.approx(risks[4])


def test_positions_that_may_have_moved_are_refused():
    model = RiskModel(knowledge=[Riskier("x0", 0, 1)])
    for table in (NUMBERS.to_numpy(), pl.DataFrame(NUMBERS.to_numpy(), schema=["x0", "x1"])):
        with pytest.raises(RiskcardError, match="by their position"):
            cross_validate(model, table, y, error_score="raise")
    with pytest.raises(RiskcardError, match="y has an index that X has lost"):
        make_pipeline(StandardScaler(), model).fit(NUMBERS[::-1], pd.Series(y)[::-1])
    fitted = model.fit(NUMBERS.to_numpy(), y)
    assert clone(fitted).fit(NUMBERS.to_numpy(), y).findings_ == fitted.findings_
    with pytest.raises(RiskcardError, match="by their position"):
        cross_validate(fitted, NUMBERS.to_numpy(), y, error_score="raise")


def test_a_misspelt_client_is_refused_and_in_a_clone_noted():
    model = RiskModel(knowledge=[Riskier("debt", 0, 999)])
    with pytest.raises(RiskcardError, match="unknown client '999'"):
        model.fit(X, y)
    assert [note.code for note in clone(model).fit(X, y).notes_] == ["absent_clients"]


def test_validate_cuts_the_statements_of_a_model_in_a_pipeline():
    model, table = RiskModel(FACTORS, knowledge=STATEMENTS), pl.from_pandas(X)
    found = [validate(m, table, y, repeats=1) for m in (model, make_pipeline(FunctionTransformer(), model))]
    np.testing.assert_allclose(found[0].probabilities, found[1].probabilities, atol=1e-9)


def test_labelled_states_follow_their_rows():
    states = pd.DataFrame({"debt": X.debt})
    train, test = next(FOLDS.split(X))
    expected = (
        ALRM(states=states.iloc[train]).fit(NUMBERS.iloc[train], y[train]).predict_proba(NUMBERS.iloc[test])
    )
    found = cross_val_predict(ALRM(states=states), NUMBERS, y, cv=FOLDS, method="predict_proba")
    np.testing.assert_allclose(found[test], expected)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_weighted_pipeline_validates_with_metadata_routing_on(n_jobs):
    options = {"sample_weight": 1 + 4 * y, "repeats": 1, "n_jobs": n_jobs}
    plain = validate(
        make_pipeline(StandardScaler(), LogisticRegression()), NUMBERS, y, **options
    ).probabilities
    with config_context(enable_metadata_routing=True):
        for scaler, classifier in ((None, None), (None, True), (False, True), (True, True)):
            steps = StandardScaler().set_fit_request(sample_weight=scaler)
            pipeline = make_pipeline(steps, LogisticRegression().set_fit_request(sample_weight=classifier))
            found = validate(pipeline, NUMBERS, y, **options).probabilities
            assert np.allclose(found, plain, atol=1e-9) == (not scaler)


@pytest.mark.parametrize("table", [NUMBERS, pl.from_pandas(NUMBERS)])
def test_tables_about_a_fit_are_the_kind_of_frame_that_came_in(table):
    alrm = ALRM().fit(table, y)
    assert {type(found) for found in (Logistic().fit(table, y).summary(), alrm.delta_a_, alrm.delta_e_)} == {
        type(table)
    }


def test_where_the_event_is_the_first_class_only_decision_function_turns_round():
    model = RiskModel(event="lost").fit(NUMBERS, np.where(y, "lost", "retained"))
    np.testing.assert_allclose(model.contributions(NUMBERS).sum(axis=1), model.log_odds(NUMBERS))
    np.testing.assert_allclose(model.decision_function(NUMBERS), -model.log_odds(NUMBERS))


def test_estimators_read_words_and_names_as_files_do():
    clean = X.assign(renewed=np.where(X.renewed, "yes", "no"), plan=X.plan.where(X.plan != "trial"))
    typed = clean.assign(plan=clean.plan.fillna("N/A"), rating=clean.rating.astype(object).fillna("?"))
    typed.loc[::3, "renewed"] = typed.renewed[::3].map({"yes": "T", "no": "False"})
    model = RiskModel(directions={"Re newed": "+"})
    expected = clone(model).fit(clean, y).predict_proba(clean)
    later = typed.rename(columns={"income": "In_Come"}).assign(renewed=X.renewed > 0)
    np.testing.assert_allclose(model.fit(typed, y).predict_proba(later), expected, atol=1e-12)


def test_a_missing_column_is_not_filled_from_one_that_is_spelt_alike():
    model = Logistic().fit(NUMBERS.set_axis(["a_b", "ab"], axis=1), y)
    with pytest.raises(RiskcardError, match="needs 'a_b'"):
        model.predict_proba(pd.DataFrame({"ab": [1.0], "other": [2.0]}))


def test_a_multiindex_names_its_clients():
    index = pd.MultiIndex.from_product([pd.date_range("2020", periods=4), range(37)])
    assert validate(Logistic(), NUMBERS.set_axis(index), y, repeats=1).n_clients == 37


def test_a_series_in_another_order_is_refused():
    with pytest.raises(RiskcardError, match="y has X's index in another order"):
        Logistic().fit(NUMBERS.sort_values("age"), pd.Series(y))


def test_a_search_that_forgot_the_ids_is_refused():
    with pytest.raises(RiskcardError, match="unknown client 'Acme'"):
        cross_validate(RiskModel(knowledge=[Riskier("debt", "Acme", "Globex")]), X, y, error_score="raise")


def test_an_outcome_may_spell_yes_and_no_in_several_ways():
    words = np.where(y, ["yes", "Y", "yes", "TRUE"] * 37, ["no", "no", "N", "0"] * 37)
    np.testing.assert_allclose(
        Logistic().fit(X, words).predict_proba(X), Logistic().fit(X, y).predict_proba(X)
    )
