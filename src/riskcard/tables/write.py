"""Writing results: whole or not at all, and with text that no spreadsheet runs as a formula."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.tables.staging import drafts, is_stream, writing

_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_NEGATIVE_NUMBER = r"^-[0-9]+(?:\.[0-9]+)?$"
_NOT_WRITTEN = (".xlsx", ".xlsm", ".xls", ".ods")


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """A temporary path, which replaces `path` only if the block ends without an error."""
    with drafts([Path(path)]) as (draft,), writing(path):
        yield draft


def write_batches(batches: Iterable[pl.DataFrame], path: str | PathLike[str]) -> None:
    """Replaces the file once the last batch is written. One batch is in memory at a time."""
    with replacing(path) as draft:
        write_table(batches, draft, Path(path).suffix)


def write_table(batches: Iterable[pl.DataFrame], file: Path, suffix: str) -> None:
    """Parquet or tab-separated if the suffix says so, else CSV."""
    if (suffix := suffix.lower()) in _NOT_WRITTEN:
        raise RiskcardError(f"Scores are written as .csv, .tsv or .parquet, not as {suffix}.", "cannot_write")
    with file.open("wb") as stream:
        if suffix == ".parquet":
            _write_parquet(batches, stream)
            return
        if not is_stream(file):  # Excel needs the mark to show accents; a program down a pipe may trip on it
            stream.write(BOM_UTF8)
        write_csv(batches, stream, "\t" if suffix == ".tsv" else ",")


def write_csv(batches: Iterable[pl.DataFrame], stream: IO[bytes], separator: str = ",") -> None:
    """UTF-8, with an apostrophe before any text or header that a spreadsheet would take for a formula."""
    for number, batch in enumerate(batches):
        if number == 0:
            header = _as_text(pl.Series(batch.columns)).to_frame().transpose()
            _write_rows(header, stream, separator)
        _write_rows(pl.DataFrame([_as_text(column) for column in batch]), stream, separator)


def _write_rows(rows: pl.DataFrame, stream: IO[bytes], separator: str) -> None:
    # Through a buffer, so that a full disk or a closed pipe raises Python's own error.
    text = BytesIO()
    rows.write_csv(text, include_header=False, separator=separator)
    stream.write(text.getbuffer())


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    risky = text.str.contains(_FORMULA)
    if not risky.any():
        return text
    return ("'" + text).zip_with(risky & ~text.str.contains(_NEGATIVE_NUMBER), text).alias(column.name)


def _write_parquet(batches: Iterable[pl.DataFrame], stream: IO[bytes]) -> None:
    # polars cannot append to a Parquet file, so the batches wait on disk and are joined in one pass.
    with TemporaryDirectory(prefix="riskcard-") as folder:
        parts = []
        for number, batch in enumerate(batches):
            parts.append(Path(folder, f"{number}.parquet"))
            batch.write_parquet(parts[-1], compression="lz4", statistics=False)
        pl.scan_parquet(parts, glob=False).sink_parquet(stream, row_group_size=50_000)
