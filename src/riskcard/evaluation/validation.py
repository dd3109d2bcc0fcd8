"""`validate`: how a model does on clients that it has not seen. All it learns, it learns inside each fold."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from riskcard.core.learner import Learner
from riskcard.errors import RiskcardError
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.refit import FoldResult, fit_fold
from riskcard.evaluation.results import Validation
from riskcard.evaluation.sample import Sample, gather, guarded, timed
from riskcard.evaluation.schemes import Splits, make_splits
from riskcard.evaluation.workers import Workers
from riskcard.messages import Note
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.blas import one_blas_thread
from riskcard.numerics.threads import thread_count, thread_limit
from riskcard.progress import Callback
from riskcard.schema.frame import Frame, as_frame
from riskcard.schema.survival import cannot_use_time

if TYPE_CHECKING:
    from riskcard.evaluation.foreign import Foreign

_SMALL_CELLS = 10_000
_MOST_FOLDS_AT_ONCE, _MOST_CELLS_AT_ONCE = 4, 4_000_000  # each fold in progress takes memory

_Results = dict[tuple[int, int], FoldResult]  # by repeat and fold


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
    time: Any = None,
    folds: int | None = None,
    repeats: int | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    random_state: int | None = 0,
    progress: Callback | bool = False,
) -> Validation:
    """Measure accuracy on unseen clients, by refitting the whole model in every fold.

    Copies of a row stay in one fold, whatever ids they carry, and counts validate as their cases would.

    Parameters
    ----------
    model : estimator
        A riskcard estimator, or any scikit-learn classifier. It is copied, and need not be fitted.
    X : data frame or array
    y : array-like
        Rows where it is blank are not validated, but statements may name them.
    groups : array-like, optional
        Each row's client, whose rows stay in one fold. Defaults to `ids`, then to X's index.
    scheme : {"repeated", "loo", "forward"}, default "repeated"
        "repeated" stratified folds, "loo" to leave one client out, or "forward" through `periods`.
    periods : array-like, optional
        Each row's period, for "forward" and for statements.
    ids : array-like, optional
        The names that statements use for clients. Defaults to X's index, then to `groups`.
    sample_weight : array-like, optional
        How many cases each row stands for, in fitting and in the metrics. Defaults to 1.
    time : array-like, optional
        How long each row was followed, for a model with a `horizon`. y then says whether that ended in the
        event, and the metrics are those at the horizon, weighed for censoring.
    folds, repeats : int, optional
        By default 10 and 5, or fewer where events are rare or rows many. Going forward, `folds` is the most
        steps, and defaults to 20.
    n_jobs : int, optional
        The most threads to use. By default a few folds run side by side. It never changes the result.
    scheduler : str, optional
        The address of a Dask scheduler for the folds. It never changes the result.
    random_state : int or None, default 0
        Shuffles the folds.
    progress : callable or bool, default False
        Called with a `Progress` after each fit. True counts on standard error.

    Returns
    -------
    Validation

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> result = riskcard.validate(riskcard.RiskModel(), X, y, groups=demo.table["client"], repeats=1)
    >>> result.n_rows, result.n_clients, result.auc.low > 0.5
    (148, 84, True)
    """
    frame = as_frame(X) if isinstance(model, Learner) else _any_frame(X)
    sample = gather(X, frame, y, sample_weight, groups, ids, periods)
    sample = guarded(timed(sample, time, getattr(model, "horizon", None), getattr(model, "event", None)))
    plan = Plan(sample, scheme, folds, repeats, random_state, Workers.of(n_jobs, scheduler, progress))
    return plan.validate(model)


def _any_frame(X: Any) -> Frame:
    """Other estimators may take what is no table, such as a sparse matrix or a list of documents."""
    try:
        return as_frame(X)
    except (TypeError, RiskcardError):
        return as_frame(np.zeros((X.shape[0] if hasattr(X, "shape") else len(X), 1)))


def _side_by_side(model: "Learner | Foreign", sample: Sample) -> int:
    """How many folds are worth fitting at once. Another library's estimator may not be safe in threads."""
    if not isinstance(model, Learner):
        return 1
    cells = sample.frame.values.size
    # Half of a small fit is Python, which only one thread runs at a time.
    most = 2 if cells < _SMALL_CELLS else min(_MOST_CELLS_AT_ONCE // cells, _MOST_FOLDS_AT_ONCE)
    return max(min(most, thread_count(model.n_jobs)), 1)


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
        if self.sample.times is not None:
            if not isinstance(model, Learner):
                raise cannot_use_time(type(model).__name__)
            model = model.at_horizon(self.sample.horizon)
        # A copy, so that figures worked out later are of the model as it was given.
        if isinstance(model, Learner):
            return self._validate(replace(model), title)
        from riskcard.evaluation.foreign import Foreign

        return self._validate(Foreign.of(model), title)

    def _validate(self, model: "Learner | Foreign", title: str, done: _Results | None = None) -> Validation:
        """`done` are the model's folds that other fits have already given."""
        sample, splits = self.sample, self.splits
        rule, notes = model.decision_rule(sample.classes.tolist()), model.validation_notes()
        probabilities, results = self._run(model, title, done or {})
        decisions = rule.decide(probabilities.reshape(-1, len(sample.classes))).reshape(splits.folds.shape)
        for (repeat, fold), result in results.items():
            if result.decisions is not None:
                decisions[repeat, splits.folds[repeat] == fold] = result.decisions
        rows = splits.rows
        clients = np.unique(sample.clients.codes[rows], return_inverse=True)[1]
        known = (sample.table_rows[rows], sample.labels[rows], sample.weights[rows], clients)
        held_out = HeldOut(*known, rule.positive, probabilities, decisions, splits.folds, model.base_rate)
        if sample.survival is not None:
            (survival := sample.survival.take(sample.rows.searchsorted(rows))).check()
            held_out = held_out.at_horizon(survival)
        if model.base_rate is not None:
            text = f"Accuracy is judged with the rows weighed to the base rate of {100 * model.base_rate:g}%."
            notes.append(Note(text, "base_rate", level="detail"))
        pairs = Counter(pair for result in results.values() for pair in sorted(result.interactions))
        return Validation(
            held_out,
            tuple(sample.classes.tolist()),
            rule.threshold,
            rule.costs,
            scheme=self.scheme,
            table_rows=int(sample.table_rows[-1]) + 1,
            interactions={pair: count / len(results) for pair, count in pairs.most_common()},
            notes=(*splits.notes, *notes),
            _for_ranking=partial(self._ranked, model, title) if self.scheme == "loo" else None,
            **(self._rivals(model, title, results) if isinstance(model, Learner) else {}),
        )

    def _rivals(self, model: Learner, title: str, results: _Results) -> dict[str, Any]:
        """The validations that show what knowledge or whole points did. Each waits until it is asked for."""
        rivals: dict[str, Any] = {}
        if (full := model.unsimplified()) is not None:
            rivals["_unsimplified"] = partial(self._validate, full, f"{title} the full model")
        if (plain := model.without_knowledge()) is None:
            return rivals
        has_directions, unheard = bool(getattr(model, "directions", None)), self._unheard(model, results)
        if model.statements and has_directions:
            directed = replace(model).set_params(knowledge=None)
            rivals["_without_statements"] = partial(
                self._validate, directed, f"{title} without statements", unheard
            )
        done = None if has_directions else unheard
        return rivals | {
            "_without_knowledge": partial(self._validate, plain, f"{title} without knowledge", done),
            "_told": "statements" if model.statements else "directions" if has_directions else "knowledge",
        }

    def _unheard(self, model: Learner, results: _Results) -> _Results:
        """The folds that also told what the model gives without its statements."""
        found = {task: own.without_statements for task, own in results.items() if own.without_statements}
        if not found:
            return {}
        # A fit knows its clients by the statements' names, so those must group the rows as `groups` do.
        named, grouped = self.sample.named_by(model.statements).codes, self.sample.clients.codes
        together = len(np.unique(named * len(grouped) + grouped))
        return found if together == len(np.unique(named)) == len(np.unique(grouped)) else {}

    def _ranked(self, model: "Learner | Foreign", title: str) -> HeldOut:
        return self._for_ranking._validate(model, title).held_out

    def _run(self, model: "Learner | Foreign", title: str, done: _Results) -> tuple[Floats, _Results]:
        """Probabilities by [repeat, validated row, class], and the folds that were fitted one by one."""
        sample, splits = self.sample, self.splits
        with thread_limit(self.workers.n_jobs):
            probabilities = np.array([self._all_at_once(model, folds) for folds in splits.folds])
        tasks = [
            (repeat, int(fold))
            for repeat, folds in enumerate(splits.folds)
            for fold in np.unique(folds[np.isnan(probabilities[repeat, :, 0])])
        ]
        shared = model, sample, sample.named_by(model.statements), splits
        left = [task for task in tasks if task not in done]
        # A small table gains nothing from BLAS's threads, and limiting them afresh in each fold takes time.
        is_small = isinstance(model, Learner) and sample.frame.values.size < _SMALL_CELLS
        with one_blas_thread() if is_small else nullcontext():
            fitted = self.workers.run(title, fit_fold, shared, left, _side_by_side(model, sample))
        results = done | dict(zip(left, fitted, strict=True))
        for (repeat, fold), result in results.items():
            probabilities[repeat, splits.folds[repeat] == fold] = result.probabilities
        if not np.isfinite(probabilities).all():
            raise RiskcardError("The model gave probabilities that are not numbers.", "method_failed")
        return probabilities, {task: results[task] for task in tasks}

    def _all_at_once(self, model: "Learner | Foreign", folds: Ints) -> Floats:
        """From a method that can fit every fold in one compiled call; NaN where a fold is still to do."""
        sample, rows, found = self.sample, self.splits.rows, None
        if self.scheme != "forward":
            found = model.held_out_probabilities(
                sample.known, sample.labels[rows], sample.weights[rows], folds
            )
        return np.full((len(rows), len(sample.classes)), np.nan) if found is None else found
