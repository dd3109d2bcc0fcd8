"""A later period, seen through a saved model: who moved, what drifted, and whether accuracy held."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from riskcard.analysis.changes import Changes, Snapshot, find_changes
from riskcard.analysis.outcomes import Outcomes, judge_outcomes
from riskcard.analysis.portfolio import Portfolio
from riskcard.analysis.scoring import scores_table
from riskcard.analysis.timeline import last_period, later_than, latest_rows
from riskcard.arrays import Flags, Floats, Ints
from riskcard.errors import RiskcardError, counted
from riskcard.evaluation.drift import Drift, find_drift, summarise
from riskcard.export.model_file import SavedModel
from riskcard.schema.knowledge import Clients
from riskcard.schema.periods import is_dated, period_order
from riskcard.schema.text import as_text, is_blank
from riskcard.scorecard.bands import BandScale, band_scale
from riskcard.scorecard.flags import count_flags, flag_messages
from riskcard.scorecard.scores import has_risk, score_rows


@dataclass(frozen=True, eq=False)
class Review:
    saved: SavedModel
    portfolio: Portfolio  # the whole table, earlier periods too
    matrix: Floats
    scale: BandScale
    scores: pl.DataFrame  # a row for each of the portfolio's
    current: Ints  # the rows under review: each client once
    period: str | None
    changes: Changes | None  # None with no earlier rows to compare with
    drift: tuple[Drift, ...]  # every input, alerts first
    outcomes: Outcomes | None  # None until outcomes are in
    notes: tuple[str, ...]

    @property
    def verdict(self) -> str:
        parts = []
        if self.changes is not None:
            rose = sum(move.risk > move.risk_before for move in self.changes.moves)
            parts.append(f"{rose:,} moved to a higher band and {len(self.changes.moves) - rose:,} to a lower")
        if self.drift:
            alerts = sum(drift.alert for drift in self.drift)
            parts.append(f"{counted(alerts, 'input')} drifted" if alerts else "no input has clearly drifted")
        if self.outcomes is None:
            parts.append("there are no new outcomes yet")
        elif self.outcomes.ranking_held is False or not self.outcomes.calibration_held:
            parts.append("the new outcomes say that the model should be fitted again")
        else:
            parts.append("the new outcomes do not contradict the model")
        when = f" in {self.period}" if self.period else ""
        return f"{counted(len(self.current), 'client')}{when}: {'; '.join(parts)}."

    def to_dict(self) -> dict[str, Any]:
        """As review.json."""
        record: dict[str, Any] = {
            "verdict": self.verdict,
            "period": self.period,
            "clients": len(self.current),
        }
        changes, outcomes = self.changes, self.outcomes
        record["changes"] = changes and {
            "since": changes.period,
            "moves": [{k: v for k, v in vars(move).items() if k != "row"} for move in changes.moves],
            "bands": self.scale.names,
            "transitions": changes.transitions.tolist(),
            "new": self.new_clients,
            "departed": [asdict(departure) for departure in changes.departed],
        }
        record["outcomes"] = outcomes and outcomes.accuracy.to_dict() | {
            "verdict": outcomes.verdict,
            "ranking_held": outcomes.ranking_held,
            "calibration_held": outcomes.calibration_held,
        }
        return record | {"drift": [asdict(drift) for drift in self.drift], "notes": self.notes}

    @property
    def new_clients(self) -> list[str]:
        ids = [] if self.changes is None else self.portfolio.clients.ids[self.changes.new].tolist()
        return ["(no id)" if is_blank(name) else as_text(name) for name in ids]


def run_review(saved: SavedModel, portfolio: Portfolio, previous: Portfolio | None = None) -> Review:
    """Without `previous`, the portfolio's own earlier periods serve."""
    fitted, clients = saved.fitted, portfolio.clients
    scale, matrix = band_scale(fitted, saved.spec.bands), fitted.encode(portfolio.inputs)
    notes = list(portfolio.notes)
    under_review = _under_review(clients, previous)
    now = _snapshot(clients, matrix, under_review)
    if repeats := under_review.sum() - len(now.rows):
        notes.append(
            f"Each client is reviewed at its latest row; {counted(repeats, 'other row')} only scored."
        )
    outcomes = judge_outcomes(saved, portfolio, matrix, notes)
    if previous is None:
        before = _snapshot(clients, matrix, ~under_review)
    else:
        notes += [f"{previous.source}: {note}" for note in previous.notes]
        old_matrix = fitted.encode(previous.inputs)
        before = _snapshot(previous.clients, old_matrix, np.ones(len(old_matrix), dtype=np.bool_))
        outcomes = outcomes or judge_outcomes(saved, previous, old_matrix, notes)
    obstacle = _why_no_changes(saved, [portfolio, previous or portfolio], before)
    drift = _drift(saved, portfolio, before, now, notes)
    notes += [obstacle or "", *flag_messages(count_flags(fitted.schema, now.matrix))]
    return Review(
        saved,
        portfolio,
        matrix,
        scale,
        scores_table(portfolio, score_rows(fitted, matrix, scale)),
        now.rows,
        _period(now.clients),
        None if obstacle else find_changes(saved, scale, before, now),
        drift,
        outcomes,
        tuple(filter(None, notes)),
    )


