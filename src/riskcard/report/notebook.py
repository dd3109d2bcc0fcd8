"""Cards and results as HTML fragments, whose styles reach nothing else in a notebook."""

from riskcard.errors import RiskcardError
from riskcard.evaluation.results import Accuracy, Comparison
from riskcard.report.rendering import COMPONENT_STYLES, render, static
from riskcard.report.words import level_words, tone
from riskcard.scorecard.clients import ClientCard
from riskcard.scorecard.levels import level_scale


def to_html(result: ClientCard | Accuracy | Comparison) -> str:
    """What a notebook shows for a client's card, a validation or a comparison."""
    style = f"{static('theme.css')}\n.riskcard {{\n{static(*COMPONENT_STYLES)}}}"
    if isinstance(result, ClientCard):
        return render("notebook_card.html", style=style, card=result, levels=_levels(result))
    if isinstance(result, Accuracy | Comparison):
        return render("notebook_result.html", style=style, result=result)
    raise RiskcardError(f"Only a client's card or a result can be shown, not this {type(result).__name__}.")


def _levels(client: ClientCard) -> list[tuple[str, str]]:
    """Each factor's level as the report words it, and its tone."""
    card, levels = client.fitted.card, []
    for factor, found in zip(() if card is None else card.factors, client.factors, strict=True):
        words, position = level_words(factor), level_scale(factor)[0].index(found.level)
        levels.append((words[position], tone(position, len(words))))
    return levels
