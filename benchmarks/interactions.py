"""Whether RiskModel finds planted products, and stays quiet when there are none. All data are simulated.

Run: python benchmarks/interactions.py
148 rows, 18 normal inputs with weights from N(0, 0.5²), and three products of weight 1.5 or none.
"""

import numpy as np

from riskcard import Logistic, RiskModel
from riskcard.numerics.arrays import sigmoid

SAMPLES, ROWS, NEW_ROWS, INPUTS = 300, 148, 2000, 18


def sample(seed, products):
    rng = np.random.default_rng([seed, products])
    X = rng.normal(size=(ROWS + NEW_ROWS, INPUTS))
    pairs = np.sort(rng.permutation(INPUTS)[: 2 * products].reshape(-1, 2))
    log_odds = X @ rng.normal(0, 0.5, INPUTS) + 1.5 * (X[:, pairs[:, 0]] * X[:, pairs[:, 1]]).sum(axis=1)
    return X, (rng.random(len(X)) < sigmoid(log_odds)).astype(int), {(f"x{a}", f"x{b}") for a, b in pairs}


def trial(seed, products):
    X, y, planted = sample(seed, products)
    plain, ours = (model.fit(X[:ROWS], y[:ROWS]) for model in (Logistic(), RiskModel()))
    errors = [1 - model.score(X[ROWS:], y[ROWS:]) for model in (plain, ours)]
    found = set(ours.interactions_)
    return *errors, len(found & planted), bool(found - planted)


def main():
    print("| Products | Error, logistic | Error, RiskModel | Reduction | Planted found | Any false one |")
    print("|---" * 6 + "|")
    for products in (3, 0):
        plain, ours, found, false = np.mean([trial(seed, products) for seed in range(SAMPLES)], axis=0)
        print(
            f"| {products} | {plain:.3f} | {ours:.3f} | {1 - ours / plain:.1%} | {found:.2f} | {false:.1%} |"
        )


if __name__ == "__main__":
    main()
