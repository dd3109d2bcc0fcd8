"""Every setting of a spec as the page can offer it, worked out from the spec's own definition."""

import csv
import json
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from math import isfinite
from typing import Any, Literal

from riskcard.core.registry import METHODS
from riskcard.errors import RiskcardError, unknown
from riskcard.schema.spec import ROLES, Spec
from riskcard.schema.text import as_text, heading

# A section has fixed keys and a table any keys. Records are a list of sections, as [[knowledge]] is.
Kind = Literal["text", "number", "switch", "list", "section", "table", "records"]

# Columns in these lists are no inputs, so the page offers them as roles.
EXCLUDING = ("protected", "ignore")
OUTCOMES = ("event", "also_event", "pending")  # these name values of the outcome
_SHARES = ("cuts", "threshold", "base_rate")
_KEYED_FREELY = ("derived", "settings")  # any other table has a column for each key

# Each setting's title and a hint. One that is not here goes by its key.
_WORDS = {
    "target": ("Outcome", "What happened. Leave it blank for the clients to score."),
    "event": ("The event", "The outcome whose risk you want."),
    "also_event": ("Other outcomes that count as the event", "Such as Cancelled beside Lost."),
    "pending": (
        "Outcomes that mean “not known yet”",
        "Such as Current. Those rows are scored, not trained on.",
    ),
    "skip_absent": ("Set aside what names a missing client", "Statements and overrides, that is."),
    "id": ("Client's id", ""),
    "alias": ("Client's other name", ""),
    "group": ("Parent or group", ""),
    "period": ("Period", ""),
    "subperiod": ("Part of the year", ""),
    "weight": ("Number of cases", ""),
    "value": ("Value", "Puts the most value at risk first."),
    "owner": ("Owner", "Each owner gets a list."),
    "time": ("Time followed, or its end", ""),
    "ignore": ("Left out", ""),
    "protected": ("Protected", ""),
    "capacity": ("How many you can call", "The length of the call list."),
    "horizon": ("Horizon", "Where clients are followed over time: how far ahead to look."),
    "costs": ("Costs", "What each mistake costs, in any unit. They set where the top band begins."),
    "missed": ("A missed event", ""),
    "false_alarm": ("A false alarm", ""),
    "bands": ("Bands", "Lowest risk first, with one cut fewer than names. Blank cuts are chosen for you."),
    "codes": ("Special codes", "Numbers that are no amounts, such as -9 for “not asked”."),
    "directions": ("Direction", ""),
    "noun": ("What a row is called", "Such as patient or loan."),
    "base_rate": ("The event's real share", "If these rows have another."),
    "threshold": ("Threshold", "The risk from which to act. It outranks the costs."),
    "outcome_as": ("A panel's outcome", ""),
    "last_period": ("A panel's latest period", ""),
    "actionable": ("Inputs that you can change", "Each client's card then says what would lower its band."),
    "accept_shift": ("Inputs that have truly shifted", "Scored, though unlike their past values."),
    "history": ("Inputs whose change matters", "Adds each one's change since the client's earlier rows."),
    "derived": ("Derived inputs", "A name, and a formula such as amount / price."),
    "bins": ("Bins", "Where an input's bins meet, on a points card."),
    "points": ("The scale of points", "For the method “Points card”."),
    "base": ("Points at the base", ""),
    "odds": ("Odds at the base", ""),
    "pdo": ("Points to double them", ""),
    "rules": ("Or at most so many rules", ""),
    "as_of": ("Date of the export", "Where follow-up stops. By default, the table's latest date."),
    "start": ("Start of follow-up", ""),
    "overrides": ("Overrides", "A band that you set yourself, with your reason."),
    "file": ("Reading the file", "Needed only where a note asks."),
    "decimal": ("Decimal mark", ""),
    "settings": ("The method's own settings", ""),
}
_CHOICES = {
    "+": "More is riskier",
    "-": "More is safer",
    ".": "A point, as in 1.5",
    ",": "A comma, as in 1,5",
    "dmy": "Day, month, year",
    "mdy": "Month, day, year",
    "ymd": "Year, month, day",
    "loo": "Leave one out",
    "true": "Yes",
    "false": "No",
}


