"""A commented spec for a table, which changes nothing until it is edited."""

from collections.abc import Collection
from typing import Any

import polars as pl
import tomlkit

from riskcard.errors import counted
from riskcard.portfolio.portfolio import Portfolio
from riskcard.schema.outcome import find_event
from riskcard.schema.text import text_key
from riskcard.tables.reading import ColumnReading

_ROLE_HINTS = {
    "id": ("client", "names the client, whose rows stay in one fold"),
    "alias": ("name", "a second name, shown beside the id"),
    "group": ("parent", "names the owner of several ids, whose rows stay in one fold"),
    "period": ("quarter", "when each row was recorded"),
    "time": ("months", "how long each row was followed, where some have not had the event yet"),
    "weight": ("cases", "how many cases each row stands for"),
    "value": ("annual_revenue", "ranks the portfolio by value at risk"),
    "owner": ("account_manager", "who looks after the client; each gets a call list"),
}
_SHOWN_LEVELS = 6
_OPTIONAL = """\
# Group inputs into risk factors. An input in no factor is a factor of its own.
# [factors.my_factor]
# label = "My factor"
# inputs = [{input}]
# levels = ["Strong", "Average", "Under stress"]  # lowest risk first

# Inputs worked out from others. Put a name with spaces in double quotes.
# [derived]
# my_ratio = '"one column" / another'

# "+": more of it never lowers the risk. "-": more of it never raises the risk.
# [directions]
# {key} = "+"

# What colleagues know. `riskcard ask` adds such statements for you.
# [[knowledge]]
# factor = "my_factor"
# riskier = "one client's id"
# safer = "another client's id"

# What the two mistakes cost, which sets the threshold and the bands.
# [costs]
# missed = 5
# false_alarm = 1

# [bands]
# names = ["Low", "Medium", "High"]
# cuts = [0.2, 0.5]
"""


def _is_table(value: object) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, dict)


def draft_spec(portfolio: Portfolio, doubted: Collection[str] = ()) -> str:
    """TOML that states every role and type as it was found. What the spec already held is kept.

    A stated type is not challenged, so those of the `doubted` inputs are left as comments.
    """
    spec, derivation = portfolio.spec, portfolio.reading.derivation
    columns = [c for c in portfolio.reading.columns if c.name not in derivation.made]
    # What the spec says of formulas, and of their sources that are no inputs, is kept as it is.
    others = derivation.columns.keys() - {column.name for column in columns}
    codes = {name: own for name, own in portfolio.stated.codes.items() if name in others}
    spec = spec.model_copy(update={"codes": spec.codes | codes})
    known = [label for label in portfolio.outcome.tolist() if label is not None]
    heading = f"{counted(len(portfolio.outcome), 'row')}, {len(known):,} with an outcome"
    stated = spec.model_dump(mode="json", exclude_defaults=True)
    lines = [
        f"# A spec for {_shown(portfolio.source.name)}: {heading}.",
        "",
        _entry("target", stated.pop("target")),
    ]
    lines.append(_event_line(sorted(set(known)), stated.pop("event", None)))
    for role, (example, meaning) in _ROLE_HINTS.items():
        lines.append(_entry(role, stated.pop(role, example), meaning, active=bool(getattr(spec, role))))
    ignored = [name for name in stated.pop("ignore", []) if name not in spec.protected]
    lines.append(_entry("ignore", ignored, "columns to leave out"))
    lines.append(_entry("protected", stated.pop("protected", []), "never inputs, and audited for fairness"))
    lines.append(_entry("actionable", stated.pop("actionable", []), "inputs that you could change"))
    if portfolio.reading.panel is not None:
        stated.pop("horizon", None)
        panel = portfolio.reading.panel
        hint = f"the risk is that of the event within so many {panel.unit}s"
        lines.append(_entry("horizon", panel.horizon, hint, active=spec.horizon is not None))
    example = next((column.name for column in columns if column.kind == "number"), "amount")
    if spec.history or portfolio.reading.panel is not None:
        hint = "adds each one's change since the client's earlier rows"
        lines.append(_entry("history", stated.pop("history", [example]), hint, active=bool(spec.history)))
    lines += [_entry(key, stated.pop(key)) for key in [*stated] if not _is_table(stated[key])]
    if spec.base_rate is None:
        lines.append(
            _entry("base_rate", 0.05, "the event's real share, if not as in these rows", active=False)
        )
    lines += [
        "",
        '# "number", "category", or the levels in order, as in ["low", "medium", "high"].',
        "[types]",
    ]
    lines += [_type_line(column, portfolio.inputs[column.name], column.name in doubted) for column in columns]
    lines += [_entry(name, kind) for name, kind in stated.pop("types", {}).items() if name in others]
    if stated:
        lines += ["", tomlkit.dumps(_without_nulls(stated)).strip()]
    optional = _OPTIONAL.format(input=_toml(example), key=tomlkit.key(example).as_string())
    return "\n".join([*lines, "", optional])


def _event_line(classes: list[Any], event: Any) -> str:
    choices = f"the outcome whose risk is wanted, among: {_shown(*classes)}"
    if event is None and (position := find_event(classes, None)) is not None:
        event = classes[position]
    return _entry("event", classes[0] if event is None else event, choices, active=event is not None)


def _type_line(column: ColumnReading, values: pl.Series, doubted: bool) -> str:
    filled = values.drop_nulls()
    blanks = f"; {values.null_count():,} blank" if values.null_count() else ""
    if filled.is_empty():
        found = "always blank"
    elif column.kind == "date":
        found = f"dates, as days from 1970{blanks}"
    elif column.kind == "number":
        found = f"{filled.min():,.10g} to {filled.max():,.10g}{blanks}"  # type: ignore[str-bytes-safe]
    else:
        levels = [*{text_key(level): level for level in filled.unique().sort()}.values()]
        more = f" and {len(levels) - _SHOWN_LEVELS:,} more" * (len(levels) > _SHOWN_LEVELS)
        found = f"{_shown(*levels[:_SHOWN_LEVELS])}{more}{blanks}"
    kind = {"ordered": list(column.levels), "date": "number"}.get(column.kind, column.kind)
    return _entry(column.name, kind, found, active=not doubted)


def _entry(key: str, value: Any, comment: str = "", active: bool = True) -> str:
    entry = f"{'' if active else '# '}{tomlkit.key(key).as_string()} = {_toml(value)}"
    return f"{entry:<34}  # {comment}" if comment else entry


def _toml(value: Any) -> str:
    return str(tomlkit.item(value).as_string())


def _shown(*texts: Any) -> str:
    """For a comment, which a line break or a control character would end or spoil."""
    return ", ".join("".join(c if c.isprintable() else " " for c in str(text)[:40]) for text in texts)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
