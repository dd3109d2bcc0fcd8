"""Work in the background, which says where it stands and can be told to give way."""

import traceback
from collections.abc import Callable
from threading import Thread
from typing import Any

from riskcard.errors import RiskcardError
from riskcard.messages import Note
from riskcard.progress import Progress


class _Stopped(BaseException):
    """Passes through any `except Exception` on its way out."""


class Job:
    """One that is stopped ends at its next report, which is at most one fit away. Nothing waits for it."""

    def __init__(self, task: str, work: Callable[["Job"], Any], ended: Callable[["Job"], None]) -> None:
        self.task, self.progress = task, Progress(task, 0, None, "")
        self.value: Any = None
        self.error: Note | None = None
        self.done = self.stopped = False
        self._thread = Thread(target=self._run, args=(work, ended), daemon=True)

    def start(self) -> "Job":
        self._thread.start()
        return self

    def stop(self) -> None:
        self.stopped = not self.done

    def begin(self, task: str) -> None:
        self.report(Progress(task, 0, None, ""))

    def report(self, progress: Progress) -> None:
        if self.stopped:
            raise _Stopped
        self.progress = progress

    def _run(self, work: Callable[["Job"], Any], ended: Callable[["Job"], None]) -> None:
        try:
            self.value = work(self)
        except _Stopped:
            return
        except RiskcardError as error:
            self.error = error.note
        except Exception as error:  # the page must hear of it, or it would wait for ever
            if self.stopped:  # as when the server ends, and takes the pool with it
                return
            traceback.print_exc()
            text = (
                f"Something unexpected went wrong ({type(error).__name__}: {error}). The terminal has more."
            )
            self.error = Note(text, "unexpected", level="warning")
        if not self.stopped:
            ended(self)
