"""How a points card is learnt. `PointsModel` adds what users call, and describes the parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from riskcard.core.fitted import FittedModel
from riskcard.core.points import Scale
from riskcard.core.training import Training
from riskcard.messages import Note
from riskcard.methods.points.assembly import as_card
from riskcard.methods.points.fitted import PointsFit, narrowed
from riskcard.methods.points.forms import Lesson, bedside_score, lenders_table
from riskcard.methods.points.given_bins import given_bins
from riskcard.methods.points.grid import grids
from riskcard.methods.risk.learner import RiskLearner
from riskcard.numerics.arrays import Floats
from riskcard.numerics.blas import one_blas_thread
from riskcard.schema.columns import Schema
from riskcard.schema.factors import direction_signs
from riskcard.schema.frame import Frame
from riskcard.schema.knowledge import about_columns

_MOST_RULES = 40


@dataclass(repr=False, eq=False, kw_only=True)
class PointsLearner(RiskLearner):
    method = "points"

    interactions: bool = False
    rules: int | None = None
    bins: Mapping[str, Sequence[Any]] | None = None
    base: float = 600
    odds: float = 50
    pdo: float = 20

    def _preferred_inputs(self) -> Sequence[str]:
        return [*(self.bins if isinstance(self.bins, Mapping) else ()), *super()._preferred_inputs()]

    @one_blas_thread()
    def _fit(self, data: Training) -> PointsFit:
        if self.rules is not None:
            self._check_number("rules", least=1, below=_MOST_RULES + 1, whole=True)
        self._check_number("base", above=-1e6, below=1e6)
        self._check_number("odds", above=0)
        self._check_number("pdo", least=1, below=1e6)
        signs = direction_signs(self.directions, data.schema)
        given = given_bins(self.bins, data.schema, signs, data.notes)
        teacher = self._fit_columns(replace(data, statements=about_columns(data.statements, self.factors)))
        fine = grids(data, teacher.card, signs, given)
        lesson = Lesson(teacher.card.log_odds(data.matrix), data.weights)
        if self.rules is None:
            points = lenders_table(fine, lesson, Scale(float(self.base), float(self.odds), float(self.pdo)))
        else:
            points = bedside_score(fine, lesson, int(self.rules))
        points = replace(points, considered=len(data.schema.columns))
        learnt = {field.name: getattr(teacher, field.name) for field in fields(teacher)}
        return replace(PointsFit(**learnt), card=as_card(points, teacher.card, data, lesson.log_odds))

    def _learn_schema(self, known: Frame, weights: Floats) -> tuple[Schema, list[Note]]:
        """Points are fitted to the training rows, so a factor with no column is an ordinary input here."""
        return super(RiskLearner, self)._learn_schema(known, weights)

    def adopt(self, fitted: FittedModel) -> Self:
        return super().adopt(narrowed(fitted))

    def unsimplified(self) -> RiskLearner:
        """The default model, told all that this one was."""
        shared = {field.name: getattr(self, field.name) for field in fields(RiskLearner)}
        return replace(RiskLearner(**shared), interactions=True)
