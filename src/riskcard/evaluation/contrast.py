"""How far some rows' values differ from the other rows', and which inputs give a group away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.evaluation.drift import Drift, find_drift, profile_inputs
from riskcard.evaluation.groups import FEWEST_OF_AN_OUTCOME, has_enough, to_compare
from riskcard.evaluation.held_out import HeldOut
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.schema.columns import Column, Schema

LEAST_VALUE = 0.5  # the information value from which an input stands in for a group
FALSE_STAND_INS = 0.01  # the chance of any, where every input is unrelated to every group

_MOST_CELLS, _LEAST_ROWS, _MOST_ROWS = 40_000, 300, 5_000  # read on each side
_RISK = Schema((Column("risk", "number", (), 0.0, 1.0, 0.5, 0.25, 0.5, 0.0),), ("risk",), True)


@dataclass(frozen=True)
class StandIn:
    input: str
    group: str
    value: float  # the input's information value for being in the group, less what chance adds
    p_value: float  # allows for the number of inputs


def _contrast(held: HeldOut, schema: Schema, matrix: Floats, group: Flags) -> list[Drift]:
    """Each input in the group, against the rest. `matrix` has a row for each of the table's."""
    most = int(np.clip(_MOST_CELLS // max(matrix.shape[1], 1), _LEAST_ROWS, _MOST_ROWS))

    def part(side: Flags) -> tuple[Floats, Ints, Floats]:
        rows = np.flatnonzero(side & (held.weights > 0))
        if len(rows) > most:  # evenly through the order of risk, so that the table's own plays no part
            rows = rows[np.argsort(held.risks[0, rows])[np.linspace(0, len(rows) - 1, most).astype(np.int64)]]
        return matrix[held.rows[rows]], held.clients[rows], held.weights[rows]

    return find_drift(schema, profile_inputs(schema, *part(~group)), *part(group))


def _comparable(held: HeldOut, group: Flags) -> bool:
    return has_enough(held, group, FEWEST_OF_AN_OUTCOME)


def risk_shift(held: HeldOut, group: Flags) -> Drift | None:
    """Of the risks given in a group, against the rest: their population stability index."""
    risks = np.zeros((held.rows.max() + 1, 1))
    risks[held.rows, 0] = held.risks[0]
    return _contrast(held, _RISK, risks, group)[0] if _comparable(held, group) else None


def stand_ins(
    held: HeldOut, schema: Schema, matrix: Floats, columns: Sequence[dict[str, Flags]]
) -> list[list[StandIn] | None]:
    """For each column's groups, the inputs that tell one from the rest; None with too few to tell.

    Each input comes once, with the group that it tells best, and the strongest comes first.
    """
    tried = [[name for name in to_compare(held, own) if _comparable(held, own[name])] for own in columns]
    level, found = FALSE_STAND_INS / max(sum(map(len, tried)), 1), []
    for groups, names in zip(columns, tried, strict=True):
        links = [
            StandIn(drift.name, name, drift.index - drift.chance_index, drift.p_value)
            for name in names
            for drift in _contrast(held, schema, matrix, groups[name])
        ]
        best: dict[str, StandIn] = {}
        for link in sorted(links, key=lambda link: -link.value):
            if link.value >= LEAST_VALUE and link.p_value < level:
                best.setdefault(link.input, link)
        found.append([*best.values()] if names else None)
    return found
