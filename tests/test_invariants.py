"""How a table is laid out or named never changes a risk, for any deterministic method."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from riskcard.core.registry import METHODS

DETERMINISTIC = [name for name in METHODS if name not in ("bagging", "forest")]
TRAINING = 130


def table(seed):
    rng = np.random.default_rng(seed)
    rows = TRAINING + 40
    X = pd.DataFrame(
        {
            "debt": rng.normal(size=rows),
            "spend": rng.lognormal(5, 1, rows),
            "calls": rng.poisson(2, rows).astype(float),
            "score": np.where(rng.random(rows) < 0.15, np.nan, rng.random(rows)),
            "region": rng.choice(["north", "south", "west", "east"], rows, p=[0.4, 0.3, 0.2, 0.1]),
            "plan": rng.choice(["basic", "plus"], rows),
        }
    )
    log_odds = X.debt - 0.4 * X.calls + (X.region == "south") + 2 * X.debt * (X.plan == "plus")
    return X, (rng.random(rows) < expit(log_odds)).to_numpy().astype(int), rng


def risks(method, X, y, rows=slice(TRAINING)):
    return METHODS[method].estimator()().fit(X.iloc[rows], y[rows]).predict_proba(X.iloc[TRAINING:])


CHANGES = {
    "column order": lambda X, rng: X[rng.permutation(X.columns)],
    "units": lambda X, rng: X.assign(debt=X.debt * 1e6, spend=X.spend / 977, calls=X.calls * 12),
    "column names": lambda X, rng: X.set_axis(list("zyxwvu"), axis=1),
    "level names": lambda X, rng: X.replace({"north": "z", "west": "a", "basic": "standard"}),
    "a constant and a copy": lambda X, rng: X.assign(year=2004, euros=X.spend * 0.92),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", DETERMINISTIC)
def test_layout_never_changes_a_risk(method, seed):
    X, y, rng = table(seed)
    expected = risks(method, X, y)
    # The support vector solver stops at a tolerance, which the order of its sums can move.
    tolerance = 2e-3 if method == "svm" else 1e-6
    found = {name: risks(method, change(X, rng), y) for name, change in CHANGES.items()}
    if method == "points":  # its cuts are round in the user's units, which only powers of ten keep them
        found["units"] = risks(
            method, X.assign(debt=X.debt * 1e6, spend=X.spend / 1000, calls=X.calls * 10), y
        )
    found["row order"] = risks(method, X, y, rng.permutation(TRAINING))
    assert [name for name in found if np.abs(found[name] - expected).max() > tolerance] == []
