"""Running folds: in this process, on its threads, or on a Dask cluster. The results are the same."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from riskcard.errors import RiskcardError
from riskcard.numerics.threads import thread_count, thread_limit
from riskcard.progress import Callback, as_callback, reported

Result = TypeVar("Result")

_SECONDS_TO_WAIT = 10


class WorkersError(RiskcardError):
    """The folds could not be run at all, whatever the model."""

    def __init__(self, text: str) -> None:
        super().__init__(text, "workers")


@dataclass(frozen=True)
class Workers:
    n_jobs: int | None = None
    scheduler: str | None = None  # the address of a Dask scheduler
    progress: Callback | None = None

    @classmethod
    def of(
        cls, n_jobs: int | None = None, scheduler: str | None = None, progress: Callback | bool = False
    ) -> "Workers":
        return cls(n_jobs, scheduler, as_callback(progress))

    def __post_init__(self) -> None:
        if self.n_jobs is not None:
            thread_count(self.n_jobs)

    def run(
        self, title: str, work: Callable[..., Result], shared: Sequence[Any], tasks: Sequence[tuple[Any, ...]]
    ) -> list[Result]:
        """`work(*shared, *task)` for each task, in order. A cluster is sent `shared` only once."""
        if not tasks:
            return []
        with self._backend(shared):
            n_jobs = -1 if self.scheduler else self.n_jobs and thread_count(self.n_jobs)
            # Folds side by side use up the allowance of threads. One at a time, each may use it all.
            each = partial(_limited, work, None if n_jobs is None else 1)
            parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
            results = parallel(delayed(each)(*shared, *task) for task in tasks)
            return list(reported(results, self.progress, title, len(tasks), "fits"))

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


def _limited(work: Callable[..., Result], n_jobs: int | None, *arguments: Any) -> Result:
    with thread_limit(n_jobs):
        return work(*arguments)
