"""Which column plays which part: as the spec says, or as is plain from the table."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from riskcard.errors import RiskcardError, listing, suggestion
from riskcard.schema.spec import Spec
from riskcard.tables.layout import is_unnamed
from riskcard.tables.levels import id_text
from riskcard.tables.notes import Notes
from riskcard.tables.read import Table
from riskcard.tables.reading import ColumnReading
from riskcard.tables.spellings import match_name

ROLES = ("target", "id", "period", "weight", "value")

_PARTY = (
    "client|customer|cust|account|acct|company|firm|borrower|member|subscriber|patient|subject|person"
    "|employee|user|applicant|supplier|vendor"
)
_TAG = "id|identifier|key|code|name|no|nr|num|number|ref|reference"
_CLIENT_HEADER = re.compile(f"(?:{_PARTY}) ?(?:{_TAG})?")
_ID_HEADER = re.compile(
    rf"u?u?id|guid|identifier|name|row ?names?|(?:row|record|case|contract|loan|policy|serial) ?(?:{_TAG})"
)
_COUNTER_HEADER = re.compile("index|row|no|nr|key|ref|reference|")
_CODE_HEADER = re.compile(".+ (?:id|key|code|ref)|id .+|code")
_REMARKS_HEADER = re.compile("(?:.+ )?(?:note|remark|comment)s?")
_PERIOD_HEADER = re.compile(
    "(?:(?:report|reporting|fiscal|financial|snapshot|observation|as of|year) ?)?"
    "(?:period|quarter|qtr|month|week|year|date|fy|snapshot|as of)(?: end| ending)?(?: date)?"
)
_PERIOD_NUMBER = r"^(?:19|20)\d\d(?:[01]\d(?:[0-3]\d)?)?$"
_WHOLE = r"^\d+(?:\.0+)?$"
_FULL_DATE = r"\d+\D+\w+\D+\d+"
_UNDO = "To make it an input, give it a type in the spec."


def named_columns(spec: Spec) -> list[str]:
    return [*role_columns(spec), *spec.ignore, *stated_inputs(spec)]


def role_columns(spec: Spec) -> list[str]:
    return [name for role in ROLES if (name := getattr(spec, role)) is not None]


def stated_inputs(spec: Spec) -> list[str]:
    """The columns that the spec treats as inputs, in one way or another."""
    return [*_factor_inputs(spec), *spec.types, *spec.directions, *spec.actionable]


def _factor_inputs(spec: Spec) -> list[str]:
    return [name for factor in spec.factors.values() for name in factor.inputs]


def input_columns(spec: Spec, columns: Sequence[str]) -> list[str]:
    taken = {*role_columns(spec), *spec.ignore} - ({spec.value} & set(_factor_inputs(spec)))
    return [name for name in columns if name not in taken]


def find_column(name: str, columns: Sequence[str], use: str) -> str:
    if (found := match_name(name, columns)) is None:
        raise RiskcardError(f"Unknown column {name!r}, given {use}. {suggestion(name, columns)}")
    return found


def with_real_names(spec: Spec, columns: Sequence[str]) -> Spec:
    """The spec with every column spelt as the table spells it."""

    def real(names: Iterable[str], use: str) -> tuple[str, ...]:
        return tuple(find_column(name, columns, use) for name in names)

    if spec.target is None:
        raise RiskcardError(
            "Say which column holds the outcome, with --target or target in the spec. "
            f"The columns are {listing(columns, 40)}."
        )
    given = {role: name for role in ROLES if (name := getattr(spec, role)) is not None}
    update: dict[str, object] = {role: real([name], f"as the {role}")[0] for role, name in given.items()}
    update["factors"] = {
        name: replace(factor, inputs=real(factor.inputs, f"in the factor {name!r}"))
        for name, factor in spec.factors.items()
    }
    for key in ("ignore", "actionable"):
        update[key] = tuple(dict.fromkeys(real(getattr(spec, key), f"under {key}")))
    for key in ("types", "directions"):
        entries = getattr(spec, key)
        update[key] = dict(zip(real(entries, f"under [{key}]"), entries.values(), strict=True))
    spec = spec.model_copy(update=update)
    _check_roles(spec)
    return _without_ignored(spec)


def _check_roles(spec: Spec) -> None:
    role_of: dict[str, str] = {}
    for role in ROLES:
        if (name := getattr(spec, role)) is None:
            continue
        if (other := role_of.setdefault(name, role)) != role and (other, role) != ("weight", "value"):
            raise RiskcardError(f"{name!r} cannot be both the {other} and the {role}.")
        if name in spec.ignore and role == "target":
            raise RiskcardError(f"{name!r} is the target, so it cannot be ignored.")
    for name in _factor_inputs(spec):
        if role_of.get(name, "value") != "value":
            raise RiskcardError(f"{name!r} is the {role_of[name]}, so it cannot be an input of a factor.")
    for name in (*spec.directions, *spec.actionable):
        if name in role_of and name not in _factor_inputs(spec):
            raise RiskcardError(
                f"{name!r} is the {role_of[name]} and no input: it has no direction and is not actionable."
            )


def _without_ignored(spec: Spec) -> Spec:
    """Ignoring a column outranks all else that the spec says of it."""
    factors = {}
    for name, factor in spec.factors.items():
        if not (kept := tuple(column for column in factor.inputs if column not in spec.ignore)):
            raise RiskcardError(f"Every input of the factor {name!r} is ignored. Remove the factor too.")
        factors[name] = replace(factor, inputs=kept)
    directions = {name: sign for name, sign in spec.directions.items() if name not in spec.ignore}
    actionable = tuple(name for name in spec.actionable if name not in spec.ignore)
    return spec.model_copy(update={"factors": factors, "directions": directions, "actionable": actionable})


def with_detected_roles(
    spec: Spec, table: Table, readings: Mapping[str, ColumnReading], notes: Notes
) -> Spec:
    """Takes a forgotten period and id out of the inputs, and further dates and ids too."""
    free = {name: readings[name] for name in readings if name not in set(named_columns(spec))}
    period = spec.period or next((name for name in free if _is_period(table.column(name), free[name])), None)
    if period and not spec.period:
        del free[period]
        notes.add(f"Took {period!r} as the period, so it is no input. {_UNDO}")
    remarks = [n for n in free if free[n].kind == "category" and _REMARKS_HEADER.fullmatch(_words(n))]
    ids = find_ids(
        table,
        {name: free[name] for name in free if name not in remarks},
        period,
        one_is_known=spec.id is not None,
    )
    client = spec.id or next((name for name in ids if _is_filled(table.column(name))), None)
    if client and not spec.id:
        notes.add(
            f"Took {client!r} as the client id: it is no input, keeps each client's rows in one fold, "
            f"and is carried to the scores. {_UNDO}"
        )
    reasons = {name: "it looks like an id" for name in ids if name != client}
    reasons |= {
        name: "dates do not carry over to later clients" for name in free if free[name].kind == "date"
    }
    reasons |= {name: "it has no header" for name in free if is_unnamed(name) and name != client}
    reasons |= dict.fromkeys(remarks, "it holds remarks")
    for name, reason in reasons.items():
        notes.add(f"Left out {name!r}: {reason}. {_UNDO}")
    return spec.model_copy(update={"id": client, "period": period, "ignore": (*spec.ignore, *reasons)})


def _words(header: str) -> str:
    """`customerID` and `Customer_Id` both give `customer id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header.replace("#", " no"))
    return "" if is_unnamed(header) else " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _is_filled(cells: pl.Series) -> bool:
    return id_text(cells).null_count() <= len(cells) / 4


def _is_period(cells: pl.Series, column: ColumnReading) -> bool:
    """A date of birth is no period, and neither is a month with no year."""
    named = bool(_PERIOD_HEADER.fullmatch(_words(column.name)))
    if not (named or column.kind == "date") or not _is_filled(cells):
        return False
    labels = id_text(cells.unique()).drop_nulls()
    if column.kind == "date":
        return named or (len(labels) <= len(cells) / 3 and not labels.str.contains(_FULL_DATE).any())
    return len(labels) > 1 and bool(labels.str.contains(_PERIOD_NUMBER).all())


def find_ids(
    table: Table, readings: Mapping[str, ColumnReading], period: str | None, one_is_known: bool = False
) -> list[str]:
    """The columns that name rows or clients and describe nothing; the best for grouping folds first."""
    ranked = []
    for name, column in readings.items():
        words = _words(name)
        by_header = any(
            h.fullmatch(words) for h in (_CLIENT_HEADER, _ID_HEADER, _COUNTER_HEADER, _CODE_HEADER)
        )
        if column.kind == "date" or column.levels or (column.kind == "number" and not by_header):
            continue
        labels = id_text(table.column(name))
        if column.kind == "number" and 2 * labels.str.contains(_WHOLE).sum() <= labels.count():
            continue
        periods = None if period is None or one_is_known else table.column(period)
        if (rank := _id_rank(words, labels, column, periods)) is not None and not (
            one_is_known and rank == 3
        ):
            ranked.append((rank, labels.n_unique(), name))
    # An id that repeats holds rows together, which a row counter never does.
    rows = len(table.lines)
    return [name for *_, name in sorted(ranked, key=lambda r: (r[0] > 0, r[0] == 3, r[1] == rows, r[0]))]


def _id_rank(words: str, labels: pl.Series, column: ColumnReading, periods: pl.Series | None) -> int | None:
    """0 is surest. A number needs the header's word: being unique is no sign."""
    filled = labels.drop_nulls()
    rows, distinct = len(filled), filled.n_unique()
    if distinct >= min(10, max(rows / 2, 1)):
        if _CLIENT_HEADER.fullmatch(words):
            return 0
        if _ID_HEADER.fullmatch(words):
            return 1
    if _CODE_HEADER.fullmatch(words) and distinct > max(10, rows / 5):
        return 2
    if column.kind == "number":
        counts = distinct == rows > 1 and (
            not words or filled.cast(pl.Float64, strict=False).diff().drop_nulls().eq(1).all()
        )
        return 2 if _COUNTER_HEADER.fullmatch(words) and counts else None
    if distinct > max(20, rows / 2):
        return 2 if _are_names(filled) else None
    coded = distinct >= max(20, rows / 15) and filled.str.contains(r"^[\w./-]*\d\d[\w./-]*$").all()
    once_a_period = (
        periods is not None and distinct >= 10 and pl.DataFrame([labels, periods]).is_unique().all()
    )
    return 3 if coded or once_a_period or (distinct >= max(40, rows / 4) and _are_names(filled)) else None


def _are_names(labels: pl.Series) -> bool:
    """Neither remarks nor amounts gone wrong."""
    return labels.str.contains(r"^\W*\d+[.,]\d|(?:\S+\s+){6}").sum() < len(labels) / 4


def coded_columns(readings: Mapping[str, ColumnReading], table: Table, stated: Collection[str]) -> list[str]:
    """Whole numbers under a header such as `region_code`, whose size means nothing."""
    return [
        name
        for name, column in readings.items()
        if column.kind == "number"
        and not column.binary
        and name not in stated
        and _CODE_HEADER.fullmatch(_words(name))
        and id_text(table.column(name)).str.contains(_WHOLE).all()
    ]
