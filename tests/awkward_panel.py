"""A simulated panel with gaps, repeats, blanks, codes, zeros and odd headers, and a spec with formulas."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl

import riskcard

LOAN, GRADES = 'Loan "amount"', ["poor", "fair", "good"]
SPEC = {
    "id": "client",
    "period": "quarter",
    "outcome_as": "written",
    "value": "revenue",
    "ignore": ["price", "plan", "half"],
    "history": ["users", "grade", "loan_to_price"],
    "actionable": ["price", "users"],
    "types": {"grade": GRADES, "strained": ["0", "1", "2"]},
    "codes": {"price": [-9], "users": [-7]},
    "directions": {"loan_to_price": "+", "users change": "-"},
    "factors": {"debt": {"inputs": ["loan_to_price", "loan to price change"]}},
    "derived": {
        "strained": "(loan_to_price > 1) + (plan = 'basic' OR grade < 'fair')",
        "loan_to_price": '"Loan ""amount""" / price',
        "half": "least(users, 80, earlier(users)) ^ 0.5 / 2",
        "it's size": "coalesce(ln(revenue / limit), 0) + floor(half) / 3",
        "age": "quarter - joined",
        "room": "CASE WHEN limit IS NULL THEN -1 WHEN limit > 3 AND users <= 50 THEN abs(5 - limit) "
        "ELSE greatest(nullif(limit, 2), 1) * 2 END",
    },
}


def awkward_panel(seed=0, clients=40):
    rng, rows = np.random.default_rng(seed), []
    for client in range(clients):
        size, joined = rng.lognormal(4, 0.8), date(2022, 1, 1) + timedelta(days=int(rng.integers(700)))
        for step in [*range(6), rng.integers(12)]:
            if step > 5 or rng.random() < 0.15:
                continue
            shock, loan, price = rng.normal(), int(rng.integers(50, 150)), int(rng.integers(70, 130))
            row = {
                "client": f"Firm {client}" if rng.random() < 0.9 else f" FIRM  {client}",
                "quarter": f"Q{step % 4 + 1} {2024 + step // 4}",
                "revenue": round(size * 90),
                "users": rng.choice([round(size * np.exp(0.3 * shock)), 0, -7], p=[0.94, 0.02, 0.04]),
                LOAN: loan,
                "price": rng.choice([price, 0, -9], p=[0.92, 0.04, 0.04]),
                "limit": rng.integers(8),
                "grade": rng.choice(GRADES),
                "plan": rng.choice(["basic", "pro", "max"]),
                "joined": joined.isoformat(),
            }
            row = {name: None if rng.random() < 0.04 else str(cell) for name, cell in row.items()}
            event = 5 * (loan / price - 1) - shock + rng.logistic() > 0.5
            rows.append(row | {"late": None if step == 5 else str(int(event))})
    return pl.DataFrame(rows, infer_schema_length=None).sample(fraction=1, shuffle=True, seed=seed)


@cache
def awkward_study(method="logistic"):
    """In a logistic model every input moves the risk."""
    return quick_fit(awkward_panel(), "late", spec=SPEC, method=method)


def quick_fit(table, target, **options):
    return riskcard.fit(
        table, target, folds=2, repeats=1, scheme="repeated", **{"method": "logistic"} | options
    )


def scored(model, table, **options):
    return riskcard.score(model, table, **{"on_note": lambda note: None} | options)
