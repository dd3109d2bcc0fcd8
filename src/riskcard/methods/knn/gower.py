"""Gower's distance between rows of numbers, text and blanks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from riskcard.errors import RiskcardError
from riskcard.methods.knn.distances import gower_row
from riskcard.numerics.arrays import Floats, plain
from riskcard.schema.columns import Column, Schema
from riskcard.schema.frame import UNSEEN, Frame, as_frame


def gower_scales(schema: Schema) -> Floats:
    """What a difference is multiplied by before it is capped at 1; 0 for a column with one value."""
    ranges = np.array([column.high - column.low for column in schema.columns], dtype=np.float64)
    return 1 / np.where(ranges == 0, np.inf, np.where(schema.is_category, 1.0, ranges))


def gower_distances(
    X: Any, Y: Any = None, *, weights: Mapping[str, float] | None = None, asymmetric: Sequence[str] = ()
) -> Floats:
    """Measure Gower's distance between rows of numbers, text and blanks.

    Each column adds the difference over its range, at most 1, or 0 or 1 for text with no order. The distance
    is the weighted mean over the columns that vary in Y and are blank in neither row, or NaN with none.

    Parameters
    ----------
    X : data frame or array
    Y : data frame or array, optional
        The rows to measure against, which give the ranges. Defaults to X.
    weights : dict, optional
        By column. Those not named weigh 1.
    asymmetric : list of str, optional
        Columns of 0 and 1, or no and yes, that are also skipped where both rows have 0 or no.

    Returns
    -------
    array
        A row for each row of X, and a column for each row of Y.

    Examples
    --------
    >>> import riskcard
    >>> X = {"age": [20, 30, 40], "plan": ["basic", "basic", "plus"]}
    >>> riskcard.gower_distances(X)[0].round(2).tolist()
    [0.0, 0.25, 1.0]
    """
    reference = as_frame(X if Y is None else Y)
    schema = _every_varying_column(reference)
    shares, rare = np.ones(len(schema.columns)), np.zeros(len(schema.columns), np.bool_)
    for name, weight in (weights or {}).items():
        if not 0 <= weight < np.inf:
            raise RiskcardError(f"The weight of {name!r} must be 0 or more, not {weight!r}.")
        if (j := schema.position(name)) is not None:
            shares[j] = weight
    for name in asymmetric:
        if (j := schema.position(name)) is not None:
            rare[j] = True
    columns, scales = plain(schema.encode(reference).T), gower_scales(schema)
    rows = schema.encode(as_frame(X))
    # A new level differs wholly from every known one, in an ordered column too.
    rows = np.where((rows == UNSEEN) & (schema.level_counts > 0), -np.inf, rows)
    distances = np.empty((len(rows), len(reference)))
    for i, row in enumerate(plain(rows)):
        distances[i] = gower_row(row, columns, scales, shares, rare)
    return distances


def _every_varying_column(frame: Frame) -> Schema:
    """Unlike a model's schema, it keeps copies and text that looks like an id."""
    columns = []
    for name, cells, levels, ordered in zip(
        frame.names, frame.values.T, frame.levels, frame.ordered, strict=True
    ):
        if len(known := np.unique(cells[~np.isnan(cells)])) < 2:
            continue
        if levels is None:
            columns.append(Column(name, "number", (), known[0], known[-1], 0.0, 0.0, known[0], 0.0))
        else:
            kept = levels[int(known[0]) : int(known[-1]) + 1]
            kind: Any = "ordered" if ordered else "category"
            columns.append(Column(name, kind, kept, 0.0, len(kept) - 1.0, 0.0, 0.0, 0.0, 0.0))
    return Schema(tuple(columns), frame.names, frame.named)
