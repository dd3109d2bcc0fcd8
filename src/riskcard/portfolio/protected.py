"""Columns of race, ethnicity or religion, which are no inputs unless the spec asks for them."""

import re

import polars as pl

from riskcard.tables.reading import ColumnReading
from riskcard.tables.spellings import tidy

# No value can show that a column of 1s and 2s means race, so here the header has to.
_TOPIC = re.compile(
    r"\b(?:races?|racial|rasse|ra[zç]a|et(?:h)?n[iy]\w*|(?:race)?eth|h?[ie]spani[ck]\w*|religi\w*|konfession|faith|creed|caste)\b"
)
_GROUPS = re.compile(
    r"afam|(?:african|native)[ -]?american|caucasian|cauc|hisp(?:anic)?|latin[oax]|asian|"
    r"non[ -]?white|minority"
    r"|indigenous|aboriginal|m[aā]ori|catholic|protestant|christian|muslim|jewish|hindu|buddhist|sikh"
)
_COLOURS = {"black", "white"}
_MOST_VALUES = 40


def is_protected(words: str, cells: pl.Series, column: ColumnReading) -> bool:
    """`words` are the header's. A measurement, such as the time of a race, is never one."""
    if column.kind == "date" or len(distinct := cells.drop_nulls().unique()) > _MOST_VALUES:
        return False
    if _TOPIC.search(words):
        return True
    levels = set(tidy(distinct).str.to_lowercase())
    if column.binary or column.levels:  # yes or no: the header names the group
        bare = words.removeprefix("is ")
        return bare in _COLOURS or bool(_GROUPS.fullmatch(bare))
    named = sum(bool(_GROUPS.search(level)) for level in levels if level)
    return named + len(levels & _COLOURS) * bool(named) >= 2
