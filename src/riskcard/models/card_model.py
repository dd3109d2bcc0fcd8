"""What every estimator that fits a card offers."""

from typing import Any

import numpy as np

from riskcard.arrays import Floats, logit
from riskcard.errors import RiskcardError
from riskcard.models.base import Classifier
from riskcard.models.card import Card
from riskcard.schema.frame import table_like


class CardModel(Classifier):
    @property
    def card_(self) -> Card:
        """The fitted tables, for the log-odds of the event."""
        if (card := self._fitted.card) is None:
            raise RiskcardError("A card describes an outcome with two classes; this one has more.")
        self._fitted.require_event()
        return card

    @property
    def interactions_(self) -> list[tuple[str, str]]:
        """The pairs of inputs whose product is in the model."""
        card = self._fitted.card
        return [] if card is None else card.product_names(self._fitted.schema)

    def decision_function(self, X: Any) -> Floats:
        """Log-odds of the second of two classes, or of each of several."""
        if (card := self._fitted.card) is None:
            return logit(self.predict_proba(X).clip(1e-300, 1 - 1e-16))
        return card.log_odds(self._encode(X)) * (1 if self._fitted.positive else -1)

    def contributions(self, X: Any) -> Any:
        """A column for the baseline, each factor and each interaction. Rows sum to the event's log-odds."""
        card, matrix = self.card_, self._encode(X)
        names = [factor.name for factor in card.factors] + [" × ".join(pair) for pair in self.interactions_]
        scores = np.hstack([card.factor_scores(matrix), card.product_scores(matrix)])
        columns = {"baseline": np.full(len(matrix), card.intercept)}
        for name, column in zip(names, scores.T, strict=True):
            columns[f"{name} (factor)" if name in columns else name] = column
        return table_like(X, columns)

    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """Two columns: the lowest and highest plausible risk of the event."""
        if not 0 < level < 1:
            raise RiskcardError(f"level must lie between 0 and 1, not {level!r}.")
        return np.column_stack(self.card_.interval(self._encode(X), level))
