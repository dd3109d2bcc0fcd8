"""Writes data/reference/dossier.json: other libraries' figures for the simulated predictions that it holds.

Run, under Python 3.12 or later:
pip install dcurves fairlearn pmsampsize statsmodels && python tests/dossier_references.py
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from dcurves import dca
from fairlearn import metrics
from pmsampsize.pmsampsize import pmsampsize

THRESHOLDS = [0.05, 0.1, 0.2, 0.35, 0.5, 0.8]
FLAGGED_FROM = 0.35


def predictions(rows=300):
    """Risks have two decimals, so that some equal a threshold."""
    rng = np.random.default_rng(0)
    group = rng.choice(["a", "b", "c"], rows, p=[0.5, 0.3, 0.2])
    log_odds = rng.normal(-0.8, 1.2, rows) + 0.5 * (group == "b")
    event = rng.logistic(size=rows) < 0.8 * log_odds + 0.6 * (group == "c")
    risk = (1 / (1 + np.exp(-log_odds))).round(2).clip(0.01, 0.99)
    return pd.DataFrame(
        {"event": event * 1, "risk": risk, "group": group, "weight": rng.integers(4, size=rows)}
    )


def figures(table):
    curves = dca(data=table.copy(), outcome="event", modelnames=["risk"], thresholds=THRESHOLDS)
    rates = {
        "flagged": metrics.selection_rate,
        "missed": metrics.false_negative_rate,
        "false_alarms": metrics.false_positive_rate,
    }
    by_group = metrics.MetricFrame(
        metrics=rates,
        y_true=table.event,
        y_pred=(table.risk >= FLAGGED_FROM) * 1,
        sensitive_features=table.group,
    ).by_group
    for name, column in (("predicted", "risk"), ("observed", "event")):
        by_group[name] = metrics.MetricFrame(
            metrics=metrics.mean_prediction,
            y_true=table.event,
            y_pred=table[column],
            sensitive_features=table.group,
        ).by_group
    log_odds, family = np.log(table.risk / (1 - table.risk)).to_numpy(), sm.families.Binomial()
    slope = sm.GLM(table.event.to_numpy(), sm.add_constant(log_odds), family).fit(cov_type="HC0")
    intercept = sm.GLM(table.event.to_numpy(), np.ones(len(table)), family, offset=log_odds).fit(
        cov_type="HC0"
    )
    return {
        "net_benefit": {name: curves.net_benefit[curves.model == name].tolist() for name in ("risk", "all")},
        "by_group": by_group.to_dict("index"),
        "slope": [slope.params[1], slope.bse[1]],
        "intercept": [intercept.params[0], intercept.bse[0]],
    }


def size(**given):
    found = pmsampsize(noprint=True, **given)
    limits = {name: found[name] for name in ("int_lci", "int_cuminc") if name in found}
    return {"given": given, "criteria": [row[1] for row in found["results_table"][:3]], **limits}


def main():
    table = predictions()
    events = [(0.174, 24, 0.288), (0.05, 8, 0.02), (0.5, 3, 0.6), (0.9, 40, 0.1)]
    times = [(0.065, 2.07, 2, 30, 0.051), (0.08, 5.25, 5, 17, 0.3), (0.01, 18.0, 12, 5, 0.1)]
    content = {
        "versions": {name: version(name) for name in ("dcurves", "fairlearn", "pmsampsize", "statsmodels")},
        "thresholds": THRESHOLDS,
        "flagged_from": FLAGGED_FROM,
        "rows": table.to_dict("list"),
        "plain": figures(table),
        "weighted": figures(table.loc[table.index.repeat(table.weight)].reset_index(drop=True)),
        "event_sizes": [size(type="b", prevalence=s, parameters=p, csrsquared=r) for s, p, r in events]
        + [size(type="b", prevalence=0.2, parameters=10, nagrsquared=0.15)],
        "time_sizes": [
            size(type="s", rate=rate, meanfup=mean, timepoint=horizon, parameters=p, csrsquared=r)
            for rate, mean, horizon, p, r in times
        ],
    }
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    (Path(__file__).parent / "data" / "reference" / "dossier.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
