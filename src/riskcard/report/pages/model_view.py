"""What the Model view shows, for a card or for any other method."""

from dataclasses import dataclass, replace

from riskcard.core.exhibits import Bars
from riskcard.core.registry import METHODS
from riskcard.errors import counted
from riskcard.evaluation.results import Validation
from riskcard.report.charts.exhibit_charts import Drawable, exhibit_charts
from riskcard.report.charts.model_charts import interaction, ranked_curves
from riskcard.report.charts.shapes import Plot, Ranking
from riskcard.report.charts.weight_charts import factor_weights, input_weights
from riskcard.report.points_card import PrintedCard, printed_card
from riskcard.report.summary import Summary
from riskcard.scorecard.influence import swings
from riskcard.scorecard.shares import whole_factors

_MOST_TRIED = 100  # inputs, for a method with no importances of its own
_NOT_CAUSE = "Everything here is association in past cases, not proof of cause."


@dataclass(frozen=True)
class ModelView:
    headline: str
    lead: str
    exhibits: list[Drawable]
    weights: Ranking | None = None
    interactions: tuple[Plot, ...] = ()
    curves: tuple[Plot | Ranking, ...] = ()
    points: PrintedCard | None = None
    cost: str = ""  # of the points, in accuracy


def model_view(summary: Summary) -> ModelView:
    fitted, matrix = summary.roster.fitted, summary.roster.matrix
    schema, card, title = fitted.schema, fitted.card, METHODS[fitted.method].title
    if (points := printed_card(fitted, summary.roster.scale)) is not None:
        cost = summary.accuracy.simplification if isinstance(summary.accuracy, Validation) else None
        lead = f"{points.lead} {_NOT_CAUSE}"
        return ModelView(
            "Add up the points, and the total gives the risk", lead, [], points=points, cost=str(cost or "")
        )
    exhibits = exhibit_charts(fitted)
    lead = f"Method: {title}, with {counted(len(schema.columns), 'input')}."
    if card is None or not card.factors:
        few = 1 < len(schema.names) <= _MOST_TRIED
        if few and not any(isinstance(item, Bars) for item in fitted.exhibits()):
            moves = swings(fitted, matrix, [[j] for j in range(len(schema.names))])
            exhibits.insert(0, input_weights(schema.names, moves))
        return ModelView("What the model has learnt", lead, exhibits)
    weights = factor_weights(card, summary.roster.influence)
    headline = f"{weights.entries[0].name} is the factor that matters most"
    if not any(factor.has_evidence for factor in whole_factors(card)):
        headline = "No factor shows a clear link with the outcome"
    plots = [interaction(card, product, schema, matrix) for product in card.products]
    for k, found in enumerate(summary.interactions or ()):
        again = (
            ""
            if found.recurrence is None
            else f"Found again in {found.recurrence:.0%} of the validation fits."
        )
        doubt = "This may be chance: its size is not clearly above 0. " * (not found.clear)
        plots[k] = replace(plots[k], caption=f"{doubt}{again}".strip())
    return ModelView(
        headline,
        f"{lead} {_NOT_CAUSE}",
        exhibits,
        weights,
        tuple(plots),
        tuple(ranked_curves(card, schema, matrix, summary.roster.influence)),
    )
