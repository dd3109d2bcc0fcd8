"""Small-sample accuracy of RiskModel and its peers on public tables; see docs/accuracy.md.

Run: python benchmarks/accuracy.py [--no-peers] [--cache DIR] [--chart FILE]
The peers take about an hour of processor time. With --cache, their predictions are kept for the next run.
"""

import argparse

import numpy as np
import pandas as pd
from joblib import Memory
from peers import PEERS, RIDGE, peer_risks
from protocol import (
    DRAWS,
    expert_statements,
    load_measurements,
    load_tables,
    peer_logistic,
    sensed_scores,
    skill,
)
from sklearn.metrics import roc_auc_score

from riskcard import RiskModel
from riskcard.numerics.arrays import logit

SIZES = (74, 148, 296)
CURVE_SIZES = (37, *SIZES, 592, 1184)
MEASUREMENT_SIZES, MEASUREMENT_DRAWS = (148, 592, 2000), range(4)
LEAST_TEST_ROWS = 400  # beyond the largest training set, for a table to enter the learning curves
OURS = "RiskModel"
INFORMED = "RiskModel with directions and the simulated expert"
# Name: whether directions are stated, and the share of 40 statements that are backwards.
VARIANTS = {
    OURS: (False, None),
    "RiskModel with directions": (True, None),
    "RiskModel with the simulated expert": (False, 0.1),
    INFORMED: (True, 0.1),
    "RiskModel with 40 random statements": (False, 0.5),
}


def measure(y, risks):
    log_odds = logit(np.clip(risks, 0.001, 0.999))[:, None]
    slope = peer_logistic(1e-9).fit(log_odds, y).coef_[0, 0]
    return {"skill": skill(y, risks), "auc": roc_auc_score(y, risks), "slope": slope}


def run_table(table, sizes, peers, variants, draws=DRAWS):
    scores = sensed_scores(table) if len(variants) > 1 else None
    for rows in sizes:
        for draw in draws:
            train, test = table.split(draw, rows)
            X, y, X_test = table.X.iloc[train], table.y[train], table.X.iloc[test]
            risks = {name: predict(name, X, y, X_test) for name, predict in peers.items()}
            for name, (directed, backwards) in variants.items():
                knowledge = backwards and expert_statements(scores, train, draw, backwards=backwards)
                model = RiskModel(table.factors, table.directions if directed else None, knowledge)
                risks[name] = model.fit(X, y).predict_proba(X_test)[:, 1]
            for name, risk in risks.items():
                yield {"table": table.name, "rows": rows, "model": name} | measure(table.y[test], risk)


def show(frame, digits=3):
    print(f"\n| {frame.index.name or ''} | " + " | ".join(map(str, frame.columns)) + " |")
    print("|---" * (1 + frame.shape[1]) + "|")
    for name, row in frame.iterrows():
        print(f"| {name} | " + " | ".join(f"{value:.{digits}f}".replace("-", "−") for value in row) + " |")


def summarise(results, sizes):
    mean_skill = results[results.rows.isin(sizes)].pivot_table("skill", "model", "rows", sort=False)
    at_148 = results[results.rows == 148].groupby("model", sort=False)
    table = mean_skill[list(sizes)].add_prefix("Skill, ")
    show(table.assign(**{"AUC, 148": at_148.auc.mean(), "Median slope, 148": at_148.slope.median()}), 4)
    by_table = results[results.rows == 148].pivot_table("skill", "table", "model", sort=False)
    if RIDGE in by_table:
        best = by_table[[name for name in PEERS if name in by_table]].max(axis=1)
        print(f"\nAhead of every peer on {(by_table[OURS] > best).sum()} of {len(best)} tables.")
        print(f"Worst gap to tuned ridge: {(by_table[OURS] - by_table[RIDGE]).min():+.3f}")
    return by_table


def draw_curves(curves, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4.6), layout="constrained")
    axes = figure.subplots()
    for name, marker in zip((INFORMED, OURS, *PEERS[2:]), "Dos^v<", strict=True):
        if name in curves.index:
            width = 2.4 if name in VARIANTS else 1.1
            axes.plot(
                curves.columns, curves.loc[name], marker=marker, markersize=4, linewidth=width, label=name
            )
    axes.set(xscale="log", xlabel="Training rows", ylabel="Skill on test rows (higher is better)")
    axes.set_xticks(CURVE_SIZES, [f"{size:,}" for size in CURVE_SIZES])
    axes.minorticks_off()
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=130)


def measurements(peers):
    rows = []
    for table in (tables := load_measurements()):
        sizes = [size for size in MEASUREMENT_SIZES if len(table.y) >= size + LEAST_TEST_ROWS]
        rows += run_table(table, sizes, peers, {OURS: VARIANTS[OURS]}, MEASUREMENT_DRAWS)
    if tables:
        print(f"\n{len(tables)} tables of measurements")
        results = pd.DataFrame(rows)
        summarise(results, MEASUREMENT_SIZES)
        show(results[results.model == OURS].pivot_table("skill", "table", "rows"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--cache", metavar="DIR")
    parser.add_argument("--chart", metavar="FILE")
    arguments = parser.parse_args()
    predict = Memory(arguments.cache, verbose=0).cache(peer_risks)
    peers = {} if arguments.no_peers else dict.fromkeys(PEERS, predict)

    tables = load_tables()
    large = [table.name for table in tables if len(table.y) >= CURVE_SIZES[-1] + LEAST_TEST_ROWS]
    sizes = {table.name: CURVE_SIZES if table.name in large else SIZES for table in tables}
    results = pd.DataFrame(
        row for table in tables for row in run_table(table, sizes[table.name], peers, VARIANTS)
    )
    print(f"{len(tables)} protocol tables")
    by_table = summarise(results, SIZES)
    show(by_table[[name for name in (OURS, *PEERS[2:]) if name in by_table]])
    print(f"\nLearning curves on the {len(large)} tables that are large enough")
    curves = results[results.table.isin(large)].pivot_table("skill", "model", "rows").sort_index(axis=1)
    show(curves)
    if arguments.chart:
        draw_curves(curves, arguments.chart)

    measurements({name: predict for name in peers if name in (RIDGE, "Random forest", "CatBoost")})

    quick = {name: predict for name in peers if name in (RIDGE, "Random forest")}
    others = load_tables("other_tables.json")
    print(f"\n{len(others)} other tables, on which the prior's constants were chosen")
    plain = {OURS: VARIANTS[OURS]}
    summarise(pd.DataFrame(row for table in others for row in run_table(table, [148], quick, plain)), [148])


if __name__ == "__main__":
    main()
