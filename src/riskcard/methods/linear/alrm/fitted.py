"""What `ALRM` learns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.core.exhibits import Exhibit, Listing
from riskcard.core.fitted import require
from riskcard.methods.risk.fitted import RiskFit
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Schema

_MOST_SHOWN = 20  # inputs; a wider Δa table cannot be read


@dataclass(frozen=True, eq=False)
class Adaptation:
    """The tables of the paper's section 4: a row for each input split on, a column for each coefficient."""

    delta_a: Floats  # relative difference between the two halves' coefficients
    delta_e: Floats  # fall in the error (8) when each half has its own model
    z_scores: Floats  # the same differences, in standard errors


@dataclass(frozen=True, eq=False)
class ALRMFit(RiskFit):
    """A card and its findings, with the figures that the paper reports."""

    training_error: float  # equation (8)
    initial_state_error: float  # the left side of (6) per row, before the constraint
    state_error: float
    epsilon: float
    multiplier: float  # λ
    adaptation: Adaptation | None

    def check(self, schema: Schema, n_classes: int) -> None:
        super().check(schema, n_classes)
        if (tables := self.adaptation) is not None:
            size = len(schema.columns)
            square = tables.delta_a.shape == tables.z_scores.shape == (size, size)
            require(square and tables.delta_e.shape == (size,), "the Δ tables need a row for each input")

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        errors = Listing(
            "Training and state error",
            "Both are measured on the training rows, so neither says how the model does on new clients.",
            ["Measure", "Value"],
            [
                ("Training error", self.training_error),
                ("State error before the constraint", self.initial_state_error),
                ("State error allowed, ε", self.epsilon),
                ("State error", self.state_error),
                ("Multiplier, λ", self.multiplier),
            ],
        )
        return (
            [errors] if self.adaptation is None else [errors, *_delta_tables(self.adaptation, schema.names)]
        )


def _delta_tables(tables: Adaptation, names: Sequence[str]) -> list[Listing]:
    order, most = np.argsort(-tables.delta_e, kind="stable"), tables.delta_a.argmax(axis=1)
    shown = order[:_MOST_SHOWN]
    cut = f" These are the {_MOST_SHOWN} inputs with the largest Δe." if len(order) > len(shown) else ""
    return [
        Listing(
            "Δe: what each split gains",
            "The fall in training error when the rows are split on an input and each half has its own model.",
            ["Split on", "Δe", "Coefficient that changes most", "Its Δa"],
            [
                (names[p], float(tables.delta_e[p]), names[most[p]], float(tables.delta_a[p].max()))
                for p in order
            ],
        ),
        Listing(
            "Δa: how each split changes the coefficients",
            f"The difference between the halves, relative to the coefficient on all rows.{cut}",
            ["Split on", *(names[q] for q in shown)],
            [(names[p], *tables.delta_a[p, shown].tolist()) for p in shown],
        ),
    ]
