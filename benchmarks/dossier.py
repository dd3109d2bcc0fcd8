"""The dossier's claims: false and true gaps between groups, its intervals, and what twice the rows buy.

Run: python benchmarks/dossier.py [gaps|intervals|twice] [--samples N]
`gaps` and `intervals` use simulated data. `twice` uses the public tables of protocol.py.
"""

import argparse
from dataclasses import replace

import numpy as np
import polars as pl
from protocol import peer_logistic
from scipy.stats import ks_2samp

import riskcard
from riskcard.evaluation.curves import calibration_slope
from riskcard.evaluation.fairness import audit
from riskcard.evaluation.more_rows import gain_from_doubling
from riskcard.numerics.arrays import logit, sigmoid
from riskcard.report.dossier.subject import Subject
from riskcard.report.summary import summarise_study

WEIGHTS = np.array([1.0, -0.8, 0.5, 0.3, 0.0, 0.0])
COLUMNS = {"two": [0.5, 0.5], "three": [0.7, 0.2, 0.1], "six": [0.4, 0.25, 0.15, 0.1, 0.07, 0.03]}
# Clients, rows for each, the intercept, and whether rows have weights.
DESIGNS = {
    "148 rows": (148, 1, -0.8, False),
    "600 rows": (600, 1, -0.8, False),
    "600 rows, weighted": (600, 1, -0.8, True),
    "150 clients in 6 periods": (150, 6, -1.5, False),
    "3,000 rows, 5% events": (3000, 1, -3.8, False),
}
DRAWS = 15
FAULTS = {"none": (0, 0), "outcome": (1.2, 0), "input": (0, 1.0)}


def table(rng, design, fault=(0, 0)):
    """`fault` adds to the log-odds, and to the first input, of the second group of the column `two`."""
    clients, periods, intercept, weighted = design
    client = np.repeat(np.arange(clients), periods)
    groups = {name: rng.choice(len(shares), clients, p=shares)[client] for name, shares in COLUMNS.items()}
    X = 0.85 * rng.normal(size=(clients, len(WEIGHTS)))[client] + 0.5 * rng.normal(
        size=(len(client), len(WEIGHTS))
    )
    X[:, 0] += fault[1] * groups["two"]
    hidden = rng.normal(size=clients)[client] * (periods > 1)
    y = rng.random(len(X)) < sigmoid(intercept + X @ WEIGHTS + hidden + fault[0] * groups["two"])
    more = {"age": rng.integers(18, 80, clients)[client], "y": y}
    more |= {"client": client} if periods > 1 else {}
    more |= {"weight": rng.choice([0, 0.5, 1, 1.5, 1.9], len(X))} if weighted else {}
    return pl.DataFrame({f"x{j}": x for j, x in enumerate(X.T)} | groups | more)


def reported(rng, design, fault):
    """The shares of audits that report a gap, and a stand-in. With a fault, only its own column counts.

    Groups that make no difference leave the fit as it is, so each table is audited under several draws.
    """
    data = table(rng, design, fault)
    roles = {role: name for role, name in (("id", "client"), ("weight", "weight")) if name in data}
    study = riskcard.fit(data, "y", protected=[*COLUMNS, "age"], folds=5, repeats=2, **roles)
    outcomes = [(event.held, event.ranked) for event in Subject(study, summarise_study(study)).events]
    columns, found = study.portfolio.protected, []
    for _ in range(1 if any(fault) else DRAWS):
        audits = audit(outcomes, columns, study.fitted.schema, study.matrix)[: 1 if any(fault) else None]
        found.append([any(item.has_gap for item in audits), any(item.stand_ins for item in audits)])
        firsts, client = design[1] * rng.permutation(design[0]), np.arange(len(data)) // design[1]
        columns = [replace(column, codes=column.codes[firsts[client]]) for column in columns]
    return np.mean(found, axis=0)


