"""Each stage of RiskModel alone, against the value that docs/method.md gives it by other means."""

from dataclasses import fields, replace
from itertools import product

import numpy as np
import pytest
from risk_samples import FACTORS, fingerprint, mixed, samples
from scipy.integrate import quad
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import norm

from riskcard import Riskier, RiskModel
from riskcard.core.training import Training
from riskcard.methods.risk import allowances
from riskcard.methods.risk.basis import CURVE
from riskcard.methods.risk.directions import nearest_allowed
from riskcard.methods.risk.evidence import claim_evidence
from riskcard.methods.risk.fitting import set_up
from riskcard.methods.risk.interactions import best_products, log_bayes_factor
from riskcard.methods.risk.posterior import first_fit, refine
from riskcard.methods.risk.prior import hyperprior
from riskcard.methods.risk.repeats import discounted_weights
from riskcard.methods.risk.settings import Settings
from riskcard.methods.risk.sites import variance_evidence, variance_posterior
from riskcard.methods.risk.statements import mixture
from riskcard.schema.frame import as_frame
from riskcard.schema.knowledge import Clients
from riskcard.schema.learn import learn_schema

SETTINGS = Settings()


def stages(X, y, signs=None):
    frame, weights, rows = as_frame(X), np.ones(len(y)), np.arange(len(y))
    schema = learn_schema(frame, weights)[0]
    data = Training(schema, schema.encode(frame), y, weights, 2, 1, None, frame, Clients(rows), rows)
    return set_up(data, np.zeros(len(schema.columns)) if signs is None else np.array(signs, float), SETTINGS)


def test_basis_columns_average_zero_and_curves_are_orthogonal_to_their_line():
    basis, gram, _, outcomes = stages(*mixed(0, 148))
    np.testing.assert_allclose(outcomes.design.values[:, 1:].mean(axis=0), 0, atol=1e-12)
    for j, line in zip(basis.scales.inputs, basis.lines, strict=True):
        own = [line, *np.flatnonzero((basis.owner == j) & (basis.kind == CURVE))]
        block = gram[np.ix_(own, own)]
        np.testing.assert_allclose(block, np.diag(block.diagonal()), atol=1e-12)
    assert gram[basis.lines[0], basis.lines[0]] == pytest.approx(1)


def test_a_spike_cannot_take_all_the_knots():
    x = np.append(np.zeros(180), np.arange(1.0, 21))
    scales = stages(x[:, None], np.arange(200) % 2)[0].scales
    assert scales.counts[0] >= 5 and scales.knots[0, 0] == 0


def test_the_prior_favours_correlated_inputs_and_many_values():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 4000))
    basis, _, prior, _ = stages(
        np.column_stack([a, 0.8 * a + 0.6 * b, c, rng.random(4000) < 0.5]), (c > 0) * 1
    )
    offsets = np.log(prior.units[basis.lines - 1]) - (-1.5 - 0.7 * np.log(4 / 2))
    np.testing.assert_allclose(offsets, [0.9 * np.log(1.64), 0.9 * np.log(1.64), 0, -1.2], atol=0.02)


def test_shared_effects_follow_correlations_tails_and_directions():
    pairs = np.random.default_rng(1).normal(size=(3, 2000))
    a, b, c = np.hstack([pairs, pairs * [[-1], [-1], [1]]])  # so that c is uncorrelated with both
    basis, _, prior, _ = stages(np.column_stack([a, 0.8 * a + 0.6 * b, -np.exp(c)]), (c > 0) * 1, [1, 0, -1])
    axis, second, tails, directions = prior.loadings[basis.lines].T
    np.testing.assert_allclose(np.abs(axis), [0.3**0.5, 0.3**0.5, 0], atol=0.03)
    np.testing.assert_allclose(tails, [0, 0, -1], atol=0.1)
    assert not second.any() and directions.tolist() == [1, 0, -1]


