"""Putting period labels in time order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riskcard.arrays import Floats


def period_order(labels: Sequence[Any]) -> Floats:
    """A number per label that grows with time, and is equal for two spellings of one period."""
    return np.unique(np.asarray(labels), return_inverse=True)[1].astype(np.float64)
