"""One fold: a fresh copy of the model, fitted to the training side, scores the held-out rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from riskcard.core.learner import Learner
from riskcard.core.training import Forecast
from riskcard.evaluation.sample import Sample
from riskcard.evaluation.schemes import Splits
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.knowledge import Clients
from riskcard.schema.outcome import NO_OUTCOME

if TYPE_CHECKING:
    from riskcard.evaluation.foreign import Foreign


@dataclass(frozen=True, eq=False)
class FoldResult:
    probabilities: Floats
    decisions: Ints | None = None  # from an estimator with a rule of its own
    interactions: frozenset[tuple[str, str]] = frozenset()
    without_statements: "FoldResult | None" = None  # where the same fit tells it


def fit_fold(
    model: "Learner | Foreign", sample: Sample, names: Clients, splits: Splits, repeat: int, fold: int
) -> FoldResult:
    """`names` are those that the model's statements use."""
    held, kept = splits.held(repeat, fold), splits.kept(sample, repeat, fold)
    training = np.flatnonzero(kept & (sample.labels != NO_OUTCOME))
    present = np.unique(sample.labels[training])
    probabilities = np.zeros((len(held), len(sample.classes)))
    if len(present) == 1:
        probabilities[:, present] = 1.0
        return FoldResult(probabilities)
    speakable = kept
    if model.statements and splits.scheme != "forward":  # going forward, a held-out client's past is known
        speakable = kept & ~np.isin(names.codes, names.codes[held])
    if not isinstance(model, Learner):
        from sklearn.utils import _safe_indexing

        fitted = model.fit(sample, names, training, speakable & (sample.labels != NO_OUTCOME))
        table = _safe_indexing(sample.table, sample.table_rows[held])
        probabilities[:, np.searchsorted(sample.classes, fitted.classes_)] = fitted.predict_proba(table)
        return FoldResult(probabilities, np.searchsorted(sample.classes, fitted.predict(table)))
    rows = np.flatnonzero(kept)
    # Ids also keep a client's rows together in the folds that a method makes to tune itself.
    clients = names.take(rows) if model.statements else Clients(sample.clients.codes[rows])
    # A weight of 0 leaves a row with no outcome out of the fit, whatever label stands in for it.
    labels = sample.labels[rows]
    weights = np.where(labels == NO_OUTCOME, 0.0, sample.weights[rows])
    times = None if sample.times is None else sample.times[rows]
    frame, fresh = sample.frame, model.for_fold(names, rows, speakable)

    def result(forecast: Forecast) -> FoldResult:
        own, unheard = probabilities.copy(), forecast.without_statements
        own[:, present] = forecast.probabilities
        pairs = frozenset((min(pair), max(pair)) for pair in forecast.interactions)
        return FoldResult(own, None, pairs, None if unheard is None else result(unheard))

    outcomes = sample.classes[labels]
    return result(fresh.forecast(frame.take(rows), outcomes, weights, clients, times, frame.take(held)))
