"""Whole commands on simulated portfolios, start-up included; see docs/speed.md.

Run: python benchmarks/speed_commands.py [start] [large] [score] [sizes] [features] [real]
`real` needs the public tables of protocol.py.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import polars as pl
import tomlkit
from peers import prepared
from protocol import DATA
from sklearn.linear_model import LogisticRegression
from timing import seconds, stopwatch, times

from riskcard import fit, simulate
from riskcard.workflows.panel_simulation import simulate_panel

SIZES = (148, 10_000, 100_000)
FEATURES = {
    "Nothing": {},
    "Follow-up time": {"time": "months", "horizon": 12},
    "Points": {"method": "points"},
    "Five rules": {"method": "points", "points": {"rules": 5}},
    "A protected column": {"protected": ["prior_rescoping"]},
    "A panel with history": {},
}
REAL = {
    "polish_bankruptcy.csv": "bankrupt",
    "iranian_churn.csv": "Churn",
    "sharp/spambase.csv.gz": "outcome",
    "sharp/california_housing.csv.gz": "outcome",
}
ONCE = {"warm": False, "budget": 0.1}
# Scores with pandas and a pipeline, and writes as many columns of numbers and of words as riskcard does.
PANDAS_SCORE = """
import joblib, numpy as np, pandas as pd
model, inputs, numbers, words = joblib.load("pipeline.joblib")
clients = pd.read_csv("large.csv")
out = clients[["client", "quarter"]].assign(risk=model.predict_proba(clients[inputs])[:, 1])
bands = pd.cut(out.risk, [0, 0.3, 0.6, 1], labels=["Low", "Medium", "High"], include_lowest=True)
out = out.assign(**{f"n{k}": out.risk * (k + 2) for k in range(numbers)})
out.assign(**{f"w{k}": bands for k in range(words)}).to_csv("theirs.csv", index=False)
"""


def run(*words, warm=True, budget=3.0, status=0, **environment):
    def once():
        command = [sys.executable, *words]
        done = subprocess.run(command, capture_output=True, input=b"q\n", env=os.environ | environment)
        if done.returncode != status:
            raise AssertionError(done.stderr.decode())

    return stopwatch(once, warm, budget)[0]


def riskcard(line, **options):
    return run("-m", "riskcard", *line.split(), **options)


def in_units(rows):
    """Each row is a name, a command's words, and how to run it."""
    unit = run("-c", "import sklearn.linear_model, pandas")
    print(f"\nImporting sklearn.linear_model and pandas takes {seconds(unit)}.\n")
    print("| Command | Time | In imports |\n|---|---|---|")
    for name, line, options in rows:
        elapsed = riskcard(line, **options)
        print(f"| {name} | {seconds(elapsed)} | {elapsed / unit:.2f} |", flush=True)


def write_portfolio(name, rows, extra=0):
    portfolio = simulate(2, clients=round(rows * 84 / 148), rows=rows)
    noise = np.random.default_rng(0).normal(size=(extra, len(portfolio.table))).round(3)
    table = portfolio.table.with_columns(pl.Series(f"other_{j}", x) for j, x in enumerate(noise))
    table.write_csv(f"{name}.csv")
    Path(f"{name}.toml").write_text(portfolio.spec_text)
    return table.drop_nulls("terminated").select(*portfolio.inputs, "terminated")


def start():
    write_portfolio("wide", 148, 2_582)
    in_units(
        [
            ("`--help`", "--help", {}),
            ("`score` on the demo", "score demo/model.json demo/simulated.csv", {}),
            ("`fit` on the demo", "fit demo/simulated.csv --spec demo/spec.toml --out o", {"budget": 12.0}),
            ("Refusing 2,600 inputs", "fit wide.csv --spec wide.toml --out o", {"status": 2}),
            ("The very first `demo`", "demo --out first", ONCE | {"NUMBA_CACHE_DIR": "empty"}),
        ]
    )


def large():
    """Plain tables: 18 inputs and an outcome in every row."""
    for rows in (148, 10_000, 100_000):
        write_portfolio("t", rows).write_csv(f"plain{rows}.csv")
    riskcard("compare plain148.csv --target terminated", **ONCE)  # compiles every method
    in_units(
        [
            ("`fit`, 100,000 × 18", "fit plain100000.csv --target terminated --out o", {"budget": 0.1}),
            ("`compare`, 10,000 × 18", "compare plain10000.csv --target terminated", ONCE),
        ]
    )


