"""Tables, outcomes, weights and settings in the many forms that users give them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit
from sklearn.pipeline import make_pipeline

import riskcard as rc

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(120, 4)), columns=list("abcd"))
y = (rng.random(120) < expit(1.5 * X.a - X.d)).to_numpy().astype(int)
row = np.arange(120)


def risks(model, table=X, **given):
    return model.fit(table, y, **given).predict_proba(table)


def held_out(outcome=y, model=None, table=X, **given):
    return rc.validate(model or rc.Logistic(), table, outcome, folds=3, repeats=1, **given).probabilities


@pytest.mark.parametrize("rows", range(2, 21, 3))
def test_a_handful_of_rows_gives_finite_intervals(rows):
    model = rc.RiskModel(directions=dict.fromkeys(X, "+"), knowledge=[rc.Riskier("a", 0, 1)])
    low, high = model.fit(X[:rows], row[:rows] == 0).predict_interval(X).T
    assert ((low > 0) & (low < high) & (high < 1)).all()


@pytest.mark.parametrize("event", [0, 1])
def test_directions_on_every_input_hold_through_products_and_blanks(event):
    rng = np.random.default_rng(event)
    table = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
    outcome = rng.random(300) < expit(3 * table.a * table.b + 2 * table.a * table.c + table.d**2 - 1)
    table = table.mask(rng.random(table.shape) < 0.1)
    signs = dict(zip("abcd", "+-+-", strict=True))
    model = rc.RiskModel(directions=signs, event=event).fit(table, outcome.astype(int))
    assert model.interactions_
    for name, sign in signs.items():
        path = [model.predict_proba(table.assign(**{name: x}))[:, event] for x in np.linspace(-3, 3, 13)]
        assert (np.diff(path, axis=0) * int(f"{sign}1")).min() > -1e-9


@pytest.mark.parametrize("scale", [1e-140, 1e140])
def test_extreme_units_change_nothing(scale):
    np.testing.assert_allclose(risks(rc.RiskModel(), X * scale), risks(rc.RiskModel()), atol=1e-9)


def test_values_that_all_but_underflow_count_as_zero():
    tiny, zero = (X.assign(a=np.where(X.a > 0, X.a, scale * X.a)) for scale in (1e-315, 0))
    found = rc.RiskModel().fit(tiny, y).predict_interval(tiny)
    np.testing.assert_allclose(found, rc.RiskModel().fit(zero, y).predict_interval(zero))


def test_numbers_far_from_zero_keep_their_digits():
    whole = X.assign(a=(X.a * 3).round())
    far = risks(rc.Logistic(), whole.assign(a=whole.a + 1e15))
    np.testing.assert_allclose(far, risks(rc.Logistic(), whole), atol=1e-9)


@pytest.mark.parametrize("model", [rc.RiskModel(), rc.Logistic(ridge=1.0), rc.SVM()], ids=repr)
def test_weights_given_as_shares_count_as_rows(model):
    np.testing.assert_allclose(risks(model), risks(model, sample_weight=np.full(120, 1 / 120)), atol=1e-6)
    assert "scaled to average 1" in model.notes_[-1]


def test_a_weightless_row_with_a_value_of_its_own_does_no_harm():
    found = risks(rc.RiskModel(), X.assign(e=row == 0), sample_weight=np.where(row, 1, 1e-300))
    assert np.abs(found - risks(rc.RiskModel()))[1:].max() < 0.05


def test_the_heaviest_weights_allowed_still_fit():
    model = rc.RiskModel(directions=dict.fromkeys(X, "+"), knowledge=[rc.Riskier("a", 0, 1)])
    assert np.isfinite(risks(model, sample_weight=np.full(120, 8e8), ids=row // 2)).all()


@pytest.mark.parametrize("kind", [rc.RiskModel, rc.ALRM])
def test_of_two_copies_the_one_in_a_factor_stays(kind):
    model = kind(factors={"size": ["twice"]}).fit(X.assign(twice=2 * X.a), y)
    assert model.contributions(X.assign(twice=2 * X.a))["size"].std() > 0.5


@pytest.mark.parametrize("kind", [rc.RiskModel, rc.ALRM])
def test_a_statement_may_concern_an_input_that_is_constant_in_a_fold(kind):
    model = kind(knowledge=[rc.Riskier("rare", i, i + 1) for i in range(10, 30)])
    assert np.isfinite(held_out(model=model, table=X.assign(rare=row == 0))).all()


def test_columns_labelled_with_numbers_go_by_their_labels():
    numbered = X.set_axis([3, 2, 1, 0], axis=1)
    model = rc.RiskModel(directions={3: "-"}).fit(numbered, y)
    expected = risks(rc.RiskModel(directions={"a": "-"}))
    np.testing.assert_allclose(model.predict_proba(numbered[[0, 1, 2, 3]]), expected)


def test_durations_are_days():
    days = X.assign(a=(X.a * 100).round())
    durations = days.assign(a=pd.to_timedelta(days.a, "D"))
    np.testing.assert_allclose(risks(rc.Logistic(), durations), risks(rc.Logistic(), days))


def test_gaussian_bayes_with_no_usable_input_survives_saving(tmp_path):
    rc.save(rc.GaussianBayes().fit(X * 0, y), tmp_path / "model.json")
    np.testing.assert_allclose(rc.load(tmp_path / "model.json").predict_proba(X)[:, 1], y.mean())


def test_alrm_takes_contradictory_statements_about_light_rows():
    knowledge = [rc.Riskier("a", 0, 1), rc.Riskier("a", 1, 0), rc.Riskier("a", 1, 2)] * 3
    found = risks(rc.ALRM(knowledge=knowledge), sample_weight=np.where(row < 2, 1e-12, 1))
    assert np.abs(found - risks(rc.ALRM(), sample_weight=row >= 2)).max() < 0.01


def test_alrm_takes_a_known_value_that_makes_every_risk_certain():
    model = rc.ALRM(knowledge=[rc.KnownValue("a", 0, 1e4)], interactions=False)
    assert np.isfinite(model.fit(X[:4], row[:4] % 2).predict_proba(X)).all()
    assert model.state_error_ < model.initial_state_error_


def test_the_largest_numbers_still_get_a_risk():
    model, new = rc.Logistic().fit(X, y), X[:1].assign(a=1.7e308, d=1.7e308, b=np.nan)
    np.testing.assert_array_equal(model.predict_proba(new), model.predict_proba(new.clip(upper=1e9)))
    assert np.isfinite(model.predict_interval(new)).all()


def test_single_precision_settings_survive_saving(tmp_path):
    model = rc.RiskModel(base_rate=np.float32(0.2), threshold=np.float32(0.3)).fit(X, y)
    rc.save(model, tmp_path / "model.json")
    np.testing.assert_array_equal(rc.load(tmp_path / "model.json").predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_tables_of_one_column_serve_as_outcome_and_groups(frame):
    found = held_out(frame({"y": y}), groups=frame({"client": row // 2}))
    np.testing.assert_array_equal(found, held_out(groups=row // 2))


@pytest.mark.parametrize("series", [lambda cells: pd.Series(cells, dtype="Int64"), pl.Series])
def test_long_ids_stay_apart_beside_a_blank(series):
    ids = [None, *(2**60 + row[1:] // 2).tolist()]
    np.testing.assert_array_equal(held_out(groups=series(ids)), held_out(groups=np.where(row, row // 2, -1)))


def test_periods_may_be_in_nanoseconds():
    dates = pd.Series(pd.to_datetime(row // 20 * 90, unit="D")).astype("datetime64[ns]")
    found = held_out(scheme="forward", periods=dates)
    np.testing.assert_array_equal(found, held_out(scheme="forward", periods=row // 20))


def test_a_pipeline_is_validated_with_weights():
    found = held_out(model=make_pipeline(rc.Logistic()), sample_weight=1 + row % 3)
    np.testing.assert_allclose(found, held_out(sample_weight=1 + row % 3), atol=1e-6)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: risks(rc.Logistic(), X * 1e-200), "'a' varies by less than"),
        (lambda: risks(rc.Logistic(), pd.concat([X, X.a], axis=1)), "'a' 2 times"),
        (lambda: risks(rc.Logistic(), object()), "must be a data frame or an array"),
        (lambda: risks(rc.RiskModel(), sample_weight=np.full(120, 1e18)), "Divide them by their mean"),
        (lambda: risks(rc.RiskModel(), sample_weight=["heavy"] * 120), "must be a number"),
        (lambda: risks(rc.RiskModel(costs="high")), "2 × 2 matrix"),
        (lambda: risks(rc.RiskModel(factors=["a"])), "factors must be a dict"),
        (lambda: risks(rc.RiskModel(directions=["a"])), "directions must be a dict"),
        (lambda: risks(rc.RiskModel(knowledge=rc.Riskier("a", 0, 1))), "list of statements"),
        (lambda: risks(rc.RiskModel(knowledge=[rc.KnownValue("a", 0, np.nan)])), "must be a number"),
        (lambda: risks(rc.RandomForest(random_state=-1)), "random_state must be"),
        (lambda: held_out(random_state="seed"), "random_state must be"),
        (lambda: held_out(groups="client"), "a value for each row, got 'client'"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(rc.RiskcardError, match=message):
        mistake()
