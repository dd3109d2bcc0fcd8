"""Reading a warehouse column as a number, however it is stored.

Text that the query cannot read, Python perhaps can. It becomes UNREAD, and its row gets no risk.
"""

from functools import cache, reduce

import sqlglot
from sqlglot import exp

from riskcard.export.cards import blank_words, number_words
from riskcard.export.sql_terms import Sql, call, case, found_in, is_null, joined, number, text
from riskcard.schema.columns import Column
from riskcard.schema.units import DATE, DURATION, affixes
from riskcard.tables.reading import ColumnReading

UNREAD, LARGEST = 1.75e308, 1.7e308

# Each gives NULL for text `t` that is no number, or no day.
_TRY_CAST = "TRY_CAST(t AS DOUBLE)"
_NUMBERS = {
    "bigquery": "SAFE_CAST(t AS FLOAT64)",
    "postgres": (
        "CASE WHEN t ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]{1,3})?$' THEN CAST(t AS FLOAT8) END"
    ),
    "sqlite": "CASE WHEN CAST(t AS REAL) = t THEN CAST(t AS REAL) END",
}
_DAYS = {
    "bigquery": "UNIX_DATE(SAFE_CAST(t AS DATE))",
    "duckdb": "(TRY_CAST(t AS DATE) - DATE '1970-01-01')",
    "postgres": (
        "CASE WHEN t ~ '^[0-9]{4}-[01][0-9]-[0-3][0-9]$' THEN CAST(t AS DATE) - DATE '1970-01-01' END"
    ),
    "snowflake": "DATEDIFF(DAY, DATE '1970-01-01', TRY_CAST(t AS DATE))",
    "spark": "UNIX_DATE(TRY_CAST(t AS DATE))",
    "sqlite": "CASE WHEN DATE(JULIANDAY(t)) = t THEN JULIANDAY(t) - 2440587.5 END",
}
_IS_TEXT = {
    "duckdb": "TYPEOF(t) = 'VARCHAR'",
    "postgres": "CAST(PG_TYPEOF(t) AS TEXT) IN ('text', 'character varying', 'character')",
    "spark": "TYPEOF(t) = 'string'",
    "sqlite": "TYPEOF(t) = 'text'",
}


def as_number(
    column: Column, reading: ColumnReading, dialect: str, cell: Sql, part: int | None = None
) -> Sql:
    """`part` is 0 or 1 for an input that is half of a pair such as 142/88."""
    words = call("LOWER", call("TRIM", exp.cast(cell, "TEXT")))
    if part is not None:
        readings = [_part(words, part, dialect)]
    elif column.unit == DATE:
        readings = [_date(words, reading, dialect)]
    elif column.unit == DURATION:
        readings = [_clock(words, dialect), case([(words.eq(text("0")), number(0))])]
    else:
        readings = [
            _stored(column, reading, dialect, cell, words),
            *_written(column, reading, dialect, words),
        ]
    if known := number_words(column):
        readings.append(case([(text(key), number(value)) for key, value in known.items()], of=words.copy()))
    unread = case([(found_in(blank_words(column), words).not_(), number(UNREAD))])
    return call("COALESCE", *readings, unread)


def is_text(cell: Sql, dialect: str) -> Sql | None:
    """Whether the cell is stored as text. None where the engine cannot say."""
    return _filled(_IS_TEXT[dialect], dialect, cell) if dialect in _IS_TEXT else None


def _filled(template: str, dialect: str, value: Sql) -> Sql:
    return _parsed(template, dialect).transform(
        lambda node: value.copy() if isinstance(node, exp.Column) else node
    )


@cache
def _parsed(template: str, dialect: str) -> Sql:
    return sqlglot.parse_one(template, dialect)


def tried(words: Sql, dialect: str) -> Sql:
    return _filled(_NUMBERS.get(dialect, _TRY_CAST), dialect, words)


def _like(words: Sql, *patterns: str) -> Sql:
    return exp.or_(*(words.like(text(pattern)) for pattern in patterns))


def _without(words: Sql, *pieces: str) -> Sql:
    return reduce(lambda inner, piece: call("REPLACE", inner, text(piece), text("")), pieces, words.copy())


