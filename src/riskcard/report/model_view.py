"""What the Model view shows, for a card or for any other method."""

from dataclasses import dataclass, replace

from riskcard.arrays import Floats
from riskcard.errors import counted
from riskcard.evaluation.results import Validation
from riskcard.models.card import Card
from riskcard.models.findings import Findings
from riskcard.models.fitted import FittedModel
from riskcard.models.registry import METHODS
from riskcard.report.charts import Plot, Ranking
from riskcard.report.exhibit_charts import Drawable, exhibit_charts
from riskcard.report.model_charts import at_average_risk, factor_weights, interaction, ranked_curves
from riskcard.report.words import spoken


@dataclass(frozen=True)
class ModelView:
    headline: str
    lead: str
    exhibits: list[Drawable]
    findings: Findings | None = None
    weights: Ranking | None = None
    interactions: tuple[Plot, ...] = ()
    curves: tuple[Plot | Ranking, ...] = ()


def model_view(fitted: FittedModel, matrix: Floats, validation: Validation | None) -> ModelView:
    schema, card, title = fitted.schema, fitted.card, METHODS[fitted.method].title
    exhibits = exhibit_charts(fitted)
    lead = f"Method: {title}, with {counted(len(schema.columns), 'input')}."
    if card is None or not card.factors:
        return ModelView("What the model has learnt", lead, exhibits)
    card = at_average_risk(card, fitted.average_risk)
    weights = factor_weights(card, matrix)
    headline = f"{weights.entries[0].name} is the factor that matters most"
    if not any(factor.has_evidence for factor in card.factors):
        headline = "No factor shows a clear link with the outcome"
    plots = [interaction(card, product, schema, matrix) for product in card.products]
    if validation is not None:
        plots = [
            replace(
                plot, caption=f"Found again in {validation.recurrence(*pair):.0%} of the validation fits."
            )
            for plot, pair in zip(plots, card.product_names(schema), strict=True)
        ]
    findings = fitted.predictor.findings()
    return ModelView(
        headline,
        f"{lead} Everything here is association in past cases, not proof of cause.",
        exhibits,
        findings and _labelled(findings, card),
        weights,
        tuple(plots),
        tuple(ranked_curves(card, schema, matrix)),
    )


def _labelled(findings: Findings, card: Card) -> Findings:
    """Statements end with their factor's name, for which a reader knows only the label."""

    def relabel(statement: str) -> str:
        for factor in card.factors:
            if statement.endswith(ending := f" on {factor.name}"):
                return f"{statement.removesuffix(ending)} on {spoken(factor.label)}"
        return statement

    verdicts = tuple(
        replace(verdict, statement=relabel(verdict.statement)) for verdict in findings.statements
    )
    return replace(findings, statements=verdicts)
