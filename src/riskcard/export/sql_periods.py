"""Reading a warehouse column of periods as a number that grows with time: days from 1970, where it can be."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from sqlglot import exp

from riskcard.export.sql_inputs import words_of
from riskcard.export.sql_numbers import as_number, tried
from riskcard.export.sql_stages import Stages
from riskcard.export.sql_terms import Sql, call, case, joined, number, text
from riskcard.schema.columns import Column
from riskcard.schema.period_forms import MONTHS, NUMBERED
from riskcard.schema.periods import DateOrder
from riskcard.schema.units import DATE
from riskcard.tables.reading import ColumnReading

_WIDTHS = {"%Y": [4], "%y": [2], "%h": [2, 1], "%q": [2, 1], "%m": [2, 1], "%w": [2, 1], "%d": [2, 1]}
_COUNT_WIDTHS = [5, 4, 3, 2, 1]
_MONTHS_IN = {"%h": 6, "%q": 3, "%m": 1, "%b": 1}


def period_time(
    stages: Stages, cells: Sequence[Sql], forms: Sequence[str], order: DateOrder | None, dialect: str
) -> Sql:
    """Written as in training, or stored as a date. NULL for a blank, and UNREAD for anything else.

    `cells` are the period's, and any subperiod's.
    """
    column = Column("", "number", (), 0.0, 2.0, 1.0, 1.0, 1.0, 0.0, unit=DATE * (NUMBERED not in forms))
    reading = ColumnReading("", "number", date_order=order)
    stored = stages.named(as_number(column, reading, dialect, cells[0]))
    if NUMBERED in forms or not forms:
        return stored
    year, *part = (call("LOWER", words_of(stages, cell, dialect)) for cell in cells)
    words = stages.named(joined([year, text("|"), *part]) if part else year)
    found = (
        _days(stages, {name: stages.named(value) for name, value in fields.items()})
        for form in forms
        for fields in _fields(form, words, dialect)
    )
    return stages.named(call("COALESCE", *found, stored))


def _fields(form: str, words: Sql, dialect: str) -> Iterator[dict[str, Sql]]:
    """For each width that the form's numbers may have: each one's value, or NULL if the text does not fit."""
    parts = re.findall(r"%.|.", form, re.S)
    widths = _WIDTHS | ({} if {"%Y", "%y"} & {*parts} else {"%d": _COUNT_WIDTHS})
    for sizes in product(*(widths.get(part, [1]) for part in parts)):
        pattern = "".join(
            "%" if part == "%b" else part if part.isalnum() or part in " -/.,|" else "_" * size
            for part, size in zip(parts, sizes, strict=True)
        )
        fields = {}
        for k, part in enumerate(parts):
            if part == "%b":
                fields[part] = case(
                    [(words.like(text(f"%{m}%")), number(i)) for i, m in enumerate(MONTHS, 1)]
                )
            elif part in widths:  # a month's name has no set length, so what follows it counts from the end
                from_end = call("LENGTH", words.copy()) - (sum(sizes[k:]) - 1)
                start = from_end if "%b" in parts[:k] else exp.convert(sum(sizes[:k]) + 1)
                digits = call("SUBSTR", words.copy(), start, exp.convert(sizes[k]))
                fields[part] = case([(digits.between(text("0"), text("9" * 5)), tried(digits, dialect))])
        yield {name: case([(words.like(text(pattern)), value)]) for name, value in fields.items()}


def _days(stages: Stages, fields: Mapping[str, Sql]) -> Sql:
    """By arithmetic, since the engines' date functions differ. A count with no year keeps its order."""
    one, year = number(1), fields.get("%Y", number(1970))
    if "%y" in fields:
        year = fields["%y"] + case([(fields["%y"] >= number(69), number(1900))], number(2000))
    months = (
        (fields[name] - one) * number(size) + one for name, size in _MONTHS_IN.items() if name in fields
    )
    month, day = next(months, one), fields.get("%d", number(4 if "%w" in fields else 1))
    # Years that begin in March have their leap day last.
    year = stages.named(year - case([(month <= number(2), one.copy())], number(0)))
    early, late = month.between(one, number(2)), month.between(number(3), number(12))
    month = stages.named(case([(early, month + number(9)), (late, month - number(3))]))
    leaps = _floor(year / number(4)) - _floor(year / number(100)) + _floor(year / number(400))
    within = _floor((month * number(153) + number(2)) / number(5)) + day
    days = stages.named(year * number(365) + leaps + within - number(719_469))
    if "%w" not in fields:
        return days
    # The first week is the one with 4 January, and a week begins on Monday.
    return (_floor((days + number(3)) / number(7)) + fields["%w"] - one) * number(7) - number(3)


def _floor(value: Sql) -> Sql:
    return call("FLOOR", value)
