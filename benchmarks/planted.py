"""Faults to plant in a public table, under headers that mean nothing. Every fault is simulated.

Each takes a clean table with the outcome `y`, a strength and a generator. It returns the faulty table,
and the
table and keywords with which an analyst who knew of the fault would fit.
"""

import numpy as np
import pandas as pd


def _numbers(table):
    return [
        name for name in table if name != "y" and table[name].dtype != object and table[name].nunique() > 12
    ]


def _visits(table, rows, drift, rng):
    """Fewer clients with several rows each, whose numbers wander by `drift` standard deviations."""
    who = np.repeat(np.arange(2 * len(table) // rows).clip(max=len(table) - 1), rows)
    seen = table.iloc[who].reset_index(drop=True)
    for name in _numbers(table):
        seen[name] += drift * table[name].std() * rng.normal(size=len(seen))
    return seen, rng.permutation(1_000)[who]


def named_clients(table, rows, rng):
    seen, who = _visits(table, rows, 0.5, rng)
    seen["w"] = ["".join(chr(97 + int(digit)) for digit in f"{k:03}") for k in who]
    return seen, seen, {"id": "w"}


def numbered_clients(table, rows, rng):
    seen, who = _visits(table, rows, 0.3, rng)
    seen["w"] = pd.factorize(who)[0]
    return seen, seen, {"id": "w"}


def nameless_clients(table, rows, rng):
    seen, who = _visits(table, rows, 0.05, rng)
    return seen, seen.assign(w=who), {"id": "w"}


def _rare(table):
    return table[table.y == table.y.value_counts().idxmin()]


def copies(table, times, rng):
    """With a row counter, so that no two rows are the same."""
    more = pd.concat([table, *[_rare(table)] * (times - 1)]).sample(frac=1, random_state=rng)
    return more.assign(w=np.arange(len(more))), table, {}


def interpolated(table, times, rng):
    """As SMOTE makes them: between a row of the rarer class and one of its five nearest."""
    rare, names = _rare(table), _numbers(table)
    points = ((rare[names] - table[names].mean()) / table[names].std()).fillna(0).to_numpy()
    nearest = np.argsort(((points[:, None] - points) ** 2).sum(axis=2), axis=1)[:, 1:6]
    start = rng.integers(len(rare), size=(times - 1) * len(rare))
    made, ends = (
        rare.iloc[start].copy(),
        rare.iloc[nearest[start, rng.integers(nearest.shape[1], size=len(start))]],
    )
    made[names] += rng.random((len(made), 1)) * (ends[names].to_numpy() - made[names].to_numpy())
    return pd.concat([table, made]).sample(frac=1, random_state=rng), table, {}


def filled_afterwards(table, slips, rng):
    filled = (table.y == 1) ^ (rng.random(len(table)) < slips)
    return table.assign(w=np.where(filled, rng.lognormal(size=len(table)).round(2), np.nan)), table, {}


def status_afterwards(table, slips, rng):
    closed = (table.y == 1) ^ (rng.random(len(table)) < slips)
    words = np.where(closed, rng.choice(["ka", "kb"], len(table)), rng.choice(["kc", "kd"], len(table)))
    return table.assign(w=words.astype(object)), table, {}


def amount_afterwards(table, gap, rng):
    return table.assign(w=(gap * table.y + rng.normal(size=len(table))).round(3)), table, {}


def counter(table, disorder, rng):
    """The rows are sorted by outcome, more or less, and then numbered."""
    order = np.argsort(table.y.to_numpy() + disorder * rng.normal(size=len(table)), kind="stable")
    return table.iloc[order].assign(w=np.arange(len(table)) + 101), table, {}


def trend(table, disorder, rng):
    """Events crowd into later quarters, and an input that says nothing else rises with time."""
    late = np.argsort(np.argsort(table.y.to_numpy() + disorder * rng.normal(size=len(table))))
    quarter = 8 * late // len(table)
    labels = [f"{2020 + k // 4}Q{k % 4 + 1}" for k in quarter]
    dated = table.assign(when=labels, w=(quarter + 0.3 * rng.normal(size=len(table))).round(2))
    return dated, dated, {"scheme": "forward"}


FAULTS = {
    named_clients: (3, 5, 10),
    numbered_clients: (3, 5, 10),
    nameless_clients: (3, 5, 10),
    copies: (2, 4, 8),
    interpolated: (2, 4, 8),
    filled_afterwards: (0.0, 0.03, 0.1),
    status_afterwards: (0.0, 0.03, 0.1),
    amount_afterwards: (2, 3, 5),
    counter: (0.0, 0.4, 0.8),
    trend: (0.6, 0.9, 1.3),
}
