"""The adaptive logistic regression model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riskcard.core.card_estimator import CardModel
from riskcard.core.joint import Product
from riskcard.core.table import Table
from riskcard.core.training import Training
from riskcard.errors import RiskcardError
from riskcard.messages import Note
from riskcard.methods.linear.alrm.fitted import Adaptation, ALRMFit
from riskcard.methods.linear.alrm.fitting import Fitting
from riskcard.methods.linear.alrm.search import choose_pairs, split_and_refit
from riskcard.methods.linear.alrm.states import given_states, states_by_row
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.blas import one_blas_thread
from riskcard.schema.factors import Factors, factor_inputs, group_inputs
from riskcard.schema.knowledge import Clients, Statement, about_columns, place_statements


@dataclass(repr=False, eq=False)
class ALRM(CardModel):
    """Logistic regression with partly known hidden states and discovered quadratic terms.

    The outcome has two classes. Equation numbers are those of Mojsilović's paper: see docs/alrm.md.

    Parameters
    ----------
    factors : dict, optional
        The inputs of each hidden state of equation (4). An input may be in several. By default each is alone.
    knowledge : list, optional
        `Riskier`, `KnownLevel` and `KnownValue` statements about the states.
    states : data frame or array, optional
        Known states in log-odds from the average client: a row for each row of X, a column for each factor,
        and blanks where unknown.
    margin : float, default 0.5
        By how many of the factor's standard deviations a riskier client's state must be higher.
    epsilon : float, optional
        The state error allowed, per row. By default nine tenths of what can be removed is removed.
    solver : {"newton", "gradient"}, default "newton"
        "newton" solves (5)-(6) by a root search on λ; "gradient" runs update (7).
    interactions : bool, default True
        Whether to search for quadratic terms.
    max_interactions : int, default 3
        The most terms that the search adds.
    significance : float, default 0.01
        Each term added comes from a change in a coefficient that is significant at this level.
    terms : list of pairs, optional
        Pairs of inputs whose product is always included.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    card_ : Card
        The fitted tables.
    interactions_ : list of pairs
        The inputs whose product is in the model.
    training_error_ : float
        Equation (8): the share of training rows misclassified.
    state_error_, initial_state_error_ : float
        The left side of equation (6), per row, with the constraint and without.
    delta_a_, delta_e_ : data frame
        The search's Δa and Δe, with a row for each input split on. Only where a search was run.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> terms = [("revenue_growth", "debt_to_equity")]
    >>> riskcard.ALRM(factors=demo.factors, terms=terms, interactions=False).fit(X, y).interactions_
    [('revenue_growth', 'debt_to_equity')]
    """

    method = "alrm"
    two_classes_only = True
    knowledge_parameters = ("knowledge", "states")

    factors: Factors | None = None
    knowledge: Sequence[Statement] | None = None
    states: Any = None
    margin: float = 0.5
    epsilon: float | None = None
    solver: str = "newton"
    interactions: bool = True
    max_interactions: int = 3
    significance: float = 0.01
    terms: Sequence[tuple[str, str]] | None = None

    def for_fold(self, clients: Clients, rows: Ints, speakable: Flags) -> Self:
        model = super().for_fold(clients, rows, speakable)
        if self.states is not None:
            model.states = states_by_row(self.states, len(speakable)).take(rows)
        return model

    def validation_notes(self) -> list[Note]:
        text = (
            "Each fold sees only the states of its training rows. If the states were worked out from "
            "the outcomes of all rows, these figures are too good."
        )
        return [] if self.states is None else [Note(text, "given_states", level="warning")]

    def _preferred_inputs(self) -> Sequence[str]:
        return [*factor_inputs(self.factors), *(item.factor for item in self.statements)]

    @one_blas_thread()
    def _fit(self, data: Training) -> ALRMFit:
        self._check_number("margin", least=0)
        self._check_choice("solver", "newton", "gradient")
        self._check_choice("interactions", True, False)
        self._check_number("max_interactions", least=0, whole=True)
        self._check_number("significance", above=0, below=1)
        if self.epsilon is not None:
            self._check_number("epsilon", above=0)
        groups = group_inputs(self.factors, data.schema, [statement.factor for statement in data.statements])
        placed = place_statements(about_columns(data.statements, self.factors), groups, data.clients)
        fitting = Fitting(data, groups, placed, given_states(self.states, groups, data.table))
        pairs, adaptation = self._named_pairs(data), None
        sides = fitting.sides() if pairs or self.interactions else []
        if self.interactions and sides:
            adaptation, found = self._search(data, sides)
            pairs += [pair for pair in found if pair not in pairs and pair[::-1] not in pairs]
        products = [Product(0.0, sides[p], sides[q]) for p, q in pairs]
        return replace(fitting.fit(products, self.margin, self.epsilon, self.solver), adaptation=adaptation)

    def _named_pairs(self, data: Training) -> list[tuple[int, int]]:
        pairs: list[tuple[int, int]] = []
        for term in self.terms or ():
            if not isinstance(term, tuple | list) or len(term) != 2:
                raise RiskcardError(f"Each of terms must be a pair of inputs, not {term!r}.")
            p, q = map(data.schema.position, term)
            if p is None or q is None:
                data.notes.append(
                    Note(
                        f"Left out the term {term[0]!r} × {term[1]!r}: one of its inputs is not in use.",
                        "unused_term",
                        term,
                    )
                )
            elif (p, q) not in pairs and (q, p) not in pairs:
                pairs.append((p, q))
        return pairs

    def _search(self, data: Training, sides: Sequence[Table]) -> tuple[Adaptation, list[tuple[int, int]]]:
        values = np.column_stack([side(data.matrix[:, side.column]) for side in sides])
        tables = split_and_refit(values, data.events, data.weights)
        # The square of text, or of a number with two values, says nothing that the input does not.
        between = (values > values.min(axis=0)) & (values < values.max(axis=0))
        can_square = between.any(axis=0) & (data.schema.level_counts == 0)
        return tables, choose_pairs(tables, can_square, self.significance, self.max_interactions)

    @property
    def _result(self) -> ALRMFit:
        predictor = self._fitted.predictor
        assert isinstance(predictor, ALRMFit)
        return predictor

    @property
    def training_error_(self) -> float:
        """Equation (8): the share of training rows misclassified."""
        return self._result.training_error

    @property
    def state_error_(self) -> float:
        """The left side of equation (6), per row."""
        return self._result.state_error

    @property
    def initial_state_error_(self) -> float:
        """The state error of the fit with no constraint."""
        return self._result.initial_state_error

    @property
    def _adaptation(self) -> Adaptation:
        if (adaptation := self._result.adaptation) is None:
            raise AttributeError("There are no Δ tables, since no search was run.")
        return adaptation

    @property
    def delta_a_(self) -> Any:
        """A table of Δa: a row for each input split on, and a column for each input's coefficient."""
        return self._by_split(dict(zip(self._fitted.schema.names, self._adaptation.delta_a.T, strict=True)))

    @property
    def delta_e_(self) -> Any:
        """A table of Δe, for each input split on."""
        return self._by_split({"delta_e": self._adaptation.delta_e})

    def _by_split(self, columns: dict[str, Floats]) -> Any:
        return self._results.table({"(split on)": list(self._fitted.schema.names), **columns})
