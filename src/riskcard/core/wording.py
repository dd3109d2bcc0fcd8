"""An interaction in words."""

import numpy as np

from riskcard.core.card import Card
from riskcard.core.joint import Joint, Pair, Product
from riskcard.core.table import Table
from riskcard.errors import listing
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Column, Schema

_LEAST_LIKENESS = 0.8  # the correlation with an input's own table from which a side merely scales it


def describe_product(card: Card, joint: Joint, schema: Schema) -> str:
    """For example "satisfaction matters more where price is high". A pair is told by its largest layer."""
    product = joint.layers[0]
    left, right = schema.columns[product.left.column], schema.columns[product.right.column]
    if left is right:
        return f"the risk is {'higher' if product.weight > 0 else 'lower'} at both extremes of {left.name}"
    subject, context = subject_and_context(card, product)
    slope = _own_slope(card, subject)
    if (
        isinstance(joint, Pair)
        and abs(slope) * subject.values.std() <= _LEAST_LIKENESS * _own(card, subject).std()
    ):
        return _highest_corner(product, schema)
    strengthens = 1.0 if product.weight * slope >= 0 else -1.0
    name, other = schema.columns[subject.column].name, schema.columns[context.column]
    sentence = f"{name} matters more where {other.name} is {_where(other, context, strengthens)}"
    if abs(slope) < abs(product.weight) * -(strengthens * context.values).min() / 2:
        sentence += ", and works the other way elsewhere"
    return sentence


def _highest_corner(product: Product, schema: Schema) -> str:
    sides = product.left, product.right
    sign = max((1.0, -1.0), key=lambda sign: np.prod([(sign * side.values).max() for side in sides]))
    columns = [schema.columns[side.column] for side in sides]
    left, right = (f"{c.name} is {_where(c, side, sign)}" for c, side in zip(columns, sides, strict=True))
    return f"there is extra risk where {left} and {right}"


def subject_and_context(card: Card, joint: Joint) -> tuple[Table, Table]:
    """The side that "matters", having the clearer effect of its own, and then the other."""
    product = joint.layers[0]
    if abs(_own_slope(card, product.right)) > abs(_own_slope(card, product.left)):
        return product.right, product.left
    return product.left, product.right


def _own(card: Card, table: Table) -> Floats:
    """The input's own tables, at this one's knots or levels."""
    grid = table.knots if len(table.knots) else np.arange(float(len(table.values)))
    return sum((term.table(grid) for term in card.terms if term.table.column == table.column), 0.0 * grid)


def _own_slope(card: Card, table: Table) -> float:
    """How the input's own tables move with its side of the product."""
    side = table.values - table.values.mean()
    return float(_own(card, table) @ side / max(side @ side, 1e-300))


def _where(column: Column, table: Table, sign: float) -> str:
    values = sign * table.values
    specials = sign * np.array([*table.code_values, table.blank if table.learnt_blank else -sign * np.inf])
    middle = (values.max() + values.min()) / 2
    if specials.max() - values.max() > np.ptp(values):
        return column.show([*table.codes, np.nan][specials.argmax()])
    if not column.levels:
        above = np.flatnonzero(values >= middle)
        runs = np.split(above, np.flatnonzero(np.diff(above) > 1) + 1)
        return " or ".join(_stretch(column, table.knots, run, values) for run in runs[::-1])
    return listing(
        (level for level, value in zip(column.levels, values, strict=True) if value >= middle), 3, "or"
    )


def _stretch(column: Column, knots: Floats, run: Ints, values: Floats) -> str:
    """A run of neighbouring knots."""
    if run[-1] == len(knots) - 1:
        return column.show(knots[-1]) if len(knots) == 2 and knots.tolist() == [0, 1] else "high"
    if run[0] == 0:
        return column.show(knots[0]) if len(knots) == 2 and knots.tolist() == [0, 1] else "low"
    return f"near {column.show(knots[run[values[run].argmax()]])}"
