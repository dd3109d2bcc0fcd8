"""Testing the result itself: validating again wherever the table gives cause to doubt it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from riskcard.errors import RiskcardError
from riskcard.evaluation.results import Validation
from riskcard.evaluation.validation import Plan
from riskcard.evaluation.workers import Workers
from riskcard.messages import Note, Remedy
from riskcard.portfolio.portfolio import Portfolio
from riskcard.workflows.estimators import fit_estimator, plan_of, spec_estimator
from riskcard.workflows.inquiry import Doubt, Inquiry
from riskcard.workflows.open_doubts import (
    open_doubts,
    overruled,
    possible_follow_up,
    possible_periods,
    similar,
    too_good,
)
from riskcard.workflows.sure_doubts import sure_doubts, without_oversampling
from riskcard.workflows.verdict import Challenge, Result, too_few_events

# Falls in AUC: where the values have settled a doubt, and where only the fall can.
_NOTICED, _CLEAR = 0.03, 0.05
_TOO_GOOD = 0.97
_FEW_COPIES = 0.02  # of the rarest outcome's clients; so few cannot have moved AUC enough to show
_LONG_TABLE, _FEW_STEPS = 20_000, 5


@dataclass(frozen=True, eq=False)
class Tested:
    """What is left standing, and its validation: the headline."""

    portfolio: Portfolio
    plan: Plan
    validation: Validation
    challenges: tuple[Challenge, ...] = ()

    @classmethod
    def of(cls, portfolio: Portfolio, plan: Plan, title: str = "Challenging") -> "Tested":
        return cls(portfolio, plan, plan.validate(spec_estimator(portfolio.spec), title))

    @cached_property
    def inquiry(self) -> Inquiry:
        """The plan's own sample serves, unless it has split counts or left copies apart."""
        sample, skipped = self.plan.sample, self.portfolio.spec.validation.skip_challenge
        if sample.origins is None and "copies" not in skipped:
            return Inquiry(self.portfolio, sample)
        return Inquiry.of(self.portfolio)

    def trial(self, portfolio: Portfolio) -> "Tested":
        return Tested.of(portfolio, plan_of(portfolio, self.plan.workers))

    def noting(self, *notes: Note) -> "Tested":
        return replace(self, portfolio=self.portfolio.with_notes(*notes)) if notes else self

    def falls_to(self, trial: "Tested", share_of_margin: float = 0.5) -> bool:
        """Whether AUC falls by more than other folds would move it, and than that much of its margin."""
        after = trial.validation.auc
        fall = self.validation.auc.estimate - after.estimate
        return fall >= max(_CLEAR, share_of_margin * (after.high - after.estimate))

    def after(self, doubt: Doubt, trial: "Tested", result: Result, standing: "Tested") -> "Tested":
        figures = self.validation.auc, trial.validation.auc
        record = Challenge(
            doubt.kind, doubt.columns, doubt.finding, doubt.test, *figures, result, doubt.remedy
        )
        return replace(standing, challenges=(*self.challenges, record))


def challenge(portfolio: Portfolio, workers: Workers) -> Tested:
    """Sure faults go first, since each could hide the next. With no cause for doubt, it validates once."""
    tested = _with_copies_as_one(Tested.of(portfolio, plan_of(portfolio, workers), "Validating"))
    for doubt in sure_doubts(tested.inquiry):
        try:
            trial = tested.trial(doubt.mended)
        except RiskcardError as error:  # so few clients may be left that nothing can be validated
            raise RiskcardError(
                f"{doubt.note().text} {error.note.text}", error.code, doubt.columns, doubt.remedy
            ) from None
        fell = tested.validation.auc.estimate - trial.validation.auc.estimate >= _NOTICED
        tested = tested.after(doubt, trial, "lowered" if fell else "mended", trial)
    if (alike := similar(tested.inquiry)) and (other := _tried(tested, alike)):
        tested = _lowered_if(tested.falls_to(other), tested, alike, other)
    opened = [*open_doubts(tested.inquiry)]
    if (
        tested.validation.auc.estimate >= _TOO_GOOD
        and not opened
        and not too_few_events(tested.plan.sample, 0)
    ):
        opened += filter(None, [too_good(tested.portfolio, fit_estimator(tested.portfolio).fitted_)])
    for doubt in opened:
        if other := _tried(tested, doubt):
            tested = _open_if(tested.falls_to(other), tested, doubt, other)
    return _forward(tested.noting(*overruled(tested.inquiry), *possible_follow_up(tested.inquiry)))


