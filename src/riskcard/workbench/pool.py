"""Processes that stay ready to fit folds.

A small table's fit is mostly Python, so threads cannot share out its folds, and a process takes longer to
start than they all take to fit. A workbench lasts long enough to start some and keep them.
"""

import gc
import os
import signal
import time
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from dataclasses import replace
from threading import Thread
from typing import Any, TypeVar

from joblib import ParallelBackendBase, parallel_config
from joblib.externals.loky import ProcessPoolExecutor

from riskcard.errors import RiskcardError
from riskcard.evaluation.workers import Workers
from riskcard.numerics.threads import thread_count
from riskcard.portfolio.portfolio import Portfolio
from riskcard.schema.spec import Spec
from riskcard.workflows.estimators import plan_of, spec_estimator

Result = TypeVar("Result")

MOST_PROCESSES = 3  # each holds its own copy of the libraries
_MOST_CELLS = 20_000  # past this a fold is slow to give way, and has threads of its own
_BATCH = 3  # folds that travel together
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


class Pool:
    """Work runs where it is called until the processes are ready, and again if they are lost."""

    def __init__(self, size: int | None = None) -> None:
        self.size = min(thread_count(), MOST_PROCESSES) if size is None else size
        self._executor: Any = None
        self._ready: Future[int] | None = None

    @property
    def is_ready(self) -> bool:
        return self._ready is not None and self._ready.done() and self._ready.exception() is None

    def warm(self, portfolio: Portfolio) -> None:
        """Call it after a fit to the portfolio, so that the processes find its kernels compiled."""
        if self._executor is None and self.size > 1 and _suits(portfolio):
            warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning)  # those that gave way
            start = {"initializer": _start, "initargs": (os.getpid(), portfolio), "env": _ONE_THREAD}
            self._executor = ProcessPoolExecutor(self.size, **start)
            self._ready = self._executor.submit(os.getpid)

    def run(self, portfolio: Portfolio, work: Callable[[], Result]) -> Result:
        """`work`, with its folds shared out. The result is the same."""
        if self.is_ready and _suits(portfolio):
            try:
                with parallel_config(_Backend(self._executor), n_jobs=self.size):
                    return work()
            except BrokenExecutor:
                self._ready = None
        return work()

    def close(self) -> None:
        self.size, self._ready = 0, None
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)


def _suits(portfolio: Portfolio) -> bool:
    rows, columns = portfolio.inputs.shape
    return portfolio.spec.method == Spec().method and rows * columns <= _MOST_CELLS


def _start(parent: int, portfolio: Portfolio) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    if os.name == "posix":
        Thread(target=end_with_parent, daemon=True).start()
    # A short validation loads all that a fold needs, and no search for garbage need look at that again.
    with suppress(RiskcardError):
        replace(plan_of(portfolio, Workers()), scheme="repeated", folds=2, repeats=1).validate(
            spec_estimator(portfolio.spec)
        )
    gc.freeze()


class _Backend(ParallelBackendBase):
    """joblib's own would kill the processes whenever work gave way."""

    supports_retrieve_callback = True

    def __init__(self, executor: Any) -> None:
        super().__init__()
        self._executor, self._futures = executor, list[Future[Any]]()

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def compute_batch_size(self) -> int:
        return _BATCH

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future[Any]:
        try:
            future = self._executor.submit(func)
        except (BrokenExecutor, RuntimeError) as error:  # raised in a callback, it would reach nobody
            (future := Future[Any]()).set_exception(BrokenExecutor(error))
        self._futures.append(future)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        return out.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        for future in self._futures:
            future.cancel()
