"""What a method is given to learn from, and what a fold asks back of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from riskcard.core.folds import assign_folds, row_keys
from riskcard.messages import Note
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Schema
from riskcard.schema.frame import Frame
from riskcard.schema.knowledge import Clients, Statement
from riskcard.schema.survival import Survival


@dataclass(frozen=True, eq=False)
class Training:
    """The rows that have an outcome and a weight above 0, encoded. Never write to its arrays."""

    schema: Schema
    matrix: Floats
    labels: Ints  # positions among the classes
    weights: Floats
    n_classes: int
    positive: int  # the class whose probability is the risk
    costs: Floats | None  # [true class, decided class]
    # The whole table, since a statement may name a client with no outcome yet.
    table: Frame
    clients: Clients
    rows: Ints  # which rows of the whole table `matrix` holds
    statements: list[Statement] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)  # a method appends what the user should know
    survival: Survival | None = None  # with follow-up times; `labels` then say how each one ended

    @cached_property
    def events(self) -> Floats:
        """The paper's z: 1 for the event, else 0."""
        return (self.labels == self.positive).astype(np.float64)

    @property
    def class_weights(self) -> Floats:
        """With follow-up times, as they would be had every row been followed to the horizon."""
        if self.survival is None:
            return np.bincount(self.labels, self.weights).astype(np.float64)
        risk = self.survival.risk
        return self.weights.sum() * np.where(np.arange(2) == self.positive, risk, 1 - risk)

    @cached_property
    def client_codes(self) -> Ints:
        """The client of each row of `matrix`, numbered from 0."""
        return self.clients.take(self.rows).codes

    @property
    def has_repeated_clients(self) -> bool:
        """Whether ids were given and some client has several rows. An index may repeat for other reasons."""
        return self.clients.ids is not self.table.index and self.client_codes.max() + 1 < len(self.rows)

    def folds(self, count: int, rng: np.random.Generator) -> Ints:
        """Each row's fold for tuning; there are fewer than `count` where clients are fewer."""
        keys = row_keys(self.matrix, self.schema.is_category)
        return assign_folds(self.labels, self.client_codes, keys, count, rng)


@dataclass(frozen=True, eq=False)
class Forecast:
    """What a fit gives the rows that were held out of it."""

    probabilities: Floats  # a column for each class of the training rows
    interactions: Sequence[tuple[str, str]] = ()
    # What the model would give had it heard no statement, where the same fit tells that too.
    without_statements: "Forecast | None" = None
