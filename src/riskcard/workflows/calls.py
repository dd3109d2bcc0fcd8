"""Whom to act on, where only so many can be, and how many events that should reach."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from riskcard.errors import counted
from riskcard.evaluation.curves import recalibration
from riskcard.evaluation.held_out import HeldOut
from riskcard.numerics.arrays import Z_90, Floats, Ints, logit, sigmoid
from riskcard.portfolio.portfolio import Portfolio
from riskcard.schema.text import as_text, is_blank, text_key


@dataclass(frozen=True, eq=False)
class Calls:
    rows: Ints  # the most urgent first
    by_owner: dict[str, list[int]]  # the owner of the most urgent first; "" for rows with none
    events: float  # expected among them
    low: int
    high: int
    of_events: float  # expected among all current clients
    validated: bool

    @property
    def promise(self) -> str:
        basis = "Going by validation" if self.validated else "If the risks are right"
        return (
            f"{basis}, these {len(self.rows):,} should reach about {counted(self.events, 'event')}, "
            f"plausibly {self.low:,} to {self.high:,}, of some {self.of_events:,.0f} in all."
        )

    def places(self, count: int) -> pl.Series:
        """For each of the table's rows, its place on the list, or null."""
        return (
            pl.Series("call", dtype=pl.Int64)
            .extend_constant(None, count)
            .scatter(self.rows, np.arange(len(self.rows)) + 1)
        )


def most_urgent(rows: Ints, risks: Floats, values: Floats | None) -> Ints:
    """By value at risk where there is a value, and else by risk. Rows with no value come last."""
    stakes = risks[rows] if values is None else np.nan_to_num(values[rows] * risks[rows], nan=-np.inf)
    return rows[np.lexsort((-risks[rows], -stakes))]


def plan_calls(portfolio: Portfolio, current: Ints, risks: Floats, held: HeldOut | None) -> Calls | None:
    """None unless the spec gives a capacity or an owner. With owners alone, there is room for everyone."""
    capacity, current = portfolio.spec.capacity, current[portfolio.awaiting[current]]
    if not len(current) or np.isnan(risks).any() or (capacity is None and portfolio.owners is None):
        return None
    rows = most_urgent(current, risks, portfolio.values)[:capacity]
    names: dict[str, str] = {}
    by_owner: dict[str, list[int]] = {}
    for row in rows.tolist():
        owner = (
            ""
            if portfolio.owners is None or is_blank(portfolio.owners[row])
            else as_text(portfolio.owners[row])
        )
        by_owner.setdefault(names.setdefault(text_key(owner), owner), []).append(row)
    # How such risks came true in validation, and how far so few clients leave that in doubt.
    line, covariance = (np.array([0.0, 1.0]), np.zeros((2, 2))) if held is None else recalibration(held)
    design = np.column_stack([np.ones(len(risks)), logit(risks.clip(1e-6, 1 - 1e-6))])
    chances = sigmoid(design @ line)
    events, luck = float(chances[rows].sum()), (chances * (1 - chances))[rows]
    margin = Z_90 * np.sqrt(luck.sum() + (luck @ design[rows]) @ covariance @ (luck @ design[rows]))
    low, high = max(round(events - margin), 0), min(round(events + margin), len(rows))
    return Calls(rows, by_owner, events, low, high, float(chances[current].sum()), held is not None)
