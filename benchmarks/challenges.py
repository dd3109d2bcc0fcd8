"""Are planted faults caught, and honest tables left alone? The faults and the noise are simulated.

python benchmarks/challenges.py planted|untouched|batches|noise|bands [--draw 0] [--repeats 2]
"""

import argparse
import warnings
from collections import defaultdict
from itertools import product

import numpy as np
from planted import FAULTS
from protocol import load_tables

import riskcard
from riskcard.schema.spec import Bands
from riskcard.scorecard.bands import band_scale

INFLATION, LOWERED, TABLES_A_FAULT = 0.1, 0.03, 8


def drawn(table, draw, rows):
    """Training and other rows, under meaningless headers."""
    frame = table.X.set_axis([f"v{j}" for j in range(table.X.shape[1])], axis=1).assign(y=table.y)
    return [frame.iloc[part].reset_index(drop=True) for part in table.split(draw, rows)]


def unchallenged(study):
    return max([study.validation.auc.estimate, *(item.before.estimate for item in study.challenges)])


def planted(tables, draw, fit):
    """Caught: the verdict gives a figure at least half of the way back to the honest one."""
    rng, tally = np.random.default_rng(draw), defaultdict(list)
    tables = [table for table in tables if len(table.y) >= 300 and 0.12 < table.y.mean() < 0.88]
    for fault, strengths in FAULTS.items():
        for strength, k in product(strengths, rng.choice(len(tables), TABLES_A_FAULT, replace=False)):
            faulty, known, keywords = fault(drawn(tables[k], draw, 148)[0], strength, rng)
            study = fit(faulty.reset_index(drop=True))
            try:
                honest = fit(known.reset_index(drop=True), **keywords).validation.auc.estimate
            except riskcard.RiskcardError:  # no period has both outcomes
                continue
            if (gap := unchallenged(study) - honest) >= INFLATION:
                both = [item.after.estimate for item in study.challenges if item.result == "open"]
                given = min([study.validation.auc.estimate, *both])
                tally[fault.__name__].append(caught := given - honest <= gap / 2)
                if not caught:
                    print(
                        f"  missed: {fault.__name__} {strength} in {tables[k].name}: "
                        f"{given:.2f} for {honest:.2f}"
                    )
        print(
            f"{fault.__name__:<20} {sum(tally[fault.__name__])} of {len(tally[fault.__name__])}", flush=True
        )
    every = [caught for own in tally.values() for caught in own]
    print(f"Caught {sum(every)} of {len(every)} that inflate AUC by {INFLATION}: {np.mean(every):.1%}")


def untouched(tables, draw, fit):
    for rows in (148, 592):
        falls, doubted = [], 0
        for table in (table for table in tables if len(table.y) >= rows + 20):
            study = fit(drawn(table, draw, rows)[0])
            falls.append(unchallenged(study) - study.validation.auc.estimate)
            doubted += any(item.result == "open" for item in study.challenges)
            if falls[-1] > LOWERED:
                found = [
                    f"{item.kind} {[table.X.columns[int(name[1:])] for name in item.columns]}"
                    for item in study.challenges
                    if item.result == "lowered"
                ]
                print(f"  {table.name}: lowered by {falls[-1]:.2f}: {found}", flush=True)
        lowered = sum(fall > LOWERED for fall in falls)
        print(f"{rows} rows: {lowered} of {len(falls)} lowered by over {LOWERED}; {doubted} give two figures")


def batches(tables, draw, fit):
    refused = scored = 0
    for table, rows in product(tables, (148, 592)):
        if len(table.y) >= rows + 100:
            train, rest = drawn(table, draw, rows)
            study = fit(train, method="naive-bayes", folds=2, repeats=1)  # the method plays no part in it
            for start, size in ((0, 10), (10, 12), (22, 20), (42, 50), (0, len(rest))):
                scored += 1
                try:
                    riskcard.score(study, rest.iloc[start : start + size], on_note=lambda note: None)
                except riskcard.RiskcardError as error:
                    refused += 1
                    print(f"  {table.name}, {size} rows: {error.note.text}")
    print(f"Refused {refused} of {scored} held-out batches")


def noise(tables, draw, fit):
    rng = np.random.default_rng(draw)
    for rows in (148, 592):
        evidence = []
        for table in (table for table in tables if len(table.y) >= rows + 20):
            train = drawn(table, draw, rows)[0]
            added = {
                "n0": rng.normal(size=rows),
                "n1": rng.poisson(1.5, rows),
                "n2": rng.choice(list("abcd"), rows),
                "n3": rng.lognormal(size=rows),
            }
            card = riskcard.RiskModel().fit(train.drop(columns="y").assign(**added), train.y).fitted_.card
            evidence += [factor.has_evidence for factor in card.factors if factor.name in added]
        print(f"{rows} rows: {np.mean(evidence):.1%} of {len(evidence)} noise inputs have evidence")


def bands(tables, draw, fit, rows=200, samples=5):
    """The truth is how often a further client gets one band from two models of different clients."""
    gaps = []
    for table in (
        table for table in tables if len(table.y) >= rows * (samples + 2) and table.y.mean() > 0.08
    ):
        order = np.random.default_rng(draw).permutation(len(table.y))
        others, reported, given = table.X.iloc[order[rows * samples :][:1_000]], [], []
        for part in order[: rows * samples].reshape(samples, rows):
            X, y = table.X.iloc[part], table.y[part]
            model = riskcard.RiskModel().fit(X, y)
            scale = band_scale(model.fitted_, Bands())
            given.append(scale.place(model.predict_proba(others)[:, 1]))
            if len(reported) < 3:
                reported.append(riskcard.validate(model, X, y).band_stability(scale.cuts))
        truth = np.mean([np.mean(a == b) for k, a in enumerate(given) for b in given[:k]])
        gaps.append(np.mean(reported) - truth)
        print(f"  {table.name:<24} reported {np.mean(reported):.0%}, true {truth:.0%}", flush=True)
    print(
        f"Mean gap {np.mean(gaps):+.1%}, mean size {np.abs(gaps).mean():.1%}; within 5 points in "
        f"{np.sum(np.abs(gaps) <= 0.05)} of {len(gaps)} tables"
    )


def main():
    parts = {part.__name__: part for part in (planted, untouched, batches, noise, bands)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--draw", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    def fit(frame, **keywords):
        return riskcard.fit(frame, "y", **{"repeats": options.repeats, "n_jobs": 1} | keywords)

    parts[options.part](load_tables() + load_tables("other_tables.json"), options.draw, fit)


if __name__ == "__main__":
    main()
