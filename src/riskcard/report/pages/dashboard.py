"""The three pages: a fitted portfolio, a comparison of methods, and a later period's review."""

from typing import Any

from riskcard.report.overview import band_tones, meaning
from riskcard.report.pages.model_view import ModelView, model_view
from riskcard.report.pages.payload import payload
from riskcard.report.pages.rendering import page
from riskcard.report.summary import Summary, summarise_review, summarise_study
from riskcard.scorecard.scores import has_risk
from riskcard.workflows.comparison import MethodStudy
from riskcard.workflows.overrides import overrides_verdict
from riskcard.workflows.review import Review
from riskcard.workflows.study import Study


def dashboard(result: Study | Review | MethodStudy) -> str:
    source = result.portfolio.source.name
    if isinstance(result, Study):
        return study_page(result, summarise_study(result))
    if isinstance(result, Review):
        return page(
            "review.html",
            source=source,
            review=result,
            of_overrides=overrides_verdict(result.overrides),
            **_about(summarise_review(result), result),
        )
    return page("compare.html", source=source, comparison=result.comparison, notes=result.notes)


def study_page(study: Study, summary: Summary, view: ModelView | None = None) -> str:
    return page("fit.html", source=study.portfolio.source.name, **_about(summary, study, view))


def _about(summary: Summary, result: Study | Review, view: ModelView | None = None) -> dict[str, Any]:
    """What the Portfolio, Client and Model views need."""
    roster = summary.roster
    return {
        "summary": summary,
        "roster": roster,
        "nouns": roster.portfolio.spec.nouns,
        "calls": result.calls,
        "supported": result.saved.supported,
        "overview": summary.overview,
        "has_risk": has_risk(roster.fitted),
        "meaning": meaning(roster),
        "tones": dict(zip(roster.band_names, band_tones(roster), strict=True)),
        "model": view or model_view(summary),
        "payload": payload(roster, result.calls),
    }
