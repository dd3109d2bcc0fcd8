"""Special codes are no amounts, and ordinary numbers are no codes."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import riskcard
from riskcard import ALRM, CART, Logistic, RiskcardError, RiskModel
from riskcard.schema.codes import find_codes

RNG = np.random.default_rng(0)
MONTHS, AGES, SCALE = RNG.integers(0, 90, 200), RNG.integers(18, 90, 200), RNG.integers(1, 6, 200)


def codes_in(*parts):
    values = np.concatenate(parts).astype(float)
    return find_codes(values, np.ones(len(values)))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (MONTHS, [-9, -8, -8, -8, -7]),
        (MONTHS, [-1] * 60),
        (AGES, [999]),
        (AGES, [-99, 999]),
        (AGES, [-1] * 4),
        (AGES, [997, 998, 999, 999, 999]),
        (AGES / 2, [99] * 5),
        (RNG.normal(size=200), [-999, -9999]),
        (RNG.normal(size=200).round(1), [99.9, 99.9]),
        (SCALE, [8, 8, 9, 9, 9, 9, 9]),
        (SCALE, [77, 88, 88, 88]),
    ],
)
def test_codes_that_stand_apart_are_found(values, codes):
    assert codes_in(values, codes) == tuple(sorted(set(codes)))


@pytest.mark.parametrize(
    "values",
    [
        RNG.integers(-9, 30, 200),
        RNG.integers(-2, 3, 200),
        RNG.integers(-1, 40, 200),
        [-1, 1] * 50,
        [*RNG.integers(40, 98, 200), 99, 99, 99, 99],
        [9, 19, 29, 49, 99, 99, 999] * 20,
        [*RNG.poisson(1, 200), 9],
        [*RNG.integers(0, 1000, 200), 999],
        RNG.normal(20, 9, 200).round(),
    ],
)
def test_amounts_stay_amounts(values):
    assert codes_in(values) == ()


@pytest.fixture(scope="module")
def bureau():
    rng = np.random.default_rng(1)
    months = np.where(rng.random(1500) < 0.3, rng.choice([-8, -7], 1500), rng.integers(0, 90, 1500))
    risks = np.select([months == -8, months == -7], [0.7, 0.1], expit(1 - months / 30))
    return pd.DataFrame({"months": months}), rng.random(1500) < risks


@pytest.mark.parametrize("model", [RiskModel(directions={"months": "-"}), Logistic(), ALRM()], ids=str)
def test_each_code_has_its_own_value_outside_any_direction(bureau, model, tmp_path):
    X, y = bureau
    riskcard.save(model.fit(X, y), tmp_path / "model.json")
    new = pd.DataFrame({"months": [-8, -7, 0, 60]})
    scores = riskcard.scorecards(riskcard.load(tmp_path / "model.json"), new)
    np.testing.assert_allclose(scores["risk"], [0.7, 0.1, expit(1), expit(-1)], atol=0.06)
    assert scores["reason_1"][0].startswith("months is code -8") and scores["flags"].isna().all()
    assert model.contributions(X)["months"].mean() == pytest.approx(0, abs=1e-9)
    assert [(note.code, note.remedy.value) for note in model.notes_] == [("special_codes", {"months": []})]


def test_logistic_codes_are_marks_beside_a_line(bureau):
    X, y = bureau
    marks = X.assign(months=X.months.clip(lower=0), a=X.months == -8, b=X.months == -7)
    np.testing.assert_allclose(
        Logistic().fit(X, y).predict_proba(X), Logistic().fit(marks, y).predict_proba(marks)
    )


def test_stated_codes_replace_those_found(bureau):
    X, y = bureau
    columns = [RiskModel(codes={"Months": own}).fit(X, y).fitted_.schema.columns[0] for own in ([], [5, 200])]
    assert [(column.low, column.codes, column.blank_codes) for column in columns] == [
        (-8, (), ()),
        (-8, (5,), (200,)),
    ]
    study = riskcard.fit(X.assign(bad=y), spec={"target": "bad", "codes": {"months": [-8, -7, 0]}}, repeats=1)
    assert study.fitted.schema.columns[0].codes == (-8, -7, 0)
    with pytest.raises(RiskcardError, match="list of numbers"):
        RiskModel(codes={"months": ["none"]}).fit(X, y)


def test_other_methods_take_codes_as_blank(bureau):
    X, y = bureau
    np.testing.assert_allclose(
        CART().fit(X, y).predict_proba(X), CART().fit(X[X >= 0], y).predict_proba(X[X >= 0])
    )


def test_a_sentinel_that_training_never_had_is_blank(bureau):
    model = RiskModel().fit(*bureau)
    scores = riskcard.scorecards(model, pd.DataFrame({"months": [np.nan, -999, 9999, 99]}))
    assert scores["risk"].nunique() == 2 and scores["flags"].notna().tolist() == [True, True, True, False]