def gaps(samples):
    print(
        "| Table | Alike: a gap | A stand-in | Outcome differs: a gap | Input differs: a gap | A stand-in |"
    )
    print("|---" * 6 + "|")
    for k, (name, design) in enumerate(DESIGNS.items()):
        none, outcome, shifted = (
            np.mean(
                [reported(np.random.default_rng([seed, k, f]), design, fault) for seed in range(samples)],
                axis=0,
            )
            for f, fault in enumerate(FAULTS.values())
        )
        print(
            f"| {name} | " + " | ".join(f"{x:.1%}" for x in (*none, outcome[0], *shifted)) + " |", flush=True
        )


def intervals(samples):
    """The truth is the final model's figure on 20,000 new rows."""

    print("| Rows | Interval holds KS | KS less the true one | Interval holds the slope |\n|---|---|---|---|")
    for rows in (148, 600):
        found = []
        for seed in range(4 * samples):
            data = table(np.random.default_rng([seed, rows]), (rows + 20_000, 1, -0.8, False))
            X, y = data.select(pl.selectors.starts_with("x")).to_numpy(), data["y"].to_numpy()
            result = riskcard.validate(riskcard.RiskModel(), X[:rows], y[:rows])
            risks, new = riskcard.RiskModel().fit(X[:rows], y[:rows]).predict_proba(X[rows:])[:, 1], y[rows:]
            ks = ks_2samp(risks[new], risks[~new], method="asymp").statistic
            slope = peer_logistic(1e-9).fit(logit(risks)[:, None], new).coef_[0, 0]
            own = calibration_slope(result.held_out).plain()
            found.append(
                [result.ks.low <= ks <= result.ks.high, result.ks.estimate - ks, own.low <= slope <= own.high]
            )
        holds, bias, holds_slope = np.mean(found, axis=0)
        print(f"| {rows} | {holds:.0%} | {bias:+.3f} | {holds_slope:.0%} |", flush=True)


def twice(samples):
    """Each table's gains are means over a few draws, since one draw's true gain is mostly luck."""
    from protocol import load_measurements, load_tables, skill
    from sklearn.metrics import roc_auc_score

    print(
        "| Rows | Tables | Figure | Foretold gain | True gain | Within half to double |\n" + "|---" * 6 + "|"
    )
    for rows in (148, 592):
        found = []
        for own in [t for t in (*load_tables(), *load_measurements()) if len(t.y) >= 2 * rows + 300]:
            draws = []
            for draw in range(max(samples // 5, 1)):
                train, test = own.split(draw, 2 * rows)
                X, y = own.X.iloc[train[:rows]], own.y[train[:rows]]
                small, large = (
                    riskcard.RiskModel().fit(X, y),
                    riskcard.RiskModel().fit(own.X.iloc[train], own.y[train]),
                )
                result = riskcard.validate(riskcard.RiskModel(), X, y, repeats=1)
                told = gain_from_doubling(result, small.predict_proba(X))
                before, after = (model.predict_proba(own.X.iloc[test])[:, 1] for model in (small, large))
                true = [
                    judge(own.y[test], after) - judge(own.y[test], before) for judge in (roc_auc_score, skill)
                ]
                draws.append([[told.auc, told.skill], true])
            found.append(np.mean(draws, axis=0))
        for name, (told, true) in zip(("AUC", "Skill"), np.array(found).T, strict=True):
            near = np.mean((told / 2 <= true) & (true <= 2 * told))
            print(
                f"| {rows} | {len(told)} | {name} | {told.mean():.3f} | {true.mean():.3f} | {near:.0%} |",
                flush=True,
            )


def main():
    parts = {part.__name__: part for part in (gaps, intervals, twice)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--samples", type=int, default=20)
    arguments = parser.parse_args()
    for name in [arguments.part] if arguments.part else parts:
        parts[name](arguments.samples)


if __name__ == "__main__":
    main()
