import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import norm

from riskcard import Factor, KnownLevel, KnownValue, RiskcardError, Riskier, RiskModel
from riskcard.methods.risk.evidence import claim_evidence, claim_sites
from riskcard.methods.risk.questions import best_question
from riskcard.methods.risk.sites import variance_evidence

FACTORS = {"money": ["x0", "x1", "x2", "x3"], "mood": ["x4", "x5", "x6"]}
WEIGHTS = np.array([0.7, -0.5, 0.4, 0.0, 0.6, -0.4, 0.3])


def portfolio(seed, rows=60):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 7))
    scores = {"money": X[:, :4] @ WEIGHTS[:4], "mood": X[:, 4:] @ WEIGHTS[4:]}
    return X, (rng.random(rows) < expit(X @ WEIGHTS)).astype(int), scores


def comparisons(seed, scores, backwards, count=40):
    rng, found = np.random.default_rng(seed + 100), []
    for factor in rng.choice(list(scores), count).tolist():
        a, b = rng.choice(len(scores[factor]), 2, replace=False).tolist()
        right = (scores[factor][a] > scores[factor][b]) != (rng.random() < backwards)
        found.append(Riskier(factor, *((a, b) if right else (b, a))))
    return found


def recovery_and_trust(backwards):
    results = []
    for seed in range(12):
        X, y, scores = portfolio(seed)
        knowledge = [] if backwards is None else comparisons(seed, scores, backwards)
        model = RiskModel(FACTORS, knowledge=knowledge).fit(X, y)
        results.append(
            (np.corrcoef(model.decision_function(X), X @ WEIGHTS)[0, 1], model.findings_.trust or 0)
        )
    return np.mean(results, axis=0)


def test_good_statements_help_and_bad_ones_are_distrusted():
    alone, good, random, contrary = map(recovery_and_trust, (None, 0.05, 0.5, 1.0))
    assert good[0] > alone[0] + 0.08
    assert min(random[0], contrary[0]) > alone[0] - 0.05
    assert good[1] > 0.6 > 0.25 > max(random[1], contrary[1])


def test_the_order_of_statements_changes_nothing():
    X, y, scores = portfolio(0)
    knowledge = comparisons(0, scores, 0.25)
    risks = [RiskModel(FACTORS, knowledge=k).fit(X, y).predict_proba(X) for k in (knowledge, knowledge[::-1])]
    np.testing.assert_allclose(*risks, atol=1e-9)


def test_known_levels_and_values_of_current_clients_shape_the_factor():
    gains = []
    for seed in range(8):
        X, y, scores = portfolio(seed, 90)
        y, money = np.where(np.arange(90) < 50, y, np.nan), scores["money"]
        words = np.array(["Strong", "Average", "Weak"])[np.digitize(money / money.std(), [-0.43, 0.43])]
        factors = {"money": Factor(FACTORS["money"], levels=["Strong", "Average", "Weak"])}
        levels = [KnownLevel("money", i, words[i]) for i in range(50, 90)]
        values = [KnownValue("money", i, money[i]) for i in range(50, 90)]
        fits = [
            RiskModel(factors, knowledge=k).fit(X, y).contributions(X)["money"] for k in ([], levels, values)
        ]
        gains.append([np.corrcoef(fit, money)[0, 1] for fit in fits])
    alone, with_levels, with_values = np.mean(gains, axis=0)
    assert min(with_levels, with_values) > max(0.9, alone + 0.1)


def test_disputed_statements_and_cycles_are_listed():
    X, y, scores = portfolio(1, 600)
    low, middle, high = np.argsort(scores["money"])[[0, 300, -1]].tolist()
    knowledge = [Riskier("money", high, middle), Riskier("money", middle, low), Riskier("money", low, high)]
    findings = RiskModel(FACTORS, knowledge=[*knowledge, Riskier("mood", 1, 2)]).fit(X, y).findings_
    assert [verdict.agreed for verdict in findings.statements[:3]] == [True, True, False]
    assert findings.cycles == ((0, 1, 2),)


