"""How well true factor scores are recovered from a simulated expert's answers: random pairs against `ask`'s.

Run: python benchmarks/questions.py
The expert compares two current clients by their true scores and gets 10% of the answers backwards.
"""

import argparse

import numpy as np

from riskcard import Riskier, RiskModel, simulate
from riskcard.methods.risk.questions import Question, best_question, once_answered
from riskcard.schema.frame import as_frame

COUNTS = (0, 5, 10, 20, 40, 80)


def recovery(seed, chosen):
    """Mean correlation of fitted with true factor scores on new clients, after each count of answers."""
    rng, portfolio, new = (
        np.random.default_rng(seed),
        simulate(seed),
        simulate(seed + 10_000, clients=500, rows=500),
    )
    table, names = portfolio.table, list(portfolio.factors)
    X, X_new = as_frame(table[portfolio.inputs]), as_frame(new.table[new.inputs])
    current = np.flatnonzero(table["terminated"].is_null())
    # A factor with one yes/no input has nothing to recover but its sign.
    factors = [f for f, name in enumerate(names) if len(portfolio.factors[name].inputs) > 1]
    knowledge, asked, curve = [], set(), []
    for count in range(COUNTS[-1] + 1):
        if chosen == "ask" or count in COUNTS:
            model = RiskModel(portfolio.factors, knowledge=knowledge).fit(X, table["terminated"])
        if count in COUNTS:
            fitted = model.card_.factor_scores(model.fitted_.encode(X_new))
            curve.append(np.mean([np.corrcoef(fitted[:, f], new.factor_scores[:, f])[0, 1] for f in factors]))
        if chosen == "ask" or not count:
            card, matrix = model.card_, model.fitted_.encode(X.take(current))
        if chosen:
            card = once_answered(card, matrix, question := best_question(card, matrix, factors, asked))
        else:
            question = Question(rng.choice(factors), *rng.choice(len(current), 2, replace=False))
        asked.add(question)
        a, b = current[[question.first, question.second]].tolist()
        first_riskier = (
            portfolio.factor_scores[a, question.factor] > portfolio.factor_scores[b, question.factor]
        )
        knowledge.append(
            Riskier(names[question.factor], *((a, b) if first_riskier != (rng.random() < 0.1) else (b, a)))
        )
    return curve


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--portfolios", type=int, default=60)
    seeds = range(parser.parse_args().portfolios)
    print("| Answers | " + " | ".join(map(str, COUNTS)) + " |\n|---" + "|---" * len(COUNTS) + "|")
    for label, chosen in (
        ("Random pairs", None),
        ("Pairs that `ask` picks", "ask"),
        ("Pairs on one form", "form"),
    ):
        curve = np.mean([recovery(seed, chosen) for seed in seeds], axis=0)
        print(f"| {label} | " + " | ".join(f"{value:.3f}" for value in curve) + " |")


if __name__ == "__main__":
    main()
