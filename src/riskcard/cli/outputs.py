"""A command's files: none replaces an input, and none is replaced until all are complete."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from riskcard.errors import RiskcardError
from riskcard.report.console import note, say


def check_outputs(paths: Iterable[Path], inputs: Sequence[str | Path | None]) -> None:
    """Call before the work, so that a mistake in --out costs no time."""
    from riskcard.tables.write import refuse_overwriting

    for path in paths:
        if path.is_dir():
            raise RiskcardError(f"Cannot write {str(path)!r}: it is a folder. Choose another --out.")
        refuse_overwriting(path, inputs)
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not (path.exists() or (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK))):
            raise RiskcardError(
                f"Cannot write {str(path)!r}: {str(folder)!r} is no folder that you can write to."
            )


def write_outputs(contents: Mapping[Path, Any]) -> None:
    """Each content is text, bytes or a table of scores."""
    from riskcard.tables.write import replacing, write_scores

    with ExitStack() as unfinished:
        for path, content in contents.items():
            temporary = unfinished.enter_context(replacing(path))
            if isinstance(content, str | bytes):
                temporary.write_bytes(content.encode() if isinstance(content, str) else content)
            else:
                write_scores(content, temporary)


def close_with(notes: Iterable[str], written: Collection[Path]) -> None:
    """Notes come last, where they do not scroll out of sight."""
    say("")
    for text in notes:
        note(text)
    if written:
        say(f"Wrote {', '.join(map(str, written))}")
