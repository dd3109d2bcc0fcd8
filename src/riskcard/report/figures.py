"""The report's charts as matplotlib figures. Each function returns a Figure to show, change or save."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from riskcard.core.card import Card
from riskcard.core.exhibits import Bars, Curves, TreePicture
from riskcard.core.fitted import FittedModel, fitted_of
from riskcard.errors import RiskcardError
from riskcard.evaluation.accuracy import Accuracy
from riskcard.evaluation.standings import Comparison
from riskcard.numerics.arrays import Floats
from riskcard.report.charts import model_charts, trust_charts
from riskcard.report.charts.exhibit_charts import exhibit_charts
from riskcard.report.charts.painting import paint, paint_tree
from riskcard.report.charts.shapes import Plot, Ranking
from riskcard.report.charts.weight_charts import factor_weights
from riskcard.scorecard.influence import factor_influence

_MOST_CHARTS = 24


def curves(model: Any, X: Any = None, inputs: Sequence[str] | None = None) -> Figure:
    """Draw each input's curve with its 90% interval.

    Parameters
    ----------
    model : estimator
        A fitted `RiskModel`, `PointsModel`, `ALRM` or two-class `Logistic`.
    X : data frame or array, optional
        With it, a curve is the mean risk of X's rows, over the values that X mostly holds.
    inputs : list of str, optional
        Defaults to the 24 that matter most.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> len(curves(riskcard.RiskModel().fit(X, y), X, ["debt_to_equity", "price_vs_market"]).axes)
    2
    """
    fitted, card, matrix = _card(model, X)
    if inputs is None:
        charts = model_charts.ranked_curves(card, fitted.schema, matrix)[:_MOST_CHARTS]
    else:
        every = model_charts.curves(card, fitted.schema, matrix)
        positions = map(fitted.schema.position, [inputs] if isinstance(inputs, str) else inputs)
        charts = [every[j] for j in positions if j is not None]
    figure = _paint(charts, "such inputs")
    figure.supxlabel(
        f"{'A typical client’s' if X is None else 'The mean'} risk at each value, with its 90% interval",
        size=9,
    )
    return figure


def interactions(model: Any, X: Any = None) -> Figure:
    """Draw each of a card's interactions.

    Parameters
    ----------
    model : estimator
        A fitted `RiskModel` or `ALRM` that has some.
    X : data frame or array, optional
        With it, a chart spans the values that X mostly holds.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> model = riskcard.RiskModel(factors=demo.factors).fit(X, y)
    >>> len(interactions(model, X).axes) == len(model.interactions_)
    True
    """
    fitted, card, matrix = _card(model, X)
    return _paint(
        [model_charts.interaction(card, p, fitted.schema, matrix) for p in card.products], "interactions"
    )


def importances(model: Any, X: Any = None) -> Figure:
    """Draw the weights of a card's factors, or another method's importances.

    Parameters
    ----------
    model : estimator
        A fitted card, tree or ensemble of trees.
    X : data frame or array, optional
        With it, a card's interactions get a bar too.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> len(importances(riskcard.RiskModel(factors=demo.factors).fit(X, y), X).axes)
    1
    """
    if fitted_of(model).card is None:
        return _paint(_exhibits(model, Bars), "importances")
    fitted, card, matrix = _card(model, X)
    return paint([factor_weights(card, None if matrix is None else factor_influence(fitted, card, matrix))])


def densities(model: Any) -> Figure:
    """Draw the density of each input within each class, for the first 24 inputs.

    Parameters
    ----------
    model : NaiveBayes
        Fitted.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import riskcard
    >>> X, y = [[1], [2], [3], [7], [8], [9]], ["no", "no", "no", "yes", "yes", "yes"]
    >>> len(densities(riskcard.NaiveBayes().fit(X, y)).axes)
    1
    """
    return _paint(_exhibits(model, Curves)[:_MOST_CHARTS], "densities")


def tree(model: Any) -> Figure:
    """Draw a tree or, of a large one, the top.

    Parameters
    ----------
    model : CART, C45 or CHAID
        Fitted.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import riskcard
    >>> X, y = [[1], [2], [3], [7], [8], [9]], ["no", "no", "no", "yes", "yes", "yes"]
    >>> len(tree(riskcard.CART(min_split=2).fit(X, y)).axes)
    1
    """
    if not (trees := _exhibits(model, TreePicture)):
        raise RiskcardError("This model has no tree to draw.")
    return paint_tree(trees[0])


def roc(result: Accuracy) -> Figure:
    """Draw the share of events caught against the share of false alarms.

    Parameters
    ----------
    result : Accuracy
        Such as `validate` returns.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> len(roc(riskcard.validate(riskcard.Logistic(), X, y, groups=demo.table["client"])).axes)
    1
    """
    return paint([trust_charts.roc(result)])


def calibration(result: Accuracy) -> Figure:
    """Draw the observed share of events against the predicted risk.

    Parameters
    ----------
    result : Accuracy
        Such as `validate` returns.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> len(calibration(riskcard.validate(riskcard.Logistic(), X, y, groups=demo.table["client"])).axes)
    1
    """
    return paint([trust_charts.calibration(result)])


def gains(result: Accuracy) -> Figure:
    """Draw the share of events caught against the share of rows looked at, riskiest first.

    Parameters
    ----------
    result : Accuracy
        Such as `validate` returns.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> len(gains(riskcard.validate(riskcard.Logistic(), X, y, groups=demo.table["client"])).axes)
    1
    """
    return paint([trust_charts.gains(result)])


def cost(result: Accuracy) -> Figure:
    """Draw the cost per 100 clients against the threshold. Without costs, each error counts as one.

    Parameters
    ----------
    result : Accuracy
        Such as `validate` returns.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> model = riskcard.Logistic(costs={"missed": 5, "false_alarm": 1})
    >>> cost(riskcard.validate(model, X, y, groups=demo.table["client"])).axes[0].get_xlabel()
    'Act from this risk'
    """
    return paint([trust_charts.cost(result)])


def comparison(result: Comparison) -> Figure:
    """Draw each method's gap to the best, with its interval.

    Parameters
    ----------
    result : Comparison
        From `compare`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> result = riskcard.compare(X, y, ["logistic", "cart"], groups=demo.table["client"], repeats=1)
    >>> len(comparison(result).axes)
    1
    """
    return paint([trust_charts.standings(result)])


def _card(model: Any, X: Any) -> tuple[FittedModel, Card, Floats | None]:
    fitted = fitted_of(model)
    if (card := fitted.card) is None:
        raise RiskcardError(
            "This needs a card: RiskModel, PointsModel, ALRM or Logistic, fitted to two classes."
        )
    fitted.require_event()
    matrix = None if X is None else fitted.encode(X)
    return fitted, card, matrix


def _exhibits(model: Any, kind: Any) -> list[Any]:
    fitted = fitted_of(model)
    pairs = zip(fitted.exhibits(), exhibit_charts(fitted), strict=True)
    return [chart for exhibit, chart in pairs if isinstance(exhibit, kind)]


def _paint(charts: Sequence[Plot | Ranking], noun: str) -> Figure:
    if not charts:
        raise RiskcardError(f"This model has no {noun} to draw.")
    return paint(charts)
