"""Expected values from R, and small tables, for the classical classifiers' tests."""

import json
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import TypeAdapter

FOLDER = Path(__file__).parent / "data" / "reference"


def expected(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def table(name):
    return pl.read_csv(FOLDER / f"{name}.csv")


def numbers(rows=148, width=6, seed=0, classes=2):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width))
    return X, (X @ rng.normal(0, 0.5, (width, classes)) + rng.gumbel(size=(rows, classes))).argmax(axis=1)


def mixed(rows=120, seed=0, classes=2):
    """Numbers on different scales, text, and blanks in both."""
    X, y = numbers(rows, 5, seed, classes)
    blank = np.random.default_rng(seed + 1).random((2, rows)) < 0.12
    region = np.array(["east", "north", "south"], dtype=object)[np.digitize(X[:, 3], [-0.5, 0.4])]
    columns = {
        "debt": X[:, 0],
        "spend": 5000 + 900 * X[:, 1],
        "age": np.where(blank[0], np.nan, 40 + 9 * X[:, 2]),
        "region": np.where(blank[1], None, region).tolist(),
        "plan": np.where(X[:, 4] > 0, "basic", "plus"),
    }
    return pl.DataFrame(columns), y


def stored_again(predictor):
    adapter = TypeAdapter(type(predictor))
    return adapter.validate_json(adapter.dump_json(predictor))
