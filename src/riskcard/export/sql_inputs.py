"""Reading a warehouse column of text as Python reads a cell: as a level's key."""

import re
import unicodedata
from collections import Counter
from functools import cache, partial

from sqlglot import exp

from riskcard.export.cards import OTHER_SPACES, blank_words
from riskcard.export.sql_numbers import is_text
from riskcard.export.sql_stages import Stages, Step
from riskcard.export.sql_terms import Sql, call, case, found_in, joined, text
from riskcard.schema.columns import Column
from riskcard.schema.text import BLANKS, FULL_WIDTH, as_text, level_spellings, text_key

MERGED = "#?#"  # the key of a number that may be either of two levels

# How each engine's regular expressions name a character. Snowflake's cannot, so it gets the character.
_ESCAPES = {
    "duckdb": r"\x{%x}",
    "spark": r"\x{%x}",
    "bigquery": r"\x{%x}",
    "postgres": r"\u%04x",
    "snowflake": "%c",
}


def level_keys(column: Column) -> dict[str, int]:
    """Each level's position by the key that `reading_steps` gives it."""
    known = level_spellings(column.levels, column.kind == "ordered")[0]
    position = {level: i for i, level in enumerate(column.levels)}
    return {
        unicodedata.normalize(form, key).replace("ς", "σ"): position[level]
        for form in ("NFD", "NFC")
        for key, level in known.items()
    } | {key.replace("ς", "σ"): position[level] for key, level in known.items()}


def alike_as_numbers(column: Column) -> list[str]:
    """The numbers that may be either of two levels, such as 410.1 and 410.10, as text."""
    numbers = Counter(
        float(level) for level in column.levels if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", level)
    )
    return sorted(
        {spell(value) for value, count in numbers.items() if count > 1 for spell in (as_text, repr)}
    )


def _as_text(alike: list[str], dialect: str, cell: Sql) -> Sql:
    words = call("COALESCE", exp.cast(cell, "TEXT"), text(""))
    if not alike or (stored := is_text(cell, dialect)) is None:
        return words
    return case([(stored.not_().and_(words.isin(*map(text, alike))), text(MERGED))], words.copy())


def reading_steps(column: Column, dialect: str) -> list[Step]:
    """Applied in turn. Blank text becomes the empty key."""
    capitals = _capitals(column)
    steps: list[Step] = [partial(_as_text, alike_as_numbers(column), dialect)]
    steps += _spacing_steps(dialect)
    if dialect == "sqlite":  # it lowers only ASCII
        others = (_replace(text(old), text(new)) for old, new in capitals.items() if not old.isascii())
        return [*steps, lambda x: call("LOWER", x), *others]
    # LOWER depends on the engine and its locale, so the letters that matter are spelt out.
    single = {capital: small for capital, small in capitals.items() if len(small) == 1}
    if single:
        steps.append(lambda x: call("TRANSLATE", x, text("".join(single)), text("".join(single.values()))))
    return steps + [_replace(text(old), text(new)) for old, new in capitals.items() if old not in single]


def words_of(stages: Stages, cell: Sql, dialect: str) -> Sql:
    """A cell as text with single spaces."""
    return stages.chained(cell, [partial(_as_text, [], dialect), *_spacing_steps(dialect)])


def client_key(stages: Stages, cell: Sql, by_case: bool, dialect: str) -> Sql:
    """NULL for a blank."""
    words = words_of(stages, cell, dialect)
    small = call("LOWER", words.copy())
    named = found_in(f"|{'|'.join(sorted(BLANKS))}|", small).not_()
    return stages.named(case([(named, words if by_case else small)]))


def _spacing_steps(dialect: str) -> list[Step]:
    if dialect == "sqlite":
        return _sqlite_spacing()
    spaces = "".join(_ESCAPES[dialect] % code for code in OTHER_SPACES)
    everywhere = [text("g")] * (dialect in ("duckdb", "postgres"))
    return [lambda x: call("TRIM", call("REGEXP_REPLACE", x, text(f"[ {spaces}]+"), text(" "), *everywhere))]


def _sqlite_spacing() -> list[Step]:
    """SQLite has no regular expressions."""

    def characters(*codes: int) -> Sql:
        return joined(call("CHAR", exp.Literal.number(code)) for code in codes)

    return [
        *(_replace(characters(code), text(" ")) for code in OTHER_SPACES),
        # With tabs and line feeds gone, the two can mark each space's ends, and inner ends cancel.
        _replace(text(" "), characters(9, 10)),
        _replace(characters(10, 9), text("")),
        _replace(characters(9, 10), text(" ")),
        lambda x: call("TRIM", x),
    ]


def _replace(old: Sql, new: Sql) -> Step:
    return lambda x: call("REPLACE", x, old, new)


def _capitals(column: Column) -> dict[str, str]:
    letters = set("".join(level_keys(column)))
    own = set("".join(map(text_key, column.levels)))
    wide = {chr(code): small for code, plain in FULL_WIDTH.items() if (small := chr(plain).lower()) in own}
    cased = letters | set(blank_words(column))
    return {capital: small for capital, small in _all_capitals().items() if set(small) <= cased} | wide


@cache
def _all_capitals() -> dict[str, str]:
    """Sigma has two small forms, by its place in the word; keys use one."""
    capitals = {letter: letter.lower() for letter in map(chr, range(0x1F000)) if letter.lower() != letter}
    return capitals | {"ς": "σ"}
