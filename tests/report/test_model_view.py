"""Each claim of the Model view, against changed inputs run through `score`."""

import numpy as np
import polars as pl
import pytest
from sklearn import datasets

import riskcard
from riskcard.report.charts.shapes import Plot
from riskcard.report.pages.model_view import model_view
from riskcard.report.summary import summarise_study
from riskcard.schema.spec_file import parse_spec
from riskcard.schema.text import heading

QUICK = {"folds": 2, "repeats": 1}


def public(load, columns, is_event):
    data = load()
    return pl.DataFrame(data.data, [str(name) for name in data.feature_names])[:, columns].with_columns(
        y=is_event(data.target)
    )


def simulated(**options):
    demo = riskcard.simulate(**options)
    return demo.table, {"spec": parse_spec(demo.spec_text)}


TABLES = {
    "the demo": lambda: simulated(seed=0, plain=True),
    "simulated interactions": simulated,
    "breast cancer": lambda: (
        public(datasets.load_breast_cancer, [0, 1, 4, 8, 11, 27], lambda y: y == 0),
        {"target": "y"},
    ),
    "diabetes": lambda: (
        public(datasets.load_diabetes, [0, 1, 2, 3, 6, 8], lambda y: y > 150),
        {"target": "y"},
    ),
    "wine": lambda: (public(datasets.load_wine, [0, 1, 2, 4, 8, 9], lambda y: y == 1), {"target": "y"}),
}


@pytest.fixture(scope="module", params=TABLES)
def viewed(request):
    table, options = TABLES[request.param]()
    study = riskcard.fit(table, **options, **QUICK)
    return study, table, model_view(summarise_study(study))


def risks(study, table):
    names = study.fitted.schema.names
    return riskcard.score(study, table, accept_shift=names, on_note=lambda note: None)["risk"].to_numpy()


def test_factors_stand_in_the_order_in_which_shuffling_them_moves_the_risk(viewed):
    study, table, view = viewed
    card, many, moves = study.fitted.card, pl.concat([table] * 10), {}
    for f, factor in enumerate(card.factors):
        names = [study.fitted.schema.names[term.table.column] for term in card.terms if term.factor == f]
        shuffled = many.with_columns(many.select(names).sample(fraction=1, shuffle=True, seed=f))
        moves[heading(factor.label)] = np.abs(risks(study, shuffled) - risks(study, many)).mean()
    assert {entry.name: entry.value for entry in view.weights.entries} == pytest.approx(
        moves, rel=0.12, abs=0.003
    )
    assert moves[view.weights.entries[0].name] >= 0.95 * max(moves.values())
    assert view.headline.startswith(view.weights.entries[0].name)


def test_each_curve_is_the_mean_risk_at_that_value(viewed):
    study, table, view = viewed
    inputs = {heading(name): name for name in study.fitted.schema.names}
    plots = [chart for chart in view.curves if isinstance(chart, Plot)]
    assert len(plots) >= 5
    for chart in plots:
        x, drawn = chart.ribbon.x[[0, -1]], chart.ribbon.y[[0, -1]]
        scored = [
            risks(study, table.with_columns(pl.lit(end).alias(inputs[chart.title]))).mean() for end in x
        ]
        assert drawn == pytest.approx(scored, abs=0.01)


def test_two_inputs_that_cancel_do_not_matter_most():
    rng = np.random.default_rng(0)
    size, strain, gap = rng.normal(size=(3, 600))
    table = pl.DataFrame({"sales": size, "costs": size + 0.15 * gap, "strain": strain})
    table = table.with_columns(y=1.5 * strain + 0.6 * gap + rng.logistic(size=600) > 0)
    assert model_view(
        summarise_study(riskcard.fit(table, "y", method="logistic", **QUICK))
    ).headline.startswith("Strain")


@pytest.mark.parametrize("method", ["knn", "svm"])
def test_any_method_names_the_inputs_that_matter(method):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.normal(size=(150, 3)), [*"abc"]).with_columns(
        y=pl.col("b") + 0.5 * rng.normal(size=150) > 0
    )
    assert (
        model_view(summarise_study(riskcard.fit(table, "y", method=method, **QUICK)))
        .exhibits[0]
        .entries[0]
        .name
        == "B"
    )


def test_an_odds_ratio_is_per_a_round_step_or_against_its_reference():
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"income": 1e4 * rng.normal(5, 1, 200), "plan": rng.choice(["basic", "pro"], 200)})
    model = riskcard.Logistic().fit(X, X["income"].to_numpy() / 1e4 - 5 + rng.logistic(size=200) > 0)
    ratios = {row[0]: row[1] for row in model.fitted_.exhibits()[0].rows}
    assert ratios["income, per 10,000"] == pytest.approx(np.exp(1e4 * model.coef_[0, 0]))
    assert "plan = pro, against basic" in ratios


def test_statements_get_no_credit_for_what_directions_do():
    demo = riskcard.simulate()
    backwards = (
        demo.spec_text.replace("riskier =", "was =")
        .replace("safer =", "riskier =")
        .replace("was =", "safer =")
    )
    effect = riskcard.fit(
        demo.table, spec=parse_spec(backwards), repeats=1, scheme="repeated"
    ).validation.knowledge_effect
    directions, statements = effect.parts
    assert directions.log_loss.estimate < 0 < statements.log_loss.high
    assert effect.auc.estimate == pytest.approx(directions.auc.estimate + statements.auc.estimate)
