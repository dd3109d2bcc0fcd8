"""Changes to a spec that keep its comments and layout."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT

from riskcard.errors import RiskcardError
from riskcard.schema.knowledge import Statement
from riskcard.schema.spec_file import plain_toml
from riskcard.tables.source import text_encoding
from riskcard.tables.write import replacing

_REMOVED = "riskcard-removes-this-table"


def spec_text(path: Path) -> str:
    return path.read_bytes().decode(text_encoding(path))


def write_spec(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())


def append_statement(path: Path, statement: Statement) -> None:
    """Add to the spec as it now stands on disk."""
    write_spec(path, with_statements(spec_text(path), [statement]))


def with_statements(
    text: str, added: Sequence[Statement], replaced: Mapping[int, Statement | None] | None = None
) -> str:
    """`replaced` goes by position among the spec's statements, and None takes one out."""
    if not (added or replaced):
        return text
    try:
        document = tomlkit.parse(plain_toml(text))
    except TOMLKitError as error:
        raise RiskcardError(f"The spec must be plain TOML to take answers: {error}.", "spec") from None
    key = next((key for key in document if key.strip().lower() == "knowledge"), "knowledge")
    if not isinstance(found := document.get(key), list):  # none yet, or a single [knowledge] table
        document[key] = tomlkit.aot() if found is None else [found]
    statements: Any = document[key]
    for position, statement in sorted((replaced or {}).items(), reverse=True):
        if statement is None:
            _remove(statements, position)
        else:
            _rewrite(statements[position], _entry(statement))
    for statement in added:
        statements.append(_entry(statement))
        statements[-1].trivia.indent = "\n" if isinstance(statements, AoT) else ""
    edited = "\ufeff" * text.startswith("\ufeff") + tomlkit.dumps(document)
    edited = re.sub(rf"(?m)^.*\[\[.*\n((?:[ \t]*(?:#.*)?\n)*?)[ \t]*{_REMOVED} = true\n\n?", r"\1", edited)
    return edited.replace("\n", "\r\n") if "\r\n" in text else edited


def _entry(statement: Statement) -> dict[str, Any]:
    entry = {"expert": statement.expert} | vars(statement)
    return {key: value for key, value in entry.items() if value is not None and value is not False}


def _rewrite(table: Any, entry: Mapping[str, Any]) -> None:
    for key in [key for key in table if key not in entry]:
        del table[key]
    table.update({key: value for key, value in entry.items() if table.get(key) != value})


def _remove(statements: Any, position: int) -> None:
    """A comment above the next heading belongs to the table before it, so that is only emptied and marked."""
    if isinstance(statements, AoT):
        _rewrite(statements[position], {_REMOVED: True})
    else:
        del statements[position]
