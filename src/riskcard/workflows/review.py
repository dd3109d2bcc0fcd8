"""`review`: a later period through a saved model: who moved, what drifted, and whether accuracy held."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from riskcard.core.fitted import FittedModel
from riskcard.errors import RiskcardError, counted
from riskcard.evaluation.ageing import ageing_inputs
from riskcard.evaluation.drift import Drift, find_drift, profile_inputs
from riskcard.export.model_file import SavedModel, as_saved, json_text
from riskcard.messages import Note, Remedy, by_harm, for_command
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.threads import thread_limit
from riskcard.portfolio.later import read_for_model
from riskcard.portfolio.lookback import with_history
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.timeline import last_period, later_than, latest_rows, superseded
from riskcard.schema.knowledge import Clients
from riskcard.schema.periods import is_dated, period_order
from riskcard.schema.text import as_text, is_blank
from riskcard.scorecard.bands import BandScale, band_scale
from riskcard.scorecard.flags import count_flags, flag_notes
from riskcard.scorecard.scores import has_risk, score_rows
from riskcard.tables.outputs import Content, check_outputs, write_outputs
from riskcard.tables.source import is_path
from riskcard.views import Displayed, page_of
from riskcard.workflows.calls import Calls, plan_calls, with_risk_ahead
from riskcard.workflows.changes import Changes, Earlier, Match, Snapshot, find_changes
from riskcard.workflows.files import REVIEW_FILES
from riskcard.workflows.options import file_options
from riskcard.workflows.outcomes import OutcomeCheck, judge_outcomes
from riskcard.workflows.overrides import OverrideCheck, judge_overrides
from riskcard.workflows.results import in_kind
from riskcard.workflows.scoring import scores_table
from riskcard.workflows.screening import Lost, Screen

_UNFIT_TO_JUDGE = {
    "short_follow_up": "too few new rows have been followed to the horizon",
    "only_stayers": "no row has the event",
    "only_events": "every new outcome is the event",
}


@dataclass(frozen=True, eq=False, repr=False)
class Review(Displayed):
    """What `review` returns. It shows itself in a notebook.

    Attributes
    ----------
    verdict : Note
    notes : tuple of Note
    changes : Changes or None
        Who moved between bands, came and went. None with no earlier rows to compare with.
    drift : tuple of Drift
        Every input, alerts first.
    outcomes : OutcomeCheck or None
        Accuracy on new outcomes. None until there are some.
    overrides : tuple of OverrideCheck
        How each of the model's overrides turned out.
    scores : data frame
        As review.csv, in the kind of frame that came in, or in polars for a file.

    Examples
    --------
    >>> import riskcard
    >>> table = riskcard.simulate().table
    >>> result = riskcard.review(riskcard.fit(table, target="terminated"), table)
    >>> result.verdict.code, result.outcomes
    ('no_outcomes', None)
    """

    saved: SavedModel
    portfolio: Portfolio  # the whole table, earlier periods too
    matrix: Floats
    scale: BandScale
    table: pl.DataFrame  # the scores: a row for each of the portfolio's
    scores: Any
    current: Ints  # the rows under review: each client once
    period: str | None
    changes: Changes | None
    drift: tuple[Drift, ...]
    outcomes: OutcomeCheck | None
    notes: tuple[Note, ...]
    calls: Calls | None
    earlier: Earlier | None
    overrides: tuple[OverrideCheck, ...] = ()
    inputs: tuple[object, ...] = ()  # what was read, which `write` must not replace

    def write(self, folder: str | PathLike[str]) -> list[Path]:
        """Write all that the command writes, or nothing if any of it fails, and return the paths."""
        contents: list[Content] = [page_of(self), json_text(self.to_dict()), self.table]
        files = {Path(folder, name): content for name, content in zip(REVIEW_FILES, contents, strict=True)}
        return write_outputs(files, self.inputs)

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *(f"Note: {note}" for note in self.notes)])

    @property
    def verdict(self) -> Note:
        parts = []
        if self.changes is not None:
            rose = sum(move.risk > move.risk_before for move in self.changes.moves)
            parts.append(f"{rose:,} moved to a higher band and {len(self.changes.moves) - rose:,} to a lower")
        if self.drift:
            alerts = sum(drift.alert for drift in self.drift)
            parts.append(f"{counted(alerts, 'input')} drifted" if alerts else "no input has clearly drifted")
        code, ending = self._of_outcomes
        when = f" in {self.period}" if self.period else ""
        text = f"{counted(len(self.current), 'client')}{when}: {'; '.join([*parts, ending])}."
        text += " The data never supported this model, so do not act on its risks." * (
            not self.saved.supported
        )
        return Note(text, code, [drift.name for drift in self.drift if drift.alert])

    @property
    def lacks_outcome(self) -> bool:
        return self.saved.spec.target is not None and self.portfolio.spec.target is None

    @property
    def _of_outcomes(self) -> tuple[str, str]:
        outcomes, target = self.outcomes, self.saved.spec.target
        if outcomes is None and self.lacks_outcome:
            return "no_outcomes", f"the table has no column {target!r}, so there are no outcomes to check"
        if outcomes is None:
            codes = {note.code for note in self.notes}
            if why := next((why for code, why in _UNFIT_TO_JUDGE.items() if code in codes), None):
                return "no_outcomes", f"{why}, so the outcomes cannot judge the model"
            if "old_outcomes" in codes and self.portfolio.periods is None:
                return (
                    "no_outcomes",
                    "training saw every case that has an outcome, so none can judge the model",
                )
            return "no_outcomes", "there are no new outcomes yet"
        if outcomes.calibration_held is None:
            return "few_outcomes", "there are too few new outcomes to judge the model"
        if not self.saved.supported:
            return "fit_again", "there are new outcomes, with which the model should be fitted again"
        if outcomes.ranking_held is False or not outcomes.calibration_held:
            return "fit_again", "the new outcomes say that the model should be fitted again"
        if outcomes.ranking_held is None and "auc" in self.saved.accuracy:
            return (
                "few_outcomes",
                "the new outcomes fit the average risk, but are too alike to judge the ranking",
            )
        return "held", "the new outcomes do not contradict the model"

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
        record["overrides"] = [asdict(check) for check in self.overrides]
        return record | {"drift": [asdict(drift) for drift in self.drift], "notes": for_command(self.notes)}

    @property
    def new_clients(self) -> list[str]:
        ids = [] if self.changes is None else self.portfolio.clients.ids[self.changes.new].tolist()
        return ["(no id)" if is_blank(name) else as_text(name) for name in ids]


def review(
    model: Any,
    data: Any,
    previous: Any = None,
    *,
    out: str | PathLike[str] | None = None,
    accept_shift: Collection[str] = (),
    n_jobs: int | None = None,
    **options: Any,
) -> Review:
    """See a later period through a saved model, as `riskcard review` does.

    Parameters
    ----------
    model : Study, path or estimator
        A study, the path of a model.json, or a fitted estimator or search.
    data : path or data frame
        The later period, with or without outcomes.
    previous : path or data frame, optional
        The period before. By default, the earlier periods in `data`.
    out : path, optional
        A folder for `Review.write`.
    accept_shift : list of str, optional
        Inputs to score though they seem rescaled, recoded or emptied since training, which is else refused.
    n_jobs : int, optional
        The most threads to use.
    **options
        How to read the files: `sheet`, `encoding`, `separator`, `decimal` and `date_order`.

    Returns
    -------
    Review

    Examples
    --------
    >>> import riskcard
    >>> table = riskcard.simulate().table
    >>> result = riskcard.review(riskcard.fit(table, target="terminated"), table)
    >>> result.period, len(result.changes.moves) > 0
    ('Q1 2004', True)
    """
    inputs = tuple(Path(item).absolute() for item in (model, data, previous) if is_path(item))
    if out is not None:
        check_outputs([Path(out, name) for name in REVIEW_FILES], inputs)
    saved, chosen = as_saved(model), file_options(options)
    with thread_limit(n_jobs):
        portfolio = read_for_model(data, saved, chosen)
        earlier = None if previous is None else read_for_model(previous, saved, chosen)
        result = run_review(saved, portfolio, earlier, accept_shift)
        result = replace(result, scores=in_kind(result.table, data), inputs=inputs)
        if out is not None:
            result.write(out)
    return result


def run_review(
    saved: SavedModel, portfolio: Portfolio, previous: Portfolio | None = None, accepted: Collection[str] = ()
) -> Review:
    """Without `previous`, the portfolio's own earlier periods serve."""
    portfolio, previous = with_history(saved, portfolio, previous, accepted)
    fitted, clients = saved.fitted, portfolio.clients
    scale, matrix = band_scale(fitted, saved.spec.bands), fitted.encode(portfolio.inputs)
    under_review, lost = (
        _under_review(clients, previous),
        Lost.of(fitted.schema, portfolio.inputs, portfolio.unreadable, matrix),
    )
    if portfolio.live is not None:  # a row after its client's end is only scored
        there = under_review & (portfolio.current | ~portfolio.awaiting)
        under_review = there if there.any() else under_review
    notes = [*filter(None, [saved.warning]), *portfolio.notes]
    notes += Screen(saved, accepted).see(matrix, lost, under_review).passed()
    notes += Screen(saved, accepted).see(matrix, lost, ~under_review).passed(" in the earlier periods")
    now = _snapshot(fitted, portfolio, matrix, under_review)
    if repeats := under_review.sum() - len(now.rows):
        text = "Each client is reviewed at its latest row, or the riskiest of several"
        notes.append(Note(f"{text}; {counted(repeats, 'other row')} only scored.", "latest_rows"))
    tables = [(portfolio, matrix)]
    if previous is None:
        before = _snapshot(fitted, portfolio, matrix, ~under_review)
    else:
        notes += [note.with_text(f"{previous.source.name}: {note.text}") for note in previous.notes]
        old_matrix = fitted.encode(previous.inputs)
        before = _snapshot(fitted, previous, old_matrix, np.ones(len(old_matrix), dtype=np.bool_))
        old_lost = Lost.of(fitted.schema, previous.inputs, previous.unreadable, old_matrix)
        notes += Screen(saved, accepted).see(old_matrix, old_lost).passed(f" in {previous.source.name}")
        tables.append((previous, old_matrix))
    outcomes = judge_outcomes(saved, tables, notes)
    if (
        outcomes is None
        and previous is not None
        and (panel := portfolio.reading.panel)
        and not panel.is_per_row
    ):
        text = "A panel's outcomes are read within each table, so only a whole export can check accuracy."
        notes.append(Note(text, "split_panel", [str(saved.spec.target)]))
    obstacle = _why_no_changes(saved, [portfolio, previous or portfolio], before)
    match = None if portfolio.ids is None else Match.of(before, now)
    drift = _drift(saved, portfolio, before, now, match, notes)
    notes += [*filter(None, [obstacle]), *flag_notes(count_flags(fitted.schema, now.matrix))]
    scores = with_risk_ahead(score_rows(fitted, matrix, scale), fitted, portfolio)
    latest = np.flatnonzero(under_review & ~superseded(clients, under_review))
    calls = plan_calls(fitted, portfolio, latest, scores, None, scale)
    return Review(
        saved,
        portfolio,
        matrix,
        scale,
        table := scores_table(portfolio, scores, lost, calls),
        table,
        now.rows,
        _period(now.clients),
        None if obstacle or match is None else find_changes(saved, scale, match),
        drift,
        outcomes,
        by_harm(notes),
        calls,
        None if obstacle or match is None else Earlier.between(match),
        judge_overrides(saved, scale, tables),
    )


