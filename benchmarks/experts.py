"""Trust in each expert: does a random simulated expert spoil a careful one, and are the two told apart?

Run: python benchmarks/experts.py
The careful expert gets 10% of its comparisons backwards and the random one half. Each makes 40. A gain is in
skill, over the model with no statements. "As one" leaves the names off, so that one trust serves for all.
Then a factor with no column: what each kind of simulated expert does to validated and to true accuracy.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
from protocol import DRAWS, Table, expert_statements, load_tables, sensed_scores, skill
from sklearn.metrics import roc_auc_score

from riskcard import KnownLevel, RiskModel, fit, simulate
from riskcard.schema.factors import LEVELS


def public_samples(draws):
    for table in load_tables():
        scores = sensed_scores(table)
        for draw in draws:
            yield table, scores, *table.split(draw), draw


def simulated_samples(count):
    """The expert senses the true factor scores, and the test rows are 2,000 new clients."""
    for seed in range(count):
        past, new = simulate(seed), simulate(seed + 10_000, clients=2000, rows=2000)
        rows = pd.concat([past.table[:148].to_pandas(), new.table[:2000].to_pandas()], ignore_index=True)
        y = (rows["terminated"] == "yes").to_numpy().astype(int)
        table = Table("simulated", rows[past.inputs], y, past.factors, {})
        scores = dict(zip(past.factors, past.factor_scores.T, strict=True))
        yield table, scores, np.arange(148), np.arange(148, len(rows)), seed


def signed(statements, *names):
    return [replace(statement, expert=names[k % len(names)]) for k, statement in enumerate(statements)]


def measure(table, scores, train, test, seed, count):
    careful = expert_statements(scores, train, seed, count)
    random = expert_statements(scores, train, seed + 1000, count, backwards=0.5)
    told = {
        "Nobody": [],
        "The careful expert": careful,
        "Both, as one": careful + random,
        "Both, by name": signed(careful, "careful") + signed(random, "random"),
        "The careful one's statements under eight names": signed(careful, *"ABCDEFGH"),
    }
    found = {}
    for name, knowledge in told.items():
        model = RiskModel(table.factors, knowledge=knowledge).fit(table.X.iloc[train], table.y[train])
        found[name] = skill(table.y[test], model.predict_proba(table.X.iloc[test])[:, 1])
        if name == "Both, by name":
            trusts = {expert.name: expert.trust for expert in model.findings_.experts}
    return found, trusts


def report(title, samples, count):
    skills, trusts = map(pd.DataFrame, zip(*(measure(*sample, count) for sample in samples), strict=True))
    in_order = (trusts["careful"] > trusts["random"]).mean()
    gains = skills.mean() - skills["Nobody"].mean()
    print(f"\n| {title}, {len(skills)} samples | Skill | Share of the careful one's gain |\n|---|---|---|")
    for name, gain in gains.items():
        print(f"| {name} | {skills[name].mean():.4f} | {gain / gains['The careful expert']:.0%} |")
    print(
        f"\nThe careful expert is trusted more in {in_order:.1%} of samples: "
        f"{trusts['careful'].mean():.2f} against {trusts['random'].mean():.2f} on average."
    )


def judged_factor(seed):
    """Satisfaction loses its columns. An expert gives each client's level, a fifth of them at random."""
    past, new = (
        simulate(seed + k, clients=size, rows=size, events=None) for k, size in ((0, 148), (10_000, 2000))
    )
    rng, hidden = np.random.default_rng(seed), list(past.factors["satisfaction"].inputs)
    tables = [own.table[:size].drop("quarter", *hidden) for own, size in ((past, 148), (new, 2000))]
    truth = np.concatenate([past.factor_scores[:148, 1], new.factor_scores[:2000, 1]])
    careful = np.searchsorted(np.quantile(truth, [1 / 3, 2 / 3]), truth)
    careful = np.where(rng.random(len(truth)) < 0.2, rng.integers(3, size=len(truth)), careful)
    events = np.concatenate([(table["terminated"] == "yes").to_numpy() for table in tables])
    table = pl.concat([tables[0], tables[1].with_columns(terminated=pl.lit(None, pl.String))])
    table = table.with_columns(client=pl.format("C{}", pl.int_range(len(table))))
    experts = {
        "Nobody": (careful[:0], False),
        "A careful expert, about current clients only": (careful, False),
        "A careful expert, beforehand": (careful, True),
        "A random expert, beforehand": (rng.integers(3, size=len(truth)), True),
        "An expert who knows the past outcomes": (np.append(2 * events[:148], careful[148:]), False),
    }
    for name, (levels, beforehand) in experts.items():
        said = [
            KnownLevel("sponsor", f"C{row}", LEVELS[level], beforehand=beforehand)
            for row, level in enumerate(levels)
            if row >= 148 or "current" not in name
        ]
        study = fit(
            table, "terminated", id="client", factors={"sponsor": []}, knowledge=said, folds=5, repeats=1
        )
        true = roc_auc_score(events[148:], study.scores["risk"][148:])
        yield {"Expert": name, "Validated AUC": study.validation.auc.estimate, "AUC on new clients": true}


def report_judged(count):
    means = (
        pd.DataFrame(row for seed in range(count) for row in judged_factor(seed))
        .groupby("Expert", sort=False)
        .mean()
    )
    print(f"\n| A factor with no column, {count} portfolios | {' | '.join(means.columns)} |\n|---|---|---|")
    for name, (validated, true) in means.iterrows():
        print(f"| {name} | {validated:.3f} | {true:.3f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--portfolios", type=int, default=100)
    parser.add_argument("--statements", type=int, default=40, help="by each expert")
    arguments = parser.parse_args()
    report("Public tables", public_samples(DRAWS), arguments.statements)
    report("Simulated portfolios", simulated_samples(arguments.portfolios), arguments.statements)
    report_judged(arguments.portfolios // 4)


if __name__ == "__main__":
    main()
