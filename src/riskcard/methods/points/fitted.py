"""What `PointsModel` learns."""

from dataclasses import dataclass, replace

from riskcard.core.fitted import FittedModel, require
from riskcard.methods.risk.fitted import RiskFit
from riskcard.schema.columns import Schema


@dataclass(frozen=True, eq=False)
class PointsFit(RiskFit):
    """All that the risk model learnt, but with the points as its card."""

    def check(self, schema: Schema, n_classes: int) -> None:
        require(self.card.points is not None, "its card has no points")
        super().check(schema, n_classes)


def narrowed(fitted: FittedModel) -> FittedModel:
    """With only the card's inputs in use, so that nobody has to supply the others."""
    predictor = fitted.predictor
    assert isinstance(predictor, PointsFit) and predictor.card.points is not None
    card, points = predictor.card, predictor.card.points
    new = {old: j for j, old in enumerate(sorted(own.column for own in points.inputs))}
    points = replace(
        points,
        inputs=tuple(replace(own, column=new[own.column]) for own in points.inputs),
        rules=tuple(replace(rule, column=new[rule.column]) for rule in points.rules),
    )
    terms = tuple(replace(t, table=replace(t.table, column=new[t.table.column])) for t in card.terms)
    return replace(
        fitted,
        schema=replace(fitted.schema, columns=tuple(fitted.schema.columns[j] for j in new)),
        predictor=replace(predictor, card=replace(card, terms=terms, points=points)),
    )
