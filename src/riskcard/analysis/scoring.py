"""The scores table, and scoring a file of any length in constant memory."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from riskcard.analysis.replay import Replay, expected_columns
from riskcard.export.model_file import SavedModel
from riskcard.models.blas import one_blas_thread
from riskcard.models.fitted import FittedModel
from riskcard.schema.spec import Spec
from riskcard.scorecard.bands import BandScale, band_scale
from riskcard.scorecard.flags import SEPARATOR, FlagRule, count_flags, flag_messages
from riskcard.scorecard.scores import score_rows, with_carried
from riskcard.tables.notes import Notes
from riskcard.tables.read import read_batches
from riskcard.tables.typed import Typed

if TYPE_CHECKING:
    from riskcard.analysis.portfolio import Portfolio

_THREADS = 2  # scoring a batch takes about twice as long as reading and writing it, and each costs memory
_Batch = tuple[Typed, Mapping[str, pl.Series]]  # the inputs, and the columns to carry
_Scored = tuple[pl.DataFrame, Counter[FlagRule]]


def scores_table(portfolio: "Portfolio", scores: pl.DataFrame) -> pl.DataFrame:
    """`score_rows`' columns after the id and period, with a flag for each cell that could not be read."""
    return _assemble(scores, portfolio.carried, portfolio.unreadable)


def score_batches(path: str | Path, saved: SavedModel, chosen: Spec, notes: Notes) -> Iterator[pl.DataFrame]:
    """A row of scores for each row of the file, in order. `notes` is complete after the last batch.

    `chosen` gives the file's options, and its id and period where they differ from training's.
    """
    scale = band_scale(saved.fitted, saved.spec.bands)
    flagged: Counter[FlagRule] = Counter()
    batches = _typed_batches(path, saved, chosen, notes)
    with one_blas_thread():  # the batches already keep the cores busy
        for scores, counts in _in_threads(partial(_score, saved.fitted, scale), batches):
            flagged += counts
            yield scores
    for message in flag_messages(flagged):
        notes.add(message)


def _typed_batches(path: str | Path, saved: SavedModel, chosen: Spec, notes: Notes) -> Iterator[_Batch]:
    replay = None
    for table in read_batches(path, chosen.file, expected_columns(saved), notes):
        replay = replay or Replay(saved, table, chosen.file, notes, chosen)
        yield replay.inputs(table), replay.carried(table)


def _score(fitted: FittedModel, scale: BandScale, batch: _Batch) -> _Scored:
    typed, carried = batch
    matrix = fitted.encode(typed.values)
    scores = score_rows(fitted, matrix, scale)
    flagged = count_flags(fitted.schema, matrix[scores["flags"].is_not_null().to_numpy()])
    return _assemble(scores, carried, typed.unreadable), flagged


def _in_threads(score: Callable[[_Batch], _Scored], batches: Iterable[_Batch]) -> Iterator[_Scored]:
    """In order, reading no further ahead than the threads need."""
    with ThreadPoolExecutor(_THREADS) as pool:
        pending: deque[Future[_Scored]] = deque()
        for batch in batches:
            pending.append(pool.submit(score, batch))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _assemble(
    scores: pl.DataFrame, carried: Mapping[str, pl.Series], unreadable: Mapping[str, pl.Series]
) -> pl.DataFrame:
    if unreadable:
        texts = [
            pl.when(rows).then(pl.lit(f"unreadable cell in {name}")) for name, rows in unreadable.items()
        ]
        flags = pl.concat_str(*texts, "flags", separator=SEPARATOR, ignore_nulls=True)
        scores = scores.with_columns(flags=pl.when(flags != "").then(flags))
    return with_carried(scores, carried)
