"""The matrix X of equation (6): estimated states, changed as little as will honour what is known."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from riskcard.core.card import Card
from riskcard.core.findings import Agreement, Findings, find_cycles
from riskcard.errors import RiskcardError, counted, listing
from riskcard.numerics.arrays import Floats
from riskcard.schema.factors import Group, factor_position, level_cuts
from riskcard.schema.frame import Frame, as_frame
from riskcard.schema.knowledge import KnownValue, Placed

_SLACK = 1e-9  # lets statements that contradict each other meet in the middle
_LEVEL_INSET = 0.1  # a known level puts the state this many spreads inside it
_VALUE_AGREEMENT = 0.5  # spreads between a known value and a fitted score that still agrees with it


def states_by_row(states: Any, rows: int) -> Frame:
    frame = as_frame(states)
    if len(frame) != rows:
        raise RiskcardError(f"X has {counted(rows, 'row')}, but states has {len(frame):,}.")
    return replace(frame, labelled=False)


def given_states(states: Any, groups: Sequence[Group], table: Frame) -> Floats:
    """A column per factor, with NaN where the user gave none. A fold of a pandas frame finds its own rows."""
    given = np.full((len(table), len(groups)), np.nan)
    if states is None:
        return given
    frame = as_frame(states)
    if frame.labelled and table.labelled and len(frame) > len(table):
        position = {label: row for row, label in enumerate(frame.index.tolist())}
        if len(position) == len(frame) and position.keys() >= set(table.index.tolist()):
            frame = frame.take(np.array([position[label] for label in table.index.tolist()]))
    frame = states_by_row(frame, len(table))
    if any(frame.levels):
        raise RiskcardError("states must hold numbers: each factor's log-odds from the average client.")
    if not frame.named and len(frame.names) > len(groups):
        names = listing(group.name for group in groups)
        raise RiskcardError(f"states has {len(frame.names)} columns, but the factors are {names}.")
    for k, name in enumerate(frame.names):
        given[:, factor_position(name, groups) if frame.named else k] = frame.values[:, k]
    return given


def honour(
    states: Floats,
    placed: Sequence[Placed],
    groups: Sequence[Group],
    spreads: Floats,
    weights: Floats,
    margin: float,
) -> Floats:
    """The states nearest to these, by weighted squares, of which every statement is true."""
    honoured = states.copy()
    for g in {item.group for item in placed}:
        items = [item for item in placed if item.group == g]
        rows = np.unique(np.concatenate([rows for item in items for rows in item.rows]))
        sides, least = [], []
        for item in items:
            contrast = np.zeros(len(rows))
            for sign, own in zip((1, -1), item.rows, strict=False):
                contrast[np.searchsorted(rows, own)] += sign / len(own)
            for sign, bound in _bounds(item, len(groups[g].levels), spreads[g], margin, _LEVEL_INSET):
                sides.append(sign * contrast)
                least.append(sign * bound)
        matrix = np.array(sides)
        honoured[rows, g] += _least_change(matrix, np.array(least) - matrix @ states[rows, g], weights[rows])
    return honoured


def _bounds(
    item: Placed, levels: int, spread: float, margin: float, inset: float
) -> Iterator[tuple[int, float]]:
    """(1, lowest) and (−1, highest) for the client's state, or for the difference between two clients'."""
    if isinstance(item.statement, KnownValue):
        yield from ((1, item.statement.value), (-1, item.statement.value))
    elif item.level is None:
        yield 1, margin * spread
    else:
        low, high = (-np.inf, *level_cuts(levels), np.inf)[item.level : item.level + 2]
        inset = min(inset, (high - low) / 2)
        ends = ((1, low + inset), (-1, high - inset))
        yield from ((sign, bound * spread) for sign, bound in ends if np.isfinite(bound))


def _least_change(matrix: Floats, shortfall: Floats, weights: Floats) -> Floats:
    """The smallest d with matrix @ d ≥ shortfall. Its dual is a non-negative least-squares problem."""
    from scipy.optimize import nnls  # slow to import, and needed only with statements

    moves = matrix * (weights.mean() / weights)
    overlap = moves @ matrix.T
    # Light rows make large entries, beside which a fixed slack would be lost in rounding.
    lower = cholesky(overlap + np.diag(_SLACK * np.maximum(overlap.diagonal() / 2, 1.0)), lower=True)
    multipliers = nnls(lower.T, solve_triangular(lower, shortfall, lower=True), maxiter=30 * len(matrix))[0]
    return multipliers @ moves


def judge(placed: list[Placed], card: Card, scores: Floats) -> Findings:
    """Whether the fitted factor scores bear each statement out. ALRM learns no trust in them."""
    verdicts = []
    for item in placed:
        factor = card.factors[item.group]
        value = sum(
            sign * scores[rows, item.group].mean() for sign, rows in zip((1, -1), item.rows, strict=False)
        )
        allowance = _VALUE_AGREEMENT * factor.spread if isinstance(item.statement, KnownValue) else 0.0
        bounds = _bounds(item, len(factor.levels), factor.spread, margin=0.0, inset=0.0)
        agreed = all(sign * (value - bound) + allowance > 0 for sign, bound in bounds)
        verdicts.append(Agreement.of(item.statement, agreed))
    return Findings(statements=tuple(verdicts), cycles=find_cycles(placed))
