"""Every method on one table's folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from riskcard.evaluation.comparison import compare_on
from riskcard.evaluation.standings import Comparison
from riskcard.evaluation.workers import Workers
from riskcard.export.model_file import json_text
from riskcard.messages import Note, by_harm
from riskcard.portfolio.portfolio import Portfolio
from riskcard.schema.spec import Spec
from riskcard.tables.outputs import write_outputs
from riskcard.views import page_of
from riskcard.workflows.challenges import challenge
from riskcard.workflows.estimators import plan_of, shared_arguments, with_able_method
from riskcard.workflows.files import COMPARISON_FILES

_LONG_TABLE, _FEW_FOLDS = 5_000, 5  # with so many rows, more folds would only take longer


@dataclass(frozen=True, eq=False)
class MethodStudy:
    portfolio: Portfolio
    comparison: Comparison

    @property
    def notes(self) -> tuple[Note, ...]:
        return by_harm([*self.portfolio.notes, *self.comparison.notes])

    def write(self, folder: Path) -> list[Path]:
        contents = json_text(self.comparison.to_dict()), page_of(self)
        files = {folder / name: content for name, content in zip(COMPARISON_FILES, contents, strict=True)}
        return write_outputs(files, [self.portfolio.source.path])


def compare_methods(
    portfolio: Portfolio, methods: Sequence[str] | None = None, metric: str = "auc", **workers: Any
) -> MethodStudy:
    """Each at its defaults, with the spec's event, costs and knowledge, after the challenges.

    Otherwise the method that best exploits a leak would win.
    """
    pool = Workers.of(**workers)
    usual = portfolio.spec.model_fields_set - {"method", "settings"}
    plain = Spec.model_construct(**{name: getattr(portfolio.spec, name) for name in usual})
    options = plain.validation
    if options.folds is None and options.scheme != "forward" and (~portfolio.awaiting).sum() > _LONG_TABLE:
        plain = plain.model_copy(update={"validation": options.model_copy(update={"folds": _FEW_FOLDS})})
    tested = challenge(replace(with_able_method(replace(portfolio, spec=plain)), notes=portfolio.notes), pool)
    portfolio = tested.portfolio
    return MethodStudy(
        portfolio, compare_on(plan_of(portfolio, pool), methods, metric, shared_arguments(portfolio.spec))
    )
