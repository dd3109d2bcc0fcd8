"""The one way this package compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

from riskcard.numerics.kernel_cache import cache_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise. NaN and infinity keep their meaning: NaN is a blank.
_REORDER_SUMS = {"reassoc", "contract", "nsz"}


def _compile(function: Function, **given: Any) -> Function:
    # Threads, not `parallel=True`, spread the work: that option aborts in a forked process.
    # `fastmath` is always stated, since a function otherwise inherits it from whichever caller comes first.
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": False, **given}
    # No kernel is passed as a C function, and that wrapper takes time to compile.
    options["no_cfunc_wrapper"] = True
    compiled = numba.njit(**options)(function)
    if is_jitted(compiled):  # it is not under NUMBA_DISABLE_JIT
        cache_on_disk(compiled)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile on first use, keeping arithmetic in the order written."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """Compile on first use, letting sums vectorise."""
    # Callers get their own copy. A shared one would be whichever the process loaded first, and a first run
    # would then differ from later ones in the last digit.
    return _compile(function, fastmath=_REORDER_SUMS, forceinline=True)


def borrowing_kernel(function: Function) -> Function:
    """For loops that allocate nothing: arrays are borrowed, with no reference counting."""
    return _compile(function, _nrt=False)
