"""A client seen in several periods says less than as many separate clients would."""

import numpy as np

from riskcard.methods.risk.settings import Settings
from riskcard.numerics.arrays import Floats, Ints


def discounted_weights(
    clients: Ints, residuals: Floats, weights: Floats, settings: Settings, evenly: bool = False
) -> Floats:
    """(17): each weight over its client's design effect."""
    residuals = residuals * np.sqrt(weights)
    sizes = np.bincount(clients)
    pairs = float((sizes * (sizes - 1)).sum())
    within = (np.bincount(clients, residuals) ** 2).sum() - residuals @ residuals
    correlation = within / pairs / np.mean(residuals**2) - settings.correlation_errors * np.sqrt(2 / pairs)
    discounted = weights / (1 + (sizes[clients] - 1) * np.clip(correlation, 0.0, 1.0))
    # An event cuts a client's rows short, so a discount by their number would favour the events.
    return weights * (discounted.sum() / weights.sum()) if evenly else discounted
