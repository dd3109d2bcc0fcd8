"""What the page can do to a spec. Each change edits the text, and says in a few words what it did."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import validate_call

from riskcard.errors import RiskcardError, counted, listing, unknown
from riskcard.portfolio.detection import as_input
from riskcard.schema.spec import ROLES
from riskcard.schema.spec_file import build_spec, parse_spec
from riskcard.schema.text import loose_key, match_name
from riskcard.tables.infer import infer_columns
from riskcard.workbench.columns import Glance
from riskcard.workbench.settings import EXCLUDING, OUTCOMES, Setting, all_settings, setting_at, setting_named
from riskcard.workbench.spec_text import SpecText

INPUT = "input"  # the role of a column that has no other
REWRITTEN = "Edited the spec's text"
# What the spec says of the column that has a role, and that would be wrong of another.
_OF_ROLES = {"target": (*OUTCOMES, "outcome_as", "last_period", "base_rate"), "time": ("horizon",)}
_OF_INPUTS = ("types", "directions", "codes", "bins", "actionable", "history", "accept_shift")

CHANGES: dict[str, Callable[..., str]] = {}


def _offered(method: Callable[..., str]) -> Callable[..., str]:
    """The page may ask for it by name, and its arguments are checked."""
    CHANGES[method.__name__] = validate_call(method)
    return method


def remedy_words(setting: Setting, value: Any) -> str:
    if setting.name == "ignore":
        return f"Leave out {listing(value, 3)}"
    if setting.name == "types":
        return "; ".join(f"Read {name!r} as a {kind}" for name, kind in [*value.items()][:3])
    if setting.name == "codes" and isinstance(value, Mapping) and not any(value.values()):
        return f"Read every value of {listing(value, 3)} as an amount"
    if isinstance(value, Mapping) or (setting.kind == "list" and setting.names_columns):
        return f"{setting.title}: {listing(value, 3)}"
    return f"{setting.title}: {setting.choices.get(shown := setting.show(value), shown) or 'not set'}"


@dataclass(frozen=True)
class Editor:
    spec: SpecText
    glance: Glance | None

    @_offered
    def set(self, values: dict[str, str]) -> str:
        """Each key is a setting's place, as JSON."""
        said = []
        for key, typed in values.items():
            setting = setting_at(*(place := json.loads(key)))
            if (value := setting.read(typed)) != self.spec.get(*place):
                self._put(place, value)
                words = remedy_words(setting, value)
                said.append(words if setting.name else f"{setting_at(place[0]).title} of {place[-1]}{words}")
        return "; ".join(said)

    @_offered
    def entry(self, table: str, key: str, value: str) -> str:
        """An empty list is an entry too: under [codes] it says that a column has none."""
        setting, key = setting_at(table, key), key.strip()
        read = setting.read(value)
        self.spec.put([table, key], [] if read is None and setting.kind == "list" else read)
        return f"{setting_at(table).title} for {key!r}: {value.strip() or 'none'}"

    @_offered
    def add(self, place: list[str], value: str | dict[str, str]) -> str:
        setting = setting_at(*place)
        if isinstance(value, str):
            self.spec.add(place, value)
            return f"{setting.title}: added {value!r}"
        fields = setting.item.fields if setting.item else {}
        read = {name: own.read(value.get(name, "")) for name, own in fields.items()}
        self.spec.add(place, {name: item for name, item in read.items() if item is not None})
        return f"{setting.title}: added {listing([*value.values()][:1])}"

    @_offered
    def remove(self, place: list[str], position: int | None = None) -> str:
        """An entry, or an item of its list."""
        if position is None:
            self.spec.put(place, None)
            if place[:-1] == ["derived"]:
                self._take_out(place[-1])
                self._forget(place[-1])
            return f"{setting_at(place[0]).title}: {f'removed {place[-1]!r}' if place[1:] else 'cleared'}"
        if not 0 <= position < len(items := self.spec.items(*place)):
            raise RiskcardError("That entry is gone already.", "spec")
        self.spec.remove_at(place, position)
        gone = items[position]
        return f"{setting_at(*place).title}: removed {'an entry' if isinstance(gone, dict) else repr(gone)}"

    @_offered
    def remedy(self, setting: str, value: Any, typed: bool = False) -> str:
        """Adds to a list or a table, and replaces anything else."""
        if (found := setting_named(setting)) is None:
            raise unknown("setting", setting, all_settings())
        value = found.read(str(value)) if typed else value
        if isinstance(value, Mapping):
            for key, item in value.items():
                self.spec.put([*found.place, key], item)
        elif found.kind in ("list", "records"):
            for item in (value := value if isinstance(value, list) else [value]):
                if setting in EXCLUDING:
                    self.role(item, setting)
                else:
                    self.spec.add(found.place, item)
        else:
            self._put(found.place, value)
        return remedy_words(found, value)

    @_offered
    def role(self, column: str, value: str, detected: bool = False) -> str:
        """`detected`: the column was given its present role unasked, and only a type overrules that."""
        if value not in (*ROLES, *EXCLUDING, INPUT):
            raise unknown("role", value, (*ROLES, *EXCLUDING, INPUT))
        for role in ROLES:
            if role != value and self.spec.position([role], column) is not None:
                self._clear(role)
                detected |= role in ("id", "alias", "group", "period", "subperiod")
        for name in EXCLUDING:
            self.spec.discard([name], column)
        if value == INPUT:
            if detected and self.glance is not None and column in self.glance.columns:
                reading = infer_columns(self.glance.table, [column], {})[column]
                if self.spec.get("types", column) is None:
                    self.remedy("types", as_input(reading).value)
            return f"Made {column!r} an input"
        self._take_out(column)
        if value == "ignore":  # which outranks the rest, so that waits for the column's return
            self.spec.add([value], column)
            return f"Left out {column!r}"
        self._forget(column)
        if value in EXCLUDING:
            self.spec.add([value], column)
        elif self.spec.position([value], column) is None:
            self._clear(value)
            self.spec.put([value], column)
        return f"{setting_at(value).title}: {column}"

    @_offered
    def type(self, column: str, value: str, ordered: bool = False) -> str:
        levels = setting_at("bands", "names").read(value) if ordered else None
        self.spec.put(["types", column], levels or value or None)
        if value == "category":
            self.spec.put(["directions", column], None)
        if ordered:
            return f"Put {column!r} in order"
        return f"Read {column!r} as {f'a {value}' if value else 'found'}"

    @_offered
    def move(self, column: str, value: str) -> str:
        """Into the factor of that name, or out of any."""
        if value and self.spec.get("factors", value) is None:
            raise unknown("factor", value, self.spec.get("factors") or ())
        self._take_out(column, but=value)
        if not value:
            return f"Took {column!r} out of its factor"
        self.spec.add(self._inputs(value), column)
        return f"Moved {column!r} to {self._label(value)}"

    @_offered
    def new_factor(self, name: str, inputs: tuple[str, ...] = ()) -> str:
        name, factors = " ".join(name.split()), self.spec.get("factors") or {}
        if not name or match_name(name, [*factors, *map(self._label, factors)]):
            raise RiskcardError("A new factor needs a name that no other has.", "spec")
        for column in inputs:
            self._take_out(column)
        self.spec.put(["factors", name], {"inputs": list(inputs)})
        return f"Made the factor {name}"

    @_offered
    def rename_factor(self, factor: str, value: str) -> str:
        """Only the label changes, so statements that went by the label now go by the name."""
        old, label = self._label(factor), " ".join(value.split())
        if isinstance(entry := self.spec.get("factors", factor), list | str):
            self.spec.put(["factors", factor], {"inputs": entry})
        for position, name in self._statements(factor).items():
            if not match_name(name, [factor]):
                self.spec.put_in(["knowledge"], position, "factor", factor)
        self.spec.put(["factors", factor, "label"], label if label not in ("", factor) else None)
        return f"Renamed {old} as {label or factor}"

    @_offered
    def remove_factor(self, factor: str) -> str:
        label, statements = self._label(factor), self._statements(factor)
        for position in reversed(statements):
            self.spec.remove_at(["knowledge"], position)
        self.spec.put(["factors", factor], None)
        return f"Removed {label}" + f" and its {counted(len(statements), 'statement')}" * bool(statements)

    @_offered
    def rewrite(self, text: str) -> str:
        parse_spec(text)
        self.spec.rewrite(text.replace("\r\n", "\n"))
        return REWRITTEN

    def _put(self, place: Any, value: Any) -> None:
        if len(place) == 1 and place[0] in ROLES and value is not None:
            self.role(value, place[0])
            return
        if tuple(place) == ("method",) and value != (self.spec.get("method") or "risk"):
            self.spec.put(["settings"], None)  # they were the old method's
        self.spec.put(place, value)

    def _clear(self, role: str) -> None:
        if self.spec.get(role) is not None:
            for name in (*_OF_ROLES.get(role, ()), role):
                self.spec.put([name], None)

    def _forget(self, column: str) -> None:
        """All that the spec says of it as an input."""
        for name in _OF_INPUTS:
            if setting_at(name).kind == "table":
                self.spec.put([name, column], None)
            else:
                self.spec.discard([name], column)

    def _inputs(self, factor: str) -> list[str]:
        whole = isinstance(self.spec.get("factors", factor), Mapping)
        return ["factors", factor, "inputs"] if whole else ["factors", factor]

    def _label(self, factor: str) -> str:
        return str(self.spec.get("factors", factor, "label") or factor)

    def _statements(self, factor: str) -> dict[int, str]:
        """By position: the name under which each speaks of the factor."""
        names = {loose_key(factor), loose_key(self._label(factor))}
        statements = build_spec({"knowledge": self.spec.items("knowledge")}).knowledge
        return {k: item.factor for k, item in enumerate(statements) if loose_key(item.factor) in names}

    def _take_out(self, column: str, but: str = "") -> None:
        """A factor goes with its last input, but what experts said of it never goes unasked."""
        for factor in self.spec.get("factors") or ():
            if factor == but or self.spec.position(place := self._inputs(factor), column) is None:
                continue
            if len(self.spec.items(*place)) > 1:
                self.spec.discard(place, column)
            elif statements := self._statements(factor):
                raise RiskcardError(
                    f"{column!r} is the last input of {self._label(factor)}, on which experts have made "
                    f"{counted(len(statements), 'statement')}. Give it another input first, or remove it.",
                    "spec",
                    [column],
                )
            else:
                self.spec.put(["factors", factor], None)
