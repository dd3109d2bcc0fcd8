"""Work on a large table in blocks of rows. The blocks are fixed, so threads never change a result."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from joblib import effective_n_jobs

from riskcard.arrays import Floats, plain
from riskcard.errors import RiskcardError
from riskcard.kernels.expand import expand_rows
from riskcard.models.blas import one_blas_thread
from riskcard.schema.design import Design

Result = TypeVar("Result")

BLOCK_ROWS = 32_768


def in_blocks(
    work: Callable[[slice], Result], rows: int, n_jobs: int | None, size: int = BLOCK_ROWS
) -> list[Result]:
    """Each block's result, in order. With `n_jobs` None there is a thread for each core, as in BLAS."""
    if n_jobs is not None and not (isinstance(n_jobs, int | np.integer) and n_jobs):
        raise RiskcardError(f"n_jobs must be 1 or more, or -1 for every core, not {n_jobs!r}.")
    blocks = [slice(start, start + size) for start in range(0, max(rows, 1), size)]
    if len(blocks) == 1 or n_jobs == 1:
        return list(map(work, blocks))
    with one_blas_thread(), ThreadPoolExecutor(effective_n_jobs(n_jobs or -1)) as pool:
        return list(pool.map(work, blocks))


def expand(recipe: Design, matrix: Floats, *, intercept: bool = False, n_jobs: int | None = 1) -> Floats:
    """The recipe's columns, after a column of ones if `intercept`."""
    matrix, out = plain(matrix), np.empty((len(matrix), intercept + len(recipe.source)))
    steps = (recipe.source, recipe.role, recipe.centre, 1 / recipe.scale, recipe.fill)
    in_blocks(lambda rows: expand_rows(matrix[rows], *steps, out[rows]), len(matrix), n_jobs)
    return out
