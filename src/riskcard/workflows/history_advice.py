"""Whether `history` would clearly help a panel. A score test looks first, so most fits pay for no refit."""

from dataclasses import replace

import numpy as np

from riskcard.errors import RiskcardError, listing
from riskcard.evaluation import metrics
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.refit import fit_fold
from riskcard.evaluation.sample import Sample
from riskcard.evaluation.trends import TrendTest
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Schema
from riskcard.schema.derivation import with_numbers
from riskcard.schema.factors import judged_factors
from riskcard.schema.formulas import change_name, earlier_name, evaluate
from riskcard.schema.history import Timeline, change_steps, changes_in_percent
from riskcard.schema.text import match_name
from riskcard.workflows.challenges import Tested
from riskcard.workflows.estimators import spec_estimator

_FEWEST_CHANGES = 20  # rows
_LEAST_AUC, _LEAST_LOSS = 0.01, 0.01  # a gain in AUC, and a share of the log loss
_MOST_NAMED = 3


def history_advice(tested: Tested, schema: Schema, matrix: Floats) -> list[Note]:
    """`matrix` has every row, as `schema` encodes it."""
    portfolio, held = tested.portfolio, tested.validation.held_out
    if (
        portfolio.ids is None
        or portfolio.periods is None
        or len(tested.validation.classes) != 2
        or portfolio.spec.timed
    ):
        return []
    if not (timeline := Timeline.of(portfolio.clients)).has_history:
        return []
    amounts = schema.without_unseen(schema.amounts(matrix[:, : len(schema.columns)]))
    present = {
        column.name: values
        for column, values in zip(schema.columns, amounts.T, strict=True)
        if column.kind != "category" and not np.isnan(values[held.rows]).all()
    }
    derivation = portfolio.reading.derivation
    changes = {
        name: change
        for name, values in present.items()
        if name not in (*derivation.earlier, *derivation.historic, *judged_factors(portfolio.spec.factors))
        and match_name(change_name(name), [*schema.names_in, *portfolio.spec.ignore]) is None
        and _varies((change := _change(schema, name, values, timeline, held))[held.rows])
    }
    if not changes:
        return []
    order = [*changes, *(name for name in present if name not in changes)]
    now, moves = (
        np.column_stack(own)[held.rows] for own in ([present[n] for n in order], [*changes.values()])
    )
    test = TrendTest.of(held, now, moves)
    if not (names := [order[k] for k in test.telling()[:_MOST_NAMED]]):
        return []
    try:
        before, after = _refitted(tested, test, changes)
    except RiskcardError:  # a method may refuse the further inputs, and that must not stop the fit
        return []
    aucs, losses = (
        [measure(own).value for own in (before, after)] for measure in (metrics.auc, metrics.log_loss)
    )
    if aucs[1] - aucs[0] < _LEAST_AUC or losses[1] > (1 - _LEAST_LOSS) * losses[0]:
        return []
    text = (
        f"History would clearly help: with the change in {listing(names)} since a client's earlier rows, "
        f"AUC rises by {aucs[1] - aucs[0]:.2f} on the same folds."
    )
    return [Note(text, "history", names, Remedy("Add it", "history", [*portfolio.spec.history, *names]))]


def _change(schema: Schema, name: str, values: Floats, timeline: Timeline, held: HeldOut) -> Floats:
    column = schema.columns[schema.names.index(name)]
    in_percent = not column.levels and changes_in_percent(values[held.rows], column.unit)
    operands = {name: values, earlier_name(name): timeline.earlier(values)}
    return evaluate(change_steps(name, in_percent), operands)


def _varies(change: Floats) -> bool:
    """Unlike a client's region, or its age."""
    known = change[~np.isnan(change)]
    return len(known) >= _FEWEST_CHANGES and np.sum(known != np.median(known)) >= _FEWEST_CHANGES / 2


def _refitted(tested: Tested, test: TrendTest, changes: dict[str, Floats]) -> tuple[HeldOut, HeldOut]:
    """One repeat of the folds, without and with the changes that each fold's own training rows pick."""
    if tested.plan.scheme == "loo":  # whose rows cannot be ranked
        tested = Tested.of(tested.portfolio, replace(tested.plan, scheme="repeated", folds=None, repeats=1))
    held, sample, splits = tested.validation.held_out, tested.plan.sample, tested.plan.splits
    before = replace(
        held, probabilities=held.probabilities[:1], decisions=held.decisions[:1], folds=held.folds[:1]
    )
    model, probabilities = spec_estimator(tested.portfolio.spec), before.probabilities.copy()
    clients = sample.named_by(model.statements)
    for fold in np.unique(splits.folds[0]).tolist():
        picked = test.telling(splits.kept(sample, 0, fold)[splits.rows])[:_MOST_NAMED]
        if picked:
            wider = _with_changes(sample, {[*changes][k]: [*changes.values()][k] for k in picked})
            result = fit_fold(model, wider, clients, splits, 0, fold)
            probabilities[0, splits.folds[0] == fold] = result.probabilities
    return before, replace(before, probabilities=probabilities)


def _with_changes(sample: Sample, changes: dict[str, Floats]) -> Sample:
    added = {change_name(name): values for name, values in changes.items()}
    frame = with_numbers(sample.frame, added, added)
    return replace(sample, frame=replace(frame, derived=(*frame.derived, *added)))
