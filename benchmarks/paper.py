"""The paper's Tables 1 and 2, rebuilt on simulated portfolios with a simulated expert.

python benchmarks/paper.py [--portfolios 30] [--no-interactions]
"""

import argparse
from collections import defaultdict

import numpy as np
import polars as pl
from protocol import expert_statements
from sklearn.base import clone

from riskcard import ALRM, GaussianBayes, Logistic, RiskModel, simulate, validate
from riskcard.methods.linear.alrm.states import honour
from riskcard.numerics.arrays import logit
from riskcard.schema.factors import group_inputs
from riskcard.schema.knowledge import Clients, place_statements

ROWS = 148
NEW_CLIENTS = 4000
STATE_NOISE = 0.075  # of each state that the expert gives outright, in log-odds


def past(simulation, rows):
    table = simulation.table[:rows]
    return table.select(simulation.inputs), (table["terminated"] == "yes").to_numpy()


def states_of(model, X, factors):
    """Each factor's score. MAP is linear in the log-odds too, so its scores can be read from its risks."""
    if hasattr(model, "contributions"):
        return model.contributions(X).select(list(factors)).to_numpy()
    held = [X.with_columns(pl.col(factor.inputs).first()) for factor in factors.values()]
    scores = -np.column_stack([logit(model.predict_proba(table)[:, 1]) for table in held])
    scores += logit(model.predict_proba(X)[:, [1]])
    return scores - scores.mean(axis=0)


def honoured_states(model, X, factors, knowledge):
    """The matrix X of equation (6): a model's states, changed to honour the statements."""
    states, groups = states_of(model, X, factors), group_inputs(factors, model.fitted_.schema)
    placed = place_statements(knowledge, groups, Clients(np.arange(len(X))))
    return honour(states, placed, groups, states.std(axis=0), np.ones(len(X)), ALRM().margin)


def distance(states, others):
    return ((states - others) ** 2).sum(axis=1).mean()


def left_out_error(model, X, y, groups):
    return validate(model, X, y, groups=groups, ids=np.arange(ROWS), scheme="loo").error.estimate


def measure(seed, interactions, new):
    """Yields (table, model, column, figure) for one portfolio."""
    simulation = simulate(seed, interactions=interactions)
    (X, y), factors = past(simulation, ROWS), simulation.factors
    truth = simulation.factor_scores[:ROWS] - simulation.factor_scores[:ROWS].mean(axis=0)
    knowledge = expert_statements(dict(zip(factors, truth.T, strict=True)), np.arange(ROWS), seed)
    given = truth + np.random.default_rng(seed).normal(0, STATE_NOISE, truth.shape)
    models = {
        "MAP": GaussianBayes(),
        "LRM": Logistic(factors=factors),
        "ALRM1": ALRM(factors=factors, knowledge=knowledge, interactions=False),
        "ALRM2": ALRM(factors=factors, knowledge=knowledge),
        "RiskModel": RiskModel(factors=factors, knowledge=knowledge),
    }
    target = honoured_states(models["LRM"].fit(X, y), X, factors, knowledge)

    def first_table(title, name, model, state_error):
        yield title, name, "Training error", np.mean(model.predict(X) != y)
        yield title, name, "State error", state_error
        yield title, name, "Error in the true states", distance(states_of(model, X, factors), truth)
        yield title, name, "Inputs", X.width + len(getattr(model, "interactions_", ()))
        yield title, name, "Error on new clients", np.mean(model.predict(new[0]) != new[1])

    for name, model in models.items():
        states = states_of(model.fit(X, y), X, factors)
        # ALRM2 estimates its states afresh once the terms are in, so it has a matrix of its own.
        error = model.state_error_ if name == "ALRM2" else distance(states, target)
        yield from first_table("Table 1, with 40 comparisons", name, model, error)
        if name != "RiskModel":
            told = clone(model).set_params(knowledge=None, states=given) if "ALRM" in name else model
            error = distance(states_of(told.fit(X, y), X, factors), given)
            yield from first_table("Table 1, with every state given", name, told, error)
        title, clients = "Table 2, with 40 comparisons", simulation.table["client"][:ROWS].to_numpy()
        if name != "RiskModel":
            fixed = (
                clone(model).set_params(terms=model.interactions_, interactions=False)
                if "ALRM" in name
                else model
            )
            yield title, name, "One row out, terms found first", left_out_error(fixed, X, y, np.arange(ROWS))
        yield title, name, "One client out, all refitted", left_out_error(model, X, y, clients)
        yield title, name, "Error on new clients", np.mean(model.predict(new[0]) != new[1])
        if name in ("ALRM2", "RiskModel"):
            true = set(map(frozenset, simulation.interactions))
            yield title, name, "True terms found", len(true & set(map(frozenset, model.interactions_)))


def show(title, rows):
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    print(f"\n{title}\n\n| Model | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(cell(column, row.get(column)) for column in columns)} |")


def cell(column, figures):
    if figures is None:
        return ""
    if column in ("Inputs", "True terms found"):
        return f"{np.mean(figures):.1f}"
    return f"{np.mean(figures):.3f} ± {np.std(figures, ddof=1) / np.sqrt(len(figures)):.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--portfolios", type=int, default=30)
    parser.add_argument("--no-interactions", dest="interactions", action="store_false")
    arguments = parser.parse_args()
    others = simulate(
        10**6, clients=NEW_CLIENTS, rows=NEW_CLIENTS, interactions=arguments.interactions, statements=0
    )
    tables = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for seed in range(arguments.portfolios):
        for title, name, column, figure in measure(seed, arguments.interactions, past(others, NEW_CLIENTS)):
            tables[title][name][column].append(figure)
    print(f"Means and standard errors over {arguments.portfolios} simulated portfolios.")
    for title, rows in tables.items():
        show(title, rows)


if __name__ == "__main__":
    main()
