import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from riskcard import Logistic, RiskcardError, RiskModel, simulate


def normal_table(seed, rows, inputs, log_odds):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, inputs))
    risks = expit(log_odds(X))
    return X, (rng.random(rows) < risks).astype(int), risks


@parametrize_with_checks([RiskModel()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_contributions_sum_to_the_log_odds():
    demo = simulate()
    X = demo.table[demo.inputs].to_pandas().set_axis(np.arange(232) * 3)
    X.iloc[::9, 0] = np.nan
    model = RiskModel(demo.factors, demo.directions).fit(X, demo.table["terminated"])
    parts = model.contributions(X)
    assert model.interactions_
    assert list(parts) == ["baseline", *demo.factors, *(" × ".join(pair) for pair in model.interactions_)]
    assert parts.index.equals(X.index)
    np.testing.assert_allclose(parts.sum(axis=1), logit(model.predict_proba(X)[:, 1]), atol=1e-9)
    np.testing.assert_allclose(parts[list(demo.factors)][:148].mean(), 0, atol=1e-9)
    np.testing.assert_allclose(
        parts[list(demo.factors)][:148].std(ddof=0), [factor.spread for factor in model.card_.factors]
    )


def test_pandas_polars_and_numpy_agree():
    X, y, _ = normal_table(0, 90, 3, lambda X: X[:, 0])
    columns = {"a": X[:, 0], "b": X[:, 1], "c": np.where(X[:, 2] > 0, "up", "down")}
    tables = pd.DataFrame(columns), pl.DataFrame(columns), pd.DataFrame(columns).to_numpy()
    risks = [RiskModel().fit(table, y).predict_proba(table) for table in tables]
    np.testing.assert_allclose(risks[1:], [risks[0], risks[0]], atol=1e-12)
    assert isinstance(RiskModel().fit(tables[1], y).contributions(tables[1]), pl.DataFrame)


@pytest.mark.parametrize("rows", [1500, 12_000])
def test_recovers_a_curve_a_product_and_no_more(rows):
    X, y, truth = normal_table(1, rows, 5, lambda X: np.abs(X[:, 0]) * 1.5 - 1 + X[:, 1] * X[:, 2] + X[:, 3])
    model = RiskModel().fit(X, y)
    assert model.interactions_ == [("x1", "x2")]
    assert np.abs(model.predict_proba(X)[:, 1] - truth).mean() < 0.04
    assert [factor.has_evidence for factor in model.card_.factors][::3] == [True, True]
    assert RiskModel(interactions=False).fit(X, y).interactions_ == []


def test_additive_samples_seldom_report_a_product():
    weights = np.linspace(-0.8, 0.8, 18)
    fits = [RiskModel().fit(*normal_table(seed, 148, 18, lambda X: X @ weights)[:2]) for seed in range(40)]
    assert sum(bool(model.interactions_) for model in fits) <= 4


def test_intervals_hold_the_true_risk():
    held = []
    for seed in range(25):
        X, y, truth = normal_table(seed, 448, 6, lambda X: X @ [1, -0.7, 0.4, 0.2, 0, 0])
        low, high = RiskModel().fit(X[:148], y[:148]).predict_interval(X[148:]).T
        held.append(((low <= truth[148:]) & (truth[148:] <= high)).mean())
    assert 0.8 <= np.mean(held) <= 0.97


def test_blanks_and_levels_are_learnt_and_a_new_level_is_average():
    rng = np.random.default_rng(2)
    plan, blank = rng.choice(["a", "b", "c"], 900), rng.random(900) < 0.3
    y = rng.random(900) < expit(2 * blank + 1.5 * (plan == "c") - 1.2)
    X = pd.DataFrame({"debt": np.where(blank, np.nan, rng.normal(size=900)), "plan": plan})
    new = pd.DataFrame({"debt": [0, np.nan, 0, 0], "plan": ["a", "a", " C", "z"]})
    parts = RiskModel().fit(X, y).contributions(new)
    assert parts.debt[1] - parts.debt[0] == pytest.approx(2, abs=0.45)
    assert parts.plan[2] - parts.plan[0] == pytest.approx(1.5, abs=0.45)
    assert parts.plan[3] == 0


def test_a_column_that_is_nearly_all_zero_still_counts():
    rng = np.random.default_rng(3)
    gain = np.where(rng.random(3000) < 0.01, rng.lognormal(8, 1, 3000), 0.0)
    y = rng.random(3000) < np.where(gain > 0, 0.9, 0.1)
    for x in (gain, -gain):
        risks = RiskModel().fit(x[:, None], y).predict_proba(x[:, None])[:, 1]
        assert risks[gain > 0].mean() > 0.7 > 0.13 > risks[gain == 0].mean()


def test_an_input_in_two_factors_is_split_between_them():
    X, y, _ = normal_table(4, 120, 2, lambda X: X[:, 0])
    model = RiskModel({"one": ["x0"], "two": ["x0"]}).fit(X, y)
    parts, plain = model.contributions(X), RiskModel().fit(X, y)
    np.testing.assert_allclose(parts["one"] * 2, plain.contributions(X)["x0"])
    np.testing.assert_allclose(model.predict_interval(X), plain.predict_interval(X))


def test_base_rate_shifts_the_log_odds():
    X, y, _ = normal_table(5, 148, 3, lambda X: X[:, 0])
    plain, corrected = (RiskModel(base_rate=rate).fit(X, y).predict_proba(X)[:, 1] for rate in (None, 0.05))
    np.testing.assert_allclose(logit(corrected) - logit(plain), logit(0.05) - logit(y.mean()))


def test_repeated_clients_do_not_make_the_model_overconfident():
    losses = np.zeros(2)
    for seed in range(6):
        X, y, _ = normal_table(seed, 1040, 8, lambda X: 0.8 * X[:, 0])
        ids = np.repeat(np.arange(40), 8)
        for k, given in enumerate((ids, None)):
            losses[k] += log_loss(y[40:], RiskModel().fit(X[ids], y[ids], ids=given).predict_proba(X[40:]))
    assert losses[0] < 0.8 * losses[1]


def test_with_no_usable_input_the_risk_is_the_share_of_events():
    model = RiskModel().fit(np.ones((8, 2)), [1, 0, 0, 0] * 2)
    np.testing.assert_allclose(model.predict_proba(np.zeros((1, 2))), [[0.75, 0.25]])


def test_cards_need_to_know_the_event():
    X, y, _ = normal_table(6, 80, 2, lambda X: 2 * X[:, 0])
    labels = np.where(y, "lost", "retained")
    with pytest.raises(RiskcardError, match="'lost' or 'retained'"):
        RiskModel().fit(X, labels).contributions(X)
    with pytest.raises(RiskcardError, match="event="):
        RiskModel(directions={"x0": "+"}).fit(X, labels)
    lost = RiskModel(event="lost").fit(X, labels)
    np.testing.assert_allclose(lost.predict_proba(X)[:, 0], RiskModel().fit(X, y).predict_proba(X)[:, 1])


@pytest.mark.parametrize("kind", [RiskModel, Logistic])
def test_a_blank_that_training_never_had_widens_the_interval_by_what_it_hides(kind):
    X, y, _ = normal_table(7, 3000, 3, lambda X: 1.5 * X[:, 0] + X[:, 1])
    model, new = kind().fit(X, y), normal_table(8, 4000, 3, lambda X: X[:, 0])[0]
    low, high = model.predict_interval(np.where([True, True, False], np.nan, new)).T
    full = model.predict_proba(new)[:, 1]
    assert np.mean((low <= full) & (full <= high)) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("kind", [RiskModel, Logistic])
def test_noise_seldom_has_evidence_and_a_factors_interval_holds_its_effect(kind):
    samples = (normal_table(seed, 148, 10, lambda X: X[:, 0] + 0.5 * X[:, 1]) for seed in range(40))
    factors = [kind().fit(X, y).card_.factors for X, y, _ in samples]
    assert np.mean([factor.has_evidence for own in factors for factor in own[2:]]) < 0.1
    effects = [1, 0.5] + [0] * 8
    held = [
        f.interval[0] < effect < f.interval[1]
        for own in factors
        for f, effect in zip(own, effects, strict=True)
    ]
    assert 0.85 < np.mean(held) < 0.98
