"""How the default model learns. `RiskModel` adds what users call, and describes the parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from riskcard.core.findings import Findings
from riskcard.core.fitted import two_columns
from riskcard.core.learner import Learner
from riskcard.core.training import Forecast, Training
from riskcard.errors import RiskcardError
from riskcard.messages import Note
from riskcard.methods.risk import judged
from riskcard.methods.risk.assembly import intercept_only
from riskcard.methods.risk.fitted import RiskFit
from riskcard.methods.risk.fitting import search
from riskcard.methods.risk.forecast import log_odds
from riskcard.methods.risk.settings import Settings
from riskcard.methods.risk.spells import Spells
from riskcard.numerics.arrays import Floats
from riskcard.numerics.blas import one_blas_thread
from riskcard.numerics.threads import thread_limit
from riskcard.schema.columns import Schema
from riskcard.schema.factors import (
    Factors,
    Group,
    direction_signs,
    factor_inputs,
    group_inputs,
    judged_factors,
)
from riskcard.schema.frame import Frame
from riskcard.schema.knowledge import Clients, Placed, Statement, place_statements

_MOST_CASES = 1e11  # beyond these, the prior is lost in rounding


@dataclass(repr=False, eq=False)
class RiskLearner(Learner):
    method = "risk"
    two_classes_only = True
    _keeps_codes = True
    knowledge_parameters = ("knowledge", "directions")
    _settings: ClassVar[Settings] = Settings()

    factors: Factors | None = None
    directions: Mapping[str, str] | None = None
    knowledge: Sequence[Statement] | None = None
    interactions: bool = True
    overlapping: bool = False
    horizon: float | None = None

    def _preferred_inputs(self) -> Sequence[str]:
        spoken_of = [statement.factor for statement in self.statements]
        return [*(self.directions or ()), *factor_inputs(self.factors), *spoken_of]

    def _learn_schema(self, known: Frame, weights: Floats) -> tuple[Schema, list[Note]]:
        return judged.schema_with(super()._learn_schema, known, weights, self.factors)

    @one_blas_thread()
    def _fit(self, data: Training) -> RiskFit:
        return judged.fit_with(self._fit_columns, data, self.factors, told=self.knowledge is not None)

    def _fit_columns(self, data: Training) -> RiskFit:
        groups, signs, placed = self._knowledge_of(data)
        if not data.schema.columns:
            course = None if data.survival is None else Spells.of(data.survival).course
            return RiskFit(intercept_only(data, groups), Findings(), course=course)
        return search(data, signs, self.interactions, self._settings, self.overlapping).card(groups, placed)

    def forecast(
        self, frame: Frame, y: Any, weights: Floats, clients: Clients, times: Floats | None, held: Frame
    ) -> Forecast:
        """Makes no card, where the columns' coefficients are the whole model."""
        is_extended = type(self)._fit is not RiskLearner._fit
        if not (is_extended or self.base_rate is not None or judged_factors(self.factors)):
            with thread_limit(self.n_jobs):
                data = self._training(frame, y, weights, clients, None, times)[0]
                if data.schema.columns:
                    return self._forecast(data, held)
        return super().forecast(frame, y, weights, clients, times, held)

    @one_blas_thread()
    def _forecast(self, data: Training, held: Frame) -> Forecast:
        groups, signs, placed = self._knowledge_of(data)
        found = search(data, signs, self.interactions, self._settings, self.overlapping)
        names, matrix = data.schema.names, data.schema.encode(held)

        def hearing(statements: list[Placed]) -> Forecast:
            own = found.coefficients(groups, statements)
            odds = log_odds(found.model.basis, own.pairs, own.mean, matrix)
            pairs = [(names[pair.inputs[0]], names[pair.inputs[1]]) for pair in own.pairs]
            return Forecast(two_columns(odds if data.positive else -odds), pairs)

        forecast = hearing(placed)
        # Statements come last, but for their say in which of two copies stays.
        if self.knowledge is None or any(note.code == "copied_column" for note in data.notes):
            return forecast
        return replace(forecast, without_statements=hearing([]) if placed else forecast)

    def _knowledge_of(self, data: Training) -> tuple[Sequence[Group], Floats, list[Placed]]:
        """The factors, directions and statements in terms of these rows, once the settings are checked."""
        self._check_choice("interactions", True, False)
        self._check_choice("overlapping", True, False)
        if data.weights.sum() > _MOST_CASES:
            raise RiskcardError(
                f"Weights count cases, and these come to more than {_MOST_CASES:g}. "
                "Divide them by their mean.",
                "limit",
            )
        groups = group_inputs(self.factors, data.schema, [statement.factor for statement in data.statements])
        signs = direction_signs(self.directions, data.schema)
        return groups, signs, place_statements(data.statements, groups, data.clients)
