"""A spec from TOML as people type it, with one plain message for the first mistake."""

import re
import tomllib
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import MISSING, fields, is_dataclass
from datetime import date, time
from math import inf, isfinite
from typing import Any

from pydantic import BaseModel, ValidationError

from riskcard.errors import RiskcardError, listing, suggestion
from riskcard.schema.factors import Factor
from riskcard.schema.knowledge import KnownLevel, KnownValue, Riskier, Statement
from riskcard.schema.spec import (
    ROLES,
    Bands,
    Costs,
    FileOptions,
    Override,
    PointsOptions,
    Spec,
    ValidationOptions,
)
from riskcard.schema.text import as_text

_SECTIONS: dict[str, Any] = {
    "costs": Costs,
    "bands": Bands,
    "file": FileOptions,
    "points": PointsOptions,
    "validation": ValidationOptions,
}
_LISTS = (
    "ignore",
    "protected",
    "actionable",
    "accept_shift",
    "also_event",
    "pending",
    "history",
    "skip_challenge",
    "inputs",
    "levels",
    "names",
)
_NAMES = (*ROLES, "label", "sheet")
_KEYWORDS = ("method", "scheme", "date_order", "outcome_as", "last_period")
_STATEMENTS = {"riskier": Riskier, "safer": Riskier, "level": KnownLevel, "value": KnownValue}
_EXPECTED = {
    "string_type": "must be text in quotes",
    "tuple_type": "must be a list in square brackets",
    "missing": "is missing",
}


def plain_toml(text: str) -> str:
    """Without what a word processor, a chat window or Windows has added."""
    text = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    return re.sub(r"(?m)^```\w*[ \t]*$", "", text.replace("\xa0", " "))


def parse_spec(text: str) -> Spec:
    text = plain_toml(text)
    try:
        entries = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise RiskcardError(_syntax_message(str(error), text), "spec") from None
    except (RecursionError, ValueError):
        raise RiskcardError(
            "The spec has a number too long to read, or lists nested too deeply.", "spec"
        ) from None
    return build_spec(entries)


def build_spec(entries: Mapping[str, Any]) -> Spec:
    """Check plain entries, from TOML, options or keywords. Keys may be in any letter case."""
    given = _entries(_plain(entries), Spec.model_fields, "the spec")
    if isinstance(entries.get("settings"), Mapping):
        given["settings"] = entries["settings"]  # in which None is a value
    for name in given.keys() & _SECTIONS:
        given[name] = _entries(given[name], _SECTIONS[name].model_fields, f"[{name}]")
    given["factors"] = {name: _factor(name, entry) for name, entry in _table(given, "factors").items()}
    given["types"] = {name: _type(name, entry) for name, entry in _table(given, "types").items()}
    given["directions"] = {name: _sign(name, entry) for name, entry in _table(given, "directions").items()}
    given["derived"] = _table(given, "derived")
    given["codes"] = {name: _listed(own) for name, own in _table(given, "codes").items()}
    given["bins"] = {name: _bins(name, entry) for name, entry in _table(given, "bins").items()}
    statements = _listed(given.get("knowledge", []))
    given["knowledge"] = [_statement(entry, number) for number, entry in enumerate(statements, 1)]
    if "as_of" in given:
        given["as_of"] = _text(given["as_of"], "as_of")
    overrides = _listed(given.get("overrides", []))
    given["overrides"] = [_override(entry, number) for number, entry in enumerate(overrides, 1)]
    if "event" in given and not isinstance(given["event"], bool):
        given["event"] = _name(given["event"], "event")
    try:
        return Spec.model_validate(given)
    except ValidationError as error:
        raise RiskcardError(_value_message(error.errors()[0]), "spec") from None


def _plain(value: Any) -> Any:
    """As TOML would give it: a `Factor`, a statement or `Bands` as a table, and any array as a list."""
    if isinstance(value, BaseModel):
        value = value.model_dump()
    elif is_dataclass(value):
        value = vars(value)
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    return [*map(_plain, value)] if isinstance(value, list | tuple | set) else value


def _listed(value: Any) -> list[Any]:
    """A lone value may stand for a list of one."""
    return value if isinstance(value, list) else [value]


def _syntax_message(problem: str, text: str) -> str:
    lines = text.rstrip().split("\n")
    found = re.search(r"at line (\d+)", problem)
    line = lines[min(int(found[1]) if found else len(lines), len(lines)) - 1].strip()
    hint = ""
    if re.search("[“”‘’„]", line):
        hint = ' Use straight quotes (") in place of curly ones.'
    elif problem.startswith("Invalid value"):
        hint = ' Text needs quotes, as in target = "left".'
    elif problem.startswith(("Cannot overwrite", "Cannot declare")):
        hint = " It is given twice."
    elif problem.startswith("Expected '='"):
        hint = ' Write key = value, with quotes round a key that has spaces: "net margin" = "-".'
    return f"The spec is not valid TOML: {problem}, in {line[:80]!r}.{hint}"


def _value_message(error: Any) -> str:
    place = ".".join(part for part in error["loc"] if isinstance(part, str) and "[" not in part)
    if error["type"] == "value_error":
        return f"The setting {place!r} {error['ctx']['error']}."
    problem = _EXPECTED.get(error["type"]) or re.sub(r"^\w+ should", "must", error["msg"])
    found = "" if error["type"] == "missing" else f", not {error['input']!r:.60}"
    return f"The setting {place!r} {problem}{found}."


