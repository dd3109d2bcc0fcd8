"""`score`: a table of any length through a saved model, in constant memory."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

import polars as pl

from riskcard.export.model_file import SavedModel, as_saved
from riskcard.messages import Note, by_harm
from riskcard.numerics.arrays import Floats
from riskcard.numerics.threads import in_threads, thread_limit
from riskcard.portfolio.batches import Batch, typed_batches
from riskcard.portfolio.by_client import with_overridden
from riskcard.progress import Callback, Progress, as_callback
from riskcard.schema.spec import Spec
from riskcard.scorecard.bands import BandScale, band_scale
from riskcard.scorecard.flags import FlagRule, count_flags, flag_notes
from riskcard.scorecard.more_flags import with_flags, with_history_flags
from riskcard.scorecard.scores import score_rows, with_carried
from riskcard.tables.notes import Notes
from riskcard.tables.outputs import check_outputs
from riskcard.tables.source import Source, is_path
from riskcard.tables.write import write_batches, write_csv
from riskcard.workflows.calls import Calls
from riskcard.workflows.options import file_options
from riskcard.workflows.results import in_kind
from riskcard.workflows.screening import Lost, Screen

if TYPE_CHECKING:
    from riskcard.portfolio.portfolio import Portfolio

_MOST_THREADS = 2  # scoring a batch takes twice as long as reading and writing it, and each costs memory


@dataclass(frozen=True, eq=False)
class _Scored:
    scores: pl.DataFrame
    matrix: Floats
    lost: Lost
    flagged: Counter[FlagRule]


def scores_table(
    portfolio: "Portfolio", scores: pl.DataFrame, lost: Lost, calls: Calls | None
) -> pl.DataFrame:
    """`score_rows`' columns after the id and period, with a flag for each cell that had to count as blank."""
    scores = with_history_flags(scores, portfolio.reading.derivation, portfolio.operands)
    scores = _with_value(
        scores, None if portfolio.values is None else pl.Series(portfolio.values, nan_to_null=True)
    )
    scores = with_overridden(scores, portfolio.spec.overrides, portfolio.overridden)
    if calls is not None:
        scores = scores.with_columns(calls.places(len(scores)))
    if portfolio.owners is not None:
        scores = scores.with_columns(owner=pl.Series(portfolio.owners.tolist(), dtype=pl.String))
    return _assemble(
        scores, lost, portfolio.carried, pl.Series(portfolio.lines) if portfolio.source.is_file else None
    )


def _with_value(scores: pl.DataFrame, values: pl.Series | None) -> pl.DataFrame:
    return scores if values is None else scores.with_columns(value_at_risk=pl.col("risk") * values)


