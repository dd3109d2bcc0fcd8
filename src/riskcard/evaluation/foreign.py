"""Validating any other scikit-learn classifier, which may be a pipeline or a search around one of ours."""

from dataclasses import dataclass
from typing import Any

from sklearn import config_context, get_config
from sklearn.base import clone, is_classifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import process_routing

from riskcard.core.decisions import DecisionRule
from riskcard.core.learner import Learner
from riskcard.errors import RiskcardError
from riskcard.evaluation.sample import Sample
from riskcard.messages import Note
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.schema.knowledge import Clients, Statement
from riskcard.schema.outcome import find_event


@dataclass(frozen=True, eq=False)
class Foreign:
    """Answers what validation asks of a `Learner`."""

    model: Any  # an unfitted copy
    routing: bool  # whether the user has metadata routing on, which a worker's thread would not know
    base_rate = None

    @classmethod
    def of(cls, model: Any) -> "Foreign":
        if isinstance(model, type) or not hasattr(model, "__sklearn_tags__") or not is_classifier(model):
            raise RiskcardError(f"Validation needs a classifier, such as RiskModel(), not {model!r}.")
        return cls(clone(model), get_config()["enable_metadata_routing"])

    @property
    def statements(self) -> list[Statement]:
        inner = _innermost(self.model)[0]
        return inner.statements if isinstance(inner, Learner) else []

    def decision_rule(self, classes: list[Any]) -> DecisionRule:
        return DecisionRule.of(len(classes), find_event(classes, None))

    def held_out_probabilities(self, *_: Any) -> Floats | None:
        return None

    def validation_notes(self) -> list[Note]:
        text = f"{type(self.model).__name__} gives no probabilities, so it is calibrated inside each fold."
        return [] if hasattr(self.model, "predict_proba") else [Note(text, "calibrated", level="detail")]

    def fit(self, sample: Sample, names: Clients, rows: Ints, speakable: Flags) -> Any:
        """A fresh copy, fitted to these rows of the table as the user gave it."""
        model, (inner, path, prefix) = clone(self.model), _innermost(self.model)
        arguments = {"sample_weight": sample.weights[rows]} if sample.weighted else {}
        if isinstance(inner, Learner):
            model.set_params(**{path: inner.for_fold(names, rows, speakable)})
            if inner.statements:
                own = names.take(rows)
                arguments |= {"ids": own.ids} | ({} if own.periods is None else {"periods": own.periods})
        if not hasattr(model, "predict_proba"):
            from sklearn.calibration import CalibratedClassifierCV

            model, prefix = CalibratedClassifierCV(model, ensemble=False), ""
        routed = self.routing and _routes(model, arguments)
        with config_context(enable_metadata_routing=routed):
            table, outcome = (
                _safe_indexing(sample.table, sample.table_rows[rows]),
                sample.classes[sample.labels[rows]],
            )
            return model.fit(
                table, outcome, **{prefix * (not routed) + key: value for key, value in arguments.items()}
            )


def _innermost(model: Any) -> tuple[Any, str, str]:
    """The classifier inside pipelines and searches, its parameter's name, and its arguments' prefix."""
    path: list[str] = []
    prefix = ""
    while True:
        if hasattr(model, "steps"):
            name, model = model.steps[-1]
            prefix += f"{name}__"
        elif hasattr(model, "refit") and hasattr(model, "estimator"):
            name, model = "estimator", model.estimator
        else:
            return model, "__".join(path), prefix
        path.append(name)


def _routes(model: Any, arguments: dict[str, Any]) -> bool:
    """Whether the user's requests say where all the arguments go. If not, they go to the classifier."""
    with config_context(enable_metadata_routing=True):
        try:
            process_routing(model, "fit", **arguments)
        except (UnsetMetadataPassedError, TypeError):
            return False
    return True
