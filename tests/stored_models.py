"""Writes a folder of fixtures that every later version must open: python tests/stored_models.py FOLDER."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from riskcard import simulate
from riskcard.cli.main import main
from riskcard.core.registry import METHODS

SPEC = """\
# Every section of a spec, for the simulated clients in clients.csv.
target = "terminated"
event = "yes"
id = "client"
period = "quarter"
value = "annual_revenue"
weight = "cases"
ignore = ["cash_flow_growth"]
actionable = ["overall_satisfaction"]
base_rate = 0.3

[costs]
missed = 3
false_alarm = 1

[bands]
names = ["Safe", "Watch", "Act"]
cuts = [0.1, 0.25]

[file]
decimal = "."

[validation]
folds = 3
repeats = 1

[types]
sector = "category"
prior_rescoping = ["no", "yes"]

[factors.finance]
label = "Financial health"
inputs = ["revenue_growth", "debt_to_equity"]
levels = ["Strong", "Average", "Under stress"]

[directions]
overall_satisfaction = "-"

[[knowledge]]
factor = "finance"
riskier = "Elm Foods"
safer = "Aspen Media"

[[knowledge]]
factor = "finance"
client = "Larch Media"
level = "Strong"
period = "Q1 2004"

[[knowledge]]
factor = "finance"
client = "Rowan Foods"
value = 0.2
"""
INPUTS = ["revenue_growth", "debt_to_equity", "overall_satisfaction", "cash_flow_growth", "prior_rescoping"]
FEW_TREES = ("bagging", "forest", "adaboost")
# Specs for what a model file holds beyond its method: keys for the top of SPEC, and tables for its end.
CASES = {
    "follow-up": ('time = "months"\nhorizon = 12\n', "[settings]\ninteractions = false\n"),
    "panel": (
        'horizon = 2\nhistory = ["revenue_growth"]\n',
        '[derived]\ngeared = "revenue_growth * debt_to_equity"\n[codes]\noverall_satisfaction = [-9]\n',
    ),
    "bedside": ('method = "points"\n', "[points]\nrules = 4\n[bins]\noverall_satisfaction = [5, 7]\n"),
    "experts": (
        'capacity = 5\nnoun = "account"\nprotected = ["region"]\n',
        """[factors.sponsor]
inputs = []
[[knowledge]]
expert = "north team"
factor = "sponsor"
client = "Larch Media"
level = "High"
[[overrides]]
client = "Rowan Foods"
band = "Act"
reason = "Their sponsor has left"
[settings]
interactions = false
""",
    ),
}


def clients():
    table = simulate().table.select("client", "quarter", "annual_revenue", *INPUTS, "terminated")
    row = pl.int_range(pl.len())
    return table.with_columns(
        overall_satisfaction=pl.when(row % 11 > 0).then("overall_satisfaction"),
        sector=pl.col("client").str.split(" ").list.last(),
        cases=1 + row % 2,
        months=1 + row * 7 % 24,
        region=pl.when(row % 3 == 0).then(pl.lit("north")).otherwise(pl.lit("south")),
    )


def write(folder):
    folder.mkdir(parents=True)
    clients().write_csv(folder / "clients.csv")
    (folder / "spec.toml").write_text(SPEC)
    expected = {}
    cases = {m: (f'method = "{m}"\n', "[settings]\nn_estimators = 4\n" * (m in FEW_TREES)) for m in METHODS}
    for method, (top, end) in (cases | CASES).items():
        with TemporaryDirectory() as scratch:
            spec = Path(folder if method in CASES else scratch, f"{method}.toml")
            spec.write_text(top + SPEC + end)
            if main(["fit", str(folder / "clients.csv"), "--spec", str(spec), "--out", scratch]):
                raise SystemExit(f"{method} did not fit")
            (folder / f"{method}.json").write_bytes(Path(scratch, "model.json").read_bytes())
            scores = pl.read_csv(Path(scratch, "scores.csv"))[-24:]
            expected[method] = scores.select("risk", "risk_low", "band").to_dict(as_series=False)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
