"""What holds for a client from one period on, and which of it holds in each row of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskcard.numerics.arrays import Ints
from riskcard.schema.frame import Frame, code_text
from riskcard.schema.ids import across_tables, id_key
from riskcard.schema.knowledge import Clients
from riskcard.schema.periods import period_order
from riskcard.schema.text import as_text, is_blank


@dataclass(frozen=True)
class Spell:
    """It lasts until the client's next one begins."""

    client: str
    since: str | None  # a period
    value: str | None

    @classmethod
    def at(cls, clients: Clients, row: int, value: str | None) -> "Spell":
        """For this row's client, from its period on."""
        period = None if clients.periods is None else clients.periods[row]
        return cls(as_text(clients.ids[row]), None if is_blank(period) else as_text(period), value)


def spells_in_force(spells: Sequence[Spell], clients: Clients, by_case: bool = False) -> Ints:
    """Each row's position among the spells, or −1. A row with no period takes its client's latest."""
    by_case = by_case or clients.by_case
    keys = {cell: id_key(cell, by_case) for cell in set(clients.ids.tolist()) if not is_blank(cell)}
    named = [id_key(spell.client, by_case) for spell in spells]
    shared = across_tables(keys.values(), named)
    own: dict[str, list[int]] = {shared(key): [] for key in named}
    for row, cell in enumerate(clients.ids.tolist()):
        if cell in keys and (key := shared(keys[cell])) in own:
            own[key].append(row)
    labels = [None] * len(clients.ids) if clients.periods is None else clients.periods.tolist()
    times = period_order([*labels, *(spell.since for spell in spells)])
    starts = np.nan_to_num(times[len(labels) :], nan=-np.inf)
    times = np.nan_to_num(times[: len(labels)], nan=np.inf)
    found = np.full(len(labels), -1)
    for k in np.argsort(starts, kind="stable").tolist():
        rows = np.array(own[shared(named[k])], dtype=np.int64)
        found[rows[times[rows] >= starts[k]]] = k
    return found


def with_standing(
    frame: Frame, clients: Clients, spells: Mapping[str, Sequence[Spell]], by_case: bool
) -> Frame:
    """With a column for each of these that the frame lacks."""
    for name, own in spells.items():
        if name not in frame.names:
            codes, levels = code_text([*(spell.value for spell in own), None])
            frame = replace(
                frame,
                names=(*frame.names, name),
                values=np.column_stack([frame.values, codes[spells_in_force(own, clients, by_case)]]),
                levels=(*frame.levels, levels or None),
                ordered=(*frame.ordered, False),
            )
    return frame
