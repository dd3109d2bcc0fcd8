"""How often `fit` advises history on simulated panels: where it is useless, and where it helps.

python benchmarks/history.py [PANELS]
"""

import sys

import numpy as np
import polars as pl

import riskcard
from riskcard.workflows.panel_simulation import simulate_panel

# By title: the simulator's arguments, further columns of noise, and the options of the fit.
CASES = {
    "Useless, 60 accounts": ({"trend": 0, "accounts": 60}, 0, {}),
    "Useless, 200 accounts": ({"trend": 0, "accounts": 200}, 0, {}),
    "Useless, 15 more inputs": ({"trend": 0, "accounts": 120}, 15, {}),
    "Useless, horizon 3": ({"trend": 0, "accounts": 120}, 0, {"horizon": 3}),
    "Half the demo's trend": ({"trend": 0.5, "accounts": 200}, 0, {}),
    "The demo's trend": ({"trend": 1, "accounts": 200}, 0, {}),
}


def advised(seed: int, panel: dict, noise: int, options: dict) -> bool:
    table = simulate_panel(seed, **panel)[0]
    columns = np.random.default_rng(seed).normal(size=(noise, len(table)))
    table = table.with_columns(pl.Series(f"noise {k}", values) for k, values in enumerate(columns))
    # With the ratio declared, a row's own inputs hold all that its risk depends on, but for the trend.
    derived = {"seats_used": "active_users / seats"}
    study = riskcard.fit(table, "churn_date", derived=derived, scheme="repeated", repeats=1, **options)
    return any(note.code == "history" for note in study.notes)


if __name__ == "__main__":
    panels = int(sys.argv[1]) if sys.argv[1:] else 100
    for title, case in CASES.items():
        print(f"{title}: {sum(advised(seed, *case) for seed in range(panels))} of {panels}", flush=True)
