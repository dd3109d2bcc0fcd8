"""The three pages: a fitted portfolio, a comparison of methods, and a later period's review."""

from dataclasses import replace
from typing import Any

from riskcard.analysis.portfolio import Portfolio
from riskcard.analysis.review import Review
from riskcard.analysis.study import Study
from riskcard.evaluation.results import Comparison, Validation
from riskcard.report.model_view import model_view
from riskcard.report.overview import band_tones, meaning, overview
from riskcard.report.payload import payload
from riskcard.report.rendering import page
from riskcard.report.roster import Roster
from riskcard.report.words import with_dates
from riskcard.scorecard.scores import has_risk


def fit_page(study: Study) -> str:
    roster = _roster(study, out_of_fold=study.validation.probabilities)
    return page("fit.html", study=study, **_about(roster, study.validation))


def review_page(review: Review) -> str:
    return page("review.html", review=review, **_about(_roster(review, reviewed=review.current), None))


def compare_page(comparison: Comparison, portfolio: Portfolio) -> str:
    notes = list(dict.fromkeys([*portfolio.notes, *comparison.notes]))
    return page("compare.html", comparison=comparison, source=portfolio.source, notes=notes)


def _roster(result: Study | Review, **more: Any) -> Roster:
    fitted = with_dates(result.saved.fitted, result.portfolio.reading)
    # A later table need not have the outcome's column, but the page still names it.
    portfolio = result.portfolio
    if portfolio.spec.target is None:
        portfolio = replace(
            portfolio, spec=portfolio.spec.model_copy(update={"target": result.saved.spec.target})
        )
    return Roster(fitted, portfolio, result.matrix, result.scale, result.scores["flags"], **more)


def _about(roster: Roster, validation: Validation | None) -> dict[str, Any]:
    """What the Portfolio, Client and Model views need."""
    return {
        "source": roster.portfolio.source,
        "roster": roster,
        "has_risk": has_risk(roster.fitted),
        "meaning": meaning(roster),
        "tones": dict(zip(roster.band_names, band_tones(roster), strict=True)),
        "overview": overview(roster),
        "model": model_view(roster.fitted, roster.matrix, validation),
        "payload": payload(roster),
    }
