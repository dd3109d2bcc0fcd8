"""The content of an older model file, as today's format has it. A new field with a default needs no step."""

from contextlib import suppress
from typing import Any

from riskcard.schema.units import DATE


def migrated(content: dict[str, Any], version: int) -> dict[str, Any]:
    """Content that is not as its version requires is left for the checks that follow to refuse."""
    if version == 1:
        _part(content, "fitted", "predictor").pop("n_jobs", None)  # `parameters` has it too
        _copy_units(content)
    return content


def _copy_units(content: dict[str, Any]) -> None:
    """Only the reading knew that an input is a date, or in what unit it is written."""
    with suppress(KeyError, TypeError):
        units = {c["name"]: DATE if c["kind"] == "date" else c["unit"] for c in content["reading"]["columns"]}
        for column in content["fitted"]["schema"]["columns"]:
            column["unit"] = units[column["name"]]


def _part(content: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        content = content.get(key) if isinstance(content, dict) else None
    return content if isinstance(content, dict) else {}
