"""Parquet in batches. Numbers stay numbers; all else becomes text, to be typed as any file's cells are."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.tables import limits
from riskcard.tables.frames import polars_cells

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
            yield pl.DataFrame([polars_cells(column) for column in table.slice(start, step).collect()])
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0]
        raise RiskcardError(
            f"The Parquet file is damaged ({reason}). Export it again.", "damaged_file"
        ) from None
