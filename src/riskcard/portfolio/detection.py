"""The ids and periods that are plain from a table, though the spec does not name them."""

import re
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from riskcard.errors import RiskcardError, listing
from riskcard.messages import Note, Remedy
from riskcard.portfolio.header_words import header_words
from riskcard.portfolio.label_shapes import are_class_codes, are_serial_codes, check_understood
from riskcard.portfolio.protected import is_protected
from riskcard.portfolio.roles import named_columns
from riskcard.schema.periods import is_dated, within_year
from riskcard.schema.spec import Spec
from riskcard.tables.layout import is_unnamed
from riskcard.tables.levels import id_text
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import ColumnReading

_PARTY = (
    "client|customer|cust|account|acct|company|firm|borrower|member|subscriber|patient|subject|person"
    "|employee|user|applicant|supplier|vendor|organi[sz]ation|debtor|obligor|counterparty|tenant"
    "|policy ?holder|cliente|kunden?"
)
_TAG = "id|identifier|key|code|name|no|nr|nbr|num|number|nummer|ref|reference"
_CLIENT_HEADER = re.compile(f"(?:{_PARTY})(?: ?(?:{_TAG}))*|(?:{_PARTY}) (?:{_PARTY})(?: (?:{_TAG}))+")
_ID_HEADER = re.compile(
    "u?u?id|guid|identifier|name|row ?names?"
    f"|(?:row|record|case|contract|loan|policy|order|invoice|serial) ?(?:{_TAG})"
)
_COUNTER_HEADER = re.compile(r"index|level 0|row|(?:s[lr]? ?)?no|nr|key|ref|reference|x|")
_NUMBER_HEADER = re.compile(
    f".+ (?:{_TAG})|.+ id .+|contract|policy|loan|card|(?:tele)?phone|mobile|msisdn|iban|cif|duns|ssn|vat"
)
_CODE_HEADER = re.compile(".+ (?:id|key|code|ref)|id .+|(?:post|zip)?code|zip")
# The standard classifications, whose codes many clients share.
_CLASS_HEADER = re.compile(
    r"^(?:(?:primary|secondary|main|principal|admitting|ms|apr) )?(?:icd|drg|cpt|dx|diag|diagnosis|"
    r"procedure|sic|naics|nace|mcc|isco)"
    r"(?: ?(?:\d+|cm|code|cd))*$"
)
_POSTCODE_HEADER = re.compile("(?:.+ )?(?:zip|(?:post|postal|zip) ?code)")
_REMARKS_HEADER = re.compile("(?:.+ )?(?:note|remark|comment)s?")
_PERIOD_HEADER = re.compile(
    "(?:(?:report|reporting|fiscal|financial|snapshot|observation|as of|year) ?)?"
    "(?:period|quarter|qtr|month|week|year|date|fy|snapshot|as of)(?: end| ending)?(?: date)?"
)
_PART_HEADER = re.compile(
    "(?:(?:report|reporting|fiscal|financial|calendar) )?"
    "(?:q|qtr|quarter|quartal|mo|month|monat|mois|wk|week|half|period)(?: no)?"
)
_YEAR, _MOST_PARTS = r"(?i)^(?:fy ?)?(?:19|20)\d\d$", 60
_PERIOD_NUMBER = r"^(?:19|20)\d\d(?:[01]\d(?:[0-3]\d)?)?$"
_WHOLE = r"^(?:\d+(?:\.0+)?|\d[.,]\d+E\+[1-9]\d)$"  # a spreadsheet saves a long id as 1.2345E+15
_SHORT_SERIAL, _LONG_SERIAL = 5, 7  # digits, under a telling header and under any
_FULL_DATE = r"\d+\D+\w+\D+\d+"


def as_input(*columns: ColumnReading) -> Remedy:
    """A column that the spec gives a type is an input, whatever it looks like."""
    types = {column.name: "number" if column.kind in ("number", "date") else "category" for column in columns}
    return Remedy(
        f"Make {'it an input' if len(columns) == 1 else 'them inputs'} all the same", "types", types
    )


