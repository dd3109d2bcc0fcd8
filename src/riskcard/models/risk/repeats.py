"""A client seen in several periods says less than as many separate clients would."""

import numpy as np

from riskcard.arrays import Floats, Ints


def discounted_weights(clients: Ints, events: Floats, risks: Floats, weights: Floats) -> Floats:
    """Divide each weight by the design effect 1 + (rows of the client − 1) × ρ.

    ρ is the correlation between one client's surprises, less one standard error so that chance is ignored.
    """
    surprises = (events - risks) * np.sqrt(weights)
    sizes = np.bincount(clients)
    pairs = float((sizes * (sizes - 1)).sum())
    shared = (np.bincount(clients, surprises) ** 2).sum() - surprises @ surprises
    correlation = shared / pairs / np.mean(surprises**2) - np.sqrt(2 / pairs)
    return weights / (1 + (sizes[clients] - 1) * np.clip(correlation, 0.0, 1.0))
