import numpy as np
import polars as pl
import pytest
from classic_references import mixed, numbers
from scipy.optimize import minimize
from scipy.special import log_expit

from riskcard import ALRM, KnownLevel, KnownValue, Logistic, RiskcardError, Riskier
from riskcard.methods.linear.alrm.states import honour
from riskcard.schema.factors import LEVELS, Group
from riskcard.schema.knowledge import Clients, place_statements

APART = {"a": [0, 1, 2], "b": [3, 4], "c": [5]}
SHARING = {"a": [0, 1, 2], "b": [2, 3, 4], "c": [5]}


def scores(model, X):
    return model.contributions(X).to_numpy()[:, 1:]


def honoured(states, knowledge, margin=0.5):
    groups, rows = [Group("f", "f", LEVELS, (0,))], len(states)
    placed = place_statements(knowledge, groups, Clients(np.arange(rows)))
    return honour(np.array(states, float)[:, None], placed, groups, np.ones(1), np.ones(rows), margin)[:, 0]


@pytest.mark.parametrize("factors", [APART, SHARING])
@pytest.mark.parametrize("seed", range(3))
def test_both_solvers_agree_with_a_general_optimiser(factors, seed):
    X, y = numbers(seed=seed)
    rng, centred = np.random.default_rng(seed), X - X.mean(axis=0)
    edges = np.cumsum([1, *map(len, factors.values())])

    def fitted_states(a):
        return np.column_stack(
            [centred[:, own] @ a[edges[g] : edges[g + 1]] for g, own in enumerate(factors.values())]
        )

    states = fitted_states(rng.normal(0, 0.6, edges[-1])) + rng.normal(0, 0.2, (148, 3))
    epsilon = 0.2
    found = minimize(
        lambda a: -log_expit((2 * y - 1) * (a[0] + fitted_states(a).sum(axis=1))).mean(),
        np.zeros(edges[-1]),
        method="SLSQP",
        constraints={
            "type": "ineq",
            "fun": lambda a: epsilon - ((states - fitted_states(a)) ** 2).sum() / 148,
        },
        options={"ftol": 1e-14, "maxiter": 500},
    ).x
    for solver in ("newton", "gradient"):
        model = ALRM(factors=factors, states=states, epsilon=epsilon, solver=solver, interactions=False).fit(
            X, y
        )
        assert scores(model, X) == pytest.approx(fitted_states(found), abs=1e-5)
        assert model.card_.intercept == pytest.approx(found[0], abs=1e-5)
        assert model.state_error_ == pytest.approx(epsilon, rel=1e-6)
        assert model.initial_state_error_ > epsilon
        assert not model.notes_


def test_the_solvers_agree_on_text_blanks_terms_and_separation():
    X, y = mixed()
    X = X.with_columns(notice=(np.arange(len(y)) % 9 == 0) & (y == 1))
    settings = {
        "factors": {"money": ["debt", "spend"], "who": ["age", "region"]},
        "knowledge": [Riskier("money", 0, 1), Riskier("money", 3, 2), KnownValue("who", 4, 2.0)],
        "terms": [("debt", "region")],
    }
    exact, stepped = (ALRM(solver=solver, **settings).fit(X, y) for solver in ("newton", "gradient"))
    assert scores(exact, X) == pytest.approx(scores(stepped, X), abs=1e-5)
    assert exact.state_error_ < exact.initial_state_error_
    assert exact.interactions_[0] == ("debt", "region")
    assert "'notice'" in exact.notes_[0]


def test_with_no_knowledge_or_search_it_is_logistic_regression():
    X, y = mixed()
    model = ALRM(interactions=False).fit(X, y)
    assert model.predict_proba(X) == pytest.approx(Logistic().fit(X, y).predict_proba(X))
    assert model.training_error_ == pytest.approx(np.mean(model.predict(X) != y))
    assert model.state_error_ == 0


def test_states_move_as_little_as_will_honour_the_statements():
    assert honoured([0, 1, 5], [Riskier("f", 0, 1), Riskier("f", 2, 0)]) == pytest.approx([0.75, 0.25, 5])
    assert honoured([0, 1], [KnownValue("f", 1, 2.0), Riskier("f", 0, 1)]) == pytest.approx([2.5, 2])
    levels = [KnownLevel("f", 0, "High"), KnownLevel("f", 1, "Average"), KnownLevel("f", 2, "Low")]
    assert honoured([0, 0, -3], levels) == pytest.approx([0.5307, 0, -3], abs=1e-4)
    circle = [Riskier("f", 0, 1), Riskier("f", 1, 2), Riskier("f", 2, 0)]
    assert honoured([0, 1, 5], circle) == pytest.approx([2, 2, 2], abs=1e-5)


def test_statements_about_current_clients_move_the_model_and_are_judged():
    X, y = numbers()
    y, before = [*y[:-2], None, None], scores(Logistic(factors=APART).fit(X[:-2], y[:-2]), X)[-2:, 0]
    safer, riskier = 146 + np.argsort(before)
    knowledge = [Riskier("a", safer, riskier), Riskier("b", 0, 1), Riskier("b", 1, 0)]
    model = ALRM(factors=APART, knowledge=knowledge, interactions=False).fit(X, y)
    after, findings = scores(model, X)[:, 0], model.fitted_.predictor.findings()
    assert after[riskier] - after[safer] < np.ptp(before)
    assert findings.statements[0].agreed == (after[safer] > after[riskier])
    assert findings.statements[1].agreed != findings.statements[2].agreed
    assert findings.cycles == ((1, 2),)


def test_the_search_finds_a_planted_product_and_shows_its_tables():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 6))
    y = X[:, 0] + 2 * X[:, 1] * X[:, 4] > rng.logistic(size=400)
    model = ALRM().fit(X, y)
    assert model.interactions_[0] == ("x1", "x4")
    assert set(model.delta_e_.sort("delta_e")["(split on)"][-2:]) == {"x1", "x4"}
    assert model.delta_a_["x4"].arg_max() == 1
    assert model.training_error_ < ALRM(interactions=False).fit(X, y).training_error_ - 0.05


def test_named_states_may_be_partial():
    X, y = numbers()
    known = np.where(np.arange(148) < 100, 2 * X[:, 5], np.nan)
    model = ALRM(factors=APART, states=pl.DataFrame({"C": known}), interactions=False).fit(X, y)
    assert np.polyfit(X[:, 5], scores(model, X)[:, 2], 1)[0] > 0.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"states": np.ones((148, 3)), "epsilon": 0.5}, "least possible is 3"),
        ({"states": np.ones((10, 3))}, "states has 10"),
        ({"states": pl.DataFrame({"d": np.ones(148)})}, "Unknown factor 'd'"),
        ({"terms": ["x0"]}, "pair of inputs"),
        ({"terms": [("x0", "y1")]}, "Unknown column 'y1'"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(RiskcardError, match=message):
        ALRM(factors=APART, **settings).fit(*numbers())
