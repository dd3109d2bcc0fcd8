"""A portfolio and its spec, turned into a fitted, validated model and a score for every row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from riskcard.analysis.portfolio import Portfolio
from riskcard.analysis.scoring import scores_table
from riskcard.analysis.timeline import last_period
from riskcard.analysis.verdict import judge
from riskcard.arrays import Floats
from riskcard.errors import RiskcardError, listing, unknown
from riskcard.evaluation.comparison import compare, named_estimator
from riskcard.evaluation.drift import summarise
from riskcard.evaluation.results import Comparison, Validation
from riskcard.evaluation.validation import validate
from riskcard.export.model_file import SavedModel
from riskcard.models.fitted import FittedModel
from riskcard.models.registry import find_method
from riskcard.schema.frame import as_frame
from riskcard.schema.outcome import NO_OUTCOME, code_outcome
from riskcard.schema.spec import Spec
from riskcard.scorecard.bands import BandScale, band_scale
from riskcard.scorecard.flags import count_flags, flag_messages
from riskcard.scorecard.scores import score_rows


@dataclass(frozen=True, eq=False)
class Study:
    portfolio: Portfolio
    model: Any  # the estimator, fitted to every row with an outcome
    saved: SavedModel
    matrix: Floats  # every row, encoded
    scale: BandScale
    scores: pl.DataFrame  # as scores.csv
    validation: Validation
    out_of_fold: Floats  # each row's risk; NaN where the row was not validated
    notes: tuple[str, ...]
    verdict: str
    supported: bool  # whether validation found any skill

    @property
    def fitted(self) -> FittedModel:
        return self.saved.fitted

    def validation_record(self) -> dict[str, Any]:
        """As validation.json."""
        head = {"method": self.fitted.method, "verdict": self.verdict, "supported": self.supported}
        stability = self.validation.band_stability(self.scale.cuts)
        return head | self.validation.to_dict() | {"band_stability": stability, "notes": list(self.notes)}


def run_study(portfolio: Portfolio, **workers: Any) -> Study:
    """`workers` are `validate`'s n_jobs, scheduler and progress."""
    portfolio, method_notes = _with_able_method(portfolio)
    spec, frame = portfolio.spec, as_frame(portfolio.inputs)
    model = spec_estimator(spec)
    model.fit(frame, portfolio.outcome, portfolio.weights, portfolio.ids, portfolio.periods)
    fitted = model.fitted_
    scale = band_scale(fitted, spec.bands)
    validation = validate(model, frame, portfolio.outcome, **_fold_options(portfolio), **workers)
    matrix, out_of_fold = fitted.encode(frame), validation.probabilities[:, fitted.positive]
    saved = _saved(model, portfolio, matrix, validation)
    flags = flag_messages(count_flags(fitted.schema, matrix))
    notes = [
        *portfolio.notes,
        *method_notes,
        *_unused_sections(spec, model),
        *fitted.notes,
        *validation.notes,
        *flags,
        saved.notice,
    ]
    verdict, supported = judge(validation, fitted, portfolio.leaks)
    return Study(
        portfolio,
        model,
        saved,
        matrix,
        scale,
        _scores(portfolio, score_rows(fitted, matrix, scale), out_of_fold),
        validation,
        out_of_fold,
        tuple(dict.fromkeys(filter(None, notes))),
        verdict,
        supported,
    )


def run_comparison(portfolio: Portfolio, methods: Sequence[str] | None = None, **options: Any) -> Comparison:
    """Every method at its defaults, with the spec's event, costs and knowledge. `options` go to `compare`."""
    options |= _fold_options(portfolio) | _shared_arguments(portfolio.spec)
    return compare(portfolio.inputs, portfolio.outcome, methods, **options)


def spec_estimator(spec: Spec) -> Any:
    """The spec's method, unfitted."""
    shared = _shared_arguments(spec)
    model = named_estimator(spec.method, shared)
    for name in spec.settings:
        if name in shared or name in Spec.model_fields:
            raise RiskcardError(f"{name!r} belongs at the top of the spec, not under [settings].")
        if name not in model.get_params():
            own = [known for known in model.get_params() if known not in Spec.model_fields]
            raise unknown(f"{spec.method} setting", name, own)
    return model.set_params(**spec.settings)


def _shared_arguments(spec: Spec) -> dict[str, Any]:
    arguments = {
        "costs": spec.costs and spec.costs.model_dump(),
        "threshold": spec.threshold,
        "base_rate": spec.base_rate,
        "factors": spec.factors,
        "directions": spec.directions,
        "knowledge": list(spec.knowledge),
    }
    return {name: value for name, value in arguments.items() if value} | {"event": spec.event}


def _unused_sections(spec: Spec, model: Any) -> list[str]:
    unused = [name for name in _shared_arguments(spec) if name not in model.get_params()]
    return [f"The {model.method} method makes no use of the spec's {listing(unused)}."] if unused else []


def _with_able_method(portfolio: Portfolio) -> tuple[Portfolio, list[str]]:
    """Where the default method cannot take so many classes, and nobody asked for it, another stands in."""
    spec, classes = portfolio.spec, code_outcome(portfolio.outcome)[0]
    if len(classes) == 2 or not find_method(spec.method).estimator().two_classes_only:
        return portfolio, []
    problem = f"The {spec.method} method needs two classes, but {spec.target!r} has {listing(classes)}"
    if "method" in spec.model_fields_set or spec.settings:
        raise RiskcardError(f"{problem}. Choose another --method, such as logistic or forest.")
    changed = replace(portfolio, spec=spec.model_copy(update={"method": "logistic"}))
    return changed, [f"{problem}, so this is logistic regression. `riskcard compare` tries the others."]


def _fold_options(portfolio: Portfolio) -> dict[str, Any]:
    rows = {"ids": portfolio.ids, "periods": portfolio.periods, "sample_weight": portfolio.weights}
    return rows | {"groups": portfolio.groups} | portfolio.spec.validation.model_dump()


def _scores(portfolio: Portfolio, scores: pl.DataFrame, out_of_fold: Floats) -> pl.DataFrame:
    held_out = pl.when(pl.col("risk").is_not_null()).then(pl.Series(out_of_fold).fill_nan(None))
    return scores_table(portfolio, scores.with_columns(risk_out_of_fold=held_out))


def _saved(model: Any, portfolio: Portfolio, matrix: Floats, validation: Validation) -> SavedModel:
    weights = np.ones(len(matrix)) if portfolio.weights is None else portfolio.weights
    rows = np.flatnonzero((code_outcome(portfolio.outcome)[1] != NO_OUTCOME) & (weights > 0))
    clients = portfolio.clients
    return SavedModel.of(
        model,
        spec=portfolio.spec,
        accuracy=validation.estimates,
        trained_until=last_period(clients.take(rows)),
        reading=portfolio.reading,
        summary=summarise(model.fitted_.schema, matrix[rows], clients.codes[rows], weights[rows]),
    )
