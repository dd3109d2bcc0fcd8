"""An estimator's parameters as JSON and back. What JSON lacks is an object with one key, such as "$tuple"."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import date
from math import isfinite
from typing import Any

import numpy as np
import polars as pl

from riskcard.errors import RiskcardError
from riskcard.schema.factors import Factor
from riskcard.schema.knowledge import KnownLevel, KnownValue, Riskier

_RECORDS: dict[str, Any] = {f"${kind.__name__}": kind for kind in (Factor, Riskier, KnownLevel, KnownValue)}
_READERS: dict[str, Any] = {
    "$tuple": tuple,
    "$pairs": dict,
    "$float": float,
    "$array": np.array,
    "$table": lambda columns: pl.DataFrame(columns, strict=False),
}


def to_json(name: str, value: Any) -> Any:
    """`name` is the parameter's, for the message."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not isfinite(value):
        return {"$float": str(value)}
    if isinstance(value, date) or hasattr(value, "start_time"):  # a statement's period
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple | range):
        items = [to_json(name, item) for item in value]
        return {"$tuple": items} if isinstance(value, tuple) else items
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: to_json(name, item) for key, item in value.items()}
        return {"$pairs": [to_json(name, list(pair)) for pair in value.items()]}
    if type(value) in _RECORDS.values():
        record = {field.name: getattr(value, field.name) for field in fields(value)}
        return {f"${type(value).__name__}": to_json(name, record)}
    if hasattr(value, "columns"):
        return {"$table": {str(key): to_json(name, list(value[key])) for key in value.columns}}
    if hasattr(value, "__array__"):
        return {"$array": to_json(name, np.asarray(value).tolist())}
    raise RiskcardError(
        f"{name} holds a {type(value).__name__}, which a model file cannot store. "
        "Give it as numbers, text, lists or dicts."
    )


def from_json(value: Any) -> Any:
    if isinstance(value, list):
        return [from_json(item) for item in value]
    if not isinstance(value, dict):
        return value
    items = {key: from_json(item) for key, item in value.items()}
    if len(items) != 1 or not (tag := next(iter(items))).startswith("$"):
        return items
    return _RECORDS[tag](**items[tag]) if tag in _RECORDS else _READERS[tag](items[tag])
