"""The content of an older model file, as today's format has it. A new field with a default needs no step."""

from typing import Any


def migrated(content: dict[str, Any], version: int) -> dict[str, Any]:
    """Content that is not as its version requires is left for the checks that follow to refuse."""
    if version == 1:
        _part(content, "fitted", "predictor").pop("n_jobs", None)  # `parameters` has it too
    return content


def _part(content: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        content = content.get(key) if isinstance(content, dict) else None
    return content if isinstance(content, dict) else {}
