"""Fitting, predicting and validation's hooks, as every method shares them.

Nothing here imports scikit-learn, which takes longer than a whole small job. `estimator` adds its face.
"""

import warnings
from collections.abc import Sequence, Sized
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from riskcard.core.decisions import DecisionRule
from riskcard.core.fitted import FittedModel, Predictor
from riskcard.core.registry import find_method
from riskcard.core.statement_rows import statements_to_place
from riskcard.core.training import Forecast, Training
from riskcard.errors import RiskcardError, listing, unknown
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.threads import thread_limit
from riskcard.schema.columns import Schema
from riskcard.schema.frame import Frame, as_column, as_frame, check_order
from riskcard.schema.frame_kinds import FrameKind
from riskcard.schema.knowledge import Clients, Statement, as_statements, statements_within
from riskcard.schema.learn import learn_schema
from riskcard.schema.outcome import NO_OUTCOME, check_weights, code_outcome, event_needed, find_event
from riskcard.schema.survival import Survival, cannot_use_time, check_times, survival_of

_LEAST_CASES = 2  # one of each class
_SCALED = Note(
    "The weights are too small to count cases, so they were scaled to average 1.", "scaled_weights"
)


@dataclass(repr=False, eq=False, kw_only=True)
class Learner:
    """Subclasses are dataclasses and write `_fit`. `Classifier` describes the parameters."""

    method: ClassVar[str]
    two_classes_only: ClassVar[bool] = False
    knowledge_parameters: ClassVar[tuple[str, ...]] = ()  # those that hold what experts said
    _keeps_codes: ClassVar[bool] = False
    _is_clone = False
    _cases_before = 0.0  # that its original was fitted to; a fold has fewer
    _results = FrameKind()  # in which tables about the fit come back

    event: Any = None
    costs: Any = None
    threshold: float | None = None
    base_rate: float | None = None
    codes: Any = None
    n_jobs: int | None = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in sorted(field.name for field in fields(self))}

    def set_params(self, **values: Any) -> Self:
        vars(self).update(values)
        return self

    def _fit(self, data: Training) -> Predictor:
        raise NotImplementedError

    def _depends_on_event(self) -> bool:
        """Whether the settings would mean the opposite if the other class were the event."""
        given = self.threshold is not None or self.base_rate is not None or isinstance(self.costs, dict)
        return given or bool(self._knowledge_given())

    def _preferred_inputs(self) -> Sequence[str]:
        """Which of two identical columns to keep: the earlier named."""
        return ()

    def _learn_schema(self, known: Frame, weights: Floats) -> tuple[Schema, list[Note]]:
        return learn_schema(known, weights, self._preferred_inputs(), self.codes, self._keeps_codes)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        ids: Any = None,
        periods: Any = None,
        time: Any = None,
    ) -> Self:
        """Learn from the rows that have an outcome.

        Parameters
        ----------
        X : data frame or array
            Text columns and blanks go in as they are.
        y : array-like
            Rows where it is blank are not trained on, but statements may name them.
        sample_weight : array-like, optional
            How many cases each row stands for: 2 is a row given twice, and 0 a row left out. Defaults to 1.
        ids : array-like, optional
            Each row's client. Defaults to X's index.
        periods : array-like, optional
            Each row's period, for statements.
        time : array-like, optional
            How long each row was followed, for a method with a `horizon`. y then says whether that ended in
            the event.

        Returns
        -------
        self
        """
        with thread_limit(self.n_jobs):
            return self._fit_to(*self._training(X, y, sample_weight, ids, periods, time))

    def _training(
        self, X: Any, y: Any, sample_weight: Any, ids: Any, periods: Any, time: Any
    ) -> tuple[Training, list[Any], DecisionRule]:
        """The arguments of `fit` as a method takes them, with the classes and the rule for deciding."""
        if y is None:
            raise RiskcardError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        read = ids if isinstance(ids, Clients) else None  # from within the package, with their periods
        check_order(
            X, y=y, sample_weight=sample_weight, ids=None if read else ids, periods=periods, time=time
        )
        table = as_frame(X).for_training()
        classes, labels = code_outcome(y, len(table))
        if len(getattr(y, "shape", ())) == 2:
            from sklearn.exceptions import DataConversionWarning

            warnings.warn(
                "A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 3
            )
        clients = read or Clients(
            table.index if ids is None else as_column("ids", ids, len(table)),
            None if periods is None else as_column("periods", periods, len(table)),
        )
        weights = check_weights(sample_weight, len(table))
        rows = np.flatnonzero((labels != NO_OUTCOME) & (weights > 0))
        may_be_fold = self._is_clone and abs(weights[rows].sum() - self._cases_before) > 1e-6
        statements, notes = statements_to_place(self.statements, table, y, clients, may_be_fold)
        known = table
        if len(rows) < len(table):
            known, weights = table.take(rows), weights[rows]
            present, labels = np.unique(labels[rows], return_inverse=True)
            classes = classes[present]
        rule = self.decision_rule(classes.tolist())
        if weights.sum() < _LEAST_CASES:
            weights, notes = weights / weights.mean(), [*notes, _SCALED]
        times = None if time is None else check_times(time, np.isin(np.arange(len(table)), rows))[rows]
        survival = self._survival(times, classes.tolist(), rule.event, labels, weights)
        schema, left_out = self._learn_schema(known, weights)
        outcomes = labels, weights, len(classes), rule.positive, rule.costs
        whole = table, clients, rows, statements
        data = Training(schema, schema.encode(known), *outcomes, *whole, left_out + notes, survival)
        return data, classes.tolist(), rule

    def _fit_to(self, data: Training, classes: list[Any], rule: DecisionRule) -> Self:
        predictor = self._fit(data)
        self._results = FrameKind(data.table.library)
        return self.adopt(
            FittedModel(
                method=self.method,
                schema=data.schema,
                classes=tuple(classes),
                event=rule.event,
                class_weights=data.class_weights,
                predictor=predictor,
                costs=rule.costs,
                threshold=rule.threshold,
                threshold_given=self.threshold is not None or rule.costs is not None,
                base_rate=None if self.base_rate is None else float(self.base_rate),
                notes=tuple(data.notes),
            )
        )

    # What validation asks of an estimator.

    @property
    def statements(self) -> list[Statement]:
        """The experts' statements, checked. Empty for a method that takes none."""
        return as_statements(getattr(self, "knowledge", None))

    def for_fold(self, clients: Clients, rows: Ints, speakable: Flags) -> Self:
        """An unfitted copy for these `rows` of a table, knowing only what was said of `speakable` rows."""
        if not self.statements:
            return replace(self)
        within: dict[str, Any] = {"knowledge": statements_within(self.statements, clients, speakable)}
        return replace(self, **within)

    def forecast(
        self, frame: Frame, y: Any, weights: Floats, clients: Clients, times: Floats | None, held: Frame
    ) -> Forecast:
        """What a fit to `frame` gives the `held` rows. A method may tell that without becoming fitted."""
        fitted = self.fit(frame, y, weights, clients, time=times).fitted_
        return Forecast(
            self.predict_proba(held), () if fitted.card is None else fitted.card.product_names(fitted.schema)
        )

    def at_horizon(self, horizon: float | None) -> Self:
        """An unfitted copy for follow-up times. Refused by a method that cannot use them."""
        if not hasattr(self, "horizon"):
            raise cannot_use_time(f"The {self.method} method")
        return replace(self).set_params(horizon=horizon)

    def without_knowledge(self) -> Self | None:
        """An unfitted copy that experts told nothing; None if they told this one nothing."""
        given = self._knowledge_given()
        return replace(self).set_params(**dict.fromkeys(given)) if given else None

    def unsimplified(self) -> "Learner | None":
        """An unfitted copy of the model that this one simplifies, if there is one."""
        return None

    def held_out_probabilities(
        self, frame: Frame, labels: Ints, weights: Floats, folds: Ints
    ) -> Floats | None:
        """What a fit without each fold would give its rows, where a method can do all folds at once.

        None if it cannot, and NaN for any fold that needs a fit of its own.
        """
        return None

    def validation_notes(self) -> list[Note]:
        """What refitting in each fold cannot make honest."""
        return []

    def decision_rule(self, classes: list[Any]) -> DecisionRule:
        """The event, costs and threshold that the parameters give for these classes."""
        if len(classes) < 2:
            raise RiskcardError(
                f"The outcome has only one class, {listing(classes)}. A model needs two.", "one_class"
            )
        if len(classes) > 2 and self.two_classes_only:
            raise RiskcardError(
                f"Only binary classification is supported. {type(self).__name__} needs two classes, "
                f"but the outcome has {listing(classes)}.",
                "many_classes",
            )
        for name in ("threshold", "base_rate"):
            if getattr(self, name) is not None:
                self._check_number(name, above=0, below=1)
                if len(classes) > 2:
                    raise RiskcardError(f"{name} needs an outcome with two classes.", "many_classes")
        event = find_event(classes, self.event)
        if event is None and len(classes) == 2 and self._depends_on_event():
            raise event_needed(classes)
        return DecisionRule.of(len(classes), event, self.costs, self.threshold)

    def _survival(
        self, times: Floats | None, classes: list[Any], event: int | None, labels: Ints, weights: Floats
    ) -> Survival | None:
        """The follow-up that these rows give, at this estimator's horizon or else a round one."""
        horizon = getattr(self, "horizon", None)
        if times is None and horizon is None:
            return None
        if times is None:
            remedy = Remedy("Say how long each row was followed", "time")
            raise RiskcardError("A horizon needs follow-up times.", "no_time", (), remedy)
        self.at_horizon(horizon)  # which a method that cannot use times refuses
        if event is None:
            raise event_needed(classes)
        return survival_of(times, labels == event, weights, horizon)

    def _knowledge_given(self) -> list[str]:
        values = {name: getattr(self, name) for name in self.knowledge_parameters}
        return [
            name
            for name, value in values.items()
            if value is not None and (not isinstance(value, Sized) or len(value))
        ]

    def adopt(self, fitted: FittedModel) -> Self:
        """Become fitted, as this plain data says. `fit` and `load` both end here."""
        self.fitted_ = fitted
        self.classes_ = np.array(fitted.classes)
        self.n_features_in_ = len(fitted.schema.names_in)
        self.notes_ = list(fitted.notes)
        self.saved_: Any = None  # the rest of its model file, if it has one: the spec, and how to read tables
        self.__dict__.pop("feature_names_in_", None)
        if fitted.schema.named:
            self.feature_names_in_ = np.array(fitted.schema.names_in, dtype=object)
        return self

    def as_estimator(self) -> Any:
        """This very model, fitted or not, as its method's scikit-learn estimator."""
        if isinstance(self, kind := find_method(self.method).estimator()):
            return self
        estimator = kind()
        vars(estimator).update(vars(self))
        return estimator

    @property
    def _fitted(self) -> FittedModel:
        if "fitted_" not in vars(self):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.fitted_

    def _encode(self, X: Any) -> Floats:
        try:
            return self._fitted.encode(X)
        except RiskcardError as error:  # scikit-learn's checks look for the estimator's name
            text = error.note.text.replace("the model is", f"{type(self).__name__} is")
            raise RiskcardError(text, error.code, error.columns, error.remedy) from None

    def predict_proba(self, X: Any) -> Floats:
        """Give each row's probability of each class.

        Parameters
        ----------
        X : data frame or array
            Matched to the training columns by name, or by position for an array.

        Returns
        -------
        array
            A column for each of `classes_`.
        """
        with thread_limit(self.n_jobs):
            return self._fitted.probabilities(self._encode(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Decide each row's class, from its probabilities and the threshold or costs.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        array
            One of `classes_` for each row.
        """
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
