import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hand_card import hand_model
from report_studies import demo_study, small_table, study_of

import riskcard
from riskcard.core.exhibits import TreeNode, TreePicture
from riskcard.core.findings import Agreement, Findings
from riskcard.portfolio.later import read_for_model
from riskcard.report import figures
from riskcard.report.charts import exhibit_charts, model_charts
from riskcard.report.charts.shapes import number_axis
from riskcard.report.overview import overview
from riskcard.report.pages.dashboard import dashboard
from riskcard.report.roster import Roster
from riskcard.report.words import amount
from riskcard.workflows.review import run_review


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return demo_study(tmp_path_factory.mktemp("demo"))


def roster_of(study):
    scores, held_out = study.scores, study.validation.probabilities
    return Roster(study.fitted, study.portfolio, study.matrix, study.scale, scores["flags"], held_out)


def test_the_demo_is_one_small_file_that_can_fetch_nothing(demo):
    html = dashboard(demo)
    assert len(html.encode()) < 1_000_000
    assert "default-src &#39;none&#39;" in html
    assert "unsafe" not in html
    assert not re.search(r'(src|href)="(?!#|data:)', html)


def test_building_a_page_needs_no_matplotlib():
    code = "import sys, riskcard.report.pages.dashboard; print({'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_overview_adds_up_the_current_clients(demo):
    now = demo.scores.with_columns(value=demo.portfolio.values).tail(84)
    summary, high = overview(roster_of(demo)), now.filter(band="High")
    assert summary.headline == f"{len(high)} of 84 current clients are at high risk"
    assert summary.bands[0].value == high["value"].sum()
    assert summary.value_at_risk == pytest.approx(now["risk"].dot(now["value"]))


def test_a_client_is_current_once_at_its_latest_period(tmp_path):
    ids = [f"c{k}" for k in range(116)] + ["c0", "C0", "c0", "new"]
    table = small_table(current=4).with_columns(
        client=pl.Series(ids), year=pl.Series([2001] * 116 + [2003, 2004, 2002, 2002])
    )
    roster = roster_of(study_of(tmp_path, table, id="client", period="year"))
    assert roster.current.tolist() == [117, 119]
    assert [roster.links[row].lower() for row in (117, 116, 0, 1)] == ["c0", "c0/2003", "c0/2001", "c1"]
    assert len(set(roster.links.values())) == 120


def test_disputed_statements_cycles_and_directions_are_shown(demo):
    verdicts = (
        Agreement("A is riskier than B on pricing", False),
        Agreement("B is riskier than A on pricing", True),
    )
    predictor = replace(
        demo.fitted.predictor, knowledge=Findings(0.4, verdicts, ((0, 1),), ("debt_to_equity",))
    )
    html = dashboard(
        replace(demo, saved=replace(demo.saved, fitted=replace(demo.fitted, predictor=predictor)))
    )
    assert "Disputed</span><span>A is riskier than B on Pricing" in html
    assert "cannot all be true: A is riskier than B on Pricing; B is riskier" in html
    assert "direction stated for debt to equity" in html


def test_with_no_rows_a_curve_is_the_typical_clients_risk():
    fitted = hand_model(product=0.5).fitted_
    price, visits, region, _ = model_charts.curves(fitted.card, fitted.schema, None)
    effect = 0.4 * (price.ribbon.x - 5)
    assert price.ribbon.y == pytest.approx(1 / (1 + np.exp(0.3 - effect)))
    assert price.ribbon.high == pytest.approx(1 / (1 + np.exp(0.3 - effect - 0.1645 * np.abs(effect))))
    assert "When blank: 63% risk" in visits.caption and "It depends on visits" in price.caption
    assert [(entry.name, entry.text) for entry in region.entries] == [("south", "60%"), ("north", "45%")]


def test_an_interaction_draws_both_inputs_and_their_product():
    fitted = hand_model(product=0.5).fitted_
    for line in model_charts.interaction(fitted.card, fitted.card.products[0], fitted.schema, None).lines:
        price, visits = 0.4 * (line.x - 5), -0.5 * (int(line.name) - 2)
        assert line.y == pytest.approx(1 / (1 + np.exp(0.3 - price - visits - 0.5 * price * visits)))


