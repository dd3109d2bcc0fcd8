"""An outcome column that holds the date on which each client left, and is blank for not yet."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from riskcard.errors import RiskcardError
from riskcard.numerics.arrays import Floats
from riskcard.portfolio.steps import Steps, highest, numbered_day
from riskcard.schema.periods import DateOrder, calendar_day, find_date_order, is_dated, period_order
from riskcard.schema.text import WIDER_BLANKS, text_key
from riskcard.tables.levels import level_text, period_text, recode
from riskcard.tables.notes import quoted
from riskcard.tables.raw import RawTable
from riskcard.tables.typed import check_calculated, naming_cell

# What databases write where a date is required and there is none.
_NEVER = re.compile(r"(?=.*\d[-/.]\d).*\b(?:0000|0001|1753|1899|1900|2999|9999)\b.*|99991231")
_NOT_KNOWN = {"unknown", "missing", "not available", "?"}
_SAMPLE = 200


def holds_dates(table: RawTable, target: str) -> bool:
    labels = date_labels(table, target).drop_nulls().unique().sort()
    labels = labels.gather_every(len(labels) // _SAMPLE + 1)
    dates = sum(is_dated(text) or (len(text) > 5 and numbered_day(text) is not None) for text in labels)
    return 2 * dates > len(labels)


def end_dates(
    table: RawTable, target: str, steps: Steps, given: DateOrder | None, usual: DateOrder | None
) -> tuple[Floats, DateOrder | None]:
    """For each row its client's end, in the units of `steps.starts`, or inf. Any one row may tell it."""
    check_one_blank(table, target)
    labels = date_labels(table, target)
    distinct, order = labels.drop_nulls().unique().sort().to_list(), None
    if steps.dated:
        (ends,), order = days_in(table, [target], given, usual)
    elif any(map(is_dated, distinct)):
        raise RiskcardError(
            f"{target!r} holds dates, but the periods do not, so no row can be matched to one. "
            "Write periods as in Q1 2004, 2004-03 or 2004-03-31.",
            "bad_period",
            [target],
        )
    else:
        with naming_cell(table, target):
            places = dict(zip(distinct, period_order(distinct).tolist(), strict=True))
        ends = recode(labels, places.get, pl.Float64).to_numpy()
    filled = ~np.isnan(ends)
    first = -highest(steps.codes, -ends, filled)
    if (other := np.floor(ends) > np.floor(first)).any():
        row = int(other.argmax())
        raise RiskcardError(
            f"{target!r} is {quoted(labels[row])} on {table.place(row)}, but earlier on another row of that "
            "client. A client ends once: give a second account, or one that came back, an id of its own.",
            "bad_outcome",
            [target],
        )
    return first, order


def days_in(
    table: RawTable, names: Sequence[str], given: DateOrder | None, usual: DateOrder | None
) -> tuple[list[Floats], DateOrder | None]:
    """Days from 1970, or NaN for not yet. The columns share one order of day and month."""
    columns = [date_labels(table, name) for name in names]
    distinct = pl.concat(columns).drop_nulls().unique().sort().to_list()
    with naming_cell(table, names[0]):
        order = find_date_order(distinct, given, usual)
        days = {text: day_of(text, order) for text in distinct}
    for name, labels in zip(names, columns, strict=True):
        if (stray := labels.is_in([text for text in distinct if days[text] is None])).any():
            raise RiskcardError(
                f"{name!r} is {quoted(labels.filter(stray)[0])} on {table.place(stray)}, which is no date. "
                "Give the day, or leave it blank for not yet.",
                "bad_outcome",
                [name],
            )
    return [recode(labels, days.get, pl.Float64).to_numpy() for labels in columns], order


def check_one_blank(table: RawTable, name: str) -> None:
    """Beside empty cells for "not yet", a word such as "unknown" may be an event whose day is not known."""
    cells = recode(table.column(name), lambda text: level_text(text, WIDER_BLANKS - _NOT_KNOWN))
    unknown = (
        cells.is_not_null() & date_labels(table, name).is_null() & ~cells.str.contains("[29]999")
    ).fill_null(False)
    if unknown.any() and cells.null_count():
        raise RiskcardError(
            f"{name!r} is {quoted(cells.filter(unknown)[0])} on {table.place(unknown)}, and blank elsewhere. "
            "If the event happened there, give its likely day. If not, leave that cell blank too.",
            "bad_outcome",
            [name],
        )


def day_of(text: str, order: DateOrder | None) -> float | None:
    return numbered_day(text) or calendar_day(text_key(text), order)


def date_labels(table: RawTable, target: str) -> pl.Series:
    check_calculated(table, target)
    return recode(table.column(target), lambda text: None if _NEVER.fullmatch(text) else period_text(text))
