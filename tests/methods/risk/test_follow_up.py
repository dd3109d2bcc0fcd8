"""RiskModel and validation with follow-up times. scikit-survival gives the independent values."""

import numpy as np
import pytest
from follow_up import HORIZON, cohort, kaplan_meier_estimator
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import riskcard
from riskcard import RiskcardError, RiskModel
from riskcard.core.registry import METHODS
from riskcard.evaluation.accuracy import Accuracy
from riskcard.evaluation.held_out import HeldOut
from riskcard.methods.risk import spells
from riskcard.methods.risk.design import Design
from riskcard.methods.risk.likelihood import Likelihood, Posterior
from riskcard.schema.survival import Survival

SMALL = cohort()


def survival_of(data, horizon=HORIZON, time=None):
    return Survival(data.time if time is None else time, data.ended, np.ones(len(data.time)), horizon)


def fitted(data=SMALL, **settings):
    return RiskModel(horizon=HORIZON, **settings).fit(data.X, data.ended, time=data.time)


@pytest.mark.parametrize("tied", [False, True])
def test_the_life_table_and_the_weighed_rows_give_kaplan_meiers_risk(tied):
    survival = survival_of(SMALL, time=np.ceil(SMALL.time) if tied else None)
    times, alive = kaplan_meier_estimator(survival.events, survival.times)
    assert_allclose(survival.risk_by(times), 1 - alive, atol=1e-12)
    assert survival.censoring_weights.sum() == pytest.approx(148)
    assert survival.censoring_weights @ survival.happened / 148 == pytest.approx(survival.risk)


def test_with_no_censoring_greenwoods_variance_is_the_binomial_one():
    survival = Survival(SMALL.event_time, np.ones(148, bool), np.ones(148), HORIZON)
    assert survival.log_odds_variance == pytest.approx(1 / (148 * survival.risk * (1 - survival.risk)))


def test_auc_and_brier_score_match_scikit_survival():
    data, theirs = cohort(400, 1), pytest.importorskip("sksurv.metrics")
    risks, outcomes = data.risk**0.8, np.rec.fromarrays([data.ended, data.time])
    rows, both = np.arange(400), np.column_stack([1 - risks, risks])[None]
    held = HeldOut(rows, 1 * data.ended, np.ones(400), rows, 1, both, both.argmax(2), 0 * rows[None])
    accuracy = Accuracy(held.at_horizon(survival_of(data)), (0, 1), 0.5, None)
    assert accuracy.auc.estimate == pytest.approx(
        theirs.cumulative_dynamic_auc(outcomes, outcomes, risks, HORIZON)[1]
    )
    assert accuracy.brier.estimate == pytest.approx(
        theirs.brier_score(outcomes, outcomes, 1 - risks, HORIZON)[1][0]
    )


def test_the_terms_maximise_the_proportional_odds_likelihood(monkeypatch):
    monkeypatch.setattr(spells, "_LATER_SHARE", 1.0)
    survival, design = survival_of(SMALL), np.column_stack([np.ones(148), SMALL.X[["a", "b"]]])
    terms = spells.Spells.of(survival)
    grid, fit = terms.course.times, Posterior(np.zeros(3), np.eye(3), np.full(3, 1e-9), np.zeros(3))
    for _ in range(30):
        fit = Likelihood(Design(design), 1.0 * survival.happened, np.ones(148), spells=terms).step(fit, 5)
        terms, shift = terms.refitted(design @ fit.mean, np.ones(148))
        fit.mean[0] += shift
    seen, after = (
        SMALL.ended & (SMALL.time <= grid[-1]),
        grid.searchsorted(SMALL.time).clip(max=len(grid) - 1),
    )

    def risk(values, times):
        baseline = np.interp(times, grid, np.append(0, np.exp(values[2:]).cumsum()))
        odds = baseline * np.exp(design[:, 1:] @ values[:2])
        return odds / (1 + odds)

    def loss(values):
        between = risk(values, grid[after]) - risk(values, grid[after - 1])
        return -np.log(np.where(seen, between, 1 - risk(values, SMALL.time))).sum()

    best = minimize(loss, np.r_[0, 0, np.full(len(grid) - 1, -2.0)], tol=1e-9).x
    assert_allclose(expit(design @ fit.mean), risk(best, HORIZON), atol=1e-4)


def test_with_most_rows_censored_the_mean_risk_is_right():
    cohorts = [cohort(300, seed) for seed in range(20)]
    assert np.mean([1 - data.ended.mean() for data in cohorts]) == pytest.approx(0.6, abs=0.02)
    gaps = [fitted(data).predict_proba(data.X)[:, 1].mean() - data.risk.mean() for data in cohorts]
    assert abs(np.mean(gaps)) < 0.02


