"""Logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskcard.core.card import Card
from riskcard.core.card_estimator import CardModel
from riskcard.core.fitted import two_columns
from riskcard.core.training import Training
from riskcard.errors import RiskcardError
from riskcard.methods.linear.coding import Coding, grouped_inputs
from riskcard.methods.linear.logistic.estimates import profiled, wald_estimates
from riskcard.methods.linear.logistic.fitted import Contest, Estimates, LogisticFit, Step, sides
from riskcard.methods.linear.logistic.held_out import held_out_log_odds
from riskcard.methods.linear.logistic.notes import separation_cause, solution_notes
from riskcard.methods.linear.logistic.solution import Solution, solve_logistic
from riskcard.methods.linear.logistic.stepwise import Search
from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.numerics.blas import one_blas_thread
from riskcard.schema.design import Design
from riskcard.schema.factors import Factors, Group, group_inputs
from riskcard.schema.frame import Frame
from riskcard.schema.learn import learn_schema


@dataclass(repr=False, eq=False)
class Logistic(CardModel):
    """Logistic regression, by plain maximum likelihood unless told otherwise.

    Parameters
    ----------
    factors : dict, optional
        Groups of inputs, for the scorecard. They do not change the fit. By default each input is alone.
    ridge : float, default 0
        The penalty is ridge / 2 × the sum of squared coefficients of standardised numbers and of levels.
        It goes with neither firth=True nor intervals="profile".
    firth : bool or "auto", default "auto"
        True for Firth's fit, "auto" to use it where the classes separate, False to refuse such data.
    stepwise : {"aic", "bic"}, optional
        The criterion by which to select inputs. By default all stay.
    direction : {"backward", "forward", "both"}, default "backward"
        Of the stepwise search. "both" starts from every input.
    intervals : {"wald", "profile"}, optional
        Of the coefficients. Defaults to "profile" with firth=True, and otherwise to "wald".
    multiclass : {"ovo", "ovr"}, default "ovo"
        "ovo" fits every pair of classes, and "ovr" each class against the rest.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    coef_, intercept_ : array
        A row for each two-class model, in the user's units. With two classes, they are for `classes_[1]`.
    terms_ : list of str
        What each column of `coef_` belongs to.
    estimates_ : Estimates
        For two classes: the coefficients, with `deviance`, `aic`, `bic` and the stepwise `path`.
    card_ : Card
        For two classes: the fitted tables.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> model = riskcard.Logistic().fit(X.select("overall_satisfaction", "price_vs_market"), y)
    >>> model.terms_, (model.coef_ > 0).tolist()
    (['overall_satisfaction', 'price_vs_market'], [[False, True]])
    """

    method = "logistic"

    factors: Factors | None = None
    ridge: float = 0.0
    firth: bool | str = "auto"
    stepwise: str | None = None
    direction: str = "backward"
    intervals: str | None = None
    multiclass: str = "ovo"

    def _check_settings(self) -> None:
        self._check_number("ridge", least=0)
        self._check_choice("firth", "auto", True, False)
        self._check_choice("stepwise", None, "aic", "bic")
        self._check_choice("direction", "backward", "forward", "both")
        self._check_choice("intervals", None, "wald", "profile")
        self._check_choice("multiclass", "ovo", "ovr")
        if self.ridge and (self._always_firth or self.intervals == "profile"):
            raise RiskcardError("ridge goes with neither firth=True nor intervals='profile'. Choose one.")

    @property
    def _always_firth(self) -> bool:
        return self.firth not in ("auto", False)

    @one_blas_thread()
    def _fit(self, data: Training) -> LogisticFit:
        self._check_settings()
        groups = group_inputs(self.factors, data.schema)
        coding = Coding.of(data.schema, data.matrix, data.weights)
        design = coding.design(data.matrix)
        contests = []
        for winner, loser in sides(data.n_classes, data.positive, self.multiclass):
            everyone = loser is None or data.n_classes == 2
            rows = slice(None) if everyone else (data.labels == winner) | (data.labels == loser)
            part = replace(
                data,
                matrix=data.matrix[rows],
                labels=data.labels[rows],
                weights=data.weights[rows],
                positive=winner,
            )
            solution, columns, estimates = self._contest(coding, design[rows], part)
            card = _card(coding, groups, solution, columns, design, data.weights)
            contests.append(Contest(winner, loser, card, estimates))
        return LogisticFit(tuple(contests))

    def _contest(self, coding: Coding, design: Floats, data: Training) -> tuple[Solution, Ints, Estimates]:
        events, weights = data.events, data.weights
        columns, path = np.arange(design.shape[1]), tuple[Step, ...]()
        if self.stepwise:
            price = 2.0 if self.stepwise == "aic" else float(np.log(weights.sum()))
            kept, path = Search(coding, design, events, weights, price).run(self.direction)
            design = np.take(design, columns := coding.columns_of(kept), axis=1)
        metric = plain(coding.metric[columns][:, columns])
        solution = solve_logistic(design, events, weights, metric, ridge=self.ridge, firth=self._always_firth)
        described = (data.schema, data.matrix, events, coding.recipe.source[columns[1:] - 1])
        if solution.runaway is not None and not self.firth:
            raise RiskcardError(
                f"{separation_cause(solution.runaway, *described)} "
                "Maximum likelihood has no finite answer: set firth='auto' or a ridge.",
                "separation",
            )
        data.notes.extend(note for note in solution_notes(solution, *described) if note not in data.notes)
        estimates = wald_estimates(solution, coding, columns, events, weights)
        by_profile = self.intervals == "profile" or (self.intervals is None and self._always_firth)
        if by_profile and not solution.too_wide:
            estimates = profiled(estimates, solution, coding, columns, events, weights)
        return solution, columns, replace(estimates, path=path)

    def held_out_probabilities(
        self, frame: Frame, labels: Ints, weights: Floats, folds: Ints
    ) -> Floats | None:
        """What refitting without each fold would give its rows; NaN for a fold that needs that refit.

        Plain maximum likelihood does not depend on the centres, scales and stand-ins for blanks that a fold
        would learn, so one design serves all folds. None where the settings or the table rule that out.
        """
        self._check_settings()
        other_fit = self.ridge or self._always_firth or self.stepwise or self.base_rate is not None
        # Whether text with many levels is taken for an id depends on the rows in the fold.
        borderline = any(len(levels or ()) > max(20, len(frame) / 8) for levels in frame.levels)
        if other_fit or borderline or labels.max() != 1 or not weights.all():
            return None
        schema = learn_schema(frame, weights)[0]
        if self.codes or any(column.blank_codes for column in schema.columns):
            return None
        group_inputs(self.factors, schema)
        matrix = schema.encode(frame)
        design = Coding.of(schema, matrix, weights).design(matrix)
        log_odds = held_out_log_odds(design, labels.astype(np.float64), weights, plain(folds, np.int64))
        return None if log_odds is None else two_columns(log_odds)

    @property
    def _contests(self) -> tuple[Contest, ...]:
        predictor = self._fitted.predictor
        assert isinstance(predictor, LogisticFit)
        return predictor.contests

    @property
    def estimates_(self) -> Estimates:
        """For two classes: the coefficients, with `deviance`, `aic`, `bic` and the stepwise `path`."""
        if len(self._contests) > 1:
            raise RiskcardError("An outcome with more than two classes has several models: use summary().")
        return self._contests[0].estimates

    def summary(self) -> Any:
        """Tabulate each term's coefficient, error, 95% interval, p-value and odds ratio.

        Returns
        -------
        data frame
            A row for each term of each two-class model, in the kind of frame that was fitted, or in polars.
            With two classes, it describes the odds of the event.
        """
        parts = [contest.estimates.columns() for contest in self._contests]
        columns: dict[str, Any] = {
            "model": [c.title(self._fitted.classes) for c in self._contests for _ in c.estimates.terms],
            "term": [term for contest in self._contests for term in contest.estimates.terms],
        }
        return self._results.table(
            columns | {name: np.concatenate([p[name] for p in parts]) for name in parts[0]}
        )

    @property
    def terms_(self) -> list[str]:
        """What each column of `coef_` belongs to: a number, a level or a mark for blank."""
        schema = self._fitted.schema
        recipe = Design.of(schema, drop_first=True)
        terms: dict[str, list[str]] = {name: [] for name in schema.names_in}
        for j, term in zip(recipe.source, recipe.names(schema), strict=True):
            terms[schema.names[j]].append(term)
        return [term for name, own in terms.items() for term in own or [name]]

    @property
    def _sign(self) -> int:
        """scikit-learn's coefficients are for the second of two classes, which need not be the event."""
        return -1 if len(self._contests) == 1 and self._fitted.positive == 0 else 1

    @property
    def coef_(self) -> Floats:
        """A row for each two-class model, in the user's units, with 0 for inputs left out."""
        terms = self.terms_
        found = [dict(zip(c.estimates.terms[1:], c.estimates.coef[1:], strict=True)) for c in self._contests]
        return self._sign * np.array([[row.get(term, 0.0) for term in terms] for row in found])

    @property
    def intercept_(self) -> Floats:
        return self._sign * (np.array([c.estimates.coef[0] for c in self._contests]) + self._fitted.shift)


def _card(
    coding: Coding,
    groups: Sequence[Group],
    solution: Solution,
    columns: Ints,
    design: Floats,
    weights: Floats,
) -> Card:
    """An input in several factors gives each an equal share. One that was not selected has no table."""
    kept = set(coding.recipe.source[columns[1:] - 1].tolist())
    if len(kept) < len(coding.spans):
        groups = [replace(group, columns=tuple(j for j in group.columns if j in kept)) for group in groups]
    wanted = coding.columns_of(grouped_inputs(groups))
    at, share = np.searchsorted(columns, wanted), 1 / np.bincount(wanted)[wanted]
    covariance = plain(solution.covariance[at][:, at] * np.outer(share, share))
    return coding.card(groups, solution.coef[at] * share, covariance, design, weights)
