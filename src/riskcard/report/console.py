"""Notes on standard error. Nothing heavy is imported, since every command uses this."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from riskcard.messages import Note, for_command

# Control characters, and those that turn the direction of text round.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Users' text cannot then move the cursor or recolour the terminal."""
    return _UNSAFE.sub(lambda found: " " if found[0].isspace() else "\ufffd", str(text))


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def note(*notes: Note) -> None:
    for text in for_command(notes):
        say(f"Note: {text}")


def close_with(notes: Iterable[Note], written: Collection[Path]) -> None:
    """Notes come last, where they do not scroll out of sight."""
    say("")
    note(*notes)
    if written:
        say(f"Wrote {', '.join(map(str, written))}")


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say so, once, if a kernel is not yet in Numba's cache."""
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, event: Any) -> None:
            if not self.said:
                self.said = True
                say("Compiling for this machine. This happens once; later runs start at once.")

        def on_end(self, event: Any) -> None:
            """The listener must have one."""

    with event.install_listener("numba:compile", Announcer()):
        yield
