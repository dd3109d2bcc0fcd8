"""Class priors, weights as counts of rows, and Bayes' rule."""

from typing import Any

import numpy as np

from riskcard.core.fitted import require
from riskcard.core.training import Training
from riskcard.errors import RiskcardError
from riskcard.numerics.arrays import Floats


def class_priors(priors: Any, base_rate: float | None, data: Training) -> Floats:
    """The given priors, or each class's share of the training weight."""
    if priors is None:
        return np.bincount(data.labels, data.weights) / data.weights.sum()
    if base_rate is not None:
        raise RiskcardError("priors and base_rate say the same thing. Give only one.")
    try:
        shares = np.array(priors, dtype=np.float64)
    except (TypeError, ValueError):
        shares = np.empty(0)
    if not _are_priors(shares, data.n_classes):
        raise RiskcardError(
            f"priors must be {data.n_classes} numbers above 0 that sum to 1, in the order of the classes."
        )
    return shares


def _are_priors(shares: Floats, n_classes: int) -> bool:
    return bool(shares.shape == (n_classes,) and (shares > 0).all() and abs(shares.sum() - 1) < 1e-3)


def check_priors(priors: Floats, n_classes: int) -> None:
    require(_are_priors(priors, n_classes), "every class needs a prior, and they must sum to 1")


def row_counts(weights: Floats) -> Floats:
    """Weights as numbers of rows, for n − 1 and bandwidths. They are scaled up to average at least 1."""
    return weights / min(weights.mean(), 1.0)


def posteriors(log_densities: Floats, priors: Floats) -> Floats:
    """From a row per class to a column per class. Overwrites `log_densities`."""
    joint = np.fmax(log_densities, -1e300, out=log_densities)
    joint -= joint.max(axis=0)
    np.exp(joint, out=joint)
    joint *= priors[:, None]
    joint /= joint.sum(axis=0)
    return joint.T
