"""The scikit-learn face that every method shares."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from riskcard.arrays import Floats
from riskcard.errors import RiskcardError, listing, unknown
from riskcard.models.fitted import FittedModel, Predictor, cost_matrix
from riskcard.models.training import Training
from riskcard.schema.frame import as_column, as_frame
from riskcard.schema.knowledge import Clients
from riskcard.schema.learn import learn_schema
from riskcard.schema.outcome import NO_OUTCOME, check_weights, code_outcome, event_needed, find_event

_LEAST_CASES = 2  # one of each class


@dataclass(repr=False, eq=False, kw_only=True)
class Classifier(ClassifierMixin, BaseEstimator):
    """Takes a table as it is, with text columns and blanks. Subclasses are dataclasses and write `_fit`.

    event: the class whose probability is the risk. Defaults to 1, true or yes.
    costs: a [true class, decided class] matrix, or {"missed": …, "false_alarm": …}. `predict` decides for
        the class of least expected cost.
    threshold: the risk from which `predict` decides for the event. Overrides `costs`.
    base_rate: the event's share among real clients, where the training rows have another.
    """

    method: ClassVar[str]
    two_classes_only: ClassVar[bool] = False

    event: Any = None
    costs: Any = None
    threshold: float | None = None
    base_rate: float | None = None

    def _fit(self, data: Training) -> Predictor:
        raise NotImplementedError

    def _depends_on_event(self) -> bool:
        """Whether the settings would mean the opposite if the other class were the event."""
        return self.threshold is not None or self.base_rate is not None or isinstance(self.costs, dict)

    def _preferred_inputs(self) -> Sequence[str]:
        """Which of two identical columns to keep: the earlier named."""
        return ()

    def fit(self, X: Any, y: Any, sample_weight: Any = None, ids: Any = None, periods: Any = None) -> Self:
        """Learn from the rows that have an outcome. `ids` defaults to X's index."""
        if y is None:
            raise RiskcardError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        table = as_frame(X)
        classes, labels = code_outcome(y, len(table))
        if len(getattr(y, "shape", ())) == 2:
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 2
            )
        clients = Clients(
            table.index if ids is None else as_column("ids", ids, len(table)),
            None if periods is None else as_column("periods", periods, len(table)),
        )
        weights = check_weights(sample_weight, len(table))
        rows = np.flatnonzero((labels != NO_OUTCOME) & (weights > 0))
        known = table
        if len(rows) < len(table):
            known, weights = table.take(rows), weights[rows]
            present, labels = np.unique(labels[rows], return_inverse=True)
            classes = classes[present]
        event = self._check_classes(classes.tolist())
        positive = len(classes) - 1 if event is None else event
        costs = cost_matrix(self.costs, len(classes), positive)
        if are_shares := weights.sum() < _LEAST_CASES:
            weights = weights / weights.mean()
        schema, notes = learn_schema(known, weights, self._preferred_inputs())
        if are_shares:
            notes.append("The weights are too small to count cases, so they were scaled to average 1.")
        data = Training(
            schema,
            schema.encode(known),
            labels,
            weights,
            len(classes),
            positive,
            costs,
            table,
            clients,
            rows,
            notes,
        )
        predictor = self._fit(data)
        return self._adopt(
            FittedModel(
                method=self.method,
                schema=schema,
                classes=tuple(classes.tolist()),
                event=event,
                class_weights=np.bincount(labels, weights).astype(np.float64),
                predictor=predictor,
                costs=costs,
                threshold=self._threshold(costs, positive) if len(classes) == 2 else None,
                threshold_given=self.threshold is not None or costs is not None,
                base_rate=None if self.base_rate is None else float(self.base_rate),
                notes=tuple(notes),
            )
        )

    def _check_classes(self, classes: list[Any]) -> int | None:
        if len(classes) < 2:
            raise RiskcardError(f"The outcome has only one class, {listing(classes)}. A model needs two.")
        if len(classes) > 2 and self.two_classes_only:
            raise RiskcardError(
                f"Only binary classification is supported. {type(self).__name__} needs two classes, "
                f"but the outcome has {listing(classes)}."
            )
        for name in ("threshold", "base_rate"):
            if getattr(self, name) is not None:
                self._check_number(name, above=0, below=1)
                if len(classes) > 2:
                    raise RiskcardError(f"{name} needs an outcome with two classes.")
        event = find_event(classes, self.event)
        if event is None and len(classes) == 2 and self._depends_on_event():
            raise event_needed(classes)
        return event

    def _threshold(self, costs: Floats | None, positive: int) -> float:
        if self.threshold is not None or costs is None:
            return float(self.threshold or 0.5)
        return float(costs[1 - positive, positive] / costs.sum())

    def _adopt(self, fitted: FittedModel) -> Self:
        """Become fitted, after `fit` or on loading."""
        self.fitted_ = fitted
        self.classes_ = np.array(fitted.classes)
        self.n_features_in_ = len(fitted.schema.names_in)
        self.notes_ = list(fitted.notes)
        self.__dict__.pop("feature_names_in_", None)
        if fitted.schema.named:
            self.feature_names_in_ = np.array(fitted.schema.names_in, dtype=object)
        return self

    @property
    def _fitted(self) -> FittedModel:
        if "fitted_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.fitted_

    def _encode(self, X: Any) -> Floats:
        try:
            return self._fitted.encode(X)
        except RiskcardError as error:  # scikit-learn's checks look for the estimator's name
            raise RiskcardError(str(error).replace("the model is", f"{type(self).__name__} is")) from None

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        return self._fitted.probabilities(self._encode(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The class that follows from the probabilities and the threshold or costs."""
        decided = self._fitted.decide(self.predict_proba(X))
        return self.classes_[decided]

    def _check_choice(self, name: str, *choices: Any) -> None:
        if getattr(self, name) not in choices:
            raise unknown(name, getattr(self, name), choices)

    def _check_number(
        self,
        name: str,
        *,
        least: float = -np.inf,
        above: float = -np.inf,
        below: float = np.inf,
        whole: bool = False,
    ) -> None:
        value: Any = getattr(self, name)
        is_number = isinstance(value, int | np.integer if whole else Real)
        if not (is_number and least <= value < below and value > above):
            bounds = {"of at least": least, "above": above, "below": below}
            wanted = " and ".join(f"{word} {bound:g}" for word, bound in bounds.items() if np.isfinite(bound))
            raise RiskcardError(f"{name} must be a {'whole ' * whole}number {wanted}, not {value!r}.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = not self.two_classes_only
        return tags
