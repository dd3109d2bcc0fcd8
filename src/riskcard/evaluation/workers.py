"""Running folds: in this process, on its threads, or on a Dask cluster. The results are the same."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from riskcard.errors import RiskcardError

Result = TypeVar("Result")

_SECONDS_TO_WAIT = 10


class WorkersError(RiskcardError):
    """The folds could not be run at all, whatever the model."""


@dataclass(frozen=True)
class Workers:
    n_jobs: int | None = None
    scheduler: str | None = None  # the address of a Dask scheduler
    progress: bool = False

    def run(
        self, title: str, work: Callable[..., Result], shared: Sequence[Any], tasks: Sequence[tuple[Any, ...]]
    ) -> list[Result]:
        """`work(*shared, *task)` for each task, in order. A cluster is sent `shared` only once."""
        if not tasks:
            return []
        if self.n_jobs == 0:
            raise WorkersError("The number of jobs cannot be 0. Give 1 or more, or -1 for every core.")
        with self._backend(shared):
            n_jobs = -1 if self.scheduler else self.n_jobs
            parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
            results = parallel(delayed(work)(*shared, *task) for task in tasks)
            return list(_shown(title, results, len(tasks)) if self.progress else results)

    @contextmanager
    def _backend(self, shared: Sequence[Any]) -> Iterator[None]:
        if self.scheduler is None:
            yield
            return
        try:
            from distributed import Client

            client = Client(self.scheduler, timeout=_SECONDS_TO_WAIT, set_as_default=False)
        except ImportError:
            raise WorkersError("A scheduler needs Dask: pip install 'dask[distributed]'.") from None
        except (OSError, ValueError) as error:
            raise WorkersError(f"No Dask scheduler answers at {self.scheduler!r}: {error}") from None
        with client:
            try:
                client.wait_for_workers(1, _SECONDS_TO_WAIT)
            except TimeoutError:
                raise WorkersError(f"The Dask scheduler at {self.scheduler!r} has no workers.") from None
            with parallel_config(backend="dask", client=client, scatter=list(shared)):
                yield


def _shown(title: str, results: Iterable[Result], total: int) -> Iterator[Result]:
    """Counts on standard error once the work proves long: in place on a terminal, else line by line."""
    live = sys.stderr.isatty()
    pause, ending = (0.2, "\x1b[K\r") if live else (5.0, "\n")
    due = time.monotonic() + max(pause, 1.0)
    try:
        for done, result in enumerate(results, 1):
            if time.monotonic() >= due:
                print(f"{title}: {done:,} of {total:,} fits", end=ending, file=sys.stderr, flush=True)
                due = time.monotonic() + pause
            yield result
    finally:
        if live:
            print(end=ending, file=sys.stderr, flush=True)
