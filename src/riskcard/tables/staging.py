"""Replacing files all together or not at all, and leaving nothing else behind."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from os import PathLike
from pathlib import Path
from stat import S_IMODE, S_IWUSR

from riskcard.errors import RiskcardError


@dataclass(frozen=True)
class _Swap:
    path: Path  # as the user gave it
    target: Path
    draft: Path
    old: Path  # where the target waits until every draft is in place


def is_stream(path: Path) -> bool:
    """A pipe or a device is written to, never replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def writing(path: str | PathLike[str]) -> Iterator[None]:
    """Says which output the system refused."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        problem = f"{error.strerror or error}."
        if isinstance(error, FileExistsError):
            problem = f"{error.filename!r} is not a folder."
        elif isinstance(error, PermissionError):
            problem += " If it is open in another program, close it."
        raise RiskcardError(f"Cannot write {str(path)!r}: {problem}", "cannot_write") from None


@contextmanager
def drafts(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """A path to write for each. They replace `paths` only if the block ends well and all can be replaced."""
    with ExitStack() as tidying:
        swaps = {}
        for path in paths:
            with writing(path):
                if not is_stream(path):
                    swaps[path] = _prepare(path, tidying)
        yield [swaps[path].draft if path in swaps else path for path in paths]
        if swaps:
            _commit([*swaps.values()])


def _prepare(path: Path, tidying: ExitStack) -> _Swap:
    if path.is_dir():
        raise RiskcardError(f"Cannot write {str(path)!r}: it is a folder. Name a file.", "cannot_write")
    target = path.resolve()
    for folder in reversed([*takewhile(lambda folder: not folder.exists(), target.parents)]):
        tidying.callback(_remove, folder)
    target.parent.mkdir(parents=True, exist_ok=True)
    # A plain file beside the target gets ordinary permissions. One from `tempfile` is private, and on
    # Windows so is a file made in one of its folders, even after it has been moved out.
    stem = f".riskcard-{secrets.token_hex(8)}"
    swap = _Swap(path, target, target.with_name(f"{stem}.new"), target.with_name(f"{stem}.old"))
    tidying.callback(_remove, swap.draft)
    mode = S_IMODE(target.stat().st_mode) | S_IWUSR if target.exists() else 0o666
    swap.draft.touch(mode, exist_ok=False)
    return swap


def _commit(swaps: Sequence[_Swap]) -> None:
    """Windows neither moves nor replaces an open file, so all but the last step can be taken back."""
    *others, last = swaps
    for swap in swaps:
        with writing(swap.path):
            if swap.target.exists():
                swap.draft.chmod(swap.target.stat().st_mode)
    try:
        for swap in others:
            with writing(swap.path), suppress(FileNotFoundError):
                swap.target.replace(swap.old)
        for swap in swaps:
            with writing(swap.path):
                swap.draft.replace(swap.target)
    finally:
        # Judged by the files, since a signal may come between any two steps.
        for swap in others:
            if not last.draft.exists():
                _remove(swap.old)
            elif swap.old.exists():
                with suppress(OSError):
                    swap.old.replace(swap.target)
            elif not swap.draft.exists():
                _remove(swap.target)


def _remove(path: Path) -> None:
    """A file, or a folder if it is empty."""
    with suppress(OSError):
        if path.is_dir():
            path.rmdir()
        else:
            path.unlink()
