"""The one set of fold rules, for validation and for tuning inside a fit."""

from typing import Any

import numpy as np

from riskcard.errors import RiskcardError
from riskcard.numerics.arrays import Flags, Floats, Ints


def generator(random_state: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise RiskcardError(
            f"random_state must be a whole number of at least 0, or None, not {random_state!r}."
        ) from None


def row_keys(values: Floats, is_text: Flags) -> Floats:
    """A number per row that depends on its cells, but not on row or column order, units or level names."""
    keys = np.zeros(len(values))
    for j in range(values.shape[1]):
        column = values[:, j]
        known = ~np.isnan(column)
        cells = column[known]
        # Two levels count by frequency even when ordered, since yes and no may be renamed to other words.
        two_values = len(cells) and ((cells == cells.min()) | (cells == cells.max())).all()
        if is_text[j] or two_values:
            codes = (cells > cells.min() if two_values else cells).astype(np.int64)
            cells = np.bincount(codes)[codes].astype(np.float64)
        if len(cells) and (spread := cells.std()) > 0:
            keys[known] += np.sin(1.0 + 7.0 * (cells - cells.mean()) / spread)
    return keys


def assign_folds(labels: Ints, clients: Ints, keys: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Each row's fold, from 0 to `count` − 1. A client's rows stay together and classes spread evenly.

    `clients` numbers the clients from 0. They are shuffled from the order of their `row_keys`, so the
    folds do not depend on how the table is sorted.
    """
    n_clients, n_classes = int(clients.max()) + 1, int(labels.max()) + 1
    holdings = np.bincount(clients * n_classes + labels, minlength=n_clients * n_classes)
    holdings = holdings.reshape(n_clients, n_classes)[:, np.argsort(-np.bincount(labels), kind="stable")]
    order = np.argsort(np.bincount(clients, keys).round(7), kind="stable")[rng.permutation(n_clients)]
    # Clients with the same mix of outcomes are dealt out in turn, those of the rarest class first.
    order = order[np.lexsort(-holdings[order].T)]
    fold_of = np.empty(n_clients, dtype=np.int64)
    fold_of[order] = np.arange(n_clients) % count
    return fold_of[clients]
