"""One fold: a fresh copy of the model, fitted to the training side, scores the held-out rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from riskcard.arrays import Flags, Floats, Ints
from riskcard.evaluation.sample import Sample
from riskcard.evaluation.schemes import Splits
from riskcard.models.base import Classifier
from riskcard.schema.frame import as_frame
from riskcard.schema.knowledge import Clients, as_statements, statements_within
from riskcard.schema.outcome import NO_OUTCOME


@dataclass(frozen=True, eq=False)
class FoldResult:
    probabilities: Floats
    decisions: Ints | None = None  # from an estimator with a rule of its own
    interactions: frozenset[tuple[str, str]] = frozenset()


def fit_fold(
    model: Any, sample: Sample, names: Clients, splits: Splits, repeat: int, fold: int
) -> FoldResult:
    held, kept = splits.held(repeat, fold), splits.kept(sample, repeat, fold)
    training = np.flatnonzero(kept & (sample.labels != NO_OUTCOME))
    present = np.unique(sample.labels[training])
    probabilities = np.zeros((len(held), len(sample.classes)))
    if len(present) == 1:
        probabilities[:, present] = 1.0
        return FoldResult(probabilities)
    if not isinstance(model, Classifier):
        weights = {_weight_argument(model): sample.weights[training]} if sample.weighted else {}
        outcome, table = sample.classes[sample.labels[training]], _safe_indexing(sample.table, held)
        model = clone(model).fit(_safe_indexing(sample.table, training), outcome, **weights)
        probabilities[:, np.searchsorted(sample.classes, model.classes_)] = model.predict_proba(table)
        return FoldResult(probabilities, np.searchsorted(sample.classes, model.predict(table)))
    # Only going forward may a statement concern a held-out client, and then only its past.
    model = _fit_ours(model, sample, names, kept, held[:0] if splits.scheme == "forward" else held)
    probabilities[:, present] = model.predict_proba(sample.frame.take(held))
    pairs = frozenset((min(pair), max(pair)) for pair in getattr(model, "interactions_", ()))
    return FoldResult(probabilities, None, pairs)


def _weight_argument(model: Any) -> str:
    """A pipeline passes the weights on to its last step."""
    if isinstance(model, Pipeline):
        return f"{model.steps[-1][0]}__{_weight_argument(model[-1])}"
    return "sample_weight"


def _fit_ours(model: Any, sample: Sample, names: Clients, kept: Flags, barred: Ints) -> Classifier:
    """No statement may concern the clients of the `barred` rows."""
    changes: dict[str, Any] = {}
    rows = np.flatnonzero(kept)
    # Ids also keep a client's rows together in the folds that a method makes to tune itself.
    clients = Clients(sample.clients.codes[rows])
    if statements := as_statements(getattr(model, "knowledge", None)):
        allowed = kept & ~np.isin(names.codes, names.codes[barred])
        changes["knowledge"] = statements_within(statements, names, allowed)
        clients = names.take(rows)
    if getattr(model, "states", None) is not None:
        changes["states"] = as_frame(model.states).take(rows)
    # A weight of 0 leaves a row with no outcome out of the fit, whatever label stands in for it.
    labels = sample.labels[rows]
    weights = np.where(labels == NO_OUTCOME, 0.0, sample.weights[rows])
    outcome = sample.classes[labels]
    return replace(model, **changes).fit(
        sample.frame.take(rows), outcome, weights, clients.ids, clients.periods
    )
