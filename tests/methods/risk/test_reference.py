"""RiskModel against risk_reference.py, a plain NumPy program written from docs/method.md alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from risk_reference import reference_fit
from risk_samples import RiskSample, mixed, samples

from riskcard import Factor, KnownLevel, KnownValue, Riskier

EXACT = 1e-9
# The reference takes none of the page's shortcuts, so the samples that one touches agree less closely.
TOLERANCES = {
    # These keep products from a search with 32 columns or more, whose middle Newton step reuses a Hessian.
    "product": 1e-4,
    "directions": 1e-4,
    "everything": 1e-4,
    # Its log-likelihood is taken as quadratic.
    "long": 1e-3,
}


def narrow(sample, dropped=("age",)):
    """The sample with fewer columns: its search keeps under 32 of them, and so takes no shortcut."""
    return replace(sample, X=sample.X.drop(columns=list(dropped)))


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
        **{f"narrow {name}": narrow(shared[name]) for name in ("product", "directions", "everything")},
        **{f"seed {seed}": narrow(sample, ["age", "arrears"]) for seed, sample in further.items()},
        "text inputs": text_inputs(),
        "statements about repeated clients": statements_about_repeated_clients(),
    }


CASES = cases()


@pytest.mark.parametrize("name", CASES)
def test_fit_agrees_with_the_reference(name):
    sample, close = CASES[name], {"rtol": 0, "atol": TOLERANCES.get(name, EXACT)}
    model, expected = sample.fit(), reference_fit(sample.X, sample.y, **sample.parameters, **sample.arguments)
    factors, findings = model.card_.factors, model.findings_

    assert [tuple(pair) for pair in model.interactions_] == expected.interactions
    assert_allclose(model.predict_proba(sample.X)[:, 1], expected.risks, **close)
    assert_allclose(model.predict_interval(sample.X), expected.intervals, **close)
    assert {factor.name: factor.has_evidence for factor in factors} == expected.evidence
    assert_allclose([f.spread for f in factors], [expected.spreads[f.name] for f in factors], **close)
    assert findings.trust == pytest.approx(expected.trust, abs=close["atol"])
    assert [k for k, statement in enumerate(findings.statements) if not statement.agreed] == expected.disputed
    assert list(findings.contrary_directions) == expected.opposed
