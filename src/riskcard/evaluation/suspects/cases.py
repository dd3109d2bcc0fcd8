"""The rows with an outcome, in the forms that the searches for suspects need."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from riskcard.evaluation.sample import Sample
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.frame import Frame


@dataclass(frozen=True, eq=False)
class Cases:
    frame: Frame
    labels: Ints
    rows: Ints  # in the whole table

    @classmethod
    def of(cls, sample: Sample, *, one_a_client: bool = False, most: int | None = None) -> "Cases":
        """In an order, and if need be a selection, that owes nothing to the order of the table."""
        order = sample.shuffled
        if one_a_client:
            order = order[np.sort(np.unique(sample.known_clients[order], return_index=True)[1])]
        rows = sample.rows[order[:most]]
        return cls(sample.frame.take(rows), sample.labels[rows], rows)

    def with_columns(self, more: Mapping[str, Floats]) -> "Cases":
        """With further numbers, each given for the whole table."""
        frame, count = self.frame, len(more)
        values = np.column_stack([frame.values, *(column[self.rows] for column in more.values())])
        levels, ordered = frame.levels + (None,) * count, frame.ordered + (False,) * count
        wider = replace(frame, names=(*frame.names, *more), values=values, levels=levels, ordered=ordered)
        return replace(self, frame=wider)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def outcomes(self) -> Floats:
        """A 0/1 column for each class."""
        return (self.labels[:, None] == np.unique(self.labels)).astype(np.float64)

    @cached_property
    def codes(self) -> list[Ints]:
        """For each column, every cell's position among its values; −1 for a blank."""
        return [np.where(np.isnan(x), -1, np.unique(x, return_inverse=True)[1]) for x in self.frame.values.T]

    @cached_property
    def ranks(self) -> Floats:
        """Standardised, with blanks in the middle. Levels with no order are ranked by how common they are."""
        columns = []
        for j, codes in enumerate(self.codes):
            counts = np.bincount(codes + 1)[1:]
            places = counts if self.is_text(j) and len(counts) > 2 else counts.cumsum() - counts / 2
            ranks = np.append(places, places @ counts / max(counts.sum(), 1))[codes]
            columns.append((ranks - ranks.mean()) / (ranks.std() or 1.0))
        return np.transpose(columns)

    def is_text(self, j: int) -> bool:
        return self.frame.levels[j] is not None and not self.frame.ordered[j]

    def association(self, groups: Ints) -> float:
        """The p-value of Pearson's test that the outcome is the same in every group."""
        table = np.column_stack([np.bincount(groups, column) for column in self.outcomes.T])
        table = table[table.any(axis=1)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(self)
        freedom = (len(table) - 1) * (table.shape[1] - 1)
        return float(chdtrc(freedom, ((table - expected) ** 2 / expected).sum())) if freedom else 1.0