def _piece(words: Sql, start: Sql | int, length: Sql | int | None = None) -> Sql:
    return call("SUBSTR", words.copy(), *map(exp.convert, [start] if length is None else [start, length]))


def _stored(column: Column, reading: ColumnReading, dialect: str, cell: Sql, words: Sql) -> Sql:
    """Straight from the cell where the engine allows it, which is quicker and loses no digit."""
    direct = dialect in ("duckdb", "sqlite") or (dialect == "spark" and not column.is_binary)
    value = tried(cell if direct else words, dialect)
    if column.unit == "%":  # a bare 30 may be 30%
        return case([(call("ABS", value.copy()) <= number(max(1, *map(abs, column.plausible))), value)])
    if reading.decimal == "," and (stored := is_text(cell, dialect)) is not None:
        # The text 1.234 is over a thousand.
        return case([(stored.and_(_like(words, "%.___")).not_(), value)])
    return value


def _written(column: Column, reading: ColumnReading, dialect: str, words: Sql) -> list[Sql]:
    """With the unit and the marks that training had."""
    unit = column.unit.lower()
    if not unit and reading.decimal is None:
        return []
    before, _, after = affixes(unit)
    signs = [before, after.strip(), after[:3].strip() + after[3:].removesuffix("s")]
    bare = _without(words, *filter(None, dict.fromkeys(signs)), " ", ")")
    for minus in "(−":
        bare = call("REPLACE", bare, text(minus), text("-"))
    value = tried(bare, dialect)
    if reading.decimal is not None:
        point, group = (".", ",") if reading.decimal == "." else (",", ".")
        proper = _like(bare, f"%{group}___", f"%{group}___{point}%").and_(
            _like(bare, f"%{point}%{group}%", f"0{group}%").not_()
        )
        plain = (
            _without(bare, group)
            if point == "."
            else call("REPLACE", _without(bare, group), text(","), text("."))
        )
        value = case([(_like(bare, f"%{group}%").not_().or_(proper), tried(plain, dialect))])
    if unit == "%":
        return [case([(words.neq(_without(words, "%")), value / number(100))])]
    # An accounting format shows 0 as the currency and a dash.
    return [value, *[case([(_without(words, " ").eq(text(f"{before}-")), number(0))])] * bool(before)]


def _part(words: Sql, part: int, dialect: str) -> Sql:
    slash = exp.StrPosition(this=words.copy(), substr=text("/"))
    parts = [
        tried(call("TRIM", piece), dialect)
        for piece in (_piece(words, 1, slash - 1), _piece(words, slash + 1))
    ]
    both = case([(is_null(parts[1 - part]).not_(), parts[part])])
    return case([(_like(words, "%_/_%"), both)])


def _clock(words: Sql, dialect: str) -> Sql:
    """h:mm:ss or h:mm, in days."""
    size, branches = call("LENGTH", words.copy()), []
    for pattern, steps in (("%_:__:__", (1440, 86_400)), ("%_:__", (1440,))):
        hours = tried(_piece(words, 1, size - 3 * len(steps)), dialect) / number(24)
        rest = (
            tried(_piece(words, size - (3 * (len(steps) - k) - 2), 2), dialect) / number(step)
            for k, step in enumerate(steps)
        )
        branches.append(
            (_like(words, pattern).and_(_like(words, "-%").not_()), reduce(lambda a, b: a + b, rest, hours))
        )
    return case(branches)


def _date(words: Sql, reading: ColumnReading, dialect: str) -> Sql:
    def days(iso: Sql) -> Sql:
        return _filled(_DAYS[dialect], dialect, iso)

    branches = [
        (_like(words, "____-__-__"), days(words)),
        (
            _like(words, "____-__-_____:__", "____-__-_____:__:__"),
            days(_piece(words, 1, 10)) + _clock(_piece(words, 12), dialect),
        ),
    ]
    if reading.date_order in ("dmy", "mdy"):
        month, day = (4, 1) if reading.date_order == "dmy" else (1, 4)
        iso = joined(
            [_piece(words, 7, 4), text("-"), _piece(words, month, 2), text("-"), _piece(words, day, 2)]
        )
        branches.append((_like(words, "__/__/____", "__.__.____", "__-__-____"), days(exp.paren(iso))))
    return case(branches)
