import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from riskcard import Riskier, RiskModel
from riskcard.methods.risk import long_tables
from riskcard.methods.risk.design import WideDesign
from riskcard.numerics.long_newton import LongProblem, cross
from riskcard.numerics.newton import likelihood, newton
from riskcard.numerics.threads import thread_limit


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("lowest", [0.0, -1.0])
def test_cross_is_the_weighted_product_with_any_threads(dtype, lowest):
    rng = np.random.default_rng(0)
    design, weights = rng.normal(size=(20_001, 40)).astype(dtype), rng.uniform(lowest, 1, 20_001)
    with thread_limit(1):
        found = cross(design, weights)
    np.testing.assert_allclose(found, (design.T * weights) @ design, atol=2e4 * np.finfo(dtype).eps * 10)
    with thread_limit(2):
        np.testing.assert_array_equal(found, cross(design, weights))


@pytest.mark.parametrize("stride", [1, 10])
@pytest.mark.parametrize("start", [0.0, 0.1])
def test_the_climb_ends_where_plain_newton_does(stride, start):
    rng = np.random.default_rng(1)
    design = np.column_stack([np.ones(6_000), rng.normal(size=(6_000, 4)), np.arange(6_000) % 199 == 1])
    events = (rng.random(6_000) < expit(design @ [-1, 1, -1, 0.5, 0, 1])).astype(float)
    problem = (design, events, rng.uniform(0.5, 2, 6_000), np.eye(6), np.full(6, 0.3))
    top = LongProblem(*problem[3:], *problem[:3]).maximise(stride, 1e-9, np.full(6, start))
    coef, lower, _ = newton(*problem, np.zeros(6), 1e-12, 50)
    np.testing.assert_allclose(top.coef, coef, atol=1e-6)
    np.testing.assert_allclose(top.lower, lower, atol=1e-3)
    assert top.log_likelihood == pytest.approx(likelihood(*problem[:3], coef)[0])


def long_table(rows, case):
    rng, row = np.random.default_rng(2), np.arange(rows)
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    X["kind"] = np.where(row % (rows // 7) == 1, "rare", np.where(row % 2, "odd", "even"))
    X["flag"] = (row % 2 == 1) & (row < 60)
    y = {
        "rare levels": (rng.random(rows) < expit(X.a - X.b)) | (X.kind == "rare") | X.flag,
        "rare events": rng.random(rows) < 12 * np.exp(X.a) / rows,
        "separation": X.a > 0,
        "clients": rng.random(rows) < expit(X.a * X.b + rng.normal(size=rows // 4).repeat(4)),
    }[case]
    return X, y.to_numpy(), row // 4 if case == "clients" else row


@pytest.mark.parametrize("rows", [4_000, 80_000])
@pytest.mark.parametrize("case", ["rare levels", "rare events", "separation", "clients"])
def test_shortcuts_and_row_order_hardly_change_a_long_fit(rows, case, monkeypatch):
    X, y, ids = long_table(rows, case)

    def fit(order):
        knowledge = [Riskier("a", i, i + 1) for i in range(10)] if case == "clients" else None
        model = RiskModel(knowledge=knowledge).fit(X.iloc[order], y[order], ids=ids[order])
        return model.predict_proba(X), [factor.spread for factor in model.card_.factors]

    quick, shuffled = fit(np.arange(rows)), fit(np.random.default_rng(3).permutation(rows))
    monkeypatch.setattr(long_tables, "_QUADRATIC_REACH", 0.0)
    monkeypatch.setattr(long_tables, "_SINGLE_PRECISION_CELLS", np.inf)
    plain = fit(np.arange(rows))
    for found, reordered, exact in zip(quick, shuffled, plain, strict=True):
        np.testing.assert_allclose(found, reordered, atol=1e-3 if rows > 4_000 else 1e-9)
        np.testing.assert_allclose(found, exact, atol=0.01, rtol=0.005)


def test_a_wide_design_acts_as_if_it_were_written_out():
    rng, shares = np.random.default_rng(4), [np.array([0.2, 0.3, 0.5]), np.full(4, 0.25)]
    values, weights = rng.normal(size=(50, 4)), rng.random(50)
    codes = np.where(rng.random((50, 2)) < 0.1, np.nan, rng.integers(0, [3, 4], (50, 2)))
    first, second = (
        (x[:, None] == np.arange(len(own))) - np.outer(x >= 0, own)
        for x, own in zip(codes.T, shares, strict=True)
    )
    whole = np.column_stack([values[:, :2], first, values[:, 2], second, values[:, 3]])
    design = WideDesign.of(values, codes, shares, np.array([2, 3, 4, 6, 7, 8, 9]))
    added, before = rng.normal(size=(50, 3)), np.array([2, 5, 10])
    design = design.with_columns(added, before).with_columns(added[:, :1])
    whole, coef = np.column_stack([np.insert(whole, before, added, axis=1), added[:, 0]]), rng.normal(size=15)
    np.testing.assert_allclose(design.times(coef), whole @ coef)
    np.testing.assert_allclose(design.sums(weights), weights @ whole)
    np.testing.assert_allclose(design.sums(added[5:30].T, slice(5, 30)), added[5:30].T @ whole[5:30])
    np.testing.assert_allclose(design.cross(weights), whole.T * weights @ whole)
    np.testing.assert_array_equal(design.take(np.array([1, 2, 6, 14])), whole[:, [1, 2, 6, 14]])


@pytest.mark.parametrize("timed", [False, True])
def test_a_wide_category_gives_the_risks_of_its_written_columns(timed, monkeypatch):
    rng, rows = np.random.default_rng(5), 3_000
    X, level = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc")), rng.zipf(1.3, rows) % 130
    X.insert(1, "place", pd.Series(level).map("p{}".format).mask(rng.random(rows) < 0.05))
    log_odds = X.a * X.b + 1.5 * (X.c > 0.5) + rng.normal(size=130)[level]
    time, end = np.exp(rng.logistic(size=rows) - log_odds), rng.exponential(3, rows) if timed else 1.0
    given = {"y": time < end, "time": np.minimum(time, end) if timed else None}
    quick = RiskModel().fit(X, **given).predict_interval(X)
    monkeypatch.setattr(long_tables, "_WIDE_LEVELS", 1_000)
    monkeypatch.setattr(long_tables, "_QUADRATIC_REACH", 0.0)
    np.testing.assert_allclose(quick, RiskModel().fit(X, **given).predict_interval(X), atol=0.01)


def test_follow_up_by_row_ends_where_the_written_terms_do(monkeypatch):
    X, y, _ = long_table(4_000, "clients")
    time = np.random.default_rng(6).exponential(np.exp(-X.c))
    quick = RiskModel().fit(X, y, time=time).predict_interval(X)
    monkeypatch.setattr(long_tables.LongLikelihood, "_is_plain", True)
    monkeypatch.setattr(long_tables.LongLikelihood, "_climb", lambda *_: None)
    np.testing.assert_allclose(quick, RiskModel().fit(X, y, time=time).predict_interval(X), atol=1e-6)


def test_single_precision_hardly_changes_a_fit_to_follow_up_times(monkeypatch):
    X, y, _ = long_table(4_000, "rare levels")
    time = np.random.default_rng(7).exponential(np.exp(-X.c))
    exact = RiskModel().fit(X, y, time=time).predict_interval(X)
    monkeypatch.setattr(long_tables, "_SINGLE_PRECISION_CELLS", 0)
    single = RiskModel().fit(X, y, time=time).predict_interval(X)
    assert 0 < np.abs(single - exact).max() < 0.01
