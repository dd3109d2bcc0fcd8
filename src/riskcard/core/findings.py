"""What a fit made of the experts' knowledge, as plain data."""

from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from riskcard.schema.knowledge import Placed, Statement, expert_name


@dataclass(frozen=True)
class Agreement:
    """One statement, in words, and whether the fitted factor scores bear it out."""

    statement: str
    agreed: bool
    expert: str | None = None

    @classmethod
    def of(cls, statement: Statement, agreed: bool) -> "Agreement":
        return cls(str(statement), agreed, expert_name(statement))


@dataclass(frozen=True)
class ExpertTrust:
    name: str | None  # None for the statements that name nobody
    trust: float
    statements: int


@dataclass(frozen=True)
class JudgedWeight:
    """How much a factor with no column weighs: the odds at its last level over those at its first."""

    factor: str
    stated: float
    odds_ratio: float
    interval: tuple[float, float]  # of 90%
    outcomes: int  # of rows that were judged beforehand; with none, the stated ratio stands


@dataclass(frozen=True)
class Findings:
    trust: float | None = None  # 0 to 1: how much of the statements' face value the outcomes support
    statements: tuple[Agreement, ...] = ()
    cycles: tuple[tuple[int, ...], ...] = ()  # positions in `statements` that cannot all be true
    contrary_directions: tuple[str, ...] = ()  # inputs whose stated direction the data oppose
    experts: tuple[ExpertTrust, ...] = ()  # by name; `trust` is their mean over statements
    judged: tuple[JudgedWeight, ...] = ()


def find_cycles(placed: list[Placed]) -> tuple[tuple[int, ...], ...]:
    """Sets of comparisons that lead in a circle, such as A over B, B over C and C over A."""
    nodes: dict[tuple[int, bytes], int] = {}
    edges = {
        i: [nodes.setdefault((item.group, rows.tobytes()), len(nodes)) for rows in item.rows]
        for i, item in enumerate(placed)
        if len(item.rows) == 2
    }
    if _has_order(edges.values()):
        return ()
    from scipy.sparse import coo_array  # slow to import
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(edges)), tuple(zip(*edges.values(), strict=True))), (len(nodes),) * 2)
    component = connected_components(graph, connection="strong")[1]
    cycles: dict[int, list[int]] = {}
    for i, (riskier, safer) in edges.items():
        if component[riskier] == component[safer]:
            cycles.setdefault(component[riskier], []).append(i)
    return tuple(map(tuple, cycles.values()))


def _has_order(edges: Iterable[list[int]]) -> bool:
    graph = TopologicalSorter[int]()
    for edge in edges:
        graph.add(*edge)
    try:
        graph.prepare()
    except CycleError:
        return False
    return True
