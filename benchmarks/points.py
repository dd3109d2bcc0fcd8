"""PointsModel beside FasterRisk and optbinning, at 148 and 2,000 rows; see docs/accuracy.md.

Run: python benchmarks/points.py [--fasterrisk PYTHON] [--optbinning PYTHON] [--cache DIR] [--draws N N]
Each PYTHON is the interpreter of an environment that holds that peer, which is otherwise left out.
With --cache, the peers' risks are kept for the next run. Times are never cached.
"""

import argparse
import json
import os
import subprocess
import time
from functools import cache

import numpy as np
import pandas as pd
from accuracy import LEAST_TEST_ROWS, measure, show
from joblib import Memory
from protocol import DRAWS, HERE, load_tables

import riskcard

SIZES = (148, 2000)
OURS = {"Points, 5 rules": 5, "Points, 10 rules": 10, "Points, table": None}
# Name: the library, its rules or inputs, and our form of the same kind.
PEERS = {
    "FasterRisk, 5 rules": ("FasterRisk", 5, "Points, 5 rules"),
    "FasterRisk, 10 rules": ("FasterRisk", 10, "Points, 10 rules"),
    "optbinning, 10 inputs": ("optbinning", 10, "Points, table"),
}


@cache
def worker(python):
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([python, HERE / "points_peers.py"], env=one_thread, **pipes)


def ask_peer(python, peer, size, X, y, X_test):
    text = [name for name in X if X[name].dtype == object]
    job = {"peer": peer, "size": size, "text": text, "y": y.tolist()}
    print(
        json.dumps(job | {"X": X.to_dict("list"), "X_test": X_test.to_dict("list")}),
        file=worker(python).stdin,
    )
    worker(python).stdin.flush()
    return json.loads(worker(python).stdout.readline())


def cases(tables, rows, draws):
    for draw in draws:
        for table in tables:
            if rows == SIZES[0] or len(table.y) >= rows + LEAST_TEST_ROWS:
                train, test = table.split(draw, rows)
                yield table, (table.X.iloc[train], table.y[train], table.X.iloc[test]), table.y[test]


def accuracy(tables, rows, draws, peers, ask):
    results = []
    for table, (X, y, X_test), y_test in cases(tables, rows, draws):
        models = {name: riskcard.PointsModel(table.factors, rules=rules) for name, rules in OURS.items()}
        models["RiskModel"] = riskcard.RiskModel(table.factors)
        risks = {name: model.fit(X, y).predict_proba(X_test)[:, 1] for name, model in models.items()}
        for name, (python, *peer) in peers.items():
            risks[name] = np.array(ask(python, *peer, X, y, X_test)["risks"])
        results += [
            {"table": table.name, "model": name} | measure(y_test, own) for name, own in risks.items()
        ]
    results = pd.DataFrame(results)
    print(f"\n{rows:,} rows: {results.table.nunique()} tables, {len(draws)} draws")
    show(results.groupby("model", sort=False).agg({"skill": "mean", "auc": "mean", "slope": "median"}), 4)
    by_table = results.pivot_table("skill", "table", "model")
    for name in peers:
        ahead = by_table[PEERS[name][2]] > by_table[name]
        print(f"Ahead of {name} on {ahead.sum()} of {len(ahead)} tables.")


def our_seconds(table, rules, X, y):
    times = []
    for _ in range(4):  # the first may compile
        start = time.process_time()
        riskcard.PointsModel(table.factors, rules=rules, n_jobs=1).fit(X, y)
        times.append(time.process_time() - start)
    return np.mean(times[1:])


def speed(tables, rows, peers):
    """Processor time of a fit, in turns, on each table's first draw."""
    times = []
    for table, (X, y, X_test), _ in cases(tables, rows, [0]):
        for name, (python, *peer) in peers.items():
            if len(times) < len(peers):  # loading is no part of a fit
                ask_peer(python, *peer, X.iloc[:, :2], y, X_test.iloc[:1, :2])
            theirs = ask_peer(python, *peer, X, y, X_test[:1])["seconds"]
            ours = our_seconds(table, OURS[PEERS[name][2]], X, y)
            times.append({"table": table.name, "peer": name, "Its ms": 1e3 * theirs, "Our ms": 1e3 * ours})
    if times:
        means = pd.DataFrame(times).groupby("peer", sort=False).mean(numeric_only=True)
        print(f"\nProcessor time of a fit to {rows:,} rows, mean over the tables")
        show(means.assign(Ratio=means["Its ms"] / means["Our ms"]), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fasterrisk", metavar="PYTHON")
    parser.add_argument("--optbinning", metavar="PYTHON")
    parser.add_argument("--cache", metavar="DIR")
    parser.add_argument("--draws", nargs=2, type=int, default=[len(DRAWS)] * 2, help="at each size")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    arguments = parser.parse_args()
    pythons = {"FasterRisk": arguments.fasterrisk, "optbinning": arguments.optbinning}
    peers = {name: (pythons[peer], peer, size) for name, (peer, size, _) in PEERS.items() if pythons[peer]}
    ask, tables = Memory(arguments.cache, verbose=0).cache(ask_peer, ignore=["python"]), load_tables()
    for rows, draws in zip(SIZES, arguments.draws, strict=True):
        if arguments.only != "speed":
            accuracy(tables, rows, DRAWS[:draws], peers, ask)
        if arguments.only != "accuracy":
            speed(tables, rows, peers)


if __name__ == "__main__":
    main()
