"""`fit`: from a table to a validated model and a score for every row."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from riskcard.core.fitted import FittedModel
from riskcard.evaluation.drift import profile_inputs
from riskcard.evaluation.fingerprints import Fingerprints
from riskcard.evaluation.results import Validation
from riskcard.evaluation.workers import Workers
from riskcard.export.model_file import SavedModel, json_text, model_text
from riskcard.messages import Note, as_option, by_harm, for_command
from riskcard.numerics.arrays import Floats
from riskcard.numerics.threads import thread_limit
from riskcard.portfolio.judgements import judgement_spells
from riskcard.portfolio.portfolio import Portfolio
from riskcard.portfolio.timeline import last_period
from riskcard.portfolio.training import read_portfolio
from riskcard.progress import Callback
from riskcard.scorecard.bands import BandScale, band_scale
from riskcard.scorecard.flags import count_flags, flag_notes
from riskcard.scorecard.scores import score_rows
from riskcard.tables.outputs import Content, check_outputs, write_outputs
from riskcard.views import Displayed, pages_of, tables_of
from riskcard.workflows.calls import Calls, plan_calls, with_risk_ahead
from riskcard.workflows.challenges import challenge
from riskcard.workflows.estimators import fit_estimator, with_able_method
from riskcard.workflows.files import STUDY_FILES
from riskcard.workflows.history_advice import history_advice
from riskcard.workflows.options import SpecSource, spec_with
from riskcard.workflows.outcomes import outcome_rows
from riskcard.workflows.results import in_kind
from riskcard.workflows.scoring import scores_table
from riskcard.workflows.screening import Lost, Screen
from riskcard.workflows.verdict import Challenge, Verdict, judge, too_few_events


@dataclass(frozen=True, eq=False, repr=False)
class Study(Displayed):
    """What `fit` returns. It shows itself in a notebook.

    Attributes
    ----------
    verdict : Verdict
        A sentence or two on how far the model can be trusted.
    supported : bool
        Whether the data support a model at all.
    notes : tuple of Note
        What to know about the table and how it was read, the gravest first.
    model : estimator
        Fitted to every row with an outcome. To score a raw table, pass the study itself to `score`.
    validation : Validation
        The one that the verdict quotes.
    challenges : tuple of Challenge
        Each doubt that the table raised: its `finding` and `test`, AUC `before` and `after`, and its
        `result`.
    calls : Calls or None
        With a `capacity` or an `owner`: the `rows` to act on, `by_owner`, and the `events` that they
        should reach.
    scores : data frame
        As scores.csv, in the kind of frame that came in, or in polars for a file.
    tables : dict of data frames
        Those of dossier.html by name, unrounded, and in the same kind of frame.

    Examples
    --------
    >>> import riskcard
    >>> study = riskcard.fit(riskcard.simulate().table, target="terminated")
    >>> [note.code for note in study.notes]
    ['period', 'id', 'current_rows']
    """

    portfolio: Portfolio
    learner: Any
    saved: SavedModel
    matrix: Floats  # every row, encoded
    scale: BandScale
    table: pl.DataFrame  # the scores
    scores: Any
    validation: Validation
    challenges: tuple[Challenge, ...]
    notes: tuple[Note, ...]
    verdict: Verdict
    calls: Calls | None

    @cached_property
    def model(self) -> Any:
        return self.learner.as_estimator()

    @property
    def fitted(self) -> FittedModel:
        return self.saved.fitted

    @property
    def supported(self) -> bool:
        return self.verdict.supported

    @cached_property
    def tables(self) -> dict[str, Any]:
        return tables_of(self)

    def to_dict(self) -> dict[str, Any]:
        """As validation.json."""
        head = {
            "method": self.fitted.method,
            "verdict": self.verdict.worded(as_option),
            "code": self.verdict.code,
            "supported": self.supported,
            "challenges": [item.to_dict() for item in self.challenges],
        }
        stability = self.validation.band_stability(self.scale.cuts)
        return (
            head | self.validation.to_dict() | {"band_stability": stability, "notes": for_command(self.notes)}
        )

    def files(self, folder: str | PathLike[str]) -> dict[Path, Content]:
        """What `write` would write."""
        contents: list[Content] = [
            model_text(self.saved),
            self.table,
            json_text(self.to_dict()),
            *pages_of(self),
        ]
        return {Path(folder, name): content for name, content in zip(STUDY_FILES, contents, strict=True)}

    def write(self, folder: str | PathLike[str]) -> list[Path]:
        """Write all that the command writes, or nothing if any of it fails, and return the paths."""
        return write_outputs(self.files(folder), [self.portfolio.source.path])

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *(f"Note: {note}" for note in self.notes)])


def fit(
    data: Any,
    target: str | None = None,
    *,
    spec: SpecSource = None,
    out: str | PathLike[str] | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callback | bool = False,
    **options: Any,
) -> Study:
    """Read a table, find its columns' roles, and fit, validate and score, as `riskcard fit` does.

    Parameters
    ----------
    data : path or data frame
        Rows with a blank outcome are the current clients: scored, but not trained on.
    target : str
        The outcome's column, unless the spec names it.
    spec : path or dict, optional
        A spec file, or its content.
    out : path, optional
        A folder for `Study.write`.
    n_jobs : int, optional
        The most threads to use. `jobs` is the same, as on the command line.
    scheduler : str, optional
        The address of a Dask scheduler for the folds.
    progress : callable or bool
        Called with a `Progress` after each fit. True counts on standard error.
    **options
        The command's options, such as `event`, `id`, `ignore`, `method` and `decimal`, and any key of a spec,
        such as `factors`, `directions` and `knowledge`. Each overrides `spec`.

    Returns
    -------
    Study

    Examples
    --------
    >>> import riskcard
    >>> study = riskcard.fit(riskcard.simulate().table, target="terminated", value="annual_revenue")
    >>> study.supported, study.scores.columns[:3]
    (True, ['client', 'quarter', 'risk'])
    """
    n_jobs = options.pop("jobs", n_jobs)
    if out is not None:
        check_outputs([Path(out, name) for name in STUDY_FILES], [data, spec])
    with thread_limit(n_jobs):
        portfolio = read_portfolio(data, spec_with(spec, options | {"target": target}))
        study = run_study(portfolio, n_jobs=n_jobs, scheduler=scheduler, progress=progress)
        study = replace(study, scores=in_kind(study.table, data))
        if out is not None:
            study.write(out)
    return study


def run_study(portfolio: Portfolio, **workers: Any) -> Study:
    """`workers` are `validate`'s n_jobs, scheduler and progress."""
    given = with_able_method(portfolio)
    tested = challenge(given, Workers.of(**workers))
    portfolio, validation = tested.portfolio, tested.validation
    model = fit_estimator(portfolio)
    fitted = model.fitted_
    scale, matrix = band_scale(fitted, portfolio.spec.bands), fitted.encode(portfolio.frame)
    few = too_few_events(tested.plan.sample, fitted.inputs_considered, portfolio.overlapping)
    verdict = judge(validation, tested.challenges, few, fitted.method)
    saved = model.saved_ = _saved(model, portfolio, given.weights, matrix, validation, verdict)
    lost = Lost.of(fitted.schema, portfolio.inputs, portfolio.unreadable, matrix)
    screen = Screen(saved, [name for name in portfolio.spec.accept_shift if name in portfolio.inputs])
    screen.see(matrix, lost, portfolio.current)
    notes = [*portfolio.notes, *fitted.notes, *validation.notes, *screen.passed(" in the current rows")]
    notes += [*flag_notes(count_flags(fitted.schema, matrix)), *filter(None, [saved.notice])]
    notes += [] if few else history_advice(tested, fitted.schema, matrix)
    if few:
        notes.append(
            Note(
                f"With only {few}, the data cannot support a model. Gather more cases.",
                "few_events",
                level="warning",
            )
        )
    scores = score_rows(fitted, matrix, scale)
    out_of_fold = pl.Series(validation.usual_probabilities[:, fitted.positive]).fill_nan(None)
    scores = scores.with_columns(risk_out_of_fold=pl.when(pl.col("risk").is_not_null()).then(out_of_fold))
    current = np.flatnonzero(portfolio.current)
    scores = with_risk_ahead(scores, fitted, portfolio)
    calls = plan_calls(fitted, portfolio, current, scores, validation.held_out, scale)
    table = scores_table(portfolio, scores, lost, calls)
    return Study(
        portfolio,
        model,
        saved,
        matrix,
        scale,
        table,
        table,
        validation,
        tested.challenges,
        by_harm(notes),
        verdict,
        calls,
    )


def _saved(
    model: Any,
    portfolio: Portfolio,
    stated: Floats | None,
    matrix: Floats,
    validation: Validation,
    verdict: Verdict,
) -> SavedModel:
    """`stated` are the table's own weights: a row that a challenge set aside is no new outcome either."""
    weights = portfolio.weights
    rows = np.flatnonzero(~portfolio.awaiting & (weights is None or weights > 0))
    clients = portfolio.clients.take(rows)
    return SavedModel.of(
        model,
        spec=portfolio.spec,
        accuracy=validation.estimates,
        verdict=verdict.stored(),
        trained_on=Fingerprints.of(
            outcome_rows(model.fitted_, replace(portfolio, weights=stated), matrix)[1]
        ),
        trained_until=last_period(clients),
        reading=portfolio.reading,
        judgements=judgement_spells(portfolio),
        summary=profile_inputs(
            model.fitted_.schema,
            matrix[rows],
            portfolio.clients.codes[rows],
            None if weights is None else weights[rows],
            clients.times,
        ),
    )
