"""Small studies for the report's tests, read from files as a user's would be."""

import numpy as np
import polars as pl

from riskcard import simulate
from riskcard.portfolio.training import read_portfolio
from riskcard.schema.spec import Spec, ValidationOptions
from riskcard.schema.spec_file import parse_spec
from riskcard.workflows.study import run_study

QUICK = ValidationOptions(folds=3, repeats=2)


def portfolio_of(folder, table, spec=None, **settings):
    table.write_csv(path := folder / "clients.csv")
    spec = spec or Spec(**{"target": "left"} | settings)
    return read_portfolio(path, spec.model_copy(update={"validation": QUICK}))


def study_of(folder, table, spec=None, **settings):
    return run_study(portfolio_of(folder, table, spec, **settings))


def demo_study(folder):
    simulation = simulate()
    return study_of(folder, simulation.table, parse_spec(simulation.spec_text))


def small_table(rows=120, current=0):
    """Debt and the region raise the risk of leaving. The last `current` rows have no outcome."""
    rng = np.random.default_rng(0)
    debt, south = rng.normal(size=rows).round(2), rng.random(rows) < 0.4
    left = 1.5 * debt + 2 * south + rng.logistic(size=rows) > 0.8
    return pl.DataFrame(
        {
            "debt": debt,
            "visits": pl.Series(rng.integers(6, size=rows)).scatter([3, 9, rows - 1], None),
            "region": np.where(south, "south", "north"),
            "left": [*np.where(left, "yes", "no")[: rows - current].tolist(), *[None] * current],
        }
    )
