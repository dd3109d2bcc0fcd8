"""Columns that hold two measurements in each cell, as blood pressure does: 142/88."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import polars as pl

from riskcard.schema.text import WIDER_BLANKS
from riskcard.tables.raw import RawTable
from riskcard.tables.spellings import tidy

_PART = r"((?:0|[1-9][0-9]{0,2})(?:[.,][0-9]{1,2})?)"
_PAIR = rf"^{_PART} ?(?:/|\\|over) ?{_PART}(?: ?\p{{L}}{{1,5}})?$"
_SAMPLE_ROWS, _FEW_LEVELS = 2_000, 12


def part_names(name: str) -> tuple[str, str]:
    return f"{name} (first)", f"{name} (second)"


def pair_columns(table: RawTable, names: Iterable[str]) -> list[str]:
    return [
        name
        for name in names
        if name not in table.unread and name not in table.types and _holds_pairs(table, name)
    ]


def _holds_pairs(table: RawTable, name: str) -> bool:
    cells = table.column(name)
    if (
        cells.dtype != pl.String
        or not cells.drop_nulls().head(100).str.contains(r"[0-9] ?(?:/|\\|over) ?[0-9]").any()
    ):
        return False
    texts = tidy(cells.drop_nulls().gather_every(len(cells) // _SAMPLE_ROWS + 1))
    texts = texts.filter(~texts.str.to_lowercase().is_in(list(WIDER_BLANKS)))
    pairs = texts.filter(texts.str.contains(_PAIR))
    if (
        len(pairs) < 0.8 * len(texts)
        or pairs.n_unique() <= _FEW_LEVELS
        or {*part_names(name)} & {*table.cells.columns}
    ):
        return False
    # With a part that never passes 12, it may be a month with its day or year.
    return all(
        (pairs.str.extract(_PAIR, k).str.replace(",", ".").cast(pl.Float64) > 12).any() for k in (1, 2)
    )


def split_pairs(table: RawTable, sources: Mapping[str, str]) -> RawTable:
    """Each column that `sources` maps to a name gives way to that name's two parts."""
    columns = []
    for cells in table.cells:
        if cells.name not in sources:
            columns.append(cells)
            continue
        texts = tidy(cells)
        # A lone number is neither part, and must not be read as one.
        other = (texts + "/").zip_with(texts.str.contains("[0-9]").fill_null(False), texts)
        columns += [
            texts.str.extract(_PAIR, k).fill_null(other).alias(part)
            for k, part in enumerate(part_names(sources[cells.name]), 1)
        ]
    return replace(table, cells=pl.DataFrame(columns)) if sources else table
