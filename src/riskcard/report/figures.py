"""The report's charts as matplotlib figures. Each function returns a Figure to show, change or save."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from riskcard.core.card import Card
from riskcard.core.exhibits import Bars, Curves, TreePicture
from riskcard.core.fitted import FittedModel, fitted_of
from riskcard.errors import RiskcardError
from riskcard.evaluation.results import Accuracy
from riskcard.evaluation.standings import Comparison
from riskcard.numerics.arrays import Floats
from riskcard.report.charts import model_charts, trust_charts
from riskcard.report.charts.exhibit_charts import exhibit_charts
from riskcard.report.charts.painting import paint, paint_tree
from riskcard.report.charts.shapes import Plot, Ranking

_MOST_CHARTS = 24


def curves(model: Any, X: Any = None, inputs: Sequence[str] | None = None) -> Figure:
    """Each input's curve with its 90% interval: those named, or else the 24 that matter most.

    With X, a curve spans the values that X mostly holds.
    """
    fitted, card, matrix = _card(model, X)
    if inputs is None:
        charts = model_charts.ranked_curves(card, fitted.schema, matrix)[:_MOST_CHARTS]
    else:
        every = model_charts.curves(card, fitted.schema, matrix)
        positions = map(fitted.schema.position, [inputs] if isinstance(inputs, str) else inputs)
        charts = [every[j] for j in positions if j is not None]
    figure = _paint(charts, "such inputs")
    figure.supxlabel("For a client otherwise at the average risk, with its 90% interval", size=9)
    return figure


def interactions(model: Any, X: Any = None) -> Figure:
    fitted, card, matrix = _card(model, X)
    return _paint(
        [model_charts.interaction(card, p, fitted.schema, matrix) for p in card.products], "interactions"
    )


def importances(model: Any, X: Any = None) -> Figure:
    """The weights of a card's factors, or another method's importances."""
    if fitted_of(model).card is None:
        return _paint(_exhibits(model, Bars), "importances")
    _, card, matrix = _card(model, X)
    return paint([model_charts.factor_weights(card, matrix)])


def densities(model: Any) -> Figure:
    """Of each input within each class, for `NaiveBayes`."""
    return _paint(_exhibits(model, Curves)[:_MOST_CHARTS], "densities")


def tree(model: Any) -> Figure:
    """Of a large tree, the top."""
    if not (trees := _exhibits(model, TreePicture)):
        raise RiskcardError("This model has no tree to draw.")
    return paint_tree(trees[0])


def roc(result: Accuracy) -> Figure:
    return paint([trust_charts.roc(result)])


def calibration(result: Accuracy) -> Figure:
    return paint([trust_charts.calibration(result)])


def gains(result: Accuracy) -> Figure:
    return paint([trust_charts.gains(result)])


def cost(result: Accuracy) -> Figure:
    return paint([trust_charts.cost(result)])


def comparison(result: Comparison) -> Figure:
    return paint([trust_charts.standings(result)])


def _card(model: Any, X: Any) -> tuple[FittedModel, Card, Floats | None]:
    fitted = fitted_of(model)
    if (card := fitted.card) is None:
        raise RiskcardError("This needs a card: RiskModel, ALRM or Logistic, fitted to two classes.")
    fitted.require_event()
    matrix = None if X is None else fitted.encode(X)
    return fitted, model_charts.at_average_risk(card, fitted.average_risk), matrix


def _exhibits(model: Any, kind: Any) -> list[Any]:
    fitted = fitted_of(model)
    pairs = zip(fitted.exhibits(), exhibit_charts(fitted), strict=True)
    return [chart for exhibit, chart in pairs if isinstance(exhibit, kind)]


def _paint(charts: Sequence[Plot | Ranking], noun: str) -> Figure:
    if not charts:
        raise RiskcardError(f"This model has no {noun} to draw.")
    return paint(charts)
