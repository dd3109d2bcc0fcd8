"""Several classes by one-versus-one: a model for each pair, and one set of probabilities from them all."""

from itertools import combinations

import numpy as np

from riskcard.numerics.arrays import Floats, sigmoid

_SUREST = 20.0  # log-odds; keeps the equations below solvable


def class_pairs(n_classes: int) -> list[tuple[int, int]]:
    return list(combinations(range(n_classes), 2))


def couple(log_odds: Floats, n_classes: int) -> Floats:
    """The class probabilities that best agree with each pair's log-odds for its second class.

    With r[i, j] the chance of i against j, they minimise Σ (r[j, i] p[i] − r[i, j] p[j])² and sum to 1.
    """
    wins = sigmoid(log_odds.clip(-_SUREST, _SUREST))
    equations = np.ones((len(wins), n_classes, n_classes))
    for (i, j), second in zip(class_pairs(n_classes), wins.T, strict=True):
        equations[:, i, i] += second**2
        equations[:, j, j] += (1 - second) ** 2
        equations[:, i, j] -= second * (1 - second)
        equations[:, j, i] = equations[:, i, j]
    shares = np.linalg.solve(equations, np.ones(n_classes)).clip(min=0.0)
    return shares / shares.sum(axis=1, keepdims=True)
