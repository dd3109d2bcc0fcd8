"""The one policy for threads.

`n_jobs` is the most threads that a call may keep busy, and all that it calls shares that allowance. With
none given there is one for each core. Work is cut into fixed blocks, so threads never change a result.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import chain, islice
from numbers import Integral
from typing import TypeVar

from riskcard.errors import RiskcardError
from riskcard.numerics.blas import one_blas_thread

Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_ROWS = 32_768

_allowed: ContextVar[int | None] = ContextVar("allowed", default=None)


def thread_count(n_jobs: int | None = None) -> int:
    """How many threads may run here. As in joblib, −1 is every core and −2 all but one."""
    if n_jobs is not None and not (isinstance(n_jobs, Integral) and n_jobs):
        raise RiskcardError(
            f"n_jobs, the number of jobs, must be 1 or more, or -1 for every core, not {n_jobs!r}."
        )
    limits = [limit for limit in (n_jobs, _allowed.get()) if limit is not None] or [-1]
    return int(min(limit if limit > 0 else max(_cores() + 1 + limit, 1) for limit in limits))


@cache
def _cores() -> int:
    from joblib import cpu_count  # slow to import, and scoring a small table never gets here

    return int(cpu_count())


@contextmanager
def thread_limit(n_jobs: int | None) -> Iterator[None]:
    """Within this, at most `n_jobs` threads run. It can lower an enclosing limit, but not raise it."""
    if n_jobs is None:
        yield
        return
    token = _allowed.set(thread_count(n_jobs))
    try:
        with one_blas_thread():
            yield
    finally:
        _allowed.reset(token)


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = None, *, ahead: int = 1
) -> Iterator[Result]:
    """Each item's result, in order. No more than `ahead` items wait for a thread, which bounds memory.

    Up to `n_jobs` items are at work at once, and they share the allowance of threads.
    """
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or (count := thread_count(n_jobs)) == 1:
        yield from map(work, chain(first, items))
        return
    pending: deque[Future[Result]] = deque()
    share = max(thread_count() // count, 1)
    with one_blas_thread(), ThreadPoolExecutor(count, initializer=_allowed.set, initargs=(share,)) as pool:
        try:
            for item in chain(first, items):
                pending.append(pool.submit(work, item))
                if len(pending) >= count + ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:  # after an error or an interruption, nothing more begins
            pool.shutdown(cancel_futures=True)


def in_blocks(
    work: Callable[[slice], Result], rows: int, size: int = BLOCK_ROWS, *, worth_threads: bool = True
) -> list[Result]:
    """The result for each block of `size` rows, in order."""
    blocks = [slice(start, start + size) for start in range(0, max(rows, 1), size)]
    if len(blocks) == 1 or not worth_threads:
        return list(map(work, blocks))
    return list(in_threads(work, blocks, ahead=len(blocks)))
