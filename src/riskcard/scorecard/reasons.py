"""Why a client's risk is what it is: the inputs that set it furthest from a typical client."""

from itertools import permutations

import numpy as np

from riskcard.core.card import Card
from riskcard.core.joint import Joint
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.schema.columns import Schema
from riskcard.scorecard.shares import telling_inputs

MOST_REASONS = 4
NO_REASON = -1

_LEAST_PUSH = 0.1  # in log-odds: an input that moves the odds by less than a tenth explains nothing


def input_effect(card: Card, matrix: Floats, j: int, values: Floats) -> Floats:
    """The part of each row's log-odds that input j has a hand in, were it to hold `values`.

    `values` is one column, with a value for each row, or one row of values to try in every row.
    """
    own = (term.table(values.ravel()).reshape(values.shape) for term in card.terms if term.table.column == j)
    effect = sum(own, np.zeros(values.shape))
    for product in card.products:
        if j in (product.left.column, product.right.column):
            effect = effect + _joint_effect(product, matrix, j, values)
    return effect


def _joint_effect(product: Joint, matrix: Floats, j: int, values: Floats) -> Floats:
    x, z = (values if k == j else matrix[:, k, None] for k in (product.left.column, product.right.column))
    return product.at(x, z)


def input_pushes(card: Card, schema: Schema, matrix: Floats) -> Floats:
    """[row, input]: the log-odds now, less what they would be with that one input at its typical value.

    An input with no evidence pushes nothing, so that it is never offered as a reason.
    """
    pushes = np.zeros(matrix.shape, order="F")
    for j in telling_inputs(card):
        pushes[:, j] = _push(card, schema, matrix, j)
    return pushes


def _push(card: Card, schema: Schema, matrix: Floats, j: int) -> Floats:
    usual = input_effect(card, matrix, j, np.array([[schema.columns[j].typical]]))
    return (input_effect(card, matrix, j, matrix[:, j : j + 1]) - usual)[:, 0]


def _strongest(pushes: Floats) -> Ints:
    """[row, rank]: the inputs that push up hardest, then NO_REASON. A tie goes to the earlier input."""
    chosen = np.full((len(pushes), MOST_REASONS), NO_REASON)
    left, rows = np.array(pushes, order="C"), np.arange(len(pushes))
    for rank in range(min(MOST_REASONS, pushes.shape[1])):
        best = left.argmax(axis=1)
        chosen[:, rank] = np.where(left[rows, best] >= _LEAST_PUSH, best, NO_REASON)
        left[rows, best] = 0.0
    return chosen


def main_reasons(card: Card, schema: Schema, matrix: Floats, safe: Flags) -> tuple[Ints, Floats, Ints]:
    """[row, rank]: the inputs that push hardest, up or for a safe client down; their pushes; their partners.

    A partner is the other input of an interaction that makes a quarter of the push, else NO_REASON.
    Such a reason can run against common sense unless its partner is named. On a points card, a push is
    the points lost.
    """
    if (points := card.points) is not None:
        lost = np.column_stack([points.lost(matrix, safe), np.zeros(len(matrix))])
        ranked = _strongest(lost)  # NO_REASON picks the last
        pushes = np.take_along_axis(lost, ranked, axis=1) * abs(points.slope) * np.where(safe, -1, 1)[:, None]
        inputs = np.array([*(own.column for own in points.inputs), NO_REASON])[ranked]
        return inputs, pushes, np.full(ranked.shape, NO_REASON)
    pushes = input_pushes(card, schema, matrix)
    partners = _partners(card, schema, matrix, pushes)
    toward = pushes * np.where(safe, -1.0, 1.0)[:, None]
    toward[_only_offsets(card, schema, matrix, pushes, partners)] = 0.0
    for j, k in {(p.left.column, p.right.column) for p in card.products}:
        # Two inputs that are each other's partner are one reason, told from its stronger side.
        mutual, first = (partners[:, j] == k) & (partners[:, k] == j), toward[:, j] >= toward[:, k]
        toward[mutual & first, k] = toward[mutual & ~first, j] = 0.0
    inputs = _strongest(toward)
    if not schema.columns:
        return inputs, np.zeros(inputs.shape), inputs
    given = np.where(inputs == NO_REASON, NO_REASON, np.take_along_axis(partners, inputs, axis=1))
    return inputs, np.take_along_axis(pushes, inputs, axis=1), given


def _only_offsets(card: Card, schema: Schema, matrix: Floats, pushes: Floats, partners: Ints) -> Flags:
    """[row, input]: whether the input and its partner together do under a quarter of what it seems to.

    It then only withholds the benefit of an unusual partner, and would pass for a grave risk.
    """
    found = np.zeros(pushes.shape, dtype=np.bool_, order="F")
    for pair in {frozenset((p.left.column, p.right.column)) for p in card.products}:
        for j, other in permutations(pair, 2):
            rows = np.flatnonzero(partners[:, j] == other)
            plain, own = matrix[rows], pushes[rows, j]
            plain[:, j] = schema.columns[j].typical
            found[rows, j] = (own + _push(card, schema, plain, other)) * own < own**2 / 4
    return found


def _partners(card: Card, schema: Schema, matrix: Floats, pushes: Floats) -> Ints:
    """[row, input]."""
    found, largest = np.full(pushes.shape, NO_REASON, order="F"), np.zeros(pushes.shape, order="F")
    for product in card.products:
        for j, other in permutations({product.left.column, product.right.column}, 2):
            usual = _joint_effect(product, matrix, j, np.array([[schema.columns[j].typical]]))
            joint = (_joint_effect(product, matrix, j, matrix[:, j, None]) - usual)[:, 0] * pushes[:, j]
            most = joint > np.maximum(pushes[:, j] ** 2 / 4, largest[:, j])
            found[most, j], largest[most, j] = other, joint[most]
    return found