def _misplaced(key: str) -> str:
    """TOML puts every key under the last heading above it, which surprises people."""
    if key.lower() in Spec.model_fields:
        return f"Move {key!r} to the top of the spec, above the first [heading]."
    homes = [name for name, section in _SECTIONS.items() if key.lower() in section.model_fields]
    return f"It belongs under [{homes[0]}]." if homes else ""


def _entries(table: Any, valid: Collection[str], where: str) -> dict[str, Any]:
    """The table with its keys in their proper spelling, and a lone name where a list is due as a list."""
    if not isinstance(table, Mapping):
        raise RiskcardError(f"{where} must be a table with keys among {listing(valid)}.", "spec")
    entries: dict[str, Any] = {}
    for written, value in table.items():
        key = re.sub(r"[\s-]+", "_", written.strip().lower())
        if key not in valid:
            hint = _misplaced(key) or suggestion(key, valid)
            raise RiskcardError(f"Unknown key {written!r} in {where}. {hint}", "spec")
        if key in entries:
            raise RiskcardError(f"The key {key!r} is given twice in {where}.", "spec")
        if key in _LISTS:
            value = [_text(item, key) for item in _listed(value)]
        elif key in _NAMES and type(value) is int:
            value = str(value)
        elif key in _KEYWORDS and isinstance(value, str):
            value = value.strip().lower()
        entries[key] = value
    return entries


def _table(given: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    if not isinstance(table := given.get(key, {}), Mapping):
        raise RiskcardError(
            f"{key!r} must be a table: write [{key}] on a line, and its entries below.", "spec"
        )
    return table


def _name(value: Any, key: str) -> str | int | float:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    if hasattr(value, "start_time"):  # a pandas Period
        return str(value)
    if isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e300):
        return value
    raise RiskcardError(f"{key!r} must hold text or a number, not {value!r:.60}.", "spec")


def _text(value: Any, key: str) -> str:
    return as_text(_name(value, key))


def _factor(name: str, entry: Any) -> dict[str, Any]:
    entry = entry if isinstance(entry, Mapping) else {"inputs": entry}
    return _entries(entry, [field.name for field in fields(Factor)], f"[factors.{name}]")


def _type(name: str, entry: Any) -> str | tuple[str, ...]:
    if isinstance(entry, list):
        levels = tuple(_text(level, name) for level in entry)
        if len({level.lower() for level in levels} - {""}) < max(2, len(levels)):
            raise RiskcardError(
                f"The levels of {name!r} in [types] must be two or more, all different.", "spec"
            )
        return levels
    if (kind := str(entry).strip().lower()) not in ("number", "category"):
        raise RiskcardError(
            f'The type of {name!r} must be "number", "category" or a list of levels in order, '
            f"not {entry!r:.60}. {_misplaced(name)}".strip(),
            "spec",
        )
    return kind


def _bins(name: str, entry: Any) -> list[Any]:
    """Open ends, which some libraries want spelt out, are dropped."""
    items = [item for item in _listed(entry) if item not in (inf, -inf)]
    return [[_text(x, name) for x in item] if isinstance(item, list) else _name(item, name) for item in items]


def _sign(name: str, entry: Any) -> str:
    if (sign := re.sub("[−–—]", "-", str(entry).strip())) not in ("+", "-"):
        raise RiskcardError(
            f'The direction of {name!r} must be "+" or "-", not {entry!r:.60}. {_misplaced(name)}'.strip(),
            "spec",
        )
    return sign


def _statement(entry: Any, number: int) -> Statement:
    where = f"[[knowledge]] number {number}"
    valid = dict.fromkeys(field.name for kind in _STATEMENTS.values() for field in fields(kind))
    given: dict[str, Any] = _entries(entry, valid, where)
    if not isinstance(beforehand := given.pop("beforehand", False), bool):
        raise RiskcardError(f"beforehand in {where} must be true or false, with no quotes.", "spec")
    given = {key: _name(value, key) for key, value in given.items()}
    kinds = {kind for key, kind in _STATEMENTS.items() if key in given}
    if len(kinds) != 1:
        raise RiskcardError(
            f"{where} needs either riskier and safer, client and level, or client and value.", "spec"
        )
    kind = kinds.pop()
    if missing := [f.name for f in fields(kind) if f.default is MISSING and given.get(f.name, "") == ""]:
        raise RiskcardError(f"{where} lacks {listing(missing)}.", "spec")
    if spare := sorted(given.keys() - {field.name for field in fields(kind)}):
        raise RiskcardError(
            f"{where} has {listing(spare)}, which its kind of statement does not take.", "spec"
        )
    texts: dict[str, Any] = {
        key: as_text(given[key]) for key in ("factor", "level", "expert") if key in given
    }
    if "value" in given:
        texts["value"] = _score(given["value"], where)
    return kind(**(given | texts), beforehand=beforehand)


def _override(entry: Any, number: int) -> dict[str, str]:
    where = f"[[overrides]] number {number}"
    given = {key: _text(value, key) for key, value in _entries(entry, Override.model_fields, where).items()}
    if missing := [key for key in ("client", "band", "reason") if not given.get(key)]:
        raise RiskcardError(f"{where} lacks {listing(missing)}.", "spec")
    return given


def _score(value: Any, where: str) -> float:
    try:
        score = float(value)
    except ValueError:
        score = float("nan")
    if not isfinite(score):
        raise RiskcardError(f"The value in {where} must be a number, not {value!r:.60}.", "spec")
    return score
