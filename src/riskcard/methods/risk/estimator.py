"""The default model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from riskcard.core.card_estimator import CardModel
from riskcard.core.findings import Findings
from riskcard.core.training import Training
from riskcard.errors import RiskcardError
from riskcard.methods.risk.fitted import RiskFit
from riskcard.methods.risk.fitting import fit_card
from riskcard.methods.risk.settings import Settings
from riskcard.numerics.blas import one_blas_thread
from riskcard.schema.factors import Factors, direction_signs, factor_inputs, group_inputs
from riskcard.schema.knowledge import Statement, place_statements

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
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    card_ : Card
        The fitted tables.
    interactions_ : list of pairs
        The inputs that have a table together.
    findings_ : Findings
        `trust` in the statements, from 0 to 1; `statements`, with whether each is `agreed`; `cycles` among
        them; and the `contrary_directions` that the data oppose.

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

    def _preferred_inputs(self) -> Sequence[str]:
        spoken_of = [statement.factor for statement in self.statements]
        return [*(self.directions or ()), *factor_inputs(self.factors), *spoken_of]

    @one_blas_thread()
    def _fit(self, data: Training) -> RiskFit:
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
        placed = place_statements(data.statements, groups, data.clients)
        return fit_card(data, groups, signs, placed, self.interactions, self._settings, self.overlapping)

    @property
    def findings_(self) -> Findings:
        """Trust in the statements, which of them the model disputes, cycles, and opposed directions."""
        return self._fitted.predictor.findings() or Findings()
