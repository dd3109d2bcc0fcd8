"""Do the intervals and alerts mean what they say? All data here are simulated.

python benchmarks/honesty.py [--samples 200] [--method risk] [--scheme repeated]
"""

import argparse
from collections import defaultdict

import numpy as np
import polars as pl
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

from riskcard import simulate, validate
from riskcard.core.registry import find_method
from riskcard.evaluation.drift import find_drift, profile_inputs
from riskcard.schema.frame import as_frame
from riskcard.schema.knowledge import Clients
from riskcard.schema.learn import learn_schema

ROWS, CLIENTS, NEW_CLIENTS = 148, 84, 5_000
NEW_SEED = 10**6  # apart from every sample's


def past(seed, **options):
    """Inputs, outcomes and clients of 148 rows."""
    simulation = simulate(seed, events=None, statements=0, **options)
    table = simulation.table.head(ROWS)
    events = (table["terminated"] == "yes").to_numpy()
    return table.select(simulation.inputs), events, table["client"].to_numpy()


def noise(estimator, scheme, samples):
    """Each client has one outcome, by the toss of a coin: a model can only gain by remembering clients."""
    found = []
    for seed in range(samples):
        inputs, _, clients = past(seed)
        events = np.random.default_rng(seed).integers(2, size=CLIENTS)[Clients(clients).codes]
        found.append(validate(estimator(), inputs, events, groups=clients, scheme=scheme).auc)
    yield "Noise: mean validated AUC", np.mean([auc.estimate for auc in found]), "0.45 to 0.55"
    yield "Noise: the AUC interval holds 0.5", np.mean([auc.low <= 0.5 <= auc.high for auc in found]), ""
    yield "Noise: the verdict finds skill", np.mean([auc.low > 0.5 for auc in found]), ""


def signal(estimator, scheme, samples, interactions):
    """Validation's intervals against the final model's figures on 5,000 new clients."""
    new = simulate(NEW_SEED, clients=NEW_CLIENTS, rows=NEW_CLIENTS, interactions=interactions, statements=0)
    table, true_risks = new.table.head(NEW_CLIENTS), new.risks[:NEW_CLIENTS]
    new_inputs, new_events = as_frame(table.select(new.inputs)), (table["terminated"] == "yes").to_numpy()
    found = defaultdict(list)
    for seed in range(samples):
        inputs, events, clients = past(seed, interactions=interactions)
        result = validate(estimator(), inputs, events, groups=clients, scheme=scheme)
        model = estimator().fit(inputs, events, ids=clients)
        risks = model.predict_proba(new_inputs)[:, 1]
        truths = {
            "auc": roc_auc_score(new_events, risks),
            "log_loss": log_loss(new_events, risks),
            "brier": brier_score_loss(new_events, risks),
            "error": np.mean((risks >= 0.5) != new_events),
        }
        for name, item in result.estimates.items():
            found[f"95% interval holds {name}"].append(item.low <= truths[name] <= item.high)
        found["validated minus true AUC"].append(result.auc.estimate - truths["auc"])
        found["width of the AUC interval"].append(result.auc.high - result.auc.low)
        if hasattr(model, "predict_interval"):
            low, high = model.predict_interval(new_inputs).T
            found["90% interval holds the risk"].append(np.mean((low <= true_risks) & (true_risks <= high)))
    goals = {"95% interval holds auc": "0.85 or more", "90% interval holds the risk": "0.80 to 0.97"}
    for name, values in found.items():
        yield (
            f"{'Interactions' if interactions else 'Additive'}: {name}",
            np.mean(values),
            goals.get(name, ""),
        )


def drift(samples):
    """A model of 148 rows reviews 84 other clients; then each number in turn is shifted."""
    false_alerts, caught = [], defaultdict(list)
    for seed in range(samples):
        inputs, _, clients = past(seed)
        schema = learn_schema(as_frame(inputs), np.ones(ROWS))[0]
        summary = profile_inputs(schema, schema.encode(as_frame(inputs)), Clients(clients).codes)
        later = (
            simulate(NEW_SEED + seed, events=None, statements=0).table.tail(CLIENTS).select(inputs.columns)
        )

        def alerts(table, schema=schema, summary=summary):
            drifts = find_drift(schema, summary, schema.encode(as_frame(table)), np.arange(CLIENTS))
            return [item.name for item in drifts if item.alert]

        false_alerts.append(bool(alerts(later)))
        for column in schema.columns:
            if not column.levels:
                shifted = later.with_columns(pl.col(column.name) + column.spread * (-1) ** seed)
                caught[column.name].append(column.name in alerts(shifted))
    shares = [np.mean(hits) for hits in caught.values()]
    yield "Drift: reviews with a false alert", np.mean(false_alerts), "0.10 or less"
    yield "Drift: a shift of one standard deviation is caught", np.mean(shares), "0.90 or more"
    yield "Drift: the same, for the hardest input", np.min(shares), ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--method", default="risk")
    parser.add_argument("--scheme", default="repeated", choices=("repeated", "loo"))
    arguments = parser.parse_args()
    study = find_method(arguments.method).estimator(), arguments.scheme, arguments.samples
    print("| Simulated figure | Measured | Goal |\n|---|---|---|")
    for part in (noise(*study), signal(*study, True), signal(*study, False), drift(arguments.samples)):
        for name, value, goal in part:
            print(f"| {name} | {value:.3f} | {goal} |", flush=True)


if __name__ == "__main__":
    main()
