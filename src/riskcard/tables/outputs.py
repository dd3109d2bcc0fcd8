"""A job's files: none replaces an input, and either all are replaced or none is."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.messages import Remedy
from riskcard.tables.staging import drafts, writing
from riskcard.tables.write import write_table

Content = str | bytes | pl.DataFrame
ELSEWHERE = Remedy("Choose another place", "out")


def check_outputs(paths: Iterable[Path], inputs: Iterable[object]) -> None:
    """Call before the work too, so that a mistake costs no time. Inputs that are no paths are passed over."""
    read = [
        Path(source)
        for source in inputs
        if isinstance(source, str | os.PathLike) and os.access(source, os.F_OK)
    ]
    for path in paths:
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if path.is_dir():
            problem = "it is a folder"
        elif path.is_file() and any(map(path.samefile, read)):
            problem = "it is also an input"
        elif not (path.exists() or (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK))):
            problem = f"{str(folder)!r} is no folder that you can write to"
        else:
            continue
        raise RiskcardError(f"Cannot write {str(path)!r}: {problem}.", "cannot_write", (), ELSEWHERE)


def write_outputs(contents: Mapping[Path, Content], inputs: Iterable[object] = ()) -> list[Path]:
    check_outputs(contents, inputs)
    with drafts([*contents]) as files:
        for file, (path, content) in zip(files, contents.items(), strict=True):
            with writing(path):
                if isinstance(content, pl.DataFrame):
                    write_table([content], file, path.suffix)
                else:
                    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(contents)
