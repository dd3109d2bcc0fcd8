"""An interaction in words."""

import numpy as np

from riskcard.core.card import Card, Product, Table
from riskcard.errors import listing
from riskcard.schema.columns import Column, Schema


def describe_product(card: Card, product: Product, schema: Schema) -> str:
    """For example "satisfaction matters more where price is high"."""
    left, right = schema.columns[product.left.column], schema.columns[product.right.column]
    if left is right:
        return f"the risk is {'higher' if product.weight > 0 else 'lower'} at both extremes of {left.name}"
    subject, context = subject_and_context(card, product)
    slope = _own_slope(card, subject)
    strengthens = 1.0 if product.weight * slope >= 0 else -1.0
    name, other = schema.columns[subject.column].name, schema.columns[context.column]
    sentence = f"{name} matters more where {other.name} is {_where(other, context, strengthens)}"
    if abs(slope) < abs(product.weight) * -(strengthens * context.values).min() / 2:
        sentence += ", and works the other way elsewhere"
    return sentence


def subject_and_context(card: Card, product: Product) -> tuple[Table, Table]:
    """The side that "matters", having the clearer effect of its own, and then the other."""
    if abs(_own_slope(card, product.right)) > abs(_own_slope(card, product.left)):
        return product.right, product.left
    return product.left, product.right


def _own_slope(card: Card, table: Table) -> float:
    """How the input's own tables move with its side of the product."""
    grid = table.knots if len(table.knots) else np.arange(float(len(table.values)))
    own = sum((term.table(grid) for term in card.terms if term.table.column == table.column), 0.0 * grid)
    side = table.values - table.values.mean()
    return float(own @ side / max(side @ side, 1e-300))


def _where(column: Column, table: Table, sign: float) -> str:
    values = sign * table.values
    if not column.levels:
        return "high" if values[-1] > values[0] else "low"
    middle = (values.max() + values.min()) / 2
    return listing(
        (level for level, value in zip(column.levels, values, strict=True) if value >= middle), 3, "or"
    )