def with_feature(feature, rows):
    """A table of about so many past rows, and the spec that asks for the feature."""
    if feature == "A panel with history":
        table = simulate_panel(accounts=max(round(rows / 5.3), 40))[0]
        derived = {"used": "active_users / seats"}
        return table, {
            "target": "churn_date",
            "history": ["active_users"],
            "derived": derived,
            "owner": "manager",
        }
    table, spec = write_portfolio("t", rows), {"target": "terminated", "event": "yes", **FEATURES[feature]}
    if "time" in spec:
        table = table.with_columns(months=np.random.default_rng(0).uniform(0, 36, rows).round(1))
    return table, spec


def features():
    """`fit` with each feature: the call in Python, which writes nothing, and then the whole command."""
    print("\n| `fit` with | " + " | ".join(f"{rows:,} rows" for rows in SIZES) + " |\n" + "|---" * 4 + "|")
    for feature in FEATURES:
        cells = [both_ways(*with_feature(feature, rows), warm=rows == SIZES[0]) for rows in SIZES]
        print(f"| {feature} | " + " | ".join(cells) + " |", flush=True)


def both_ways(table, spec, warm):
    table.write_csv("t.csv")
    Path("t.toml").write_text(tomlkit.dumps(spec))
    call = stopwatch(lambda: fit("t.csv", spec="t.toml"), warm, budget=0.1)[0]
    return f"{seconds(call)} / {seconds(riskcard('fit t.csv --spec t.toml --out o', **ONCE))}"


def real():
    """Likewise, on whole public tables."""
    print("\n| Table | Rows × columns | Default | Points |\n" + "|---" * 4 + "|")
    for name, target in REAL.items():
        table = pl.read_csv(DATA / name, infer_schema=False)
        specs = [{"target": target, "method": method} for method in ("risk", "points")]
        cells = " | ".join(both_ways(table, spec, warm=True) for spec in specs)
        print(
            f"| {Path(name).name.partition('.')[0]} | {table.height:,} × {table.width} | {cells} |",
            flush=True,
        )


def score():
    demo = simulate()
    simulate(1, clients=500_000, rows=500_000).table.write_csv("large.csv")
    ours = riskcard("score demo/model.json large.csv --out ours.csv", warm=False)
    past = demo.table[:148].to_pandas()
    X = past[demo.inputs].astype({"prior_rescoping": object})
    pipeline = prepared(X, LogisticRegression()).fit(X, past.terminated)
    kinds = pl.read_csv("ours.csv", n_rows=1000).dtypes
    numbers = kinds.count(pl.Float64)
    joblib.dump((pipeline, demo.inputs, numbers - 1, len(kinds) - numbers - 2), "pipeline.joblib")
    theirs = run("-c", PANDAS_SCORE, warm=False)
    mine, other = (pd.read_csv(name, usecols=["client", "risk"]) for name in ("ours.csv", "theirs.csv"))
    if not mine.client.equals(other.client):
        raise AssertionError("the two outputs hold different rows")
    print(
        f"\nScoring 1,000,000 rows into {len(kinds)} columns: {seconds(ours)} against {seconds(theirs)}, "
        f"{times(theirs / ours)}. Their risks correlate {np.corrcoef(mine.risk, other.risk)[0, 1]:.2f}."
    )


def sizes():
    commands = {
        "init": "init t.csv --target terminated",
        "fit": "fit t.csv --spec t.toml --out t",
        "score": "score t/model.json t.csv --out s.csv",
        "review": "review t/model.json t.csv --out r",
        "ask": "ask t.csv --spec t.toml",
        "export": "export t/model.json --to xlsx --out t.xlsx",
    }
    print("\n| Past rows × inputs | " + " | ".join(f"`{name}`" for name in commands) + " |")
    print("|---" * (1 + len(commands)) + "|")
    for rows, extra in ((148, 0), (10_000, 0), (100_000, 0), (148, 182)):
        write_portfolio("t", rows, extra)
        cells = [seconds(riskcard(line, warm=rows + extra == 148, budget=0.1)) for line in commands.values()]
        print(f"| {rows:,} × {18 + extra} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        riskcard("demo --out demo", warm=False, budget=0.1)
        for part in (start, large, score, sizes, features, real):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part()
