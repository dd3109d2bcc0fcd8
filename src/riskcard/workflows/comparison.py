"""Every method on one table's folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from riskcard.evaluation.comparison import compare
from riskcard.evaluation.standings import Comparison
from riskcard.export.model_file import json_text
from riskcard.messages import Note, by_harm
from riskcard.portfolio.portfolio import Portfolio
from riskcard.tables.outputs import write_outputs
from riskcard.views import page_of
from riskcard.workflows.estimators import fold_arguments, shared_arguments
from riskcard.workflows.files import COMPARISON_FILES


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
    portfolio: Portfolio, methods: Sequence[str] | None = None, **options: Any
) -> MethodStudy:
    """Each at its defaults, with the spec's event, costs and knowledge. `options` go to `compare`."""
    options |= fold_arguments(portfolio) | shared_arguments(portfolio.spec)
    return MethodStudy(portfolio, compare(portfolio.frame, portfolio.outcome, methods, **options))
