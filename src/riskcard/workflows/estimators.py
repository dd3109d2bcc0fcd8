"""The estimator that a spec asks for, and its fit to a portfolio."""

from dataclasses import replace
from typing import Any

from riskcard.core.registry import find_method
from riskcard.errors import RiskcardError, listing, unknown
from riskcard.evaluation.comparison import named_estimator
from riskcard.evaluation.sample import guarded
from riskcard.evaluation.validation import Plan
from riskcard.evaluation.workers import Workers
from riskcard.messages import Note, Remedy
from riskcard.portfolio.portfolio import Portfolio
from riskcard.schema.outcome import SAY_EVENT, code_outcome
from riskcard.schema.spec import Spec


def spec_estimator(spec: Spec) -> Any:
    """The spec's method, unfitted."""
    shared = shared_arguments(spec)
    model = named_estimator(spec.method, shared)
    if spec.timed:
        model = model.at_horizon(spec.horizon)
    elif (spec.horizon or 1) > 1 and "overlapping" in model.get_params():
        model.set_params(overlapping=True)
    for name in spec.settings:
        if name in shared or name in Spec.model_fields:
            raise RiskcardError(f"{name!r} belongs at the top of the spec, not under [settings].", "spec")
        if name not in model.get_params():
            own = [known for known in model.get_params() if known not in Spec.model_fields]
            raise unknown(f"{spec.method} setting", name, own)
    return model.set_params(**spec.settings)


def fit_estimator(portfolio: Portfolio) -> Any:
    """Fitted to every row with an outcome."""
    # As in the folds: statements need the clients' names, and otherwise the groups say whose rows are alike.
    ids = portfolio.ids if portfolio.spec.knowledge or portfolio.groups is None else portfolio.groups
    whose = portfolio.clients if ids is not None and ids is portfolio.ids else ids
    rows = portfolio.weights, whose, portfolio.periods, portfolio.lengths
    return spec_estimator(portfolio.spec).fit(portfolio.frame, portfolio.outcome, *rows)


def shared_arguments(spec: Spec) -> dict[str, Any]:
    """Those that go to any method that takes them."""
    arguments = {
        "costs": spec.costs and spec.costs.model_dump(),
        "threshold": spec.threshold,
        "base_rate": spec.base_rate,
        "codes": {name: list(own) for name, own in spec.codes.items()},
        "points": spec.points.model_dump(exclude_none=True),
        "bins": spec.bins,
        "factors": spec.factors,
        "directions": spec.directions,
        "knowledge": list(spec.knowledge),
    }
    return {name: value for name, value in arguments.items() if value} | {"event": spec.event}


def plan_of(portfolio: Portfolio, workers: Workers) -> Plan:
    """The folds that the spec asks for."""
    sample, options = portfolio.sample(), portfolio.spec.validation
    sample = sample if "copies" in options.skip_challenge else guarded(sample)
    return Plan(sample, options.scheme or "repeated", options.folds, options.repeats, 0, workers)


def with_able_method(portfolio: Portfolio) -> Portfolio:
    """Where the default method cannot take so many classes, and nobody asked for it, another stands in."""
    spec, classes, notes = portfolio.spec, code_outcome(portfolio.outcome)[0], [*portfolio.notes]
    if len(classes) > 2 and find_method(spec.method).learner().two_classes_only:
        problem = f"The {spec.method} method needs two classes, but {spec.target!r} has {listing(classes)}"
        remedy, columns = Remedy("Choose another, such as forest,", "method"), [str(spec.target)]
        if "method" in spec.model_fields_set or spec.settings:
            raise RiskcardError(f"{problem}.", "many_classes", columns, remedy)
        notes.append(Note(f"{problem}, so this is logistic regression.", "many_classes", columns, remedy))
        notes.append(Note("With no event, there are no risks or bands.", "many_classes", columns, SAY_EVENT))
        spec = spec.model_copy(update={"method": "logistic"})
    model = spec_estimator(spec)
    if unused := [name for name in shared_arguments(spec) if name not in (model.method, *model.get_params())]:
        notes.append(
            Note(f"The {model.method} method makes no use of the spec's {listing(unused)}.", "unused_spec")
        )
    return replace(portfolio, spec=spec, notes=tuple(notes))