def _tried(tested: Tested, doubt: Doubt) -> Tested | None:
    """None where the rows are too few to put the doubt to the test."""
    try:
        return tested.trial(doubt.mended)
    except RiskcardError as error:
        if error.code not in ("few_events", "few_periods", "bad_horizon"):
            raise
        return None


def _open_if(fell: bool, tested: Tested, doubt: Doubt, trial: Tested) -> Tested:
    if not fell:
        return tested.after(doubt, trial, "held", tested)
    return tested.after(doubt, trial, "open", tested.noting(doubt.note()))


def _lowered_if(fell: bool, tested: Tested, doubt: Doubt, trial: Tested) -> Tested:
    if not fell:
        return tested.after(doubt, trial, "held", tested)
    return tested.after(
        doubt, trial, "lowered", trial.noting(doubt.note(f", so accuracy is measured {doubt.test}"))
    )


def _with_copies_as_one(tested: Tested) -> Tested:
    """Validation has held them together already. Copies of mostly one outcome leave training too."""
    portfolio, sample = tested.portfolio, tested.plan.sample
    if sample.copies <= _FEW_COPIES * sample.clients_by_class.min():
        return tested
    naive = Tested.of(portfolio, replace(tested.plan, sample=portfolio.sample()))
    finding = f"{sample.copies:,} of the rows are copies of others"
    remedy = Remedy("If they are separate clients, say so", "skip_challenge", "copies")
    doubt = Doubt("copies", (), finding, "with copies of a row held together", remedy, portfolio)
    if (once := without_oversampling(tested.inquiry)) is not None:
        doubt = replace(doubt, test="with each copied row once", mended=once)
        if trial := _tried(tested, doubt):
            tested = trial.noting(
                doubt.note(", and mostly of one outcome, so they are scored but not trained on")
            )
    fell = naive.validation.auc.estimate - tested.validation.auc.estimate >= _CLEAR
    return naive.after(doubt, tested, "lowered" if fell else "mended", tested)


def _forward(tested: Tested) -> Tested:
    portfolio = tested.portfolio
    if portfolio.spec.validation.scheme is not None:
        return tested
    for doubt in possible_periods(tested.inquiry):
        if found := _through_time(tested, doubt):
            trial, fell = found
            tested = _open_if(fell, tested, doubt, trial)
    if portfolio.periods is None:
        return tested
    finding = f"the outcome and the inputs change together from one {portfolio.spec.period!r} to the next"
    remedy = Remedy("To mix the periods all the same, ask for that", "scheme", "repeated")
    test = "forward in time" + ", where a client's earlier rows train" * portfolio.clients.repeat
    doubt = Doubt("forward", (str(portfolio.spec.period),), finding, test, remedy, portfolio)
    found = _through_time(tested, doubt)
    return tested if found is None else _lowered_if(found[1], tested, doubt, found[0])


def _through_time(tested: Tested, doubt: Doubt) -> tuple[Tested, bool] | None:
    """The forward validation of a doubt's portfolio, and whether it falls. None if it can rank no rows."""
    spec, steps = doubt.mended.spec, _FEW_STEPS if len(tested.plan.sample.rows) > _LONG_TABLE else None
    spec = spec.model_copy(
        update={"validation": spec.validation.model_copy(update={"scheme": "forward", "folds": steps})}
    )
    trial = _tried(tested, replace(doubt, mended=replace(doubt.mended, spec=spec)))
    if trial is None or trial.validation.auc.high - trial.validation.auc.low == 1:
        return None
    # The first steps learn from few rows, which costs accuracy with no change over time. The same steps
    # through shuffled periods show how much.
    return trial, tested.falls_to(trial, 0.8) and _shuffled(trial).falls_to(trial)


def _shuffled(trial: Tested) -> Tested:
    sample = trial.plan.sample
    assert sample.periods is not None and sample.clients.times is not None
    rows, periods = (
        sample.rows[np.argsort(np.sin(1e3 * sample.keys.round(7)), kind="stable")],
        sample.periods.copy(),
    )
    periods[rows] = periods[sample.rows][np.argsort(sample.clients.times[sample.rows], kind="stable")]
    spec = trial.portfolio.spec.model_copy(update={"knowledge": ()})  # statements name the true periods
    return Tested.of(
        replace(trial.portfolio, spec=spec), replace(trial.plan, sample=replace(sample, periods=periods))
    )
