"""The scores table, and scoring a file of any length in constant memory."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from riskcard.analysis.replay import Replay, carried_columns, expected_columns
from riskcard.export.model_file import SavedModel
from riskcard.schema.spec import Spec
from riskcard.scorecard.bands import band_scale
from riskcard.scorecard.flags import SEPARATOR, FlagRule, count_flags, flag_messages
from riskcard.scorecard.scores import score_rows, with_carried
from riskcard.tables.notes import Notes
from riskcard.tables.read import read_batches

if TYPE_CHECKING:
    from riskcard.analysis.portfolio import Portfolio


def scores_table(portfolio: "Portfolio", scores: pl.DataFrame) -> pl.DataFrame:
    """`score_rows`' columns after the id and period, with a flag for each cell that could not be read."""
    return _assemble(scores, portfolio.carried, portfolio.unreadable)


def score_batches(path: str | Path, saved: SavedModel, chosen: Spec, notes: Notes) -> Iterator[pl.DataFrame]:
    """A row of scores for each row of the file, in order. `notes` is complete after the last batch.

    `chosen` gives the file's options, and its id and period where they differ from training's.
    """
    fitted, replay = saved.fitted, None
    scale = band_scale(fitted, saved.spec.bands)
    flagged: Counter[FlagRule] = Counter()
    for table in read_batches(path, chosen.file, expected_columns(saved), notes):
        replay = replay or Replay(saved, table, chosen.file, notes, chosen)
        typed = replay.inputs(table)
        matrix = fitted.encode(typed.values)
        scores = score_rows(fitted, matrix, scale)
        if scores["flags"].null_count() < len(scores):
            flagged += count_flags(fitted.schema, matrix[scores["flags"].is_not_null().to_numpy()])
        yield _assemble(scores, carried_columns(table, replay.spec), typed.unreadable)
    for message in flag_messages(flagged):
        notes.add(message)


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
