"""What every estimator that fits a card offers."""

from typing import Any

import numpy as np

from riskcard.core.card import Card
from riskcard.core.estimator import Classifier
from riskcard.errors import RiskcardError
from riskcard.numerics.arrays import Floats, logit
from riskcard.schema.frame_kinds import FrameKind


class CardModel(Classifier):
    _keeps_codes = True

    @property
    def card_(self) -> Card:
        """The fitted tables, for the log-odds of the event."""
        return self._fitted.require_card()

    @property
    def interactions_(self) -> list[tuple[str, str]]:
        """The pairs of inputs whose product is in the model."""
        card = self._fitted.card
        return [] if card is None else card.product_names(self._fitted.schema)

    def decision_function(self, X: Any) -> Floats:
        """Give the log-odds of `classes_[1]`, as scikit-learn requires, or of each of several classes.

        Where the event is `classes_[0]`, this is minus `log_odds`, and minus the sum of `contributions`.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        array
            A number for each row or, with more than two classes, a column for each class.
        """
        if (card := self._fitted.card) is None:
            return logit(self.predict_proba(X).clip(1e-300, 1 - 1e-16))
        return card.log_odds(self._encode(X)) * (1 if self._fitted.positive else -1)

    def log_odds(self, X: Any) -> Floats:
        """Give the log-odds of the event, whichever of the two classes that is.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        array
            A number for each row.
        """
        return self.card_.log_odds(self._encode(X))

    def contributions(self, X: Any) -> Any:
        """Split each row's log-odds among the baseline, the factors and the interactions.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        data frame
            A column for each, in the kind of frame that X is, or in polars for an array. Rows sum to the
            event's `log_odds`. That is minus `decision_function` where the event is `classes_[0]`.
        """
        card, matrix = self.card_, self._encode(X)
        names = [factor.name for factor in card.factors] + [" × ".join(pair) for pair in self.interactions_]
        scores = np.hstack([card.factor_scores(matrix), card.product_scores(matrix)])
        columns = {"baseline": np.full(len(matrix), card.intercept)}
        for name, column in zip(names, scores.T, strict=True):
            columns[f"{name} (factor)" if name in columns else name] = column
        return FrameKind.of(X).table(columns)

    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """Give an interval for each row's risk.

        Parameters
        ----------
        X : data frame or array
        level : float, default 0.9
            The interval's probability, between 0 and 1.

        Returns
        -------
        array
            Two columns: the lowest and highest plausible risk of the event.
        """
        if not 0 < level < 1:
            raise RiskcardError(f"level must lie between 0 and 1, not {level!r}.")
        return np.column_stack(self.card_.interval(self._encode(X), level))
