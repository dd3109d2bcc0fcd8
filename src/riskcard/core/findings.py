"""What a fit made of the experts' knowledge, as plain data."""

from dataclasses import dataclass

import numpy as np

from riskcard.schema.knowledge import Placed


@dataclass(frozen=True)
class Agreement:
    """One statement, in words, and whether the fitted factor scores bear it out."""

    statement: str
    agreed: bool


@dataclass(frozen=True)
class Findings:
    trust: float | None = None  # 0 to 1: how much of the statements' face value the outcomes support
    statements: tuple[Agreement, ...] = ()
    cycles: tuple[tuple[int, ...], ...] = ()  # positions in `statements` that cannot all be true
    contrary_directions: tuple[str, ...] = ()  # inputs whose stated direction the data oppose


def find_cycles(placed: list[Placed]) -> tuple[tuple[int, ...], ...]:
    """Sets of comparisons that lead in a circle, such as A over B, B over C and C over A."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    nodes: dict[tuple[int, bytes], int] = {}
    edges = {
        i: [nodes.setdefault((item.group, rows.tobytes()), len(nodes)) for rows in item.rows]
        for i, item in enumerate(placed)
        if len(item.rows) == 2
    }
    if len(nodes) == 2 * len(edges):
        return ()
    graph = coo_array((np.ones(len(edges)), tuple(zip(*edges.values(), strict=True))), (len(nodes),) * 2)
    component = connected_components(graph, connection="strong")[1]
    cycles: dict[int, list[int]] = {}
    for i, (riskier, safer) in edges.items():
        if component[riskier] == component[safer]:
            cycles.setdefault(component[riskier], []).append(i)
    return tuple(map(tuple, cycles.values()))