def test_a_statement_about_two_identical_clients_says_nothing():
    X, y, _ = portfolio(2)
    X[1] = X[0]
    plain, told = (RiskModel(FACTORS, knowledge=k).fit(X, y) for k in ([], [Riskier("mood", 0, 1)]))
    np.testing.assert_allclose(told.predict_proba(X), plain.predict_proba(X), atol=0.01)


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        (Riskier("mony", "Acme", "Globex"), "'mony'.*'money'"),
        (Riskier("money", "Acmee", "Globex"), "'Acmee'.*'Acme'"),
        (Riskier("money", "Acme", "acme "), "itself"),
        (KnownLevel("money", "Acme", "Hihg"), "'Hihg'.*'High'"),
        (Riskier("money", "Acme", "Globex", "Q1 2004"), "no periods"),
    ],
)
def test_a_faulty_statement_is_named(statement, named):
    X, y, _ = portfolio(3)
    with pytest.raises(RiskcardError, match=named):
        RiskModel(FACTORS, knowledge=[statement]).fit(X, y, ids=["Acme", "Globex", *map(str, range(58))])


@pytest.mark.parametrize("seed", range(6))
def test_a_direction_holds_through_curves_and_products_whatever_the_data_say(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 4))
    y = rng.random(400) < expit(X[:, 0] ** 2 - 1.5 * X[:, 1] + X[:, 2] + 2.5 * X[:, 2] * X[:, 3])
    model = RiskModel(directions={"x0": "-", "x1": "+", "x2": "+"}).fit(X, y)
    assert ("x2", "x3") in model.interactions_
    assert "x1" in model.findings_.contrary_directions
    assert "x2" not in model.findings_.contrary_directions
    for j, sign in enumerate((-1, 1, 1)):
        clients = np.repeat(rng.normal(size=(30, 1, 4)) * 3, 60, axis=1)
        clients[::4, :, 3] = np.nan
        clients[:, :, j] = np.linspace(-4, 4, 60)
        steps = np.diff(model.decision_function(clients.reshape(-1, 4)).reshape(30, 60))
        assert (sign * steps).min() > -1e-10


def test_a_direction_needs_an_order():
    X = pd.DataFrame({"size": ["s", "m", "l"] * 20, "late": ["no", "yes"] * 30})
    y = [0, 0, 1, 0, 1, 1] * 10
    with pytest.raises(RiskcardError, match="no order"):
        RiskModel(directions={"size": "+"}).fit(X, y)
    X["size"] = pd.Categorical(X["size"], ["s", "m", "l"], ordered=True)
    parts = RiskModel(directions={"size": "+", "late": "+"}).fit(X, y).contributions(X[:3])
    assert parts["size"][0] <= parts["size"][1] <= parts["size"][2] > 0


def test_questions_are_never_repeated_and_run_out():
    X, y, _ = portfolio(4)
    card, asked = RiskModel(FACTORS).fit(X, y).card_, []
    while question := best_question(card, X[:4], [0, 1], asked):
        asked.append(question)
    assert len(set(asked)) == len(asked) == 2 * 6


def moments(density):
    mass, first, second = (quad(lambda x, k=k: x**k * density(x), -12, 12, points=[0])[0] for k in range(3))
    return mass, first / mass, second / mass - (first / mass) ** 2


@pytest.mark.parametrize("sign", [0.0, 1.0, -1.0])
def test_grid_evidence_matches_integration(sign):
    one, zero = np.ones(1), np.zeros(1, dtype=np.int64)
    found = variance_evidence(3 * one, 2 * one, one / 2, sign * one, zero, 1.5 * one, 1)
    half = (lambda x: 2.0 * (sign * x > 0)) if sign else (lambda x: 1.0)
    mass, mean, variance = moments(
        lambda x: half(x) * norm.pdf(x, 0, 0.75**0.5) * np.exp(2 * x - 1.5 * x * x)
    )
    np.testing.assert_allclose(np.ravel(found), [np.log(mass), mean, variance], rtol=1e-7)


def test_hearing_a_statement_matches_integration():
    one = np.ones(1)
    mass, mean, variance = moments(lambda x: norm.pdf(x, 0.3, 1.2) * (0.1 + 0.8 * norm.cdf(x / 0.5)))
    (precision,), (pull,) = claim_sites(0.3 * one, 1.44 * one, 0.25 * one, 0.1 * one)
    assert 1 / (1 / 1.44 + precision) == pytest.approx(variance)
    assert (0.3 / 1.44 + pull) * variance == pytest.approx(mean)
    assert claim_evidence(0.3 * one, np.array([[1.2]]), 0.25 * one, 0.1) == pytest.approx(np.log(mass))