def test_a_long_table_gives_each_rows_risk_at_every_time():
    data = cohort(6000, 2)
    model = fitted(data)
    for time in (4, HORIZON, 18):
        truth = 1 - (1 - data.risk) ** ((time / HORIZON) ** 1.3)
        risks = model.predict_over_time(data.X, time)[:, 0]
        assert abs(risks.mean() - truth.mean()) < 0.02 and np.corrcoef(risks, truth)[0, 1] > 0.98
    assert_allclose(model.predict_over_time(data.X, [0, HORIZON]), model.predict_proba(data.X) * [0, 1])
    with pytest.raises(RiskcardError, match="tell nothing beyond"):
        model.predict_over_time(data.X, 99)


def test_order_units_and_the_events_name_change_nothing_and_a_weight_is_a_copy():
    risks, order = fitted().predict_proba(SMALL.X)[:, 1], np.random.default_rng(0).permutation(148)
    other = RiskModel(horizon=HORIZON * 30.4, event="died").fit(
        SMALL.X.iloc[order, ::-1],
        np.where(SMALL.ended, "died", "lived")[order],
        time=SMALL.time[order] * 30.4,
    )
    assert_allclose(other.predict_proba(SMALL.X)[:, 0], risks, atol=1e-6)
    counts = np.arange(148) % 3
    rows = np.arange(148).repeat(counts)
    weighed = RiskModel(horizon=HORIZON).fit(SMALL.X, SMALL.ended, counts, time=SMALL.time)
    copied = RiskModel(horizon=HORIZON).fit(
        SMALL.X.iloc[rows].reset_index(drop=True), SMALL.ended[rows], time=SMALL.time[rows]
    )
    assert_allclose(weighed.predict_proba(SMALL.X), copied.predict_proba(SMALL.X), atol=1e-6)


def test_directions_and_statements_still_count():
    wrong = fitted(directions={"a": "-"}).predict_proba(SMALL.X.iloc[[0, 0]].assign(a=[-1, 1]))[:, 1]
    assert wrong[1] <= wrong[0] + 1e-9
    order = np.argsort(SMALL.X.c.to_numpy()).tolist()
    said = [riskcard.Riskier("c", high, low) for low, high in zip(order[:20], order[::-1], strict=False)]
    swings = [np.ptp(fitted(knowledge=told).contributions(SMALL.X)["c"]) for told in (None, said)]
    assert swings[1] > swings[0]


def test_a_round_horizon_is_chosen_once_for_all_folds_and_the_model_is_stored_whole(tmp_path):
    model = RiskModel().fit(SMALL.X, SMALL.ended, time=SMALL.time)
    result = riskcard.validate(RiskModel(), SMALL.X, SMALL.ended, time=SMALL.time, repeats=1)
    stated = riskcard.validate(RiskModel(horizon=5), SMALL.X, SMALL.ended, time=SMALL.time, repeats=1)
    assert model.horizon_ == result.to_dict()["horizon"] == 5
    assert_allclose(result.probabilities, stated.probabilities)
    assert not np.isnan(result.probabilities).any() and result.n_rows < 148
    assert result.calibration.observed.estimate == pytest.approx(survival_of(SMALL, 5).risk)
    riskcard.save(model, tmp_path / "model.json")
    again = riskcard.load(tmp_path / "model.json")
    assert_allclose(again.predict_over_time(SMALL.X, [1, 8]), model.predict_over_time(SMALL.X, [1, 8]))


@pytest.mark.parametrize("name", [name for name in METHODS if name not in ("risk", "points")])
def test_a_method_that_cannot_use_time_refuses(name):
    with pytest.raises(RiskcardError, match="cannot use follow-up time"):
        METHODS[name].estimator()().fit(SMALL.X, SMALL.ended, time=SMALL.time)


def test_validation_refuses_a_foreign_model_and_a_comparison_leaves_such_methods_out():
    with pytest.raises(RiskcardError, match="LogisticRegression cannot use"):
        riskcard.validate(LogisticRegression(), SMALL.X[["a"]], SMALL.ended, time=SMALL.time)
    found = riskcard.compare(SMALL.X, SMALL.ended, ["risk", "cart"], time=SMALL.time, horizon=8, repeats=1)
    assert [item.reason.code for item in found.left_out] == ["cannot_use_time"]


@pytest.mark.parametrize(
    ("horizon", "time", "words"),
    [
        (HORIZON, None, "needs follow-up times"),
        (99, SMALL.time, "no row was followed so long"),
        (1e-6, SMALL.time, "no event comes so soon"),
        (-1, SMALL.time, "above 0"),
        (HORIZON, -SMALL.time, "row 1 has"),
        (HORIZON, np.r_[SMALL.time[1:], np.nan], "row 148 has nan"),
        (HORIZON, ["soon"] * 148, "as numbers"),
    ],
)
def test_bad_times_and_horizons_are_refused(horizon, time, words):
    with pytest.raises(RiskcardError, match=words):
        RiskModel(horizon=horizon).fit(SMALL.X, SMALL.ended, time=time)
