"""What a model read from a file must satisfy before it is trusted to predict."""

import numpy as np

from riskcard.core.decisions import cost_matrix
from riskcard.core.fitted import FittedModel, require
from riskcard.schema.columns import Schema
from riskcard.schema.frame import Frame


def check_fitted(fitted: FittedModel) -> None:
    """Raise ValueError, saying what is wrong."""
    count, weights = len(fitted.classes), fitted.class_weights
    require(len(set(fitted.classes)) == count >= 2, "it needs two or more different classes")
    require(len(set(map(type, fitted.classes))) == 1, "the classes must be all numbers or all text")
    require(fitted.event is None or 0 <= fitted.event < count, "the event is none of the classes")
    require(weights.shape == (count,) and (weights > 0).all(), "each class needs a weight above 0")
    require((fitted.threshold is None) == (count > 2), "two classes need a threshold, and more have none")
    require(fitted.base_rate is None or count == 2, "a base rate needs two classes")
    for share in (fitted.threshold, fitted.base_rate):
        require(share is None or 0 < share < 1, "the threshold and the base rate must lie between 0 and 1")
    cost_matrix(fitted.costs, count, fitted.positive)
    fitted.predictor.check(fitted.schema, count)
    require(fitted.card is None or count == 2, "a card needs two classes")
    probabilities = fitted.probabilities(fitted.encode(_trial_rows(fitted.schema)))
    sound = probabilities.shape == (4, count) and (probabilities >= 0).all()
    require(sound and np.allclose(probabilities.sum(axis=1), 1), "it does not give probabilities")


def _trial_rows(schema: Schema) -> Frame:
    """Every input at its typical, lowest and highest value, and then blank."""
    used = {column.name: column for column in schema.columns}
    values = np.full((4, len(schema.names_in)), np.nan)
    for j, name in enumerate(schema.names_in):
        if name in used:
            values[:3, j] = used[name].typical, used[name].low, used[name].high
    levels = tuple(used[name].levels or None if name in used else None for name in schema.names_in)
    return Frame(schema.names_in, values, levels, (False,) * len(levels), np.arange(4), schema.named)
