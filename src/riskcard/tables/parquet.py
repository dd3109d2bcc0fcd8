"""Parquet in batches. Numbers stay numbers; all else becomes text, to be typed as any file's cells are."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.tables import limits

BATCH_CELLS = 400_000


def parquet_batches(file: Path, most_rows: int | None) -> Iterator[pl.DataFrame]:
    try:
        table = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        schema = table.collect_schema()
        limits.check_columns(len(schema))
        rows = table.select(pl.len()).collect().item()
        limits.check_rows(rows, most_rows)
        step = BATCH_CELLS // max(len(schema), 10)
        for start in range(0, rows, step):
            yield pl.DataFrame([_cells(column) for column in table.slice(start, step).collect()])
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0]
        raise RiskcardError(f"The Parquet file is damaged ({reason}). Export it again.") from None


def _cells(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_numeric():
        return column.cast(pl.Float64) if dtype.is_decimal() and dtype.scale else column  # type: ignore[attr-defined]
    if dtype == pl.Duration:
        return column.dt.total_days(fractional=True)
    if dtype == pl.Datetime:
        return column.dt.to_string("%Y-%m-%d %H:%M:%S").str.strip_suffix(" 00:00:00")
    if dtype.is_nested() or dtype == pl.Binary:
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, pl.String)
    return column.cast(pl.String)
