"""The default model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from riskcard.core.card_estimator import CardModel
from riskcard.core.findings import Findings
from riskcard.core.fitted import two_columns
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
from riskcard.schema.survival import check_times

_MOST_CASES = 1e11  # beyond these, the prior is lost in rounding


@dataclass(repr=False, eq=False)
class RiskModel(CardModel):
    """A logistic card of named risk factors, with curves, steps and pairs where the data support them.

    It has nothing to tune and uses no randomness. The outcome has two classes.

    Parameters
    ----------
    factors : dict, optional
        Each factor's inputs, as a list or a `Factor`. An input that none names is its own factor.
    directions : dict, optional
        "+" for an input that never lowers the risk as it grows, "-" for one that never raises it.
    knowledge : list, optional
        `Riskier`, `KnownLevel` and `KnownValue` statements, naming clients by X's index or `ids`.
    interactions : bool, default True
        Whether to search for pairs of inputs that matter together.
    overlapping : bool, default False
        Whether several of a client's rows share one event, as with a horizon on a panel. All rows are then
        discounted alike, not by how many their client has.
    horizon : float, optional
        With `time` in `fit`, the risk is that of the event by this time. Defaults to a round one near the
        median time of the events.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    card_ : Card
        The fitted tables.
    interactions_ : list of pairs
        The inputs that have a table together.
    horizon_ : float or None
        The one in use.
    findings_ : Findings
        `trust` in the statements, from 0 to 1, and in each of the `experts`; `statements`, with whether each
        is `agreed`; `cycles` among them; and the `contrary_directions` that the data oppose.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> model = riskcard.RiskModel(factors=demo.factors, directions=demo.directions).fit(X, y)
    >>> model.contributions(X).columns[:3]
    ['baseline', 'financial_health', 'satisfaction']
    """

    method = "risk"
    two_classes_only = True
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
        """With no card, where the columns' coefficients are the whole model and no subclass adds to it."""
        if type(self) is RiskModel and self.base_rate is None and not judged_factors(self.factors):
            with thread_limit(self.n_jobs):
                data = self._training(frame, y, weights, clients.ids, clients.periods, times)[0]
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

    @property
    def horizon_(self) -> float | None:
        course = self._fitted.predictor.over_time()
        return None if course is None else course.horizon

    def predict_over_time(self, X: Any, times: Any) -> Floats:
        """Give each row's risk of the event by each of several times. The fit must have had `time`.

        Parameters
        ----------
        X : data frame or array
        times : array-like
            From 0 to the last time of which the training rows tell.

        Returns
        -------
        array
            A column for each time.
        """
        if (course := self._fitted.predictor.over_time()) is None:
            raise RiskcardError("This model was fitted without follow-up times.", "no_time")
        times = check_times(np.atleast_1d(times), np.ones(np.size(times), dtype=np.bool_))
        if (times > course.times[-1]).any():
            raise RiskcardError(f"The training rows tell nothing beyond {course.times[-1]:,g}.", "bad_time")
        return course.risks(self.log_odds(X), times)

    @property
    def findings_(self) -> Findings:
        """Trust in the statements, which of them the model disputes, cycles, and opposed directions."""
        return self._fitted.predictor.findings() or Findings()
