"""The default model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskcard.core.card_estimator import CardModel
from riskcard.core.findings import Findings
from riskcard.errors import RiskcardError
from riskcard.methods.risk.learner import RiskLearner
from riskcard.numerics.arrays import Floats
from riskcard.schema.survival import check_times


@dataclass(repr=False, eq=False)
class RiskModel(CardModel, RiskLearner):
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
