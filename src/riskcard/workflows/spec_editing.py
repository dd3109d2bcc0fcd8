"""Changes to a spec file that keep its comments and layout."""

from dataclasses import asdict
from pathlib import Path

import tomlkit
from tomlkit.items import AoT

from riskcard.schema.knowledge import Riskier
from riskcard.tables.source import text_encoding
from riskcard.tables.write import replacing


def append_statement(path: Path, statement: Riskier) -> None:
    """Add to the spec as it now stands on disk, keeping its comments and layout."""
    document = tomlkit.parse(path.read_text(encoding=text_encoding(path)))
    entry = {key: value for key, value in asdict(statement).items() if value is not None}
    key = next((key for key in document if key.strip().lower() == "knowledge"), "knowledge")
    statements = document.get(key)
    if isinstance(statements, list):
        statements.append(entry)
        statements[-1].trivia.indent = "\n" if isinstance(statements, AoT) else ""
    else:  # none yet, or a single [knowledge] table
        document[key] = [entry] if statements is None else [statements, entry]
    with replacing(path) as draft:
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")
