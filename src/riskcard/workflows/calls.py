"""Whom to act on, where only so many can be, and how many events that should reach."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from riskcard.core.fitted import FittedModel
from riskcard.errors import counted
from riskcard.evaluation.curves import recalibration
from riskcard.evaluation.held_out import HeldOut
from riskcard.numerics.arrays import Z_90, Floats, Ints, logit, sigmoid
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.timeline import latest_rows, superseded
from riskcard.schema.text import as_text, is_blank
from riskcard.scorecard.bands import BandScale
from riskcard.workflows.overrides import as_overridden

AHEAD, OUT_OF_FOLD = "risk_ahead", "risk_out_of_fold"
# What ranks a list: current clients' risks; those from now on, with follow-up times; or, where nobody is
# current, how like the clients with the event the others look, which promises no number of events.
Basis = Literal["risk", "ahead", "likeness"]


@dataclass(frozen=True, eq=False)
class Calls:
    rows: Ints  # the most urgent first
    by_owner: dict[str, list[int]]  # the owner of the most urgent first; "" for rows with none
    events: float  # expected among them
    low: int
    high: int
    of_events: float  # expected among all current clients
    validated: bool
    risks: Floats  # of each of the table's rows, by which they were chosen
    basis: Basis

    @property
    def ahead(self) -> bool:
        return self.basis == "ahead"

    @property
    def promise(self) -> str:
        if self.basis == "likeness":
            return (
                "No client awaits an outcome, "
                f"so these {len(self.rows):,} are ones without the event, ranked by "
                "how much they look like those with it."
            )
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


def with_risk_ahead(scores: pl.DataFrame, fitted: FittedModel, portfolio: Portfolio) -> pl.DataFrame:
    """For a client that is still followed, at its latest row: the risk within a horizon from where it is."""
    course, times = fitted.predictor.over_time(), portfolio.times
    if course is None or times is None:
        return scores
    ongoing = times.ongoing & ~superseded(portfolio.clients, np.ones_like(times.ongoing))
    ahead = course.ahead(scores["risk"].to_numpy(), np.nan_to_num(times.lengths))
    return scores.with_columns(pl.Series(AHEAD, np.where(ongoing, ahead, np.nan), nan_to_null=True))


def most_urgent(rows: Ints, risks: Floats, values: Floats | None) -> Ints:
    """By value at risk where there is a value, and else by risk. A blank value counts as the median."""
    stakes = risks[rows]
    if values is not None and not np.isnan(values).all():
        stakes = stakes * np.where(np.isnan(values[rows]), np.nanmedian(values), values[rows])
    return rows[np.lexsort((-risks[rows], -stakes))]


def plan_calls(
    fitted: FittedModel,
    portfolio: Portfolio,
    current: Ints,
    scores: pl.DataFrame,
    held: HeldOut | None,
    scale: BandScale | None = None,
) -> Calls | None:
    """None unless the spec gives a capacity or an owner. With owners alone, there is room for everyone."""
    capacity, current = portfolio.spec.capacity, current[portfolio.awaiting[current]]
    if (capacity is None and portfolio.owners is None) or scores["risk"].has_nulls():
        return None
    basis: Basis = "risk"
    risks = scores["risk"].to_numpy()
    if AHEAD in scores.columns and scores[AHEAD].count():
        current = np.union1d(current, scores[AHEAD].is_not_null().arg_true().to_numpy().astype(np.int64))
        basis, risks, held = "ahead", scores[AHEAD].fill_null(scores["risk"]).to_numpy(), None
    elif not len(current):
        basis, current = "likeness", _stayers(fitted, portfolio)
        if OUT_OF_FOLD in scores.columns:  # the final model was told that they stayed
            risks = scores[OUT_OF_FOLD].fill_null(scores["risk"]).to_numpy()
    if not len(current):
        return None
    rows = most_urgent(current, ranked := as_overridden(portfolio, risks, scale), portfolio.values)
    # A client is called once, however many rows it has.
    current = rows = rows[np.sort(np.unique(portfolio.clients.codes[rows], return_index=True)[1])]
    if scale is not None:  # whoever raised a client to the top band wants it called
        raised = (ranked > risks) & (ranked >= scale.cuts[-1])
        rows = rows[np.argsort(~raised[rows], kind="stable")]
    rows = rows[:capacity]
    by_owner: dict[str, list[int]] = {}
    for row in rows.tolist():
        owner = (
            ""
            if portfolio.owners is None or is_blank(portfolio.owners[row])
            else as_text(portfolio.owners[row])
        )
        by_owner.setdefault(owner, []).append(row)
    # How such risks came true in validation, and how far so few clients leave that in doubt.
    line, covariance = (np.array([0.0, 1.0]), np.zeros((2, 2))) if held is None else recalibration(held)
    design = np.column_stack([np.ones(len(risks)), logit(risks.clip(1e-6, 1 - 1e-6))])
    chances = sigmoid(design @ line)
    events, luck = float(chances[rows].sum()), (chances * (1 - chances))[rows]
    margin = Z_90 * np.sqrt(luck.sum() + (luck @ design[rows]) @ covariance @ (luck @ design[rows]))
    low, high = max(round(events - margin), 0), min(round(events + margin), len(rows))
    in_all = float(chances[current].sum())
    return Calls(rows, by_owner, events, low, high, in_all, held is not None, risks, basis)


def _stayers(fitted: FittedModel, portfolio: Portfolio) -> Ints:
    """The clients whose latest row lacks the event. Where clients recur, only those of the last period."""
    clients = portfolio.clients
    rows = latest_rows(clients, np.ones(len(clients.ids), dtype=np.bool_))
    if clients.times is not None and clients.repeat:
        rows = rows[~(clients.times[rows] < np.nanmax(clients.times, initial=-np.inf))]
    return rows[~portfolio.awaiting[rows] & (portfolio.outcome[rows] != fitted.classes[fitted.positive])]
