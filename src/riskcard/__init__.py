"""Risk scorecards from a small spreadsheet and what your colleagues know."""

from importlib import import_module
from typing import Any

from riskcard.core.registry import METHODS
from riskcard.errors import RiskcardError

# Names load on first use, so that `riskcard --help` and `riskcard score` never pay for scikit-learn.
_HOMES = {method.class_name: method.module for method in METHODS.values()} | {
    "Bands": "riskcard.schema.spec",
    "Factor": "riskcard.schema.factors",
    "KnownLevel": "riskcard.schema.knowledge",
    "KnownValue": "riskcard.schema.knowledge",
    "Note": "riskcard.messages",
    "Progress": "riskcard.progress",
    "Remedy": "riskcard.messages",
    "Review": "riskcard.workflows.review",
    "Riskier": "riskcard.schema.knowledge",
    "Study": "riskcard.workflows.study",
    "Verdict": "riskcard.workflows.verdict",
    "client_card": "riskcard.scorecard.scorecards",
    "compare": "riskcard.evaluation.comparison",
    "fit": "riskcard.workflows.study",
    "gower_distances": "riskcard.methods.knn.gower",
    "load": "riskcard.export.model_file",
    "review": "riskcard.workflows.review",
    "save": "riskcard.export.model_file",
    "score": "riskcard.workflows.scoring",
    "scorecards": "riskcard.scorecard.scorecards",
    "simulate": "riskcard.workflows.simulation",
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
