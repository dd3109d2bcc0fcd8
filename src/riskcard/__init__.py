"""Risk scorecards from a small spreadsheet and what your colleagues know."""

from importlib import import_module
from typing import Any

from riskcard.errors import RiskcardError
from riskcard.models.registry import METHODS

# Names load on first use, so that `riskcard --help` and `riskcard score` never pay for scikit-learn.
_HOMES = {method.class_name: method.module for method in METHODS.values()} | {
    "Bands": "riskcard.schema.spec",
    "Factor": "riskcard.schema.factors",
    "KnownLevel": "riskcard.schema.knowledge",
    "KnownValue": "riskcard.schema.knowledge",
    "Riskier": "riskcard.schema.knowledge",
    "client_card": "riskcard.scorecard.clients",
    "compare": "riskcard.evaluation.comparison",
    "gower_distances": "riskcard.models.knn.gower",
    "load": "riskcard.export.model_file",
    "save": "riskcard.export.model_file",
    "scorecards": "riskcard.scorecard.clients",
    "simulate": "riskcard.analysis.simulation",
    "to_html": "riskcard.report.notebook",
    "validate": "riskcard.evaluation.validation",
}

__all__ = ["RiskcardError"]
__all__ += sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'riskcard' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