def _under_review(clients: Clients, previous: Portfolio | None) -> Flags:
    """Rows later than the previous table or, where the table holds its own history, its last period."""
    everything = np.ones(len(clients.ids), dtype=np.bool_)
    if previous is not None:
        earlier = previous.clients
        if (later := later_than(clients, last_period(earlier))).any():
            return later
        _check_order(clients, earlier, previous.source.name)
    if clients.times is None or not clients.repeat:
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
            f"{source} runs to {previous}, which is after {last}, the last period under review.",
            "swapped_tables",
            (),
            Remedy("Review the later table, and give the earlier one", "previous"),
        )


def _period(clients: Clients) -> str | None:
    last = last_period(clients)
    several = clients.times is not None and len(np.unique(clients.times)) > 1
    return f"periods up to {last}" if several else last


def _snapshot(fitted: FittedModel, portfolio: Portfolio, matrix: Floats, among: Flags) -> Snapshot:
    """Of a client's several rows in one period, such as loans, the riskiest that awaits its outcome."""
    rows = latest_rows(portfolio.clients, among)
    if (tied := among & ~superseded(portfolio.clients, among)).sum() > len(rows):
        rank = np.where(portfolio.awaiting, 2.0, 0.0)
        rank[tied] += fitted.probabilities(matrix[tied])[:, fitted.positive]
        rows = latest_rows(portfolio.clients, among, rank)
    return Snapshot(rows, portfolio.clients.take(rows), matrix[rows], portfolio.outcome[rows])


