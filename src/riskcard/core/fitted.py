"""A fitted model as plain data: all that scoring needs, with no scikit-learn in it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from riskcard.core.card import Card
from riskcard.core.course import Course
from riskcard.core.decisions import DecisionRule
from riskcard.core.exhibits import Exhibit, TreeNode, TreePicture
from riskcard.core.findings import Findings
from riskcard.errors import RiskcardError
from riskcard.numerics.arrays import Floats, Ints, logit
from riskcard.schema.columns import Schema
from riskcard.schema.frame import Frame, as_frame
from riskcard.schema.outcome import event_needed

Label = bool | int | float | str


class Predictor(ABC):
    """What one method learnt. Subclasses are frozen dataclasses, stored field by field in model.json."""

    holds_rows: ClassVar[bool] = False  # whether training rows can be read back from it

    @abstractmethod
    def probabilities(self, matrix: Floats) -> Floats:
        """A column per class, from an encoded matrix in which new levels are blanks."""

    @abstractmethod
    def check(self, schema: Schema, n_classes: int) -> None:
        """Raise ValueError unless the fields agree with each other and are safe to predict with."""

    def encode(self, schema: Schema, frame: Frame) -> Floats:
        return schema.encode(frame)

    def as_card(self) -> Card | None:
        """The model as a card, where it is one. A card then gives the probabilities."""
        return None

    def over_time(self) -> Course | None:
        """How the risk grows with time, where it was fitted to follow-up times."""
        return None

    def findings(self) -> Findings | None:
        """What became of the experts' knowledge, for methods that take any."""
        return None

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        return []


def require(condition: Any, problem: str) -> None:
    """For `Predictor.check`."""
    if not condition:
        raise ValueError(problem)


@dataclass(frozen=True, eq=False)
class FittedModel:
    method: str
    schema: Schema
    classes: tuple[Label, ...]
    event: int | None  # position in `classes`; None when nobody said and the labels do not tell
    class_weights: Floats  # training weight of each class; with follow-up times, at the horizon
    predictor: Predictor
    costs: Floats | None = None  # [true class, decided class]
    threshold: float | None = None  # for two classes: the risk from which the event is decided
    threshold_given: bool = False  # directly or through costs
    base_rate: float | None = None
    notes: tuple[str, ...] = ()

    @property
    def positive(self) -> int:
        """The class whose probability is the risk: the event, or else the last."""
        return len(self.classes) - 1 if self.event is None else self.event

    @property
    def shift(self) -> float:
        """What `base_rate` adds to every log-odds."""
        if self.base_rate is None:
            return 0.0
        return float(
            logit(self.base_rate) - logit(self.class_weights[self.positive] / self.class_weights.sum())
        )

    @property
    def average_risk(self) -> float:
        return self.base_rate or float(self.class_weights[self.positive] / self.class_weights.sum())

    @property
    def card(self) -> Card | None:
        """The card for the event's log-odds, `base_rate` included; None for other kinds of model."""
        card = self.predictor.as_card()
        return card if card is None or self.base_rate is None else card.shifted(self.shift)

    @property
    def inputs_considered(self) -> int:
        """A points card keeps only some of them in its schema."""
        card = self.predictor.as_card()
        return len(self.schema.columns) if card is None or card.points is None else card.points.considered

    def require_event(self) -> int:
        if self.event is None:
            raise event_needed(self.classes)
        return self.event

    def require_card(self) -> Card:
        if (card := self.card) is None:
            raise RiskcardError("A card describes an outcome with two classes; this one has more.")
        self.require_event()
        return card

    def encode(self, table: Any) -> Floats:
        return self.predictor.encode(self.schema, as_frame(table))

    def probabilities(self, matrix: Floats) -> Floats:
        """A column per class, from a matrix as `encode` gives it."""
        if (card := self.card) is None:
            return self.corrected(self.predictor.probabilities(self.schema.without_unseen(matrix)))
        return self._by_class(card.log_odds(matrix))

    def corrected(self, probabilities: Floats) -> Floats:
        if self.base_rate is None:
            return probabilities
        return self._by_class(logit(probabilities[:, self.positive]) + self.shift)

    def _by_class(self, log_odds: Floats) -> Floats:
        return two_columns(log_odds if self.positive else -log_odds)

    def decide(self, probabilities: Floats) -> Ints:
        return DecisionRule(self.event, self.positive, self.costs, self.threshold).decide(probabilities)

    def exhibits(self) -> list[Exhibit]:
        shown = self.predictor.exhibits(self.schema, [str(label) for label in self.classes])
        return [
            replace(item, root=self._decided(item.root), event=self.event)
            if isinstance(item, TreePicture)
            else item
            for item in shown
        ]

    def _decided(self, node: TreeNode) -> TreeNode:
        """A method knows nothing of the base rate, the costs or the threshold."""
        chances = self.corrected(np.array([node.probabilities]))
        label = str(self.classes[self.decide(chances)[0]])
        return replace(
            node,
            label=label,
            probabilities=chances[0].tolist(),
            children=[*map(self._decided, node.children)],
        )


def two_columns(log_odds: Floats) -> Floats:
    """Probabilities of the first and second class from the second's log-odds."""
    result, against = np.empty((len(log_odds), 2)), np.exp(np.minimum(-log_odds, 700.0))
    np.divide(1.0, 1.0 + against, out=result[:, 1])
    np.multiply(against, result[:, 1], out=result[:, 0])
    return np.minimum(result, 1.0, out=result)


def estimator_of(model: Any) -> Any:
    """The fitted riskcard estimator itself, or the one that a fitted search chose, or a study's."""
    found = getattr(model, "best_estimator_", getattr(model, "model", model))
    if not isinstance(getattr(found, "fitted_", None), FittedModel):
        raise RiskcardError(
            f"Expected a fitted riskcard estimator, or a search over one, not this {type(found).__name__}."
        )
    return found


def fitted_of(model: Any) -> FittedModel:
    return estimator_of(model).fitted_
