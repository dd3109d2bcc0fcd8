"""How skill at 148 rows responds to each constant of RiskModel's prior, on tables outside the protocol.

Run: python benchmarks/tune_prior.py
A constant is well chosen when neither a smaller nor a larger value gains more than about 0.0003.
"""

from dataclasses import replace

import numpy as np
from protocol import DRAWS, load_measurements, load_tables, skill

from riskcard import RiskModel
from riskcard.methods.risk.settings import Settings
from riskcard.schema.frame import as_frame

STEPS = {
    "centre": 0.5,
    "centre_per_log_inputs": 0.3,
    "centre_sd": 0.4,
    "between_inputs": 0.5,
    "few_values": 0.7,
    "category": 0.7,
    "blank": 1.0,
    "correlated": 0.6,
    "curve": 0.7,
    "curve_per_line": 0.4,
    "curve_sd": 0.4,
    "curve_shared_sd": 0.5,
    "axes": 1.0,
    "tails": 1.0,
    "step_variance": 1.5,
    "step_evidence": 0.4,
    "step_log_odds": 0.8,
    "pair_centre": 0.5,
    "pair_sd": 0.4,
    "side_curves": 0.3,
    "side_fitted_share": 0.2,
    "few_cases": 8.0,
}


def mean_skill(settings, samples):
    model = type("Trial", (RiskModel,), {"_settings": settings})()
    return np.mean([skill(z, model.fit(X, y).predict_proba(new)[:, 1]) for X, y, new, z in samples])


def main():
    samples = []
    for table in [*load_tables("other_tables.json"), *load_measurements()]:
        frame = as_frame(table.X)
        for train, test in map(table.split, DRAWS):
            samples.append((frame.take(train), table.y[train], frame.take(test), table.y[test]))
    settings = Settings()
    base = mean_skill(settings, samples)
    print(f"Skill {base:.4f}\n\n| Constant | Value | Step | Smaller | Larger |\n|---|---|---|---|---|")
    for name, step in STEPS.items():
        value = getattr(settings, name)
        gains = [
            mean_skill(replace(settings, **{name: value + move}), samples) - base for move in (-step, step)
        ]
        print(f"| {name} | {value} | {step} | {gains[0]:+.4f} | {gains[1]:+.4f} |", flush=True)


if __name__ == "__main__":
    main()
