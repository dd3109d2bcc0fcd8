"""Columns of text: categories, yes or no, ids and dates. Each distinct spelling is looked at once."""

import re
from collections.abc import Callable, Collection
from typing import Any

import polars as pl

from riskcard.schema.periods import DateOrder, calendar_day
from riskcard.schema.text import BLANKS, WIDER_BLANKS, as_text, level_spellings, text_key
from riskcard.tables.reading import ColumnReading
from riskcard.tables.spellings import FAILURE, tidy


def recode(cells: pl.Series, meaning: Callable[[str], Any], dtype: Any = pl.String) -> pl.Series:
    """Apply `meaning` to each cell's tidied text. Null stays null."""
    distinct = cells.drop_nulls().unique()
    meanings = pl.Series([None if text is None else meaning(text) for text in tidy(distinct)], dtype=dtype)
    if distinct.is_empty():
        return pl.Series(cells.name, dtype=dtype).extend_constant(None, len(cells))
    return cells.replace_strict(distinct, meanings, default=None, return_dtype=dtype)


def level_text(text: str, blanks: Collection[str] = BLANKS) -> str | None:
    """A level's name, in which 12.0 is 12; None for a blank."""
    return None if text.lower() in blanks else re.sub(r"^(-?\d+)[.,]00?$", r"\1", as_text(text))


def period_text(text: str) -> str | None:
    return level_text(text, WIDER_BLANKS)


def id_text(cells: pl.Series) -> pl.Series:
    """Ids and periods as written, for carrying to the output."""
    text = tidy(cells)
    short = text.str.len_bytes() <= max(map(len, BLANKS))
    if not short.any():
        return text
    return text.set((short & text.str.to_lowercase().is_in(list(BLANKS))).fill_null(False), None)


def level_values(cells: pl.Series, column: ColumnReading) -> tuple[pl.Series, pl.Series]:
    """Each cell's level, and the cells that hold a failed calculation."""
    known, blanks = level_spellings(column.levels, column.kind == "ordered")

    def meaning(text: str) -> str | None:
        level = level_text(text, blanks)
        return known.get(text_key(text)) or (level and known.get(text_key(level), level))

    levels = recode(cells, meaning)
    failed = (levels.str.contains(FAILURE) & ~levels.is_in(list(column.levels))).fill_null(False)
    return levels.set(failed, None), failed


def day_values(cells: pl.Series, order: DateOrder | None) -> tuple[pl.Series, pl.Series]:
    """Days from 1970, and the cells that are neither a date nor blank."""
    days = recode(cells, lambda text: calendar_day(text_key(text), order), pl.Float64)
    filled = recode(cells, lambda text: text.lower() not in WIDER_BLANKS, pl.Boolean).fill_null(False)
    return days, filled & days.is_null()
