"""CSV and its kin as grids of text cells, a few megabytes at a time."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.tables import limits
from riskcard.tables.grid import FIELDS, LINE, grid_of
from riskcard.tables.source import NAME_ENCODING

CHUNK_CHARACTERS = 2_000_000
_SEPARATORS = "\t;|,"  # the comma last, since it is the likeliest to stand inside cells
_SAMPLE_ROWS = 100


def find_separator(sample: str) -> str:
    """The separator that gives the most rows one width. csv.Sniffer fails on titles and decimal commas."""
    if declared := re.match(r'"?sep=([\t;|,:~^])"?\n', sample, re.IGNORECASE):
        return declared[1]
    agreeing = {}
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        widths = [len(row) for row in islice(filter(None, reader), _SAMPLE_ROWS)]
        rows = max(Counter(width for width in widths if width > 1).values(), default=0)
        agreeing[separator] = rows if rows >= min(2, len(widths)) and 4 * rows > len(widths) else 0
    return max(agreeing, key=agreeing.__getitem__) if any(agreeing.values()) else ","


def may_have_row_names(sample: str, separator: str) -> bool:
    """Between commas, a further cell in every row may be a decimal comma's work, unless quoted as R does."""
    return separator != "," or bool(re.match(r'"[^\n]*"\n"', sample))


def text_grids(file: Path, encoding: str, separator: str) -> Iterator[pl.DataFrame]:
    line = 1
    try:
        with file.open(encoding=encoding, newline="") as stream:
            while chunk := stream.read(CHUNK_CHARACTERS):
                chunk += stream.readline(limits.LONGEST_LINE)
                if len(chunk) >= CHUNK_CHARACTERS + limits.LONGEST_LINE:
                    raise RiskcardError(
                        f"A line is longer than the limit of {limits.LONGEST_LINE:,} characters.", "limit"
                    )
                if line == 1:
                    chunk = chunk.removeprefix("\ufeff")
                grid, line = _plain(chunk, separator, line) or _any(chunk, stream, separator, line)
                yield grid
    except UnicodeError:
        raise RiskcardError(
            f"From line {line} on, the file is not all {encoding.replace('_', '-')} text.",
            "encoding",
            (),
            NAME_ENCODING,
        ) from None


def _plain(chunk: str, separator: str, line: int) -> tuple[pl.DataFrame, int] | None:
    """By polars, which is fast but exact only where each line is a row and quotes enclose whole cells."""
    text = pl.Series([chunk.removesuffix("\n")])
    if "\r" in chunk and text.str.contains(r"\r[^\n]").any():
        return None
    lines = text.str.split("\n").explode()
    if '"' in chunk:
        mark = f"\\x{ord(separator):02x}"
        cell = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
        if not lines.str.contains(f"^{cell}(?:{mark}{cell})*\r?$").all():
            return None
        lines = lines.str.replace_all('"[^"]*"', "")
    fields = lines.str.count_matches(separator, literal=True) + 1
    width = int(fields.to_numpy().max())
    limits.check_columns(width)
    # A first line of full width tells polars the shape, whatever titles or short rows follow.
    shaped = f"{separator.join('x' * width)}\n{chunk}" + "\n" * (not chunk.endswith("\n"))
    schema = {str(j): pl.String for j in range(width)}
    grid = pl.read_csv(shaped.encode(), has_header=False, schema=schema, separator=separator)[1:]
    numbers = pl.int_range(line, line + len(lines), eager=True)
    return grid.with_columns(numbers.alias(LINE), fields.cast(pl.Int64).alias(FIELDS)), line + len(lines)


def _any(chunk: str, stream: IO[str], separator: str, line: int) -> tuple[pl.DataFrame, int]:
    """By the csv module, which reads past the chunk to finish a cell that holds line breaks."""
    own = io.StringIO(chunk, newline="").readlines()
    further = iter(lambda: stream.readline(limits.LONGEST_LINE), "")
    reader = csv.reader(chain(own, further), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    starts: list[int] = []
    try:
        while reader.line_num < len(own):
            starts.append(line + reader.line_num)
            rows.append(next(reader))
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.long_cell(starts[-1]) from None
        raise RiskcardError(
            f"A quote on line {starts[-1]} is never closed, or is closed inside a cell. "
            "Put quotes round the whole cell, and write a quote within it twice.",
            "open_quote",
        ) from None
    return grid_of(rows, starts), line + reader.line_num