@dataclass(frozen=True)
class Setting:
    place: tuple[str, ...]
    kind: Kind | None  # None where anything goes
    choices: dict[str, str] = field(default_factory=dict)  # each with its words
    item: "Setting | None" = None  # of a list, a table or records
    fields: dict[str, "Setting"] = field(default_factory=dict)  # of a section
    required: bool = False
    default: Any = None

    @property
    def name(self) -> str:
        return self.place[-1]

    @property
    def title(self) -> str:
        return _WORDS.get(self.name, (heading(self.name), ""))[0]

    @property
    def hint(self) -> str:
        return _WORDS.get(self.name, ("", ""))[1]

    @property
    def names_columns(self) -> bool:
        """As its value, its items or its keys."""
        if len(self.place) > 1:
            return False
        if self.kind == "list":
            return (
                self.item is not None
                and self.item.kind == "text"
                and not self.item.choices
                and self.name not in OUTCOMES
            )
        return self.name in ROLES or (self.kind == "table" and self.name not in _KEYED_FREELY)

    def read(self, typed: str) -> Any:
        """What a person typed, as the spec holds it. None for nothing."""
        if not typed.strip():
            return typed if typed and self.name == "separator" else None
        if self.kind == "list" and self.item is not None:
            return [self.item.read(part) for part in _parts(typed, self.item.kind == "number")]
        if self.kind == "number":
            return _number(typed, self.name in _SHARES)
        if self.kind in (None, "switch"):
            try:
                return json.loads(typed)
            except ValueError:
                pass
        return typed if self.choices or self.names_columns else typed.strip()

    def show(self, value: Any) -> str:
        """The text that `read` takes for this value."""
        if isinstance(value, list | tuple):
            return ", ".join(_quoted((self.item or self).show(item)) for item in value)
        if isinstance(value, bool | dict):
            return json.dumps(value)
        if value is None or isinstance(value, str):
            return value or ""
        return f"{100 * value:.10g}%" if self.name in _SHARES else as_text(value)


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""')) if re.search('[,"]', text) else text


def _parts(typed: str, numbers: bool) -> list[str]:
    if numbers:
        parts = typed.split(";") if ";" in typed else re.split(r",|\s+(?=[^%\s])", typed)
    else:
        parts = next(csv.reader([" ".join(typed.splitlines())], skipinitialspace=True))
    return [part for part in parts if part.strip()]


def _number(typed: str, is_share: bool) -> int | float:
    """A share may be 0.2, 20 or 20%. A comma before three digits could be either mark, so it is refused."""
    text = "".join(letter for letter in typed if unicodedata.category(letter) != "Sc").strip()
    text = re.sub(r",(?!\d{3}$)", ".", text.replace("−", "-"))
    try:
        number = float(text.removesuffix("%") if is_share else text)
    except ValueError:
        number = float("nan")
    if not isfinite(number):
        raise RiskcardError(f"{typed.strip()[:40]!r} is no number. Write it as 1500 or 1.5.", "spec")
    if is_share and (text.endswith("%") or number >= 1):
        return round(number / 100, 12)
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _setting(place: tuple[str, ...], schema: Any, shared: Any, required: bool = False) -> Setting:
    schema, default = (schema, schema.get("default")) if isinstance(schema, dict) else ({}, None)
    while "$ref" in schema or "anyOf" in schema:  # of several forms, the page offers the first
        schema = shared[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema["anyOf"][0]
    kind = "string" if place == ("event",) else schema.get("type")
    if "properties" in schema:
        fields = {
            name: _setting((*place, name), own, shared, name in schema.get("required", ()))
            for name, own in schema["properties"].items()
        }
        return Setting(place, "section", fields=fields)
    if kind == "object":
        return Setting(place, "table", item=_setting((*place, ""), schema["additionalProperties"], shared))
    if kind == "array":
        item = _setting(place, schema.get("items") or schema["prefixItems"][0], shared)
        return Setting(place, "records" if item.fields else "list", {}, item, {}, required, default)
    values = ("true", "false") if kind == "boolean" else schema.get("enum", ())
    choices = {value: _CHOICES.get(value, heading(value)) for value in map(str, values)}
    if place == ("method",):
        choices = {name: method.title for name, method in METHODS.items()}
    kinds: dict[Any, Kind] = {"string": "text", "number": "number", "integer": "number", "boolean": "switch"}
    return Setting(place, kinds.get(kind), choices, required=required, default=default)


@cache
def all_settings() -> dict[str, Setting]:
    schema = Spec.model_json_schema()
    return _setting((), schema, schema["$defs"]).fields


def setting_at(*place: str) -> Setting:
    found = Setting((), "section", fields=all_settings())
    for name in place:
        if (inner := found.item if found.kind == "table" else found.fields.get(name)) is None:
            raise unknown("setting", name, found.fields)
        found = inner
    return found


def setting_named(name: str) -> Setting | None:
    """The one that a remedy means: a key of the spec, or of one of its sections."""
    settings = all_settings()
    inner = (section.fields[name] for section in settings.values() if name in section.fields)
    return settings.get(name) or next(inner, None)
