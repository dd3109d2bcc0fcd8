"""From probabilities to a class, by a threshold or by costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskcard.errors import RiskcardError
from riskcard.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class DecisionRule:
    event: int | None  # position among the classes; None when nobody said and the labels do not tell
    positive: int  # the class whose probability is the risk: the event, or else the last
    costs: Floats | None  # [true class, decided class]
    threshold: float | None  # for two classes: the risk from which the event is decided

    @classmethod
    def of(
        cls, n_classes: int, event: int | None, costs: Any = None, threshold: float | None = None
    ) -> "DecisionRule":
        positive = n_classes - 1 if event is None else event
        matrix = cost_matrix(costs, n_classes, positive)
        if n_classes == 2 and threshold is None:
            threshold = 0.5 if matrix is None else matrix[1 - positive, positive] / matrix.sum()
        return cls(event, positive, matrix, None if threshold is None else float(threshold))

    def decide(self, probabilities: Floats) -> Ints:
        """The class of least expected cost. A risk equal to the threshold decides for the event."""
        if self.threshold is not None:
            return np.where(
                probabilities[:, self.positive] >= self.threshold, self.positive, 1 - self.positive
            )
        if self.costs is None:
            return probabilities.argmax(axis=1)
        return (probabilities @ self.costs).argmin(axis=1)


def cost_matrix(costs: Any, n_classes: int, positive: int) -> Floats | None:
    """From a [true, decided] matrix or, for two classes, {"missed": …, "false_alarm": …}."""
    if costs is None:
        return None
    if isinstance(costs, Mapping):
        if set(costs) != {"missed", "false_alarm"} or n_classes != 2:
            raise RiskcardError(
                "Named costs need two classes and exactly the keys 'missed' and 'false_alarm'."
            )
        missed, false_alarm = costs["missed"], costs["false_alarm"]
        costs = [[0, false_alarm], [missed, 0]] if positive else [[0, missed], [false_alarm, 0]]
    try:
        matrix = np.array(costs, dtype=np.float64)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (n_classes, n_classes) or not (np.isfinite(matrix) & (matrix >= 0)).all():
        raise RiskcardError(f"Costs must be a {n_classes} × {n_classes} matrix of amounts from 0 up.")
    if matrix.diagonal().any() or not matrix.any(axis=1).all():
        raise RiskcardError(
            "A right decision must cost 0, and every class needs a wrong one that costs more."
        )
    return matrix
