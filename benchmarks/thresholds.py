"""False pairs and the coverage of 90% risk intervals, where the truth is additive. All data are simulated.

Run: python benchmarks/thresholds.py
Half of the correlated normal inputs have weights from N(0, 0.5²). Three more have thresholds of 1.5 to 3
log-odds, or one has a cut-off of 7, or they have nothing.
"""

import numpy as np
from protocol import skill

from riskcard import RiskModel
from riskcard.numerics.arrays import sigmoid

SAMPLES, NEW_ROWS = 100, 1000
TRUTHS = ("lines", "three thresholds", "one sharp cut-off")


def trial(seed, truth, rows):
    rng = np.random.default_rng([seed, TRUTHS.index(truth), rows])
    inputs = rng.choice([6, 10, 18])
    X = 0.85 * rng.normal(size=(rows + NEW_ROWS, inputs)) + 0.5 * rng.normal(size=(rows + NEW_ROWS, 1))
    log_odds = X[:, 3:] @ (rng.normal(0, 0.5, inputs - 3) * (rng.random(inputs - 3) < 0.5))
    if truth == "three thresholds":
        above = X[:, :3] > rng.uniform(-1, 1, 3)
        log_odds += (above - above.mean(axis=0)) @ (rng.uniform(1.5, 3, 3) * rng.choice([-1, 1], 3))
    elif truth == "one sharp cut-off":
        log_odds += 7 * (X[:, 0] > rng.uniform(0.5, 1.4)) - 3.5
    y = (rng.random(len(X)) < (risks := sigmoid(log_odds))).astype(int)
    model = RiskModel().fit(X[:rows], y[:rows])
    low, high = model.predict_interval(X[rows:]).T
    held = np.mean((low <= risks[rows:]) & (risks[rows:] <= high))
    return skill(y[rows:], model.predict_proba(X[rows:])[:, 1]), bool(model.interactions_), held


def main():
    print("| Truth | Rows | Skill | Any pair | Interval holds the risk |\n|---|---|---|---|---|")
    for truth in TRUTHS:
        for rows in (148, 592):
            found, paired, held = np.mean([trial(seed, truth, rows) for seed in range(SAMPLES)], axis=0)
            print(f"| {truth.capitalize()} | {rows} | {found:.3f} | {paired:.0%} | {held:.0%} |", flush=True)


if __name__ == "__main__":
    main()
