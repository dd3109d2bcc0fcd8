"""Steps and pairs: they find what is there, add little else, and keep every promise of the card."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from risk_samples import sharp
from scipy.interpolate import RegularGridInterpolator
from scipy.special import expit
from scipy.stats import multivariate_normal

from riskcard import RiskModel
from riskcard.core.wording import describe_product
from riskcard.methods.risk.pair_prior import PairPrior

X, Y = sharp(9, 700)


@cache
def fitted():
    return RiskModel().fit(X, Y)


def pair_of(model, *names):
    return model.card_.products[model.interactions_.index(names)]


def thresholds(seed, rows, inputs=8):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, inputs))
    risks = expit(2.0 * (x[:, 0] > 0.5) - 1.5 * (x[:, 1] > -0.3) + 0.6 * x[:, 2] - 0.4 * x[:, 3])
    return x, (rng.random(rows) < risks).astype(int), risks


@pytest.mark.parametrize("rows", [300, 5_000])
def test_a_cut_off_becomes_a_steep_ramp_in_its_place(rows):
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=(rows, 3))
    model = RiskModel().fit(x, rng.random(rows) < np.where(x[:, 0] > 2, 0.95, 0.03))
    probe = np.ones((4, 3))
    probe[:, 0] = 0.5, 1.8, 2.2, 6
    assert_allclose(model.predict_proba(probe)[:, 1], [0.03, 0.03, 0.95, 0.95], atol=0.08)
    assert np.isin(model.card_.terms[0].table.knots, x[:, 0]).all()


def test_one_input_may_have_several_steps():
    rng = np.random.default_rng(1)
    x = rng.random((3_000, 1))
    model = RiskModel().fit(x, rng.random(3_000) < np.where((x[:, 0] > 0.3) & (x[:, 0] < 0.6), 0.9, 0.1))
    risks = model.predict_proba([[0.29], [0.31], [0.59], [0.61]])[:, 1]
    assert_allclose(risks, [0.1, 0.9, 0.9, 0.1], atol=0.06)


def test_with_thresholds_in_the_truth_intervals_hold_it_and_pairs_are_rare():
    held, paired = [], 0
    for seed in range(40):
        x, y, risks = thresholds(seed, 548)
        model = RiskModel().fit(x[:148], y[:148])
        low, high = model.predict_interval(x[148:]).T
        held.append(np.mean((low <= risks[148:]) & (risks[148:] <= high)))
        paired += bool(model.interactions_)
    assert 0.85 <= np.mean(held) <= 0.96 and paired <= 4


def test_a_corner_and_a_bend_by_level_are_the_largest_pairs():
    spreads = dict(zip(fitted().interactions_, (p.left.spread for p in fitted().card_.products), strict=True))
    assert set(sorted(spreads, key=spreads.get)[-2:]) == {("income", "debt"), ("plan", "age")}
    new, truth = sharp(10, 5_000)
    plain = RiskModel(interactions=False).fit(X, Y)
    losses = [-np.log(m.predict_proba(new)[np.arange(5_000), truth]).mean() for m in (fitted(), plain)]
    assert not plain.interactions_ and losses[0] < losses[1] - 0.01


def test_an_inputs_own_table_is_its_average_effect():
    model, usual = fitted(), fitted().log_odds(X.assign(debt=0.0)).mean()
    own = model.contributions(X[:3].assign(debt=[0.0, -1.0, 1.5]))["debt"].to_numpy()
    averages = [model.log_odds(X.assign(debt=value)).mean() - usual for value in (-1.0, 1.5)]
    assert_allclose(averages, own[1:] - own[0], atol=1e-9)


def test_a_pair_is_read_between_its_rows_and_columns():
    pair, rng = pair_of(fitted(), "income", "debt"), np.random.default_rng(2)
    knots, (x, z) = (pair.left.knots, pair.right.knots), rng.normal(0, 3, (2, 200))
    inside = np.column_stack([x.clip(*knots[0][[0, -1]]), z.clip(*knots[1][[0, -1]])])
    assert_allclose(pair.at(x, z), RegularGridInterpolator(knots, pair.values[:-1, :-1])(inside), atol=1e-12)


def test_a_pairs_layers_sum_to_it_for_blanks_and_new_levels_too():
    model, odd = fitted(), X[:60].assign(plan=["new", None, "basic"] * 20, age=[np.nan, 30, 70, 1e9] * 15)
    matrix = model.fitted_.encode(odd)
    for pair, scores in zip(model.card_.products, model.card_.product_scores(matrix).T, strict=True):
        assert_allclose(sum(layer.weight * layer.shape(matrix) for layer in pair.layers), scores, atol=1e-11)
    assert not model.contributions(odd)["plan × age"][::3].any()


def test_a_new_level_adds_the_pairs_variance_over_the_levels():
    model, pair = fitted(), pair_of(fitted(), "plan", "age")
    age = pair.right.knots[2]
    over_plans = model.contributions(X.assign(age=age))["plan × age"]
    assert pair.ignorance(model.fitted_.encode(X[:1].assign(plan="new", age=age))) == pytest.approx(
        over_plans.var(ddof=0)
    )


@pytest.mark.parametrize("change", ["rows", "columns", "units", "sign", "names", "weights"])
def test_the_fit_does_not_depend_on_how_the_table_is_written(change):
    rows, twice = np.random.default_rng(3).permutation(len(Y)), np.r_[np.arange(len(Y)), np.arange(90)]
    written = {
        "columns": X[X.columns[::-1]],
        "units": X.assign(rating=X.rating * 1e6 + 3, debt=X.debt / 7),
        "sign": X.assign(rating=-X.rating, debt=-X.debt),
        "names": X.assign(plan=X.plan.str[::-1]),
    }.get(change, X)
    expected = RiskModel().fit(X.iloc[twice], Y[twice]) if change == "weights" else fitted()
    weights = np.bincount(twice) if change == "weights" else np.ones(len(Y))
    order = rows if change == "rows" else np.arange(len(Y))
    model = RiskModel().fit(written.iloc[order], Y[order], sample_weight=weights[order])
    assert_allclose(model.predict_interval(written), expected.predict_interval(X), atol=1e-6)


def test_directions_hold_for_every_client_through_steps_and_pairs():
    directions = {"debt": "+", "income": "+", "rating": "+", "age": "-"}  # the data oppose two of them
    model, rng = RiskModel(directions=directions).fit(X, Y), np.random.default_rng(4)
    assert len(model.interactions_) > 2
    clients = pd.DataFrame({name: rng.choice(X[name], 3_000) for name in X})
    clients = clients.mask(rng.random(clients.shape) < 0.1)
    for name, sign in directions.items():
        low, high = np.sort(rng.choice(X[name].dropna(), (2, 3_000)), axis=0)
        rise = model.log_odds(clients.assign(**{name: high})) - model.log_odds(clients.assign(**{name: low}))
        assert (rise * (1 if sign == "+" else -1)).min() > -1e-9


def test_the_kinds_odds_and_mean_variances_are_the_full_sums():
    rng = np.random.default_rng(5)
    variances, information = rng.random((2, 2)) * [1, 4], rng.uniform(1, 9, (2, 3))
    scores, kinds, log_odds = rng.normal(0, 3, (2, 3)), rng.dirichlet(np.ones(3), 2), np.array([-1.0, 0.5])
    grid = np.column_stack([variances, [0, 0]])
    densities = np.array(
        [
            [multivariate_normal(cov=np.diag(i + v * i * i)).pdf(s) for v in row]
            for row, s, i in zip(grid, scores, information, strict=True)
        ]
    )
    first, second = densities / densities[:, -1:]
    joint = np.einsum("c,ca,a,cb,b->cab", np.exp(log_odds), kinds, first, kinds, second)
    means, found = PairPrior(variances, kinds, log_odds).posterior(scores, information)
    assert_allclose(found, np.log(joint.sum(axis=(1, 2))))
    shrunk = grid[0, :, None] / (1 + grid[0, :, None] * information[0])
    assert_allclose(means[0], joint.sum(axis=(0, 2)) @ shrunk / joint.sum())


@pytest.mark.parametrize(
    ("effect", "sentence"),
    [
        (lambda a, b: 2 * a * (b > 0), "a matters more where b is high"),
        (lambda a, b: 3 * a * (np.abs(b) > 0.8), "a matters more where b is high or low"),
        (lambda a, b: 3 * a * (np.abs(b) < 0.5), "a matters more where b is near "),
        (lambda a, b: 4.0 * (np.abs(a) < 0.5) * b, "b matters more where a is near "),
        (
            lambda a, b: a + b + 3 * np.cos(2 * a) * np.cos(2 * b) - 0.4 * (np.cos(2 * a) + np.cos(2 * b)),
            "there is extra risk where a is ",
        ),
    ],
)
def test_a_pair_is_told_in_a_sentence(effect, sentence):
    rng = np.random.default_rng(6)
    table = pd.DataFrame(rng.normal(size=(3_000, 2)), columns=["a", "b"])
    model = RiskModel().fit(table, rng.random(3_000) < expit(effect(table.a, table.b)))
    assert describe_product(model.card_, model.card_.products[0], model.fitted_.schema).startswith(sentence)


@pytest.mark.parametrize("field", ["values", "basis", "right"])
def test_a_damaged_pair_is_refused(field):
    pair = pair_of(fitted(), "income", "debt")
    damaged = replace(pair, **{field: pair.left if field == "right" else getattr(pair, field)[:-1]})
    with pytest.raises(ValueError, match="a pair"):
        damaged.check(fitted().fitted_.schema)


def test_text_with_very_many_levels_is_in_no_pair():
    rng = np.random.default_rng(7)
    for levels, found in ((30, [("branch", "x")]), (31, [])):
        branch, x = rng.integers(levels, size=3_000), rng.normal(size=3_000)
        table = pd.DataFrame({"branch": [f"b{k}" for k in branch], "x": x})
        assert RiskModel().fit(table, rng.random(3_000) < expit(3 * x * (branch % 2))).interactions_ == found


def test_a_pair_that_directions_forbid_leaves_the_card():
    rng = np.random.default_rng(8)
    x = rng.integers(2, size=(2_000, 2))
    y = rng.random(2_000) < expit(-x[:, 0] - x[:, 1] - 2 * x[:, 0] * x[:, 1] + 1)
    assert RiskModel().fit(x, y).interactions_
    assert not RiskModel(directions={"x0": "+", "x1": "+"}).fit(x, y).interactions_


def test_a_wavy_pair_is_told_by_each_of_its_peaks():
    rng = np.random.default_rng(0)
    hour, working = rng.integers(24, size=4000), rng.random(4000) < 0.5
    rush = np.exp(-((hour - 7) ** 2) / 4) + np.exp(-((hour - 17) ** 2) / 4)
    X = pd.DataFrame({"hour": hour, "day": np.where(working, "working", "free")})
    model = RiskModel().fit(
        X, 5 * rush * working + 4 * (abs(hour - 12) < 6) - 4 + rng.logistic(size=4000) > 0
    )
    sentence = describe_product(model.card_, model.card_.products[0], model.fitted_.schema)
    assert re.search("hour is near 1[678] or near [678]", sentence) and "day is 'working'" in sentence
