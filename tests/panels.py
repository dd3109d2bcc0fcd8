"""A simulated panel with known hazards, and the ways in which it may be exported."""

import numpy as np
import polars as pl

EXPORTS = {
    "left": {"target": "left"},
    "zero": {"target": "zero"},
    "status": {"target": "status", "event": "Gone"},
    "ended": {"target": "ended"},
}


def quarter(step):
    return f"{2020 + step // 4}-Q{step % 4 + 1}"


def simulated_panel(clients=120, hazard=0.08, vanishing=0.0, today=8, seed=0):
    """Quarter `today` has only begun. A later `today` continues the same history."""
    rng, rows = np.random.default_rng(seed), []
    for client in range(clients):
        strain, start = rng.normal(), rng.integers(-8, 7)
        own = 1 / (1 + (1 / hazard - 1) * np.exp(-0.8 * strain))
        start, noise, day = max(start, 0), rng.normal(size=40), rng.integers(1, 29)
        end, lost = start + rng.geometric(own) - 1, start + rng.geometric(max(vanishing, 1e-9)) - 1
        gone = end <= lost and end < today
        for step in range(start, min(end, lost, today) + 1):
            event = int(gone and step == end)
            rows.append(
                {
                    "client": f"C{client:04}",
                    "quarter": quarter(step),
                    "strain": round(strain, 3),
                    "noise": round(noise[step], 3),
                    "hazard": own,
                    "left": None if step == today else event,
                    "zero": event,
                    "status": "Gone" if gone else "Active",
                    "ended": f"{2020 + end // 4}-{end % 4 * 3 + 1 + client % 3:02}-{day:02}"
                    if gone
                    else None,
                }
            )
    return pl.DataFrame(rows, infer_schema_length=None)


def export(panel, name):
    return panel.select("client", "quarter", "strain", "noise", name)