def _why_no_changes(saved: SavedModel, tables: list[Portfolio], before: Snapshot) -> Note | None:
    if not has_risk(saved.fitted):
        text = "The model has no event, and so no bands to move between."
        return Note(text, "no_changes", (), Remedy("Fit it", "event"))
    if any(table.ids is None for table in tables):
        return Note(
            "With no id column, clients cannot be followed from one period to the next.", "no_changes"
        )
    if len(before.rows):
        return None
    return Note(
        "There is no earlier period to compare with.", "no_changes", (), Remedy("Give one", "previous")
    )


def _drift(
    saved: SavedModel,
    portfolio: Portfolio,
    before: Snapshot,
    now: Snapshot,
    match: Match | None,
    notes: list[Note],
) -> tuple[Drift, ...]:
    schema, summary = saved.fitted.schema, saved.summary
    if summary is None:
        instead = "measured from the earlier period" if len(before.rows) else "not measured"
        text = f"The model is a bare estimator, with no summary of its training rows: drift is {instead}."
        notes.append(Note(text, "no_profile"))
        if not len(before.rows):
            return ()
        summary = profile_inputs(schema, before.matrix, np.arange(len(before.rows)))
    weights = (
        None
        if portfolio.weights is None or not portfolio.weights[now.rows].any()
        else portfolio.weights[now.rows]
    )
    pairs = np.zeros((0, 2), dtype=np.int64) if match is None else match.pairs
    ageing = ageing_inputs(schema, before.matrix[pairs[:, 0]], now.matrix[pairs[:, 1]], now.matrix)
    ageing += [column.name for column in portfolio.reading.columns if column.kind == "date"]
    rows = np.arange(len(now.rows))
    found = find_drift(schema, summary, now.matrix, rows, weights, ageing, saved.derivation.historic)
    return tuple(drift for drift in found if drift.name not in saved.judgements)
