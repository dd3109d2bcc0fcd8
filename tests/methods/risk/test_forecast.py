"""A fold's shortcuts give what a whole fit would."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from risk_samples import mixed, samples

from riskcard import Riskier, RiskModel, validate
from riskcard.core.estimator import Classifier
from riskcard.methods.risk import learner
from riskcard.schema.frame import as_frame
from riskcard.schema.knowledge import Clients

SAMPLES = samples()


def awkward(X):
    """With blanks, new levels and values out of range."""
    X, row = X.copy(), np.arange(len(X))
    for k, name in enumerate(X):
        column = X[name]
        if column.dtype.kind in "if":
            column = column.mask(row % 13 == k % 13, 50.0 * column.max())
        else:
            column = column.astype(object).mask(row % 5 == k % 5, "never seen")
        X[name] = column.mask(row % 7 == k % 7)
    return X


@pytest.mark.parametrize("name", SAMPLES)
def test_a_forecast_is_what_the_card_gives(name):
    sample, given = SAMPLES[name], SAMPLES[name].arguments
    frame, held, fitted = as_frame(sample.X), awkward(sample.X), sample.fit()
    clients = Clients(np.asarray(given.get("ids", frame.index)), given.get("periods"))
    rows = frame, sample.y, given.get("sample_weight"), clients, given.get("time")
    forecast = RiskModel(**sample.parameters).forecast(*rows, as_frame(held))
    assert_allclose(forecast.probabilities, fitted.predict_proba(held), rtol=0, atol=1e-11)
    assert list(forecast.interactions) == fitted.interactions_


@pytest.mark.parametrize("directions", [None, {"debt": "+"}])
@pytest.mark.parametrize("event", [0, 1])
def test_one_search_serves_a_fold_with_and_without_its_statements(directions, event, monkeypatch):
    X, y = mixed(3, 120, product=2.0)
    order = X.debt.sort_values().dropna().index
    knowledge = [Riskier("debt", int(order[-1 - k]), int(order[k])) for k in range(8)]
    model, searches = RiskModel(directions=directions, knowledge=knowledge, event=event), []
    search = learner.search
    monkeypatch.setattr(learner, "search", lambda *given: searches.append(1) or search(*given))

    def effects():
        effect = validate(model, X, y, folds=3, repeats=1).knowledge_effect
        return [part.log_loss.estimate for part in (effect, *effect.parts)]

    shared, count = effects(), len(searches)
    monkeypatch.setattr(RiskModel, "forecast", Classifier.forecast)
    assert_allclose(shared, effects(), rtol=0, atol=1e-11)
    assert all(shared) and len(searches) - count == count + 3


def test_a_fit_whose_statements_chose_between_copies_is_not_shared():
    X, y = mixed(3, 120)
    frame, model = as_frame(X.assign(owed=2 * X.debt)), RiskModel(knowledge=[Riskier("owed", 0, 1)])
    rows = y, None, Clients(np.arange(120)), None
    assert model.forecast(frame, *rows, frame).without_statements is None
    frame, model = as_frame(X), replace(model, knowledge=[Riskier("debt", 0, 1)])
    assert model.forecast(frame, *rows, frame).without_statements is not None


def test_no_fit_is_shared_where_statements_name_rows_and_groups_name_clients(monkeypatch):
    clients = np.arange(120) // 4
    X, y = mixed(3, 120, client_effect=np.random.default_rng(0).normal(0, 3, 30)[clients])
    model = RiskModel(knowledge=[Riskier("debt", 100, 101)])

    def effect():
        return validate(model, X, y, groups=clients, folds=3, repeats=1).knowledge_effect.log_loss.estimate

    found = effect()
    monkeypatch.setattr(RiskModel, "forecast", Classifier.forecast)
    assert found == pytest.approx(effect(), abs=1e-11)
