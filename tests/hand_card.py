"""A small card written by hand, so that expected values can be worked out on paper."""

from dataclasses import replace

import numpy as np

from riskcard import RiskModel
from riskcard.core.card import Card, CardFactor, Term
from riskcard.core.findings import Findings
from riskcard.core.fitted import FittedModel
from riskcard.core.joint import Product
from riskcard.core.table import Table
from riskcard.methods.risk.fitted import RiskFit
from riskcard.schema.columns import Column, Schema

COLUMNS = (
    Column("price", "number", (), 0.0, 10.0, 5.0, 2.0, 5.25, 0.0),
    Column("visits", "number", (), 0.0, 6.0, 2.0, 1.0, 2.0, 0.1),
    Column("region", "category", ("north", "south"), 0.0, 1.0, 0.4, 0.5, 0.0, 0.0),
    Column("noise", "number", (), -1.0, 1.0, 0.0, 0.5, 0.0, 0.0),
)


def _term(factor, column, knots, values, blank=0.0):
    table = Table(column, np.array(knots, dtype=float), np.array(values, dtype=float), blank)
    return Term(factor, table, np.array([*values, blank], dtype=float)[:, None])


def hand_model(product=0.0, factor_names=("cost", "contact", "luck"), events=50, **changes):
    """log-odds = 0.4 (price − 5) − 0.5 (visits − 2) ± 0.3 for region + 0.2 noise, plus any product."""
    terms = (
        _term(0, 0, [0, 10], [-2, 2]),
        _term(1, 1, [0, 6], [1, -2], blank=0.7),
        _term(1, 2, [], [-0.3, 0.3]),
        _term(2, 3, [-1, 1], [-0.2, 0.2]),
    )
    factors = tuple(
        CardFactor(name, name.title(), ("Good", "Fair", "Poor"), spread, spread > 0.5)
        for name, spread in zip(factor_names, (1.0, 0.6, 0.1), strict=True)
    )
    products = (Product(product, terms[0].table, terms[1].table),) if product else ()
    card = Card(0.0, factors, terms, products, 0.01 * np.eye(5 + len(products)))
    fitted = FittedModel(
        method="risk",
        schema=Schema(COLUMNS, tuple(column.name for column in COLUMNS), True),
        classes=("no", "yes"),
        event=1,
        class_weights=np.array([100.0 - events, events]),
        predictor=RiskFit(card, Findings()),
        threshold=0.5,
    )
    return RiskModel().adopt(replace(fitted, **changes))
