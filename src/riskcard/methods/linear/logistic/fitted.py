"""What `Logistic` learns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from riskcard.core.card import Card
from riskcard.core.exhibits import Exhibit, Listing
from riskcard.core.fitted import Predictor, require, two_columns
from riskcard.core.one_versus_one import class_pairs, couple
from riskcard.numerics.arrays import Floats
from riskcard.schema.columns import Schema
from riskcard.schema.text import loose_key
from riskcard.schema.units import DATE, with_unit


@dataclass(frozen=True)
class Step:
    change: str  # "- input", "+ input", or empty at the start
    criterion: float


@dataclass(frozen=True, eq=False)
class Estimates:
    """Coefficients in the user's units, intercept first, with their 95% intervals."""

    kind: Literal["maximum likelihood", "Firth", "ridge"]
    intervals: Literal["wald", "profile"]
    terms: tuple[str, ...]
    coef: Floats
    errors: Floats
    low: Floats
    high: Floats
    p_values: Floats
    deviance: float
    null_deviance: float
    aic: float
    bic: float
    path: tuple[Step, ...] = ()

    def columns(self) -> dict[str, Floats]:
        ratio, low, high = np.exp(np.clip([self.coef, self.low, self.high], -700.0, 700.0))
        return {
            "coefficient": self.coef,
            "standard_error": self.errors,
            "low": self.low,
            "high": self.high,
            "p_value": self.p_values,
            "odds_ratio": ratio,
            "odds_ratio_low": low,
            "odds_ratio_high": high,
        }


@dataclass(frozen=True, eq=False)
class Contest:
    """One two-class model: for `winner` against `loser`, or against all other classes if that is None."""

    winner: int
    loser: int | None
    card: Card
    estimates: Estimates

    def title(self, classes: Sequence[object]) -> str:
        return f"{classes[self.winner]} against {'the rest' if self.loser is None else classes[self.loser]}"


def sides(n_classes: int, positive: int, multiclass: str) -> list[tuple[int, int | None]]:
    """The winner and loser of each contest."""
    if n_classes == 2:
        return [(positive, 1 - positive)]
    if multiclass == "ovr":
        return [(k, None) for k in range(n_classes)]
    return [(second, first) for first, second in class_pairs(n_classes)]


@dataclass(frozen=True, eq=False)
class LogisticFit(Predictor):
    contests: tuple[Contest, ...]

    def as_card(self) -> Card | None:
        return self.contests[0].card if len(self.contests) == 1 else None

    def probabilities(self, matrix: Floats) -> Floats:
        log_odds, last = np.column_stack([c.card.log_odds(matrix) for c in self.contests]), self.contests[-1]
        if len(self.contests) == 1:
            return two_columns(log_odds[:, 0] if last.winner else -log_odds[:, 0])
        if last.loser is not None:
            return couple(log_odds, last.winner + 1)
        logs = -np.logaddexp(0.0, -log_odds)
        risks = np.exp(logs - logs.max(axis=1, keepdims=True))
        return risks / risks.sum(axis=1, keepdims=True)

    def check(self, schema: Schema, n_classes: int) -> None:
        found = [(contest.winner, contest.loser) for contest in self.contests]
        known = (sides(n_classes, 0, "ovo"), sides(n_classes, 1, "ovr"))
        require(found in known, "the two-class models do not cover the classes")
        for contest in self.contests:
            contest.card.check(schema)
            fit = contest.estimates
            columns = (fit.coef, fit.errors, fit.low, fit.high, fit.p_values)
            complete = fit.terms and all(column.shape == (len(fit.terms),) for column in columns)
            require(complete, "every term needs one coefficient, error and interval")

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        return [exhibit for contest in self.contests for exhibit in _listings(contest, schema, classes)]


def _per_step(term: str, schema: Schema) -> tuple[str, float]:
    """A number per a round step, since one unit may be a cent; a level against its reference."""
    for column in schema.columns:
        if not column.levels and loose_key(term) == loose_key(column.name):
            step = (
                1.0
                if 0.3 <= column.spread < 3 or not column.spread
                else 10.0 ** round(np.log10(column.spread))
            )
            return (
                f"{column.name}, per {with_unit(step, 'days' if column.unit == DATE else column.unit)}",
                step,
            )
        if column.levels and loose_key(term).startswith(loose_key(f"{column.name} =")):
            return f"{term}, against {column.levels[0]}", 1.0
    return term, 1.0


def _listings(contest: Contest, schema: Schema, classes: Sequence[str]) -> Iterator[Listing]:
    fit, columns = contest.estimates, contest.estimates.columns()
    shown = {
        "Odds ratio": "odds_ratio",
        "95% from": "odds_ratio_low",
        "to": "odds_ratio_high",
        "Coefficient": "coefficient",
        "Standard error": "standard_error",
        "p": "p_value",
    }
    terms, steps = zip(*(_per_step(term, schema) for term in fit.terms), strict=True)
    with np.errstate(over="ignore"):
        for name in list(shown.values())[:3]:
            columns[name] = columns[name] ** np.array(steps)
    columns |= {name: columns[name] * np.array(steps) for name in ("coefficient", "standard_error")}
    yield Listing(
        f"Odds ratios: {contest.title(classes)}",
        "What each term multiplies the odds by. "
        f"Fit: {fit.kind}, with {fit.intervals.capitalize()} intervals. Deviance {fit.deviance:,.1f}, "
        f"against {fit.null_deviance:,.1f} with no inputs; AIC {fit.aic:,.1f}.",
        ["Term", *shown],
        list(zip(terms, *(columns[name].tolist() for name in shown.values()), strict=True)),
    )
    if fit.path:
        yield Listing(
            f"Stepwise selection: {contest.title(classes)}",
            "Lower is better. The intervals above make no allowance for this search.",
            ["Step", "Criterion"],
            [(step.change or "Start", step.criterion) for step in fit.path],
        )
