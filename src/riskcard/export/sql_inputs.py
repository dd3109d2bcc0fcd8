"""Reading a warehouse column as Python reads a cell: a finite number or NULL, or else a level's key."""

from collections.abc import Callable
from functools import cache, partial

from sqlglot import exp

from riskcard.export.cards import OTHER_SPACES
from riskcard.export.sql_terms import Sql, call, case, joined, number, text
from riskcard.schema.columns import Column
from riskcard.schema.text import text_key

Step = Callable[[Sql], Sql]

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
    keys = {text_key(level).replace("ς", "σ"): i for i, level in enumerate(column.levels)}
    # A whole number in a floating-point column reads as 3.0.
    return keys | {
        f"{key}.0": i for key, i in keys.items() if key.lstrip("-").isdigit() and f"{key}.0" not in keys
    }


def reading_steps(column: Column, dialect: str) -> list[Step]:
    """Applied in turn. Blank text becomes the empty key."""
    if not column.levels:
        return [partial(_as_number, column, dialect), partial(_amount_or_code, column)]
    capitals = _capitals(column)
    steps: list[Step] = [lambda x: call("COALESCE", exp.cast(x, "TEXT"), text(""))]
    if dialect == "sqlite":
        return [*steps, *_sqlite_key(capitals)]
    spaces = "".join(_ESCAPES[dialect] % code for code in OTHER_SPACES)
    everywhere = [text("g")] * (dialect in ("duckdb", "postgres"))
    steps.append(
        lambda x: call("TRIM", call("REGEXP_REPLACE", x, text(f"[ {spaces}]+"), text(" "), *everywhere))
    )
    # LOWER depends on the engine and its locale, so the letters that matter are spelt out.
    single = {capital: small for capital, small in capitals.items() if len(small) == 1}
    if single:
        steps.append(lambda x: call("TRANSLATE", x, text("".join(single)), text("".join(single.values()))))
    return steps + [_replace(text(old), text(new)) for old, new in capitals.items() if old not in single]


def _as_number(column: Column, dialect: str, cell: Sql) -> Sql:
    value = exp.cast(cell, "DOUBLE")
    if dialect == "sqlite":  # which would read '' or 'n/a' as 0
        return case([(value.eq(cell), value.copy())])
    if (column.low, column.high) != (0, 1):
        return value
    # It may be a boolean, which some engines will not cast to a number.
    words = exp.cast(cell, "TEXT")
    truths = [(text("true"), number(1)), (text("false"), number(0))]
    return case(truths, exp.cast(words, "DOUBLE"), of=words.copy())


def _amount_or_code(column: Column, value: Sql) -> Sql:
    usable = call("ABS", value.copy()) < number(1.7e308)
    if blank := [*column.blank_codes, *column.stray_codes]:
        usable = usable.and_(value.isin(*map(number, blank)).not_())
    return case([(usable, value)])


def _sqlite_key(capitals: dict[str, str]) -> list[Step]:
    """SQLite has no regular expressions, and lowers only ASCII."""

    def characters(*codes: int) -> Sql:
        return joined(call("CHAR", exp.Literal.number(code)) for code in codes)

    return [
        *(_replace(characters(code), text(" ")) for code in OTHER_SPACES),
        # With tabs and line feeds gone, the two can mark each space's ends, and inner ends cancel.
        _replace(text(" "), characters(9, 10)),
        _replace(characters(10, 9), text("")),
        _replace(characters(9, 10), text(" ")),
        lambda x: call("LOWER", call("TRIM", x)),
        *(_replace(text(old), text(new)) for old, new in capitals.items() if not old.isascii()),
    ]


def _replace(old: Sql, new: Sql) -> Step:
    return lambda x: call("REPLACE", x, old, new)


def _capitals(column: Column) -> dict[str, str]:
    letters = set("".join(level_keys(column)))
    return {capital: small for capital, small in _all_capitals().items() if set(small) <= letters}


@cache
def _all_capitals() -> dict[str, str]:
    """Sigma has two small forms, by its place in the word; keys use one."""
    return {letter: letter.lower() for letter in map(chr, range(0x1F000)) if letter.lower() != letter} | {
        "ς": "σ"
    }
