"""PointsModel, on simulated tables."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import riskcard
from riskcard import PointsModel, RiskcardError, Riskier, RiskModel
from riskcard.methods.points.cuts import round_cuts

both_forms = pytest.mark.parametrize("rules", [None, 6])


def table(seed=0, rows=400):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows).astype(float),
            "debt": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(0, 0.6, rows).round(2)),
            "bureau": np.where(rng.random(rows) < 0.1, -9, rng.normal(600, 50, rows).round()),
            "home": rng.choice(["own", "rent", "parents", "boat", "lodger"], rows),
            "noise": rng.normal(size=rows),
        }
    )
    log_odds = (
        -0.04 * (X.age - 45)
        + np.log(X.debt).fillna(1.2)
        + np.where(X.bureau < 0, 1.5, (600 - X.bureau) / 70)
        + 1.4 * X.home.isin(["rent", "lodger"])
        - 1.5
    )
    return X, (rng.random(rows) < expit(log_odds)).to_numpy().astype(int), expit(log_odds).to_numpy()


X, y, _ = table()
NEW, _, TRUE_RISKS = table(1, 1500)


def risks(model, rows=NEW):
    return model.predict_proba(rows)[:, 1]


def lines(model, name):
    card = model.points_table()
    return dict(card[card["input"] == name][["bin", "points"]].to_numpy().tolist())


@both_forms
def test_the_risk_depends_on_the_total_alone(rules):
    model = PointsModel(rules=rules).fit(X, y)
    by_total = pd.Series(risks(model)).groupby(model.points(NEW))
    assert (by_total.nunique() == 1).all() and by_total.size().max() > 5
    assert (np.diff(by_total.first()) * (1 if rules else -1) > 0).all()
    listed = model.risk_table().set_index("points")["risk"]
    shared = listed.index.intersection(by_total.first().index)
    assert len(shared) > 8
    np.testing.assert_allclose(by_total.first()[shared], listed[shared], rtol=1e-12)
    np.testing.assert_allclose(model.contributions(NEW).sum(axis=1), model.log_odds(NEW), atol=1e-9)


@pytest.mark.parametrize("base_rate", [None, 0.03])
def test_the_scale_means_what_it_says_with_any_base_rate(base_rate):
    model = PointsModel(base=500, odds=20, pdo=40, base_rate=base_rate).fit(X, y)
    odds = (1 - risks(model)) / risks(model)
    np.testing.assert_allclose(odds, 20 * 2 ** ((model.points(NEW) - 500) / 40))
    np.testing.assert_allclose(model.contributions(NEW).sum(axis=1), model.log_odds(NEW), atol=1e-9)


@both_forms
def test_a_base_rate_moves_every_log_odds(rules):
    plain, rare = (PointsModel(rules=rules, base_rate=rate).fit(X, y) for rate in (None, 0.03))
    moves = rare.log_odds(NEW) - plain.log_odds(NEW)
    np.testing.assert_allclose(moves, logit(0.03) - logit(y.mean()), atol=1e-9 if rules else np.log(2) / 20)


@pytest.mark.parametrize("most", [1, 3, 10])
def test_a_bedside_score_has_few_small_rules_and_lists_each_total(most):
    model = PointsModel(rules=most).fit(X, y)
    points = model.points_table()["points"]
    assert len(points) == most and points.abs().between(1, 5).all()
    assert set(model.points(NEW)) <= set(model.risk_table()["points"])
    assert risks(model, X).mean() == pytest.approx(risks(RiskModel(interactions=False).fit(X, y), X).mean())


def test_points_come_close_to_the_true_risks():
    def error(model):
        return np.abs(risks(model.fit(X, y)) - TRUE_RISKS).mean()

    assert error(PointsModel()) < error(RiskModel()) + 0.015
    assert error(PointsModel()) < error(PointsModel(rules=6)) < error(PointsModel(rules=2))


def test_blanks_codes_and_levels_have_their_bins():
    model = PointsModel().fit(X, y)
    debt, bureau, home = (lines(model, name) for name in ("debt", "bureau", "home"))
    assert debt["blank"] < np.median([*debt.values()]) and bureau["code -9"] < np.median([*bureau.values()])
    by_level = {level: points for label, points in home.items() for level in label.split(", ")}
    assert max(by_level["rent"], by_level["lodger"]) < min(by_level[k] for k in ("own", "parents", "boat"))
    assert home["any other"] == home["blank"] == round(X.home.map(by_level).mean())
    typical = X.head(1).assign(home="own")
    change = model.points(typical.assign(home="castle")) - model.points(typical)
    assert change == home["any other"] - by_level["own"]


def test_what_training_never_saw_meets_no_rule_and_widens_the_interval():
    model = PointsModel(rules=6).fit(X, y)
    strange = X.head(1).assign(age=np.nan, home="castle", debt=1.0, bureau=np.nan, noise=np.nan)
    usual = strange.assign(age=X.age.median(), home="own", bureau=600.0, noise=0.0)
    assert model.points(strange) == model.points(usual)
    assert np.ptp(logit(model.predict_interval(strange))) > 1.2 * np.ptp(logit(model.predict_interval(usual)))


@pytest.mark.parametrize(
    ("low", "high", "unit", "cut"),
    [
        (0, 1, "", 1),
        (0.6, 0.7, "", 0.7),
        (46.2, 53.9, "", 50),
        (1210, 1690, "", 1500),
        (-0.3, 0.04, "%", 0),
        (-7.4, -6.1, "", -7),
        (3.1e-7, 3.9e-7, "", 3.5e-7),
        (18_200, 18_400, "date", 18_262),  # 1 January 2020
        (18_270, 18_300, "date", 18_293),  # 1 February
        (0.01, 0.03, "duration", 1 / 48),  # half an hour
    ],
)
def test_cuts_are_round(low, high, unit, cut):
    assert round_cuts(np.array([low], dtype=float), np.array([high], dtype=float), unit) == [cut]


def test_a_sharp_step_is_cut_where_it_is():
    rng = np.random.default_rng(0)
    dose = rng.integers(0, 100, 3000).astype(float)
    model = PointsModel(rules=1).fit(
        pd.DataFrame({"dose": dose}), rng.random(3000) < 0.1 + 0.7 * (dose >= 37)
    )
    assert model.points_table()["bin"].tolist() == ["dose is under 37"]


def test_bins_set_by_hand_are_kept():
    bins = {"age": [60, 25, 40], "noise": [0.123456], "home": [["rent", "Lodger"], ["own"]]}
    model = PointsModel(bins=bins).fit(X, y)
    assert [*lines(model, "age")] == ["under 25", "25 to under 40", "40 to under 60", "60 or more", "blank"]
    assert [*lines(model, "noise")] == ["under 0.123456", "0.123456 or more", "blank"]
    assert {*lines(model, "home")} == {"lodger, rent", "own", "boat, parents", "blank", "any other"}
    on_cut, below, above = model.points(X.iloc[[0, 0, 0]].assign(age=[40, 39.999, 41]))
    assert below < on_cut == above
    rules = PointsModel(bins={"age": [33]}, rules=8).fit(X, y)
    assert [*lines(rules, "age")] == ["age is under 33"]


def test_cuts_are_set_and_shown_in_the_inputs_units():
    times = {
        "wait": pd.to_timedelta(X.age, "min"),
        "since": pd.to_datetime(1500 + (300 * X.noise).round(), unit="D"),
    }
    model = PointsModel(bins={"wait": ["0:40:00"], "since": ["1974-01-01"]}).fit(pd.DataFrame(times), y)
    assert [*lines(model, "wait")] == ["under 0:40:00", "0:40:00 or more", "blank"]
    assert [*lines(model, "since")] == ["before 1974-01-01", "1974-01-01 or later", "blank"]


def test_a_value_stored_a_hair_short_still_reaches_its_cut():
    model = PointsModel(bins={"debt": [0.7]}).fit(X, y)
    exact, single, under = model.points(X.iloc[[0, 0, 0]].assign(debt=[0.7, float(np.float32(0.7)), 0.69999]))
    assert exact == single != under


def test_bins_that_no_row_reaches_are_noted():
    model = PointsModel(bins={"age": [40, 200], "home": [["own", "castle"]]}).fit(X, y)
    assert [note.columns[0] for note in model.notes_ if note.code == "empty_bin"] == ["age", "home"]
    assert lines(model, "age")["200 or more"] == lines(model, "age")["40 to under 200"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rules": 0}, "rules must be a whole number"),
        ({"rules": 2.5}, "rules must be a whole number"),
        ({"pdo": -20}, "pdo must be a number"),
        ({"odds": 0}, "odds must be a number"),
        ({"bins": [25]}, "bins must be a dict"),
        ({"bins": {"agee": [25]}}, "Did you mean 'age'"),
        ({"bins": {"age": ["young"]}}, "cuts at numbers"),
        ({"bins": {"age": [np.nan]}}, "told apart"),
        ({"bins": {"age": range(99)}}, "limit of 50 bins"),
        ({"bins": {"home": [["own"], ["own", "rent"]]}}, "'own' is in two"),
        ({"bins": {"home": [1, 2]}}, "groups of its levels"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(RiskcardError, match=message):
        PointsModel(**settings).fit(X, y)


@both_forms
@pytest.mark.parametrize("seed", range(3))
def test_directions_hold_even_against_the_data(rules, seed):
    rows, outcome, _ = table(seed, 150)
    signs = {"age": "+", "debt": "+", "bureau": "-", "noise": "-"}
    model = PointsModel(directions=signs, rules=rules, bins={"age": [30, 40, 50, 60]}).fit(rows, outcome)
    rises = {}
    for name, sign in signs.items():
        tried = rows.iloc[[0] * 200].assign(
            **{name: np.linspace(-3 * (name == "noise"), rows[name].max(), 200)}
        )
        rises[name] = np.diff(risks(model, tried)) * int(f"{sign}1")
    assert min(map(min, rises.values())) >= 0 and rises["debt"].max() > 0


def test_knowledge_reaches_the_points():
    rows, outcome, _ = table(2, 100)
    order = np.argsort(rows.noise.to_numpy()).tolist()
    told = [Riskier("noise", high, low) for low, high in zip(order[:30], order[::-1], strict=False)]
    plain, informed = (PointsModel(knowledge=own).fit(rows, outcome) for own in (None, told))
    ends = rows.iloc[[0, 0]].assign(noise=[-2, 2])
    assert np.diff(informed.points(ends)) < np.diff(plain.points(ends))
    assert informed.findings_ == RiskModel(knowledge=told, interactions=False).fit(rows, outcome).findings_


@both_forms
def test_layout_and_weights_never_change_the_points(rules):
    def points(rows, outcome, new=NEW, **more):
        return PointsModel(rules=rules).fit(rows, outcome, **more).points(new).tolist()

    order, names = np.random.default_rng(0).permutation(len(y)), {"own": "z", "rent": "a", "boat": "m"}
    assert points(X.iloc[order, ::-1].replace(names), y[order], NEW.replace(names)) == points(X, y)
    counts = 1 + np.arange(len(y)) % 3
    assert points(X, y, sample_weight=counts) == points(X.loc[X.index.repeat(counts)], y.repeat(counts))


@both_forms
def test_intervals_cover_the_true_risk(rules):
    covered = []
    for seed in range(10, 22):
        low, high = PointsModel(rules=rules).fit(*table(seed, 150)[:2]).predict_interval(NEW).T
        covered.append(np.mean((low <= TRUE_RISKS) & (high >= TRUE_RISKS)))
    assert 0.84 < np.mean(covered) < 0.97


def test_only_the_inputs_on_the_card_are_needed():
    model = PointsModel(rules=2).fit(X, y)
    used = [*model.points_table()["input"].unique()]
    assert (model.points(NEW[used]) == model.points(NEW)).all() and model.points_.considered == 5


def test_reasons_are_the_most_points_lost():
    model = PointsModel().fit(X, y)
    rows = NEW.head(300)
    scores, lost = riskcard.scorecards(model, rows), {}
    for name in model.points_table()["input"].dropna().unique():
        values = X[name].dropna().unique()
        tried = model.points(X.iloc[[0] * len(values)].assign(**{name: values}))
        best = values[np.where(values == -9, -1, tried).argmax()]
        lost[name] = model.points(rows.assign(**{name: best})) - model.points(rows)
    lost, risky = pd.DataFrame(lost), scores.index[scores.band != "Low"]
    for row, rank in product(risky, range(3)):
        code, expected = scores.loc[row, f"reason_code_{rank + 1}"], sorted(lost.loc[row])[-1 - rank]
        assert lost.loc[row, code.split(":")[0]] == expected if expected > 0 else pd.isna(code)
    words = dict(zip(scores.reason_code_1[risky], scores.reason_1[risky], strict=True))
    assert {"age:low", "debt:high", "debt:blank", "bureau:code -9", "home:level"} <= words.keys()
    assert words["debt:blank"] == "Debt: not given." and words["age:low"].startswith("Low age: under ")


def test_validation_says_what_the_points_cost():
    options = {"folds": 4, "repeats": 1}
    points, full = (
        riskcard.validate(model, X, y, **options) for model in (PointsModel(rules=1), RiskModel())
    )
    cost = points.simplification
    assert cost.auc.estimate == pytest.approx(points.auc.estimate - full.auc.estimate)
    assert cost.auc.high < 0 < cost.log_loss.low and str(cost).endswith("a clear cost.")
    assert full.simplification is None


@both_forms
def test_a_saved_card_loads_and_a_changed_one_is_refused(rules, tmp_path):
    model, path = PointsModel(rules=rules, bins={"age": [30, 50]}).fit(X, y), tmp_path / "model.json"
    riskcard.save(model, path)
    loaded = riskcard.load(path)
    assert loaded.points_ == model.points_ == clone(loaded).fit(X, y).points_
    content = json.loads(path.read_text())
    content["fitted"]["predictor"]["card"]["points"]["inputs"][0]["points"][0] += 1
    path.write_text(json.dumps(content))
    with pytest.raises(RiskcardError, match="damaged"):
        riskcard.load(path)


def test_passes_scikit_learns_checks():
    check_estimator(PointsModel(), on_skip=None)


def test_the_smallest_change_crosses_a_cut():
    model = PointsModel(bins={"age": [30, 45, 60]}).fit(X, y)
    scores = riskcard.scorecards(model, NEW)
    row = scores[(scores.band == "High") & (NEW.age < 45)].risk.idxmin()
    card = riskcard.client_card(model, NEW.loc[[row]])
    assert card.points == scores.points[row] and str(card.reasons[0]) == scores.reason_1[row]
    change = card.smallest_change("age")
    assert change["age"] in (30, 45) and card.what_if(change).band != "High"


AWKWARD = {
    "no input varies": lambda: (X[["age"]] * 0, y),
    "nothing to learn": lambda: (pd.DataFrame({"a": [0, 0, 1, 1] * 10}), [0, 1] * 20),
    "two rows": lambda: (pd.DataFrame({"a": [1.0, 2.0]}), [0, 1]),
    "separated": lambda: (X[["age"]], X.age > 50),
    "huge and tiny": lambda: (X.assign(age=X.age * 1e140, debt=X.debt * 1e-140), y),
    "far from zero": lambda: (X.assign(age=X.age + 1.7e12), y),
    "one value or blank": lambda: (
        pd.DataFrame({"a": np.where(y, np.nan, 1.0), "b": np.where(y, "x", None)}),
        y,
    ),
    "many levels": lambda: (X.assign(home=X.age.astype(str) + "y", age=0), y),
    "wide": lambda: (pd.DataFrame(np.random.default_rng(0).normal(size=(60, 90))), y[:60]),
}


@both_forms
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_tables_give_a_sound_card(case, rules, tmp_path):
    rows, outcome = AWKWARD[case]()
    riskcard.save(PointsModel(rules=rules).fit(rows, outcome), tmp_path / "model.json")
    model = riskcard.load(tmp_path / "model.json")
    scores = riskcard.scorecards(model, rows)
    assert ((scores.risk_low < scores.risk) & (scores.risk < scores.risk_high)).all()
    assert scores.risk.mean() == pytest.approx(np.mean(outcome), abs=0.03)
    assert len(model.points_.inputs) <= 15 and len(model.points_table()) >= len(model.points_.inputs)
