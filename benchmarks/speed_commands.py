"""Whole commands on simulated portfolios, start-up included; see docs/speed.md.

Run: python benchmarks/speed_commands.py [start] [score] [sizes]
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
from peers import prepared
from sklearn.linear_model import LogisticRegression
from timing import seconds, stopwatch, times

from riskcard import simulate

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


def run(*words, warm=True, budget=3.0, **environment):
    def once():
        command = [sys.executable, *words]
        subprocess.run(command, check=True, capture_output=True, input=b"q\n", env=os.environ | environment)

    return stopwatch(once, warm, budget)[0]


def riskcard(line, **options):
    return run("-m", "riskcard", *line.split(), **options)


def start():
    unit = run("-c", "import sklearn.linear_model, pandas")
    print(f"\nImporting sklearn.linear_model and pandas takes {seconds(unit)}.\n")
    print("| Command | Time | In imports | Limit |\n|---|---|---|---|")
    rows = {
        "`--help`": (riskcard("--help"), 0.3),
        "`score` on the demo": (riskcard("score demo/model.json demo/simulated.csv"), 1.5),
        "`fit` on the demo, with its report": (
            riskcard("fit demo/simulated.csv --spec demo/spec.toml --out o"),
            3,
        ),
        "The very first `demo`": (
            riskcard("demo --out first", warm=False, budget=0.1, NUMBA_CACHE_DIR="empty"),
            20,
        ),
    }
    for name, (elapsed, limit) in rows.items():
        missed = " (missed)" if elapsed / unit > limit else ""
        print(f"| {name} | {seconds(elapsed)} | {elapsed / unit:.2f}×{missed} | {limit}× |")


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
        "compare": "compare t.csv --spec t.toml --out c",
        "ask": "ask t.csv --spec t.toml",
        "export": "export t/model.json --to xlsx --out t.xlsx",
    }
    print("\n| Past rows × inputs | " + " | ".join(f"`{name}`" for name in commands) + " |")
    print("|---" * (1 + len(commands)) + "|")
    for rows, extra in ((148, 0), (10_000, 0), (100_000, 0), (148, 182)):
        portfolio = simulate(2, clients=round(rows * 84 / 148), rows=rows)
        noise = np.random.default_rng(0).normal(size=(extra, len(portfolio.table))).round(3)
        portfolio.table.with_columns(pl.Series(f"other_{j}", x) for j, x in enumerate(noise)).write_csv(
            "t.csv"
        )
        Path("t.toml").write_text(portfolio.spec_text)
        cells = [seconds(riskcard(line, warm=rows + extra == 148, budget=0.1)) for line in commands.values()]
        print(f"| {rows:,} × {18 + extra} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        riskcard("demo --out demo", warm=False, budget=0.1)
        for part in (start, score, sizes):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part()
