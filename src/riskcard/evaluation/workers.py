"""Running folds: in this process, on its threads, or on a Dask cluster. The results are the same."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.parallel import ThreadingBackend, get_active_backend

from riskcard.errors import RiskcardError
from riskcard.numerics.threads import in_threads, thread_count, thread_limit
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
        self,
        title: str,
        work: Callable[..., Result],
        shared: Sequence[Any],
        tasks: Sequence[tuple[Any, ...]],
        worth: int = 1,
    ) -> list[Result]:
        """`work(*shared, *task)` for each task, in order. A cluster is sent `shared` only once.

        Unless `n_jobs` says otherwise, as many run side by side as are `worth` it and have a core.
        """
        if not tasks:
            return []
        with self._backend(shared), thread_limit(self.n_jobs):
            if isinstance(get_active_backend(prefer="threads")[0], ThreadingBackend):
                at_once = min(thread_count(), worth) if self.n_jobs is None else thread_count()
                results = _in_rounds(lambda task: work(*shared, *task), tasks, at_once)
            else:  # other processes: a cluster's, or any that joblib has been told of
                parallel = Parallel(-1 if self.scheduler else self.n_jobs, return_as="generator")
                results = parallel(delayed(_on_one_thread)(work, *shared, *task) for task in tasks)
            with closing(results):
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


def _in_rounds(
    work: Callable[[Any], Result], tasks: Sequence[Any], at_once: int
) -> Generator[Result, None, None]:
    """The few that are left for a last round share all the threads."""
    whole = len(tasks) - len(tasks) % at_once
    yield from in_threads(work, tasks[:whole], at_once, ahead=whole)
    yield from in_threads(work, tasks[whole:], len(tasks) - whole)


def _on_one_thread(work: Callable[..., Result], *arguments: Any) -> Result:
    with thread_limit(1):
        return work(*arguments)