@pytest.mark.parametrize("sign", [0.0, 1.0, -1.0])
def test_the_evidence_for_a_variance_is_its_integral(sign):
    s, q, v = 7.0, 2.5, 0.4
    low, high = (-np.inf if sign <= 0 else 0), (np.inf if sign >= 0 else 0)

    def moment(k):
        return quad(lambda b: b**k * np.exp(q * b - s * b * b / 2) * norm.pdf(b, 0, v**0.5), low, high)[0]

    found = variance_evidence(*np.array([[s], [q], [v], [sign]]), np.zeros(1, np.int64), np.ones(1), 1)
    mean = moment(1) / moment(0)
    expected = np.log(moment(0) * (1 + abs(sign))), mean, moment(2) / moment(0) - mean**2
    assert [part.item() for part in found] == pytest.approx(expected)


def test_the_posterior_over_variances_is_the_full_sum():
    evidence, grid = np.random.default_rng(2).normal(size=(4, 12)), np.arange(-7.0, 5.0)

    def normal(mean, sd):
        density = norm.pdf(grid, np.asarray(mean)[..., None], sd)
        return density / density.sum(axis=-1, keepdims=True)

    joint = np.zeros((12,) * 4)
    for i, even, size in product(range(-2, 3), (0, 1), (-3.1, -1.5)):
        lines = normal(0.8 * i + 1.1, 0.6) if even else normal(0.8 * i, 1.9)
        group = lines[:, None] * normal((size + 1.2 * grid).clip(-7, 4), 0.7)
        joint += np.exp(-(i**2) / 2 - 0.5 * even) * np.multiply.outer(group, group)
    joint *= np.einsum("a,b,c,d->abcd", *np.exp(evidence))
    expected = [np.einsum(f"abcd->{axis}", joint / joint.sum()) for axis in "abcd"]
    variance_posterior(evidence, hyperprior(SETTINGS))
    np.testing.assert_allclose(evidence / evidence.sum(axis=1, keepdims=True), expected, atol=1e-9)


def test_rounds_end_at_the_mode_and_free_only_the_input_that_matters():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(400, 6))
    y = (rng.random(400) < expit(2 * X[:, 0])).astype(int)
    basis, _, prior, outcomes = stages(X, y)
    fit = refine(outcomes, prior, first_fit(outcomes, prior), SETTINGS.rounds)
    score = (y - expit(outcomes.design.values @ fit.mean)) @ outcomes.design.values
    np.testing.assert_allclose(score, fit.site_precision * fit.mean - fit.site_natural_mean, atol=0.01)
    strong, *idle = 1 / fit.site_precision[basis.lines]
    assert strong > 1 > 0.1 > max(idle)


def test_clients_who_always_repeat_their_outcome_count_about_once():
    clients = np.arange(400) // 4
    weights = discounted_weights(clients, clients % 2 - 0.5, np.ones(400), SETTINGS)
    np.testing.assert_allclose(weights, 1 / (1 + 3 * (1 - (2 / 1200) ** 0.5)))


