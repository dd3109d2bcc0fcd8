"""Two routines of SciPy's BLAS and LAPACK that Numba does not offer, for kernels to call.

Each is defined in NumPy, which is what runs outside a kernel. A C-ordered matrix is its own transpose to
Fortran, so its lower triangle is the upper one there.
"""

from typing import Any

import numpy as np
from llvmlite.binding import add_symbol  # type: ignore[import-untyped]
from numba import types
from numba.extending import get_cython_function_address, overload

from riskcard.numerics.arrays import Floats

_UPPER, _AS_IT_IS = ord("U"), ord("N")


def _linked(library: str, name: str, pointers: int) -> Any:
    """By name, since a kernel that holds an address cannot be cached."""
    add_symbol(f"riskcard_{name}", get_cython_function_address(f"scipy.linalg.cython_{library}", name))
    return types.ExternalFunction(f"riskcard_{name}", types.void(*[types.voidptr] * pointers))


_SYRK = {types.float32: _linked("blas", "ssyrk", 10), types.float64: _linked("blas", "dsyrk", 10)}
_POTRF = _linked("lapack", "dpotrf", 5)


def add_square(rows: Floats, sign: float, total: Floats) -> None:
    """Add sign × rowsᵀ rows to the lower triangle of `total`. Both are C-ordered and of one precision."""
    total += np.tril(sign * rows.T @ rows)


def factorise(matrix: Floats) -> bool:
    """Turn a C-ordered lower triangle into its Cholesky factor. False, and rubbish, if there is none."""
    try:
        matrix[:] = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return False
    return True


@overload(add_square)
def _add_square(rows, sign, total):  # type: ignore[no-untyped-def]
    syrk = _SYRK[rows.dtype]

    def compiled(rows, sign, total):  # type: ignore[no-untyped-def]
        whole, real = np.empty(4, np.int32), np.empty(2, rows.dtype)
        whole[0], whole[1], whole[2], whole[3] = _UPPER, _AS_IT_IS, len(total), len(rows)
        real[0], real[1] = sign, 1.0
        upper, plainly, size, count = whole.ctypes, whole[1:].ctypes, whole[2:].ctypes, whole[3:].ctypes
        syrk(upper, plainly, size, count, real.ctypes, rows.ctypes, size, real[1:].ctypes, total.ctypes, size)

    return compiled


@overload(factorise)
def _factorise(matrix):  # type: ignore[no-untyped-def]
    def compiled(matrix):  # type: ignore[no-untyped-def]
        whole = np.empty(3, np.int32)
        whole[0], whole[1] = _UPPER, len(matrix)
        _POTRF(whole.ctypes, whole[1:].ctypes, matrix.ctypes, whole[1:].ctypes, whole[2:].ctypes)
        return whole[2] == 0

    return compiled