def score(
    model: Any,
    data: Any,
    *,
    out: str | PathLike[str] | IO[bytes] | None = None,
    previous: Any = None,
    id: str | None = None,
    period: str | None = None,
    accept_shift: Collection[str] = (),
    n_jobs: int | None = None,
    progress: Callback | bool = False,
    on_note: Callable[[Note], object] | None = None,
    **options: Any,
) -> Any:
    """Score a raw table with a saved model, reading it as the training table was read.

    Parameters
    ----------
    model : Study, path or estimator
        A study, the path of a model.json, or a fitted estimator or search.
    data : path, data frame, dict or Series
        It needs only the inputs that the model uses. A dict or a pandas Series is one case.
    out : path or binary stream, optional
        A .csv, .tsv or .parquet file to write in place of returning the scores. Memory then stays constant,
        but for the ids, periods and sources that `history` needs.
    previous : path or data frame, optional
        For a model with `history`: the clients' earlier rows, where `data` lacks them. They are not scored.
    id, period : str, optional
        The columns to carry to the scores, if they are not named as in training.
    accept_shift : list of str, optional
        Inputs to score though they seem rescaled, recoded or emptied since training, which is else refused.
    n_jobs : int, optional
        The most threads to use.
    progress : callable or bool
        Called with a `Progress` after each batch of rows. True counts on standard error.
    on_note : callable, optional
        Called with each `Note`. By default those that are more than details become warnings.
    **options
        How to read a file: `sheet`, `encoding`, `separator`, `decimal` and `date_order`.

    Returns
    -------
    data frame or None
        A row for each of the table's, in the kind of frame that came in, or in polars. A file's scores end
        with each row's `line`.

    Examples
    --------
    >>> import riskcard
    >>> table = riskcard.simulate().table
    >>> study = riskcard.fit(table, target="terminated")
    >>> riskcard.score(study, table.tail(3))["client"].to_list()
    ['Willow Logistics', 'Willow Media', 'Willow Retail']
    """
    if is_path(out):
        check_outputs([Path(out)], [model, data, previous])
    scores = None
    chosen, notes = Spec(id=id, period=period, file=file_options(options)), Notes(Source.of(data).unit)
    with thread_limit(n_jobs):
        batches = _counted(
            score_batches(data, as_saved(model), chosen, notes, accept_shift, previous), as_callback(progress)
        )
        if out is None:
            scores = in_kind(pl.concat(batches), data)
        elif isinstance(out, str | PathLike):
            write_batches(batches, out)
        else:
            with TemporaryFile() as waiting:  # the last batch may yet show that the table must be refused
                write_csv(batches, waiting)
                waiting.seek(0)
                copyfileobj(waiting, out)
    for note in by_harm(notes):
        if on_note is not None:
            on_note(note)
        elif note.level != "detail":
            warnings.warn(note, stacklevel=2)
    return scores


def score_batches(
    data: Any,
    saved: SavedModel,
    chosen: Spec,
    notes: Notes,
    accepted: Collection[str] = (),
    previous: Any = None,
) -> Iterator[pl.DataFrame]:
    """A row of scores for each row of the table, in order.

    After the last batch `notes` is complete, or a slip is refused.

    `chosen` gives the file's options, and its id and period where they differ from training's.
    """
    work = partial(_score, saved, band_scale(saved.fitted, saved.spec.bands))
    flagged: Counter[FlagRule] = Counter()
    screen = Screen(saved, accepted)
    batches = typed_batches(data, saved, chosen, notes, accepted, previous)
    for scored in in_threads(work, batches, _MOST_THREADS):
        flagged += scored.flagged
        screen.see(scored.matrix, scored.lost)
        yield scored.scores
    for note in filter(None, [saved.warning, *screen.passed(), *flag_notes(flagged)]):
        notes.add(note)


def _counted(batches: Iterable[pl.DataFrame], progress: Callback | None) -> Iterator[pl.DataFrame]:
    rows = 0
    for batch in batches:
        yield batch
        if progress is not None:
            progress(Progress("Scoring", rows := rows + len(batch), None, "rows"))
    if progress is not None:
        progress(Progress("Scoring", rows, rows, "rows"))


def _score(saved: SavedModel, scale: BandScale, batch: Batch) -> _Scored:
    fitted, derivation = saved.fitted, saved.derivation
    matrix = fitted.encode(batch.typed.values)
    scores, lost = (
        score_rows(fitted, matrix, scale),
        Lost.of(fitted.schema, batch.typed.values, batch.typed.unreadable, matrix),
    )
    scores = with_overridden(scores, saved.spec.overrides, batch.overridden)
    flagged = count_flags(fitted.schema, matrix[scores["flags"].is_not_null().to_numpy()])
    scores = _with_value(with_history_flags(scores, derivation, batch.operands), batch.values)
    return _Scored(_assemble(scores, lost, batch.carried, batch.lines), matrix, lost, flagged)


def _assemble(
    scores: pl.DataFrame, lost: Lost, carried: Mapping[str, pl.Series], lines: pl.Series | None
) -> pl.DataFrame:
    scores = with_flags(scores, lost.flags)
    return with_carried(scores if lines is None else scores.with_columns(line=lines.cast(pl.Int64)), carried)