def test_clients_whose_rows_are_independent_keep_their_weight():
    events = np.tile([0.0, 1.0], 50)
    weights = discounted_weights(np.arange(100) // 2, events - 0.5, np.ones(100), SETTINGS)
    np.testing.assert_array_equal(weights, 1.0)


def test_a_products_bayes_factor_is_its_integral():
    exact = quad(lambda d: np.exp(6 * d - 20 * d * d / 2) * norm.pdf(d, 0, 0.5**0.5), -np.inf, np.inf)[0]
    assert log_bayes_factor(np.array(6.0), np.array(20.0), 0.5) == pytest.approx(np.log(exact))


def test_the_allowance_for_omitted_products_grows_with_their_evidence():
    found = []
    for weight in (0.0, 0.35):
        rng = np.random.default_rng(4)
        X = rng.normal(size=(150, 8))
        y = (rng.random(150) < expit(X[:, 0] + weight * (X[:, 1:4] * X[:, 4:7]).sum(axis=1))).astype(int)
        basis, _, prior, outcomes = stages(X, y)
        best = best_products(basis, prior, outcomes, refine(outcomes, prior, first_fit(outcomes, prior), 4))
        found.append(allowances.omitted_products(best, SETTINGS))
        assert not best.pairs
    assert 0 < 2 * found[0] < found[1]


def test_with_endless_rows_an_interval_is_the_allowance_for_misfit():
    X, y = mixed(5, 300)
    X = X[["plan", "renewed"]]  # endless copies of rows that all differ could be separated
    model = RiskModel(interactions=False).fit(X, y, sample_weight=np.full(300, 1e7))
    low, high = logit(model.predict_interval(X[:3]).T)
    np.testing.assert_allclose((high - low) / 2, 1.6449 * (0.005 * model.log_odds(X).var()) ** 0.5, rtol=1e-3)


def test_one_claims_probability_is_its_integral():
    exact = quad(lambda x: (0.1 + 0.8 * norm.cdf(x / 0.5)) * norm.pdf(x, 0.3, 1.2), -np.inf, np.inf)[0]
    assert claim_evidence(np.array([0.3]), np.array([[1.2]]), np.array([0.25]), 0.1) == pytest.approx(
        np.log(exact)
    )


def test_the_mixture_has_the_moments_of_its_draws():
    rng, means = np.random.default_rng(5), np.array([[0.0, 1.0], [2.0, -1.0]])
    which = (rng.random(400_000) < 0.3).astype(int)
    draws = means[which] + rng.normal(size=(400_000, 2)) * (1 + which[:, None])
    mean, covariance = mixture([(means[0], np.eye(2)), (means[1], 4 * np.eye(2))], [0.7, 0.3])
    np.testing.assert_allclose(mean, draws.mean(axis=0), atol=0.01)
    np.testing.assert_allclose(covariance, np.cov(draws.T), atol=0.03)


def test_opposite_statements_give_one_trust_in_either_order():
    X, y = mixed(0, 148)
    statements = [Riskier("money", 3, 8), Riskier("money", 8, 3), Riskier("money", 3, 20)]
    trusts = [RiskModel(FACTORS, knowledge=statements[::way]).fit(X, y).findings_.trust for way in (1, -1)]
    assert trusts[0] == pytest.approx(trusts[1], abs=1e-12)


def test_clients_tied_by_a_direction_dispute_nothing():
    X, y = mixed(0, 148)
    coarse = X[["debt"]] > 0  # no part of so coarse a table can fall, so the direction flattens it all
    statements = [Riskier("debt", k, k + 1) for k in range(20)]
    model = RiskModel(directions={"debt": "-"}, knowledge=statements).fit(coarse, y, np.full(148, 20))
    assert model.card_.factors[0].spread < 1e-12
    assert all(item.agreed for item in model.findings_.statements)


def test_directions_take_the_most_probable_allowed_point():
    rng = np.random.default_rng(6)
    mean, root, rows = rng.normal(size=4), rng.normal(size=(6, 4)), rng.normal(size=(3, 4))
    precision = np.linalg.inv(root.T @ root)
    best = minimize(
        lambda b: (b - mean) @ precision @ (b - mean),
        mean,
        constraints={"type": "ineq", "fun": rows.dot},
        tol=1e-12,
    )
    assert (rows @ mean < 0).any()
    np.testing.assert_allclose(nearest_allowed(mean, root.T @ root, rows, mean), best.x, atol=1e-5)


# These choose among a few outcomes, or serve only `ask`, so that halving one need not show in a fit.
_NOT_CONTINUOUS = {
    "decisive_gain",
    "shortlist",
    "most_products",
    "look_past",
    "least_visible",
    "least_density",
}
_NOT_CONTINUOUS |= {"rows_per_column", "answer_error_rate", "repeat_worth", "opposed_z"}
# Limits and thresholds of the searches for steps and pairs.
_NOT_CONTINUOUS |= {
    "fine_columns",
    "negligible",
    "negligible_from",
    "step_again",
    "pair_inputs",
    "pair_levels",
}
_NOT_CONTINUOUS |= {
    "least_gain",
    "rough_visible",
    "rough_gain_share",
    "log_odds_per_log_rows",
    "least_pair_spread",
}


@pytest.mark.parametrize(
    "name", [field.name for field in fields(Settings) if field.name not in _NOT_CONTINUOUS]
)
def test_every_constant_reaches_a_pinned_fit(name, monkeypatch, pinned):
    value = getattr(SETTINGS, name)
    halved = (
        (type(value[0])(value[0] / 2), *value[1:]) if isinstance(value, tuple) else type(value)(value / 2)
    )
    monkeypatch.setattr(RiskModel, "_settings", replace(SETTINGS, **{name: halved}))
    assert any(fingerprint(sample) != before for sample, before in pinned)


@pytest.fixture(scope="module")
def pinned():
    return [(sample, fingerprint(sample)) for sample in samples().values()]
