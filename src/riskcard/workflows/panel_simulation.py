"""A simulated CRM: a row for each account and quarter, exported now and again a quarter later."""

import numpy as np
import polars as pl

from riskcard.numerics.arrays import sigmoid

_FIRST_YEAR = 2024
_MANAGERS = ("North team", "South team", "Key accounts")


def simulate_panel(
    seed: int = 0, accounts: int = 300, quarters: int = 8, trend: float = 1.0
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """After so many finished quarters, and after one more. Each export's last quarter has only begun.

    Accounts leave when few of their seats are used, when they are unhappy or overdue and, as far as `trend`
    is above 0, when their users have just fallen.
    """
    rng, shape = np.random.default_rng(seed), (accounts, quarters + 2)

    def lasting(kept: float) -> np.ndarray:
        values = rng.normal(size=shape)
        for step in range(1, shape[1]):
            values[:, step] = kept * values[:, step - 1] + np.sqrt(1 - kept**2) * values[:, step]
        return values

    seats = np.broadcast_to((rng.lognormal(4.3, 0.8, (accounts, 1)) / 5).round().clip(3) * 5, shape)
    users = (seats * sigmoid(0.5 + lasting(0.85))).round().clip(1)
    satisfaction, overdue = (
        (7 + 1.5 * lasting(0.7)).round().clip(1, 10),
        (20 * lasting(0.4) - 8).round().clip(0),
    )
    joined = rng.integers(-2 * quarters, quarters, (accounts, 1)).clip(0)
    step = np.broadcast_to(np.arange(shape[1]), shape)
    growth = np.where(step > joined, np.log(users / np.roll(users, 1, axis=1)), 0.0)
    log_odds = -3.2 - 2.5 * (users / seats - 0.6) - 0.35 * (satisfaction - 7) + 0.025 * overdue
    leaves = (rng.random(shape) < sigmoid(log_odds - 3.5 * trend * growth)) & (step >= joined)
    end = np.where(leaves.any(axis=1), leaves.argmax(axis=1), shape[1])[:, None]
    start = np.datetime64(f"{_FIRST_YEAR}-01") + (3 * end).astype("m8[M]")
    columns = {
        "account": np.array([[f"Account {k:03}"] for k in range(1, accounts + 1)]),
        "quarter": np.array([f"{_FIRST_YEAR + k // 4}-Q{k % 4 + 1}" for k in range(shape[1])]),
        "manager": rng.choice(_MANAGERS, (accounts, 1)),
        "revenue": (seats * rng.uniform(400, 700, (accounts, 1))).round(-2).astype(np.int64),
        "seats": seats.astype(np.int64),
        "active_users": users.astype(np.int64),
        "satisfaction": np.where(rng.random(shape) < 0.1, np.nan, satisfaction),
        "days_overdue": overdue.astype(np.int64),
        "churn_date": start.astype("M8[D]") + rng.integers(90, size=(accounts, 1)).astype("m8[D]"),
    }

    def export(today: int) -> pl.DataFrame:
        there = (joined <= step) & (step <= np.minimum(end, today))
        table = pl.DataFrame({name: np.broadcast_to(x, shape)[there] for name, x in columns.items()})
        gone = pl.Series(np.broadcast_to(end < today, shape)[there])
        return table.with_columns(
            pl.col("satisfaction").cast(pl.Int64, strict=False), pl.when(gone).then("churn_date")
        )

    return export(quarters), export(quarters + 1)