def _under_review(clients: Clients, previous: Portfolio | None) -> Flags:
    """Rows later than the previous table or, where the table holds its own history, its last period."""
    everything = np.ones(len(clients.ids), dtype=np.bool_)
    if previous is not None:
        earlier = previous.clients
        if (later := later_than(clients, last_period(earlier))).any():
            return later
        _check_order(clients, earlier, previous.source)
    if clients.times is None or clients.codes.max() + 1 == len(everything):
        return everything
    return ~(clients.times < np.nanmax(clients.times, initial=-np.inf))


def _check_order(now: Clients, before: Clients, source: str) -> None:
    """Two tables given the wrong way round would show every rise as a fall."""
    last, previous = last_period(now), last_period(before)
    if (
        last
        and previous
        and is_dated(last)
        and is_dated(previous)
        and np.less(*period_order([last, previous]))
    ):
        raise RiskcardError(
            f"{source} runs to {previous}, which is after {last}, the last period under review. "
            "Give the later table as DATA and the earlier one as --previous."
        )


def _period(clients: Clients) -> str | None:
    last = last_period(clients)
    several = clients.times is not None and len(np.unique(clients.times)) > 1
    return f"periods up to {last}" if several else last


def _snapshot(clients: Clients, matrix: Floats, among: Flags) -> Snapshot:
    rows = latest_rows(clients, among)
    return Snapshot(rows, clients.take(rows), matrix[rows])


def _why_no_changes(saved: SavedModel, tables: list[Portfolio], before: Snapshot) -> str | None:
    if not has_risk(saved.fitted):
        return "The model has no event, and so no bands to move between. Fit it with --event."
    if any(table.ids is None for table in tables):
        return "With no id column, clients cannot be followed from one period to the next."
    return (
        None if len(before.rows) else "There is no earlier period to compare with. Give one with --previous."
    )


def _drift(
    saved: SavedModel, portfolio: Portfolio, before: Snapshot, now: Snapshot, notes: list[str]
) -> tuple[Drift, ...]:
    schema, summary = saved.fitted.schema, saved.summary
    if summary is None:
        instead = "measured from the earlier period" if len(before.rows) else "not measured"
        notes.append(
            f"The model was saved from Python, with no summary of its training rows: drift is {instead}."
        )
        if not len(before.rows):
            return ()
        summary = summarise(schema, before.matrix, np.arange(len(before.rows)))
    weights = (
        None
        if portfolio.weights is None or not portfolio.weights[now.rows].any()
        else portfolio.weights[now.rows]
    )
    return tuple(find_drift(schema, summary, now.matrix, np.arange(len(now.rows)), weights))
