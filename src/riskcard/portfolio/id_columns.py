"""The columns that hold ids or codes, by their headers and the shape of their cells."""

from collections.abc import Collection, Mapping, Sequence

import polars as pl

from riskcard.portfolio.header_words import (
    CLASS_HEADER,
    CLIENT_HEADER,
    CODE_HEADER,
    COUNTER_HEADER,
    ID_HEADER,
    NUMBER_HEADER,
    header_words,
)
from riskcard.portfolio.label_shapes import are_class_codes, are_serial_codes
from riskcard.tables.levels import id_text
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import ColumnReading

PERIOD_NUMBER = r"^(?:19|20)\d\d(?:[01]\d(?:[0-3]\d)?)?$"
_WHOLE = r"^(?:\d+(?:\.0+)?|\d[.,]\d+E\+[1-9]\d)$"  # a spreadsheet saves a long id as 1.2345E+15
_SHORT_SERIAL, _LONG_SERIAL = 5, 7  # digits, under a telling header and under any


def find_ids(
    table: RawTable, readings: Mapping[str, ColumnReading], period: Sequence[str], one_is_known: bool = False
) -> list[str]:
    """The columns that name rows or clients and describe nothing; the best for grouping folds first."""
    ranked = []
    for name, column in readings.items():
        words = header_words(name)
        if column.kind == "date" or column.levels:
            continue
        if column.kind == "number" and not _may_be_id(words, table.column(name), one_is_known):
            continue
        labels = id_text(table.column(name))
        if column.kind == "number" and 2 * labels.str.contains(_WHOLE).sum() <= labels.count():
            continue
        periods = None
        if period and not one_is_known:
            periods = table.cells.select(pl.struct(period)).to_series().alias("\0")
        rank = _id_rank(words, labels, column, periods)
        if rank is not None and not (one_is_known and rank == 3):
            ranked.append((rank, labels.n_unique(), name))
    # An id that repeats holds rows together, which a row counter never does.
    rows = len(table.lines)
    return [name for *_, name in sorted(ranked, key=lambda r: (r[0] > 0, r[0] == 3, r[1] == rows, r[0]))]


def _may_be_id(words: str, cells: pl.Series, one_is_known: bool) -> bool:
    """A cheap look at a column of numbers, since most are amounts."""
    headers = (CLIENT_HEADER, ID_HEADER, COUNTER_HEADER, CODE_HEADER, NUMBER_HEADER)
    if any(header.fullmatch(words) for header in headers):
        return True
    return not one_is_known and _are_serials(id_text(cells.head(100)).drop_nulls(), _LONG_SERIAL)


def _are_serials(labels: pl.Series, digits: int) -> bool:
    """Whole numbers of one length that are neither round, as amounts are, nor dates such as 20040331."""
    return (
        labels.str.len_bytes().n_unique() == 1
        and len(labels[0]) >= digits
        and bool(labels.str.contains(r"^\d+$").all())
        and not labels.str.contains(PERIOD_NUMBER).all()
        and 2 * labels.str.ends_with("0").sum() < len(labels)
    )


def _id_rank(words: str, labels: pl.Series, column: ColumnReading, periods: pl.Series | None) -> int | None:
    """0 is surest. Being unique is no sign in a number."""
    filled = labels.drop_nulls()
    rows, distinct = len(filled), filled.n_unique()
    if distinct >= min(10, max(rows / 2, 1)):
        if CLIENT_HEADER.fullmatch(words):
            return 0
        if ID_HEADER.fullmatch(words):
            return 1
    if CLASS_HEADER.search(words) or (column.kind != "number" and are_class_codes(filled)):
        return None
    if CODE_HEADER.fullmatch(words) and distinct > max(10, rows / 5):
        return 2
    if column.kind == "number":
        if distinct > max(10, rows / 15):
            if NUMBER_HEADER.fullmatch(words) and _are_serials(filled, _SHORT_SERIAL):
                return 2
            # Long numbers do not come twice by chance.
            if distinct < 0.9 * rows and _are_serials(filled, _LONG_SERIAL):
                return 3
        counts = distinct == rows > 1 and (
            not words or filled.cast(pl.Float64, strict=False).diff().drop_nulls().eq(1).all()
        )
        return 2 if COUNTER_HEADER.fullmatch(words) and counts else None
    if distinct > max(20, rows / 2):
        return 2 if _are_names(filled) else None
    coded = distinct >= max(20, rows / 15) and are_serial_codes(filled)
    once_a_period = distinct >= 10 and _once_a_period(labels, periods)
    return 3 if coded or once_a_period or (distinct >= max(40, rows / 4) and _are_names(filled)) else None


def _once_a_period(labels: pl.Series, periods: pl.Series | None) -> bool:
    return periods is not None and bool(pl.DataFrame([labels, periods]).is_unique().all())


def _are_names(labels: pl.Series) -> bool:
    """Neither remarks nor amounts gone wrong."""
    return labels.str.contains(r"^\W*\d+[.,]\d|(?:\S+\s+){6}").sum() < len(labels) / 4


def coded_columns(
    readings: Mapping[str, ColumnReading], table: RawTable, stated: Collection[str]
) -> list[str]:
    """Numbers under a header such as `region_code` or `icd9`, whose size means nothing."""
    return [
        name
        for name, column in readings.items()
        if column.kind == "number"
        and not column.binary
        and name not in stated
        and _holds_codes(header_words(name), table.column(name))
    ]


def _holds_codes(words: str, cells: pl.Series) -> bool:
    if CLASS_HEADER.search(words):
        return bool(id_text(cells).str.contains(r"^\d{3,6}(?:\.\d{1,2})?$").mean() >= 0.8)  # type: ignore[operator]
    return bool(CODE_HEADER.fullmatch(words) and id_text(cells).str.contains(_WHOLE).all())