def with_detected_roles(
    spec: Spec, table: RawTable, readings: Mapping[str, ColumnReading], notes: Notes
) -> Spec:
    """Takes a forgotten period and id out of the inputs, and further dates and ids too."""
    free = {name: readings[name] for name in readings if name not in set(named_columns(spec))}
    period = spec.period or next((name for name in free if _is_period(table.column(name), free[name])), None)
    if period and not spec.period:
        del free[period]
        text = f"Took {period!r} as the period, so it is no input."
        notes.add(Note(text, "period", [period], as_input(readings[period])))
    subperiod = spec.subperiod or (period and _find_subperiod(table, period, free))
    if subperiod and not spec.subperiod:
        del free[subperiod]
        text = f"Took {subperiod!r} and {period!r} together as the period, so it is no input."
        notes.add(Note(text, "period", [subperiod], as_input(readings[subperiod])))
    if protected := [name for name in free if is_protected(table.column(name), free[name])]:
        text = f"Left out {listing(protected)}: no decision should rest on race, ethnicity or religion."
        notes.add(Note(text, "protected", protected, as_input(*map(free.pop, protected))))
    for name in free:
        if free[name].kind == "category" and not names_clients(name):
            check_understood(table, name)
    remarks = [n for n in free if free[n].kind == "category" and _REMARKS_HEADER.fullmatch(header_words(n))]
    ids = find_ids(
        table,
        {name: free[name] for name in free if name not in remarks},
        [name for name in (period, subperiod) if name],
        one_is_known=spec.id is not None,
    )
    ids += [name for name in table.index if name in free and name not in ids and free[name].kind != "date"]
    naming = [
        name for name in ids if not _POSTCODE_HEADER.fullmatch(header_words(name))
    ]  # neighbours share one
    client = spec.id or next((name for name in naming if _is_filled(table.column(name))), None)
    if client and not spec.id:
        text = (
            f"Took {client!r} as the client id: it is no input, keeps each client's rows in one fold, "
            "and is carried to the scores."
        )
        notes.add(Note(text, "id", [client], as_input(readings[client])))
    if client is None:
        _check_filled_down(table, ids)
    group = spec.group or (client and _find_group(table, client, ids))
    if group and not spec.group:
        text = (
            f"{group!r} looks like the client behind several of {client!r}: it is no input, and its rows "
            "stay in one fold."
        )
        notes.add(Note(text, "group", [group], as_input(readings[group])))
    reasons = {name: "ids describe nothing" for name in ids if name not in (client, group)}
    reasons |= {
        name: "dates do not carry over to later clients" for name in free if free[name].kind == "date"
    }
    reasons |= {
        name: "there is no header" for name in free if is_unnamed(name) and name not in (client, group)
    }
    reasons |= dict.fromkeys(remarks, "remarks are no inputs")
    for reason in dict.fromkeys(reasons.values()):
        names = [name for name in reasons if reasons[name] == reason]
        remedy = as_input(*map(readings.__getitem__, names))
        notes.add(Note(f"Left out {listing(names, 30)}: {reason}.", "left_out", names, remedy))
    found: dict[str, object] = {"id": client, "group": group, "period": period, "subperiod": subperiod}
    found["ignore"] = (*spec.ignore, *protected, *reasons)
    found["protected"] = (*spec.protected, *protected)
    return spec.model_copy(update=found)


def _find_subperiod(table: RawTable, period: str, free: Mapping[str, ColumnReading]) -> str | None:
    """The quarter, month or week, where the period holds bare years."""
    if not id_text(table.column(period).unique()).drop_nulls().str.contains(_YEAR).all():
        return None
    for name in free:
        if len(parts := table.column(name).unique()) > _MOST_PARTS or not _is_filled(table.column(name)):
            continue
        labels = id_text(parts).drop_nulls()
        # Bare numbers say nothing of themselves, and "Jan" may be a month of birth.
        named = _PART_HEADER.fullmatch(header_words(name)) or labels.str.contains(r"(?i)^[qh][1-4]$").all()
        if named and len(labels) > 1 and all(is_dated(within_year("2000", part, name)) for part in labels):
            return name
    return None


def _find_group(table: RawTable, client: str, ids: Sequence[str]) -> str | None:
    """The customer, where the id names a loan or a row and a customer has several."""
    if not (
        parties := [name for name in ids if name != client and _CLIENT_HEADER.fullmatch(header_words(name))]
    ):
        return None
    own = id_text(table.column(client)).str.to_lowercase()
    for name in parties:
        pairs = pl.DataFrame([own, id_text(table.column(name)).str.to_lowercase()]).drop_nulls().unique()
        if (
            _is_filled(table.column(name))
            and pairs[client].is_unique().all()
            and pairs[name].n_unique() < len(pairs)
        ):
            return name
    return None


