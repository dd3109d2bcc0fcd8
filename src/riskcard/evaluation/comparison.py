"""`compare`: many methods on the same folds, each set against the best."""

from collections.abc import Mapping, Sequence
from typing import Any

from riskcard.core.registry import METHODS, find_method
from riskcard.errors import RiskcardError, unknown
from riskcard.evaluation.accuracy import METRICS
from riskcard.evaluation.effort import too_slow
from riskcard.evaluation.intervals import TAIL
from riskcard.evaluation.results import Validation
from riskcard.evaluation.sample import gather, guarded, timed
from riskcard.evaluation.standings import Comparison, LeftOut, Standing
from riskcard.evaluation.validation import Plan
from riskcard.evaluation.workers import Workers, WorkersError
from riskcard.messages import Note
from riskcard.progress import Callback
from riskcard.schema.frame import as_frame

_SHARED = ("event", "costs", "threshold", "base_rate", "codes", "factors", "directions", "knowledge")


def compare(
    X: Any,
    y: Any,
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    metric: str = "auc",
    groups: Any = None,
    scheme: str = "repeated",
    periods: Any = None,
    ids: Any = None,
    sample_weight: Any = None,
    time: Any = None,
    horizon: float | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    random_state: int | None = 0,
    progress: Callback | bool = False,
    **shared: Any,
) -> Comparison:
    """Validate each method, tuning inside the folds, and say which ones the data cannot tell apart.

    Parameters
    ----------
    X : data frame or array
    y : array-like
        Rows where it is blank are not validated.
    methods : list or dict, optional
        Method names or estimators, as a list or a dict by name. By default, every method that is quick enough
        for a table of this size.
    metric : {"auc", "log_loss", "brier", "error"}, default "auc"
        What ranks the methods.
    groups, scheme, periods, ids, sample_weight, folds, repeats, n_jobs, scheduler, random_state, progress
        As for `validate`. Every method gets the same folds.
    time, horizon : optional
        Each row's length of follow-up, and the time by which the risk is wanted. Methods that cannot use them
        are left out.
    **shared
        `event`, `costs`, `threshold`, `base_rate`, `codes`, `factors`, `directions` and `knowledge` go
        to each
        method given by name that takes them.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> methods = {"risk": "risk", "stump": riskcard.CART(max_depth=1)}
    >>> riskcard.compare(X, y, methods, groups=demo.table["client"], repeats=1).best.name
    'risk'
    """
    if stray := [name for name in shared if name not in _SHARED]:
        raise unknown("argument", stray[0], _SHARED)
    sample = gather(X, as_frame(X), y, sample_weight, groups, ids, periods)
    sample = guarded(timed(sample, time, horizon, shared.get("event")))
    plan = Plan(sample, scheme, folds, repeats, random_state, Workers.of(n_jobs, scheduler, progress))
    return compare_on(plan, methods, metric, shared)


def compare_on(
    plan: Plan, methods: Sequence[Any] | Mapping[str, Any] | None, metric: str, shared: Mapping[str, Any]
) -> Comparison:
    if metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    notes = plan.splits.notes  # a mistake in the folds is no one method's failure
    done: dict[str, Validation] = {}
    left_out = []
    for name, method in _by_name(methods).items():
        reason = too_slow(name, plan.sample, plan.splits) if methods is None else None
        model = named_estimator(method, shared) if isinstance(method, str) else method
        try:
            if reason is None:
                validation = plan.validate(model, _title(name))
                validation.measure("auc")  # may fit more folds, which may fail
                done[name] = validation
        except WorkersError:
            raise
        except RiskcardError as error:
            reason = error.note
        except Exception as error:  # whatever stops one method, the others go on
            reason = Note(f"It failed with {type(error).__name__}: {error}", "method_failed")
        if reason is not None:
            left_out.append(LeftOut(name, _title(name), reason))
    if not done:
        raise RiskcardError(
            f"No method could be validated. {left_out[0].title}: {left_out[0].reason}", "method_failed"
        )
    every_note = dict.fromkeys([*notes, *(note for result in done.values() for note in result.notes)])
    return Comparison(metric, _standings(done, metric), tuple(left_out), tuple(every_note))


def named_estimator(method: str, shared: Mapping[str, Any]) -> Any:
    """The method at its defaults, with the shared arguments that it takes, and any under its name."""
    model = find_method(method).learner()()
    shared = {**shared, **shared.get(model.method, {})}
    return model.set_params(**{name: shared[name] for name in model.get_params() if name in shared})


def _by_name(methods: Sequence[Any] | Mapping[str, Any] | None) -> dict[str, Any]:
    if methods is not None and not len(methods):
        raise RiskcardError("There are no methods to compare.")
    if isinstance(methods, Mapping):
        return dict(methods)
    named: dict[str, Any] = {}
    for method in [methods] if isinstance(methods, str) else methods or METHODS:
        name = method.strip().lower() if isinstance(method, str) else type(method).__name__
        named[f"{name} {len(named) + 1}" if name in named else name] = method
    return named


def _title(name: str) -> str:
    return METHODS[name].title if name in METHODS else name


def _standings(done: dict[str, Validation], metric: str) -> tuple[Standing, ...]:
    measures = {name: validation.measure(metric) for name, validation in done.items()}
    order = sorted(done, key=lambda name: measures[name].value, reverse=metric == "auc")
    # The best of many is partly lucky, so the tail is shared out among its rivals, as in Hsu's comparisons.
    tail = min(TAIL, 2 * TAIL / max(len(order) - 1, 1))
    standings = []
    for name in order:
        difference = (measures[name] - measures[order[0]]).plain(tail)
        tie = difference.low - 1e-12 <= 0 <= difference.high + 1e-12
        verdict = "best" if name == order[0] else "tie" if tie else "worse"
        standings.append(Standing(name, _title(name), done[name], difference, verdict))
    return tuple(standings)
