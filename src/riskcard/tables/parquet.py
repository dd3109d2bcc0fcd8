"""Parquet in batches. Numbers stay numbers; all else becomes text, to be typed as any file's cells are."""

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.messages import Note
from riskcard.schema.text import match_names
from riskcard.tables import limits
from riskcard.tables.frames import header_names, polars_cells
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable

BATCH_CELLS = 400_000
_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_UNNAMED_INDEX = re.compile(r"__index_level_(\d{1,4})__")
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"


def parquet_batches(
    file: Path, expected: Collection[str], notes: Notes, most_rows: int | None
) -> Iterator[RawTable]:
    """A column that cannot be read is left out with a note, or if it is `expected`, refused when used."""
    unset = _ANY_ZONE not in os.environ
    try:
        yield from _batches(file, expected, notes, most_rows)
    finally:
        if unset:  # not between batches, while other threads are at work in polars
            os.environ.pop(_ANY_ZONE, None)


def _batches(
    file: Path, expected: Collection[str], notes: Notes, most_rows: int | None
) -> Iterator[RawTable]:
    with _reading():
        table = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        schema = table.collect_schema()
        limits.check_columns(len(schema))
        rows = table.select(pl.len()).collect().item()
        limits.check_rows(rows, most_rows)
        step = BATCH_CELLS // max(len(schema), 10)
        levels, ranges = _pandas_index(file, schema, rows)
        unread = _unreadable(table.head(step), [*schema])
    names = dict(zip([*schema, *ranges], header_names(map(_header, [*schema, *ranges])), strict=True))
    wanted = match_names(expected, names.values()).values()
    for stored, name in [*names.items()]:
        if stored in unread:
            text = f"Left out {name!r}, which cannot be read ({unread[stored]})."
            notes.add(Note(text, "unreadable_column", [name], level="warning"))
        elif _UNNAMED_INDEX.fullmatch(stored) and schema[stored].is_numeric() and name not in wanted:
            notes.add(
                Note(f"Left out {stored!r}: it is pandas' row numbers.", "left_out", [stored], level="detail")
            )
        else:
            continue
        if name not in wanted:
            del names[stored]
    index = tuple(names[stored] for stored in (*levels, *ranges) if stored in names)
    reasons = {names[stored]: reason for stored, reason in unread.items() if stored in names}
    table = table.select(pl.nth([j for j, name in enumerate(schema) if name in names and name not in unread]))
    for start in range(0, rows, step):
        positions = pl.int_range(start, min(start + step, rows), eager=True)
        with _reading():
            columns = {column.name: polars_cells(column) for column in table.slice(start, step).collect()}
        columns |= {name: positions * counter.step + counter.start for name, counter in ranges.items()}
        blank = positions.cast(pl.String).clear(len(positions))
        cells = pl.DataFrame({name: columns.get(stored, blank) for stored, name in names.items()})
        yield RawTable(cells, positions + 1, index=index, unread=reasons)


@contextmanager
def _reading() -> Iterator[None]:
    os.environ.setdefault(_ANY_ZONE, "1")  # or polars opens no file that has a zone such as +05:30
    try:
        yield
    except _FAILURES as error:
        raise RiskcardError(
            f"The Parquet file is damaged ({_reason(error)}). Export it again.", "damaged_file"
        ) from None


def _reason(error: BaseException) -> str:
    return str(error).partition("\n")[0]


def _unreadable(sample: pl.LazyFrame, names: list[str]) -> dict[str, str]:
    """The columns that fail when read alone, and why. If all do, the file is at fault."""
    with suppress(*_FAILURES, RiskcardError):
        for column in sample.collect():
            polars_cells(column)
        return {}
    reasons = {}
    for position, name in enumerate(names):
        try:
            polars_cells(sample.select(pl.nth(position)).collect().to_series())
        except (*_FAILURES, RiskcardError) as error:
            reasons[name] = _reason(error)
            if len(reasons) == len(names):
                raise
    return reasons


def _pandas_index(file: Path, names: Collection[str], rows: int) -> tuple[list[str], dict[str, range]]:
    """The columns that hold an index, and a named index that is stored only as a start and a step."""
    stored: list[Any] = []
    ranges: dict[str, range] = {}
    with suppress(KeyError, TypeError, ValueError):  # not written by pandas
        stored = [*json.loads(pl.read_parquet_metadata(file)["pandas"])["index_columns"]]
        for level in stored:
            if isinstance(level, dict) and level["name"] is not None and str(level["name"]) not in names:
                counter = range(level["start"], level["stop"], level["step"])
                ranges |= {str(level["name"]): counter} if len(counter) == rows else {}
    return [name for name in names if name in stored or _UNNAMED_INDEX.fullmatch(name)], ranges


def _header(name: str) -> str:
    """A level with no name is headed as it is when the frame itself is given."""
    return f"(index {int(level[1]) + 1})" if (level := _UNNAMED_INDEX.fullmatch(name)) else name
