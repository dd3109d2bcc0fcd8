"""RiskModel against risk_reference.py, a plain NumPy program that follows docs/method.md."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from risk_reference import reference_fit
from risk_samples import RiskSample, mixed, samples

from riskcard import Factor, KnownLevel, KnownValue, Riskier
from riskcard.methods.risk import long_tables
from riskcard.methods.risk.likelihood import Likelihood

EXACT = 1e-9


def narrow(sample, dropped=("age",)):
    return replace(sample, X=sample.X.drop(columns=list(dropped)))


def without_shortcuts(monkeypatch):
    """The reference takes none. A lone Newton step never reuses a Hessian."""
    several = Likelihood._newton

    def one_by_one(self, prior, start, steps):
        for _ in range(steps):
            start, lower = several(self, prior, start, 1)
        return start, lower

    monkeypatch.setattr(Likelihood, "_newton", one_by_one)
    monkeypatch.setattr(long_tables, "_LONG_ROWS", np.inf)


def text_inputs():
    """Ordered text, text with two levels, and text with blanks."""
    X, y = mixed(11, 180)
    X["arrears"] = pd.cut(X.arrears, [-1, 0, 1, np.inf], labels=["never", "once", "often"])
    X["renewed"] = np.where(X.renewed == 1, "yes", "no")
    X["plan"] = X.plan.mask(X.index % 9 == 0)
    return narrow(RiskSample(X, y, {"directions": {"arrears": "+", "renewed": "-"}}))


def statements_about_repeated_clients():
    """With weights, an input in two factors, and a factor's own levels."""
    rng, clients = np.random.default_rng(12), np.arange(240) // 3
    X, y = mixed(12, 240, product=2.0, client_effect=rng.normal(0, 2, 80)[clients])
    ranked = X.debt.groupby(clients).mean().sort_values().index.tolist()
    factors = {"money": Factor(["income", "debt"], levels=list("ABCDE")), "strain": ["debt", "arrears"]}
    knowledge = [
        *(Riskier("strain", ranked[-1 - k], ranked[k]) for k in range(6)),
        KnownLevel("money", ranked[0], "A"),
        KnownLevel("money", ranked[60], "D"),
        KnownValue("strain", ranked[20], -0.2),
    ]
    arguments = {"ids": clients, "sample_weight": rng.integers(1, 4, 240) / 2}
    return narrow(RiskSample(X, y, {"factors": factors, "knowledge": knowledge}, arguments))


def cases():
    shared = samples()
    sizes = {7: (30, 0.0), 8: (75, 0.0), 9: (200, 1.2), 10: (600, 2.5), 13: (1_200, 3.0)}
    further = {seed: RiskSample(*mixed(seed, rows, product)) for seed, (rows, product) in sizes.items()}
    return {
        **shared,
        **{f"seed {seed}": narrow(sample, ["age", "arrears"]) for seed, sample in further.items()},
        "text inputs": text_inputs(),
        "statements about repeated clients": statements_about_repeated_clients(),
    }


CASES = cases()


@pytest.mark.parametrize("name", CASES)
def test_fit_agrees_with_the_reference(name, monkeypatch):
    without_shortcuts(monkeypatch)
    sample, close = CASES[name], {"rtol": 0, "atol": EXACT}
    model, expected = sample.fit(), reference_fit(sample.X, sample.y, **sample.parameters, **sample.arguments)
    factors, findings = model.card_.factors, model.findings_

    assert [tuple(pair) for pair in model.interactions_] == expected.interactions
    assert_allclose(model.predict_proba(sample.X)[:, 1], expected.risks, **close)
    assert_allclose(model.predict_interval(sample.X), expected.intervals, **close)
    assert {factor.name: factor.has_evidence for factor in factors} == expected.evidence
    assert_allclose([f.spread for f in factors], [expected.spreads[f.name] for f in factors], **close)
    assert findings.trust == pytest.approx(expected.trust, abs=close["atol"])
    assert {own.name: own.trust for own in findings.experts} == pytest.approx(expected.trusts, abs=EXACT)
    assert [k for k, statement in enumerate(findings.statements) if not statement.agreed] == expected.disputed
    assert list(findings.contrary_directions) == expected.opposed


@pytest.mark.parametrize("name", CASES)
def test_shortcuts_hardly_move_a_risk(name, monkeypatch):
    sample = CASES[name]
    quick = sample.fit().predict_proba(sample.X)
    without_shortcuts(monkeypatch)
    assert_allclose(quick, sample.fit().predict_proba(sample.X), rtol=0, atol=0.005)
