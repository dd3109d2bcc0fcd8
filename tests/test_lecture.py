"""The lecture's worked examples, as docs/lecture.md shows them."""

import numpy as np
import pytest
from classic_references import expected, table

from riskcard import CART, SVM, Logistic, NaiveBayes, RiskcardError


def test_stepwise_drops_duration_and_gives_the_printed_logit():
    churn, want = table("lecture_churn"), expected("lecture_logistic")
    model = Logistic(stepwise="aic").fit(churn.drop("Quit"), churn["Quit"])
    found, reference = model.estimates_, want["cases"]["step_aic"]
    assert [step.change for step in found.path] == ["", "- Duration"]
    assert dict(zip(found.terms, found.coef.round(3), strict=True)) == want["printed"]
    assert dict(zip(found.terms, found.errors, strict=True)) == pytest.approx(reference["se"])
    assert model.summary()["odds_ratio"][1:].to_list() == pytest.approx([0.56, 21.3], rel=0.005)


def test_naive_bayes_gives_the_twelve_printed_posteriors():
    service = table("lecture_service")
    X = service.select("Duration", "Sales", "UserType")
    model = NaiveBayes(density="kde", smoothing=0).fit(X, service["UseService"])
    assert model.predict_proba(X)[:, 0] == pytest.approx(service["printed_p_no"].to_numpy(), abs=0.0025)
    assert np.flatnonzero(model.predict(X)[:11] != service["UseService"].to_numpy()[:11]).tolist() == [
        0,
        2,
        10,
    ]
    assert model.predict(X)[11] == "yes"


@pytest.mark.parametrize(
    ("case", "settings"),
    [
        ("gini", {"min_split": 2, "cp": 0}),
        ("information", {"min_split": 2, "cp": 0, "criterion": "entropy"}),
        ("minsplit4", {"min_split": 4, "cp": 0.01}),
        ("minsplit8", {"min_split": 8, "cp": 0.01}),
    ],
)
def test_the_tree_for_the_same_customers(case, settings):
    service, want = table("lecture_service"), expected("lecture_cart")["cases"][case]
    X = service.select("Duration", "Sales", "UserType")
    model = CART(ties="first", **settings).fit(X, service["UseService"])
    splits = [(node["split"]["var"], node["split"]["threshold"]) for node in want["nodes"] if "split" in node]
    assert sorted((s.input, s.cut) for s in model.splits_ if s.role == "primary") == sorted(splits)
    assert model.predict_proba(X[11:])[0] == pytest.approx(want["new_prob"][0])


def test_xor_needs_a_kernel():
    xor = table("xor")
    X, y = xor.drop("y"), xor["y"]
    model = SVM(kernel="radial", gamma=0.5, margin="hard").fit(X, y)
    assert model.predict(X).tolist() == y.to_list()
    assert model.support_.tolist() == [0, 1, 2, 3]
    # By symmetry every multiplier is 1 / (1 − e⁻²)², and |w|² is their sum.
    assert model.margin_ == pytest.approx((1 - np.exp(-2)) / 2, abs=1e-6)
    with pytest.raises(RiskcardError, match="does not separate"):
        SVM(kernel="linear", margin="hard").fit(X, y)
