import numpy as np
import polars as pl
import pytest

from riskcard import Logistic, RiskcardError, fit, simulate, validate
from riskcard.portfolio.training import read_portfolio
from riskcard.schema.spec import Spec
from riskcard.schema.spec_file import parse_spec
from riskcard.workflows.estimators import spec_estimator
from riskcard.workflows.study import run_study


def study_of(table, spec, folder):
    table.write_csv(folder / "table.csv")
    return run_study(read_portfolio(folder / "table.csv", spec))


def test_the_scores_are_those_of_the_python_api(tmp_path):
    simulation = simulate(2)
    table, spec = simulation.table, parse_spec(simulation.spec_text)
    study = study_of(
        table, spec.model_copy(update={"method": "logistic", "settings": {"ridge": 1.0}}), tmp_path
    )
    model, X, y = Logistic(ridge=1.0), table.select(simulation.inputs), table["terminated"]
    held_out = validate(model, X, y, groups=table["client"]).usual_probabilities[:, 1]
    assert study.scores.columns[:3] == ["client", "quarter", "risk"]
    np.testing.assert_allclose(study.scores["risk"], model.fit(X, y).predict_proba(X)[:, 1], atol=1e-9)
    np.testing.assert_allclose(study.scores["risk_out_of_fold"], held_out, atol=1e-9)
    assert study.scores["risk_out_of_fold"].null_count() == 84
    assert study.saved.trained_until == "Q4 2003"
    assert any("makes no use of the spec's 'directions' and 'knowledge'" in note for note in study.notes)


@pytest.mark.parametrize(
    ("rows", "strength", "offset", "words"),
    [(40, 0, 0, "cannot support a model"), (200, 6, 0, "very well"), (100, 30, -40, "too few events")],
)
def test_the_verdict(rows, strength, offset, words, tmp_path):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(rows, 5))
    table = pl.DataFrame(inputs).with_columns(
        quit=strength * inputs[:, 0] + offset + rng.logistic(size=rows) > 0
    )
    study = study_of(table, Spec(target="quit"), tmp_path)
    assert words in study.verdict
    assert study.supported == (words == "very well")


def test_the_spec_reaches_the_estimator():
    spec = Spec(
        method="forest", base_rate=0.1, costs={"missed": 5, "false_alarm": 1}, settings={"n_estimators": 7}
    )
    model = spec_estimator(spec)
    assert (model.n_estimators, model.base_rate, model.costs) == (7, 0.1, {"missed": 5, "false_alarm": 1})


@pytest.mark.parametrize(
    ("name", "message"), [("n_estimator", "Did you mean 'n_estimators'"), ("costs", "top of the spec")]
)
def test_a_wrong_setting_is_named(name, message):
    with pytest.raises(RiskcardError, match=message):
        spec_estimator(Spec(method="forest", settings={name: 1}))


@pytest.mark.parametrize("method", ["risk", "points"])
def test_a_whole_job_fits_the_model_that_the_estimator_does_by_default(method):
    demo = simulate()
    table = demo.table.select(*demo.inputs, "terminated")
    study = fit(table, "terminated", method=method, repeats=1, folds=3)
    model, X = type(study.model)(), table.select(demo.inputs)
    assert model.get_params() == study.model.get_params()
    risks = model.fit(X, table["terminated"]).predict_proba(X)[:, 1]
    assert study.scores["risk"].to_numpy() == pytest.approx(risks, abs=1e-9)
