"""`validate`: how a model does on clients that it has not seen. All it learns, it learns inside each fold."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from riskcard.arrays import Floats
from riskcard.errors import RiskcardError
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.refit import FoldResult, fit_fold
from riskcard.evaluation.results import Validation
from riskcard.evaluation.sample import Sample, gather
from riskcard.evaluation.schemes import Splits, make_splits
from riskcard.evaluation.workers import Workers
from riskcard.models.base import Classifier
from riskcard.models.fitted import cost_matrix, decide
from riskcard.schema.frame import Frame, as_frame
from riskcard.schema.knowledge import as_statements
from riskcard.schema.outcome import find_event

_KNOWLEDGE = ("knowledge", "directions", "states")  # the parameters that hold what experts said


def validate(
    model: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    scheme: str = "repeated",
    periods: Any = None,
    ids: Any = None,
    sample_weight: Any = None,
    folds: int | None = None,
    repeats: int | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    random_state: int | None = 0,
    progress: bool = False,
) -> Validation:
    """Refit a riskcard estimator, or any scikit-learn classifier, in every fold.

    groups: each row's client, whose rows stay in one fold. Defaults to `ids`, then to X's index.
    scheme: "repeated" stratified folds, "loo" to leave one client out, or "forward" through `periods`.
    ids: the names that statements use for clients. Defaults to X's index, then to `groups`.
    folds, repeats: 10 and 5, or fewer where events are rare or rows many.
    n_jobs, scheduler: threads, or the address of a Dask scheduler. Neither changes the result.
    progress: count the fits on standard error.
    """
    frame = as_frame(X) if isinstance(model, Classifier) else _any_frame(X)
    sample = gather(X, frame, y, sample_weight, groups, ids, periods)
    plan = Plan(sample, scheme, folds, repeats, random_state, Workers(n_jobs, scheduler, progress))
    return plan.validate(model)


def _any_frame(X: Any) -> Frame:
    """Other estimators may take what is no table, such as a sparse matrix or a list of documents."""
    try:
        return as_frame(X)
    except (TypeError, RiskcardError):
        return as_frame(np.zeros((X.shape[0] if hasattr(X, "shape") else len(X), 1)))


@dataclass(frozen=True, eq=False)
class Plan:
    """One table and one set of folds, on which any number of models can be validated."""

    sample: Sample
    scheme: str
    folds: int | None
    repeats: int | None
    random_state: int | None
    workers: Workers

    @cached_property
    def splits(self) -> Splits:
        return make_splits(self.sample, self.scheme, self.folds, self.repeats, self.random_state)

    @cached_property
    def _for_ranking(self) -> "Plan":
        """Rows left out one client at a time are scored by different models, and cannot be ranked."""
        return replace(self, scheme="repeated")

    def validate(self, model: Any, title: str = "Validating") -> Validation:
        sample, splits = self.sample, self.splits
        model, notes = _prepared(model, sample)
        positive, threshold, costs = _decision_rule(model, sample.classes.tolist())
        probabilities, results = self._run(model, title)
        decisions = decide(probabilities.reshape(-1, len(sample.classes)), positive, threshold, costs)
        decisions = decisions.reshape(splits.folds.shape)
        for (repeat, fold), result in results.items():
            if result.decisions is not None:
                decisions[repeat, splits.folds[repeat] == fold] = result.decisions
        rows, base_rate = splits.rows, model.base_rate if isinstance(model, Classifier) else None
        clients = np.unique(sample.clients.codes[rows], return_inverse=True)[1]
        known = (rows, sample.labels[rows], sample.weights[rows], clients)
        held_out = HeldOut(*known, positive, probabilities, decisions, splits.folds, base_rate)
        if base_rate is not None:
            notes.append(
                f"Accuracy is judged with the rows weighed to the base rate of {100 * base_rate:g}%."
            )
        pairs = Counter(pair for result in results.values() for pair in sorted(result.interactions))
        plain = _without_knowledge(model)
        return Validation(
            held_out,
            tuple(sample.classes.tolist()),
            threshold,
            costs,
            self.scheme,
            len(sample.frame),
            {pair: count / len(results) for pair, count in pairs.most_common()},
            (*splits.notes, *notes),
            partial(self._ranked, model, title) if self.scheme == "loo" else None,
            None if plain is None else partial(self.validate, plain, f"{title} without knowledge"),
        )

    def _ranked(self, model: Any, title: str) -> HeldOut:
        return self._for_ranking.validate(model, title).held_out

    def _run(self, model: Any, title: str) -> tuple[Floats, dict[tuple[int, int], FoldResult]]:
        """Probabilities by [repeat, validated row, class], and the folds that were fitted one by one."""
        sample, splits = self.sample, self.splits
        probabilities = np.array([self._all_at_once(model, folds) for folds in splits.folds])
        tasks = [
            (repeat, int(fold))
            for repeat, folds in enumerate(splits.folds)
            for fold in np.unique(folds[np.isnan(probabilities[repeat, :, 0])])
        ]
        names = sample.named_by(as_statements(getattr(model, "knowledge", None)))
        results = self.workers.run(title, fit_fold, (model, sample, names, splits), tasks)
        for (repeat, fold), result in zip(tasks, results, strict=True):
            probabilities[repeat, splits.folds[repeat] == fold] = result.probabilities
        if not np.isfinite(probabilities).all():
            raise RiskcardError(f"{type(model).__name__} gave probabilities that are not numbers.")
        return probabilities, dict(zip(tasks, results, strict=True))

    def _all_at_once(self, model: Any, folds: Any) -> Floats:
        """From a method that can fit every fold in one compiled call; NaN where a fold is still to do."""
        sample, rows, found = self.sample, self.splits.rows, None
        if self.scheme != "forward" and hasattr(model, "_held_out_probabilities"):
            frame = sample.frame.take(rows)
            found = model._held_out_probabilities(frame, sample.labels[rows], sample.weights[rows], folds)
        return np.full((len(rows), len(sample.classes)), np.nan) if found is None else found


def _prepared(model: Any, sample: Sample) -> tuple[Any, list[str]]:
    """An unfitted copy, so that figures worked out later are of the model as it was given, and notes."""
    if isinstance(model, type) or not hasattr(model, "__sklearn_tags__") or not is_classifier(model):
        raise RiskcardError(f"Validation needs a classifier, such as RiskModel(), not {model!r}.")
    model, notes = replace(model) if isinstance(model, Classifier) else clone(model), []
    if not hasattr(model, "predict_proba"):
        from sklearn.calibration import CalibratedClassifierCV

        notes.append(f"{type(model).__name__} gives no probabilities, so it is calibrated inside each fold.")
        model = CalibratedClassifierCV(model, ensemble=False)
    if isinstance(model, Classifier) and (states := getattr(model, "states", None)) is not None:
        if len(states) != len(sample.frame):
            raise RiskcardError(f"X has {len(sample.frame):,} rows, but states has {len(states):,}.")
        notes.append(
            "Each fold sees only the states of its training rows. If the states were worked out from "
            "the outcomes of all rows, these figures are too good."
        )
    return model, notes


def _decision_rule(model: Any, classes: list[Any]) -> tuple[int, float | None, Floats | None]:
    """The class whose probability is the risk, the threshold and the costs."""
    ours = isinstance(model, Classifier)
    event = model._check_classes(classes) if ours else find_event(classes, None)
    positive = len(classes) - 1 if event is None else event
    costs = cost_matrix(model.costs, len(classes), positive) if ours else None
    if len(classes) > 2:
        return positive, None, costs
    return positive, model._threshold(costs, positive) if ours else 0.5, costs


def _without_knowledge(model: Any) -> Any:
    """None where the model has none to take away."""
    if not isinstance(model, Classifier):
        return None
    given = [name for name in _KNOWLEDGE if (value := getattr(model, name, None)) is not None and len(value)]
    if not given:
        return None
    return replace(model, **dict.fromkeys(given))
