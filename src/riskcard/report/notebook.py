"""Scorecards and results as HTML fragments, whose styles reach nothing else in a notebook."""

from functools import partial
from typing import Any

from riskcard.errors import RiskcardError
from riskcard.evaluation.accuracy import Accuracy
from riskcard.evaluation.standings import Comparison
from riskcard.messages import as_keyword
from riskcard.report.overview import band_tones
from riskcard.report.pages.model_view import model_view
from riskcard.report.pages.rendering import COMPONENT_STYLES, render, static
from riskcard.report.summary import summarise_review, summarise_study
from riskcard.report.words import tone
from riskcard.scorecard.levels import level_scale
from riskcard.scorecard.scorecards import Scorecard
from riskcard.scorecard.shares import whole_factors
from riskcard.workflows.review import Review
from riskcard.workflows.study import Study


def to_html(result: Any) -> str:
    """Give what a notebook shows for a result.

    Parameters
    ----------
    result : Study, Review, Scorecard, Validation or Comparison

    Returns
    -------
    str
        An HTML fragment, whose styles reach nothing else on the page.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> X, y = demo.table.select(demo.inputs), demo.table["terminated"]
    >>> model = riskcard.RiskModel(factors=demo.factors).fit(X, y)
    >>> "Client Satisfaction" in riskcard.to_html(riskcard.client_card(model, X.head(1)))
    True
    """
    shown = partial(
        render,
        wording=as_keyword,
        style=f"{static('theme.css')}\n.riskcard {{\n{static(*COMPONENT_STYLES)}}}",
    )
    if isinstance(result, Scorecard):
        return shown("notebook_scorecard.html", card=result, levels=_levels(result))
    if isinstance(result, Accuracy | Comparison):
        return shown("notebook_result.html", result=result)
    if isinstance(result, Study | Review):
        summary = summarise_study(result) if isinstance(result, Study) else summarise_review(result)
        tones = dict(zip(summary.roster.band_names, band_tones(summary.roster), strict=True))
        return shown(
            "notebook_summary.html",
            summary=summary,
            model=model_view(summary),
            tones=tones,
            nouns=summary.roster.portfolio.spec.nouns,
        )
    raise RiskcardError(f"Only a scorecard or a result can be shown, not this {type(result).__name__}.")


def _levels(client: Scorecard) -> list[tuple[str, str]]:
    """Each factor's level as the report words it, and its tone."""
    card, levels = client.fitted.card, []
    for factor, found in zip(() if card is None else whole_factors(card), client.factors, strict=True):
        words = level_scale(factor)[0]
        levels.append((found.level, tone(words.index(found.level), len(words))))
    return levels
