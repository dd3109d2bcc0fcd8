"""Simulated follow-up, with each row's true risk. Hazards are proportional, so the odds are not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

HORIZON = 10.0


@dataclass
class Cohort:
    X: pd.DataFrame
    ended: np.ndarray
    time: np.ndarray
    risk: np.ndarray  # by the horizon
    event_time: np.ndarray

    @property
    def table(self):
        return self.X.assign(months=self.time, died=self.ended.astype(int))


def cohort(rows=148, seed=0, longest=23.0):
    """With the default `longest`, 60% are censored."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 6)).round(3), columns=list("abcdef"))
    X["ward"] = rng.choice(["east", "west", "north"], rows)
    hazard = np.exp(0.8 * X.a - 0.5 * X.b + 0.3 * X.c + 0.5 * (X.ward == "west")).to_numpy() / 2.85
    event_time = HORIZON * (rng.exponential(size=rows) / hazard) ** (1 / 1.3)
    censoring = rng.uniform(0, longest, rows)
    return Cohort(
        X, event_time <= censoring, np.minimum(event_time, censoring), 1 - np.exp(-hazard), event_time
    )


def kaplan_meier_estimator(ended, times):
    """scikit-survival's."""
    return pytest.importorskip("sksurv.nonparametric").kaplan_meier_estimator(ended, times)
