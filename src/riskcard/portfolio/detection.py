"""The ids and periods that are plain from a table, though the spec does not name them."""

from collections.abc import Mapping, Sequence

import polars as pl

from riskcard.errors import RiskcardError, listing
from riskcard.messages import Note, Remedy
from riskcard.portfolio.header_words import (
    CLIENT_HEADER,
    ID_HEADER,
    NUMBER_HEADER,
    PART_HEADER,
    PERIOD_HEADER,
    POSTCODE_HEADER,
    REMARKS_HEADER,
    header_words,
)
from riskcard.portfolio.id_columns import PERIOD_NUMBER, find_ids
from riskcard.portfolio.label_shapes import check_understood
from riskcard.portfolio.names import find_alias, find_client, find_group
from riskcard.portfolio.protected import is_protected
from riskcard.portfolio.roles import named_columns
from riskcard.schema.periods import is_dated, within_year
from riskcard.schema.spec import Spec
from riskcard.tables.layout import is_unnamed
from riskcard.tables.levels import id_text
from riskcard.tables.notes import Notes
from riskcard.tables.raw import RawTable
from riskcard.tables.reading import ColumnReading

_YEAR, _MOST_PARTS = r"(?i)^(?:fy ?)?(?:19|20)\d\d$", 60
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
    named = set(named_columns(spec))
    free = {name: column for name, column in readings.items() if name not in named}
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
    remarks = [n for n in free if free[n].kind == "category" and REMARKS_HEADER.fullmatch(header_words(n))]
    when = [name for name in (period, subperiod) if name]
    ids = find_ids(
        table, {name: free[name] for name in free if name not in remarks}, when, spec.id is not None
    )
    ids += [name for name in table.index if name in free and name not in ids and free[name].kind != "date"]
    # A postcode names no client, since neighbours share one.
    naming = [name for name in ids if not POSTCODE_HEADER.fullmatch(header_words(name))]
    filled = [name for name in naming if _is_filled(table.column(name))]
    client = spec.id or find_client(table, filled, when, spec.knowledge)
    if client and not spec.id:
        text = (
            f"Took {client!r} as the client id: it is no input, keeps each client's rows in one fold, "
            "and is carried to the scores."
        )
        notes.add(Note(text, "id", [client], as_input(readings[client])))
    if client is None:
        _check_filled_down(table, ids)
    group = spec.group or (client and find_group(table, client, filled))
    if group and not spec.group:
        text = (
            f"{group!r} looks like the client behind several of {client!r}: it is no input, and its rows "
            "stay in one fold."
        )
        notes.add(Note(text, "group", [group], as_input(readings[group])))
    alias = spec.alias or (client and find_alias(table, client, naming))
    if alias and not spec.alias and alias != group:
        text = f"Took {alias!r} as another name for the client: it is no input, and is shown beside the id."
        notes.add(Note(text, "alias", [alias], as_input(readings[alias]), "detail"))
    reasons = {name: "ids describe nothing" for name in ids if name not in (client, group, alias)}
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
    found["alias"] = alias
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
        named = PART_HEADER.fullmatch(header_words(name)) or labels.str.contains(r"(?i)^[qh][1-4]$").all()
        if named and len(labels) > 1 and all(is_dated(within_year("2000", part, name)) for part in labels):
            return name
    return None


def _check_filled_down(table: RawTable, ids: Sequence[str]) -> None:
    """A pivot table names a client on its first row only, and its other rows would leak across folds."""
    for name in ids:
        labels = id_text(table.column(name))
        if (
            CLIENT_HEADER.fullmatch(header_words(name))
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
        pattern.fullmatch(header_words(header)) for pattern in (CLIENT_HEADER, ID_HEADER, NUMBER_HEADER)
    )


def _is_filled(cells: pl.Series) -> bool:
    return id_text(cells).null_count() <= len(cells) / 4


def _is_period(cells: pl.Series, column: ColumnReading) -> bool:
    """A date of birth is no period, and neither is a month with no year."""
    named = bool(PERIOD_HEADER.fullmatch(header_words(column.name)))
    if not (named or column.kind == "date") or not _is_filled(cells):
        return False
    labels = id_text(cells.unique()).drop_nulls()
    if column.kind == "date":
        return named or (len(labels) <= len(cells) / 3 and not labels.str.contains(_FULL_DATE).any())
    return len(labels) > 1 and bool(labels.str.contains(PERIOD_NUMBER).all())
