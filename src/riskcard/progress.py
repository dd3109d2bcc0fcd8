"""How long work says where it stands."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Progress:
    """What a `progress` callback is given: once as a task starts, and then after each of its steps.

    Parameters
    ----------
    task : str
        Such as "Validating".
    done : int
    total : int or None
        None while it is not known.
    unit : str
        What is counted, such as "fits" or "rows".

    Examples
    --------
    >>> import riskcard
    >>> steps = []
    >>> study = riskcard.fit(riskcard.simulate().table, target="terminated", progress=steps.append)
    >>> print(steps[50])
    Validating: 50 of 50 fits
    """

    task: str
    done: int
    total: int | None
    unit: str

    def __str__(self) -> str:
        return f"{self.task}: {self.done:,}{'' if self.total is None else f' of {self.total:,}'} {self.unit}"


Callback = Callable[[Progress], object]


def as_callback(progress: Callback | bool | None) -> Callback | None:
    """True stands for a count on standard error."""
    return progress if callable(progress) else _Counter() if progress else None


def reported(
    items: Iterable[Item], callback: Callback | None, task: str, total: int, unit: str
) -> Iterator[Item]:
    if callback is not None:
        callback(Progress(task, 0, total, unit))
    for done, item in enumerate(items, 1):
        if callback is not None:
            callback(Progress(task, done, total, unit))
        yield item


class _Counter:
    """Speaks once the work proves long: in place on a terminal, else line by line."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._pause, self._ending = (0.2, "\x1b[K\r") if self._live else (5.0, "\n")
        self._due = time.monotonic() + max(self._pause, 1.0)

    def __call__(self, progress: Progress) -> None:
        if progress.done == progress.total:
            print(end=self._ending * self._live, file=sys.stderr, flush=True)
        elif time.monotonic() >= self._due:
            print(progress, end=self._ending, file=sys.stderr, flush=True)
            self._due = time.monotonic() + self._pause