def _check_filled_down(table: RawTable, ids: Sequence[str]) -> None:
    """A pivot table names a client on its first row only, and its other rows would leak across folds."""
    for name in ids:
        labels = id_text(table.column(name))
        if (
            _CLIENT_HEADER.fullmatch(header_words(name))
            and labels[0]
            and labels.drop_nulls().is_unique().all()
        ):
            raise RiskcardError(
                f"{name!r} names clients, but is blank on {table.place(labels.is_null())} "
                "and many more. If a blank means the client above, fill it in.",
                "blank_id",
                [name],
                Remedy("If each row is a client of its own, say so", "id", name),
            )


def names_clients(header: str) -> bool:
    """Whether the header itself says that the column is an id."""
    return any(
        pattern.fullmatch(header_words(header)) for pattern in (_CLIENT_HEADER, _ID_HEADER, _NUMBER_HEADER)
    )


def _is_filled(cells: pl.Series) -> bool:
    return id_text(cells).null_count() <= len(cells) / 4


def _is_period(cells: pl.Series, column: ColumnReading) -> bool:
    """A date of birth is no period, and neither is a month with no year."""
    named = bool(_PERIOD_HEADER.fullmatch(header_words(column.name)))
    if not (named or column.kind == "date") or not _is_filled(cells):
        return False
    labels = id_text(cells.unique()).drop_nulls()
    if column.kind == "date":
        return named or (len(labels) <= len(cells) / 3 and not labels.str.contains(_FULL_DATE).any())
    return len(labels) > 1 and bool(labels.str.contains(_PERIOD_NUMBER).all())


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
        periods = (
            None
            if not period or one_is_known
            else table.cells.select(pl.struct(period)).to_series().alias("\0")
        )
        if (rank := _id_rank(words, labels, column, periods)) is not None and not (
            one_is_known and rank == 3
        ):
            ranked.append((rank, labels.n_unique(), name))
    # An id that repeats holds rows together, which a row counter never does.
    rows = len(table.lines)
    return [name for *_, name in sorted(ranked, key=lambda r: (r[0] > 0, r[0] == 3, r[1] == rows, r[0]))]


def _may_be_id(words: str, cells: pl.Series, one_is_known: bool) -> bool:
    """A cheap look at a column of numbers, since most are amounts."""
    headers = (_CLIENT_HEADER, _ID_HEADER, _COUNTER_HEADER, _CODE_HEADER, _NUMBER_HEADER)
    if any(header.fullmatch(words) for header in headers):
        return True
    return not one_is_known and _are_serials(id_text(cells.head(100)).drop_nulls(), _LONG_SERIAL)


def _are_serials(labels: pl.Series, digits: int) -> bool:
    """Whole numbers of one length that are neither round, as amounts are, nor dates such as 20040331."""
    return (
        labels.str.len_bytes().n_unique() == 1
        and len(labels[0]) >= digits
        and bool(labels.str.contains(r"^\d+$").all())
        and not labels.str.contains(_PERIOD_NUMBER).all()
        and 2 * labels.str.ends_with("0").sum() < len(labels)
    )


def _id_rank(words: str, labels: pl.Series, column: ColumnReading, periods: pl.Series | None) -> int | None:
    """0 is surest. Being unique is no sign in a number."""
    filled = labels.drop_nulls()
    rows, distinct = len(filled), filled.n_unique()
    if distinct >= min(10, max(rows / 2, 1)):
        if _CLIENT_HEADER.fullmatch(words):
            return 0
        if _ID_HEADER.fullmatch(words):
            return 1
    if _CLASS_HEADER.search(words) or (column.kind != "number" and are_class_codes(filled)):
        return None
    if _CODE_HEADER.fullmatch(words) and distinct > max(10, rows / 5):
        return 2
    if column.kind == "number":
        if distinct > max(10, rows / 15):
            if _NUMBER_HEADER.fullmatch(words) and _are_serials(filled, _SHORT_SERIAL):
                return 2
            # Long numbers do not come twice by chance.
            if distinct < 0.9 * rows and _are_serials(filled, _LONG_SERIAL):
                return 3
        counts = distinct == rows > 1 and (
            not words or filled.cast(pl.Float64, strict=False).diff().drop_nulls().eq(1).all()
        )
        return 2 if _COUNTER_HEADER.fullmatch(words) and counts else None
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
    if _CLASS_HEADER.search(words):
        return bool(id_text(cells).str.contains(r"^\d{3,6}(?:\.\d{1,2})?$").mean() >= 0.8)  # type: ignore[operator]
    return bool(_CODE_HEADER.fullmatch(words) and id_text(cells).str.contains(_WHOLE).all())