def test_a_large_tree_is_cut_and_says_so():
    def grow(depth):
        return TreeNode("x", "a", 1, [1.0], [grow(depth - 1), grow(depth - 1)] if depth else [])

    def count(node):
        return 1 + sum(map(count, node.children))

    cut = exhibit_charts._top_of(TreePicture("Tree", "", ["a"], grow(8)))
    assert count(cut.root) == 41
    assert "below 21 nodes" in cut.caption


def test_ticks_and_amounts_are_round():
    assert [text for _, text in number_axis("", -0.05, 0.31).ticks] == ["0", "0.1", "0.2", "0.3"]
    assert [text for _, text in number_axis("", 0, 41e6, widen=True).ticks][-2:] == ["40M", "50M"]
    assert [amount(x) for x in (12.34, 999.7, -4_520_000)] == ["12.3", "1K", "-4.52M"]


def test_figures_draw_the_data_and_display_in_a_notebook(demo):
    result = demo.validation
    line = figures.roc(result).axes[0].lines[0]
    assert np.trapezoid(line.get_ydata(), line.get_xdata()) == pytest.approx(result.auc.estimate, abs=0.01)
    assert figures.gains(result).axes[0].lines[0].get_ydata()[-1] == pytest.approx(1)
    assert figures.cost(result).axes[0].lines[0].get_ydata()[-1] == pytest.approx(100 * 79 / 148, abs=1)
    assert len(figures.calibration(result).axes[0].lines[1].get_xdata()) == len(result.calibration.bins)
    assert len(figures.interactions(demo.model).axes) == len(demo.model.interactions_)
    assert len(figures.importances(demo.model).axes[0].patches) == 5
    chosen = figures.curves(demo.model, demo.portfolio.inputs, ["debt_to_equity", "prior_rescoping"])
    assert [axes.get_title("left") for axes in chosen.axes] == ["Debt to equity", "Prior rescoping"]
    assert chosen._repr_png_().startswith(b"\x89PNG")


def test_other_methods_figures_keep_names_as_text():
    table = small_table().rename({"debt": r"$\debt{$"})
    X, y = table.drop("left"), table["left"]
    tree = figures.tree(riskcard.CART(cp=0.02).fit(X, y))
    assert any(r"$\debt{$" in text.get_text() for text in tree.axes[0].texts)
    for figure in (tree, figures.importances(riskcard.RandomForest(n_estimators=10).fit(X, y))):
        assert figure._repr_png_().startswith(b"\x89PNG")
    bayes = riskcard.NaiveBayes().fit(X, y)
    assert len(figures.densities(bayes).axes) == 3
    for draw, message in ((figures.tree, "no tree"), (figures.curves, "needs a card")):
        with pytest.raises(riskcard.RiskcardError, match=message):
            draw(bayes)


def test_cards_and_results_display_in_a_notebook(demo):
    X = demo.portfolio.inputs
    html = riskcard.client_card(demo.model, X, "<b>", ids=["<b>", *range(231)])._repr_html_()
    assert "<h1>&lt;b&gt;</h1>" in html and "Client Satisfaction" in html
    assert f"{demo.validation.auc.estimate:.3f}" in demo.validation._repr_html_()
    table = small_table()
    comparison = riskcard.compare(table.drop("left"), table["left"], ["logistic", "knn"], folds=3, repeats=1)
    assert "Nearest neighbours" in comparison._repr_html_()
    assert len(figures.comparison(comparison).axes[0].get_yticklabels()) == 2


@pytest.mark.parametrize("swapped", [False, True])
def test_an_interaction_is_drawn_along_the_input_that_its_title_is_about(swapped):
    fitted = hand_model(product=0.8).fitted_
    product = fitted.card.products[0]
    product = replace(product, left=product.right, right=product.left) if swapped else product
    for slope, subject, context in ((3.0, "Price", "Visits"), (0.1, "Visits", "Price")):
        price, *others = fitted.card.terms
        price = replace(price, table=replace(price.table, values=slope * price.table.values))
        card = replace(fitted.card, terms=(price, *others), products=(product,))
        plot = model_charts.interaction(card, product, fitted.schema, None)
        assert plot.title.startswith(f"{subject} matters") and (plot.x.label, plot.key) == (subject, context)


def test_a_review_names_the_outcome_though_its_table_lacks_the_column(demo, tmp_path):
    demo.portfolio.inputs.tail(20).write_csv(path := tmp_path / "later.csv")
    assert "the chance that terminated is" in dashboard(
        run_review(demo.saved, read_for_model(path, demo.saved))
    )
