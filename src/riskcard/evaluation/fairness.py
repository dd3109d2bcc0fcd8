"""The audit of protected columns: each group's figures, the gaps among them, and inputs that stand in."""

from collections.abc import Sequence
from dataclasses import dataclass

from riskcard.evaluation.contrast import StandIn, stand_ins
from riskcard.evaluation.gaps import Comparison, clear_level, compare_groups
from riskcard.evaluation.groups import GroupFigures, Grouping
from riskcard.evaluation.held_out import HeldOut
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Schema


@dataclass(frozen=True)
class OutcomeAudit:
    """Of one column, for one event."""

    figures: dict[str, GroupFigures]  # by group
    compared: list[Comparison]
    gaps: list[Comparison]  # those that chance does not explain


@dataclass(frozen=True)
class Audit:
    column: str
    outcomes: list[OutcomeAudit]
    stand_ins: list[StandIn] | None  # None with too few to tell

    @property
    def has_gap(self) -> bool:
        return any(outcome.gaps for outcome in self.outcomes)


def audit(
    outcomes: Sequence[tuple[HeldOut, HeldOut]], columns: Sequence[Grouping], schema: Schema, matrix: Floats
) -> list[Audit]:
    """Each of `outcomes` holds predictions of one event for the same rows, then those fit for ranking.

    All columns, groups, events and measures share one chance of a false gap.
    """
    if not columns:
        return []
    first = outcomes[0][0]
    weighed = [[[side.weighed_within(c.codes) for side in sides] for sides in outcomes] for c in columns]
    groups = [column.within(first) for column in columns]
    compared = [
        [compare_groups(held, own) for held, _ in sides] for own, sides in zip(groups, weighed, strict=True)
    ]
    level = clear_level([item for column in compared for items in column for item in items])
    return [
        Audit(
            column.name,
            [
                OutcomeAudit(
                    {name: GroupFigures.of(held, ranked, rows) for name, rows in own.items()},
                    items,
                    [item for item in items if item.p_value < level],
                )
                for (held, ranked), items in zip(sides, by_outcome, strict=True)
            ],
            inputs,
        )
        for column, sides, own, by_outcome, inputs in zip(
            columns, weighed, groups, compared, stand_ins(first, schema, matrix, groups), strict=True
        )
    ]
