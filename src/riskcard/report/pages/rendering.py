"""Templates and static files into one page that needs nothing else and can fetch nothing."""

from base64 import b64encode
from functools import cache, partial
from hashlib import sha256
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from riskcard.errors import counted
from riskcard.evaluation.accuracy import METRICS
from riskcard.messages import Wording, as_option
from riskcard.report import trust, words
from riskcard.report.charts import trust_charts
from riskcard.report.charts.shapes import trace
from riskcard.schema.text import heading, spoken
from riskcard.scorecard.bands import percent

COMPONENT_STYLES = ("base.css", "charts.css", "tree.css", "scorecard.css", "points.css")
_PAGE_STYLES = ("theme.css", *COMPONENT_STYLES, "page.css", "portfolio.css", "whatif.css", "print.css")
_DOCUMENT_STYLES = ("theme.css", "base.css", "charts.css", "dossier.css")
_CLIENT_SCRIPTS = (
    "dom.js",
    "format.js",
    "model.js",
    "formulas.js",
    "points.js",
    "download.js",
    "portfolio.js",
    "address.js",
    "whatif.js",
    "course.js",
    "client.js",
)


@cache
def templates(nouns: tuple[str, str]) -> Environment:
    environment = Environment(
        loader=PackageLoader("riskcard.report.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "figure": words.figure,
        "heading": heading,
        "kind": lambda thing: type(thing).__name__,
        "link": lambda text: f"#client/{quote(text)}",
        "odds": words.odds,
        "odds_interval": words.odds_interval,
        "percent": percent,
        "said": partial(words.in_nouns, nouns=nouns),
        "spoken": spoken,
    }
    environment.globals |= {
        "METRICS": METRICS,
        "one": nouns[0],
        "many": nouns[1],
        "tone": words.tone,
        "trace": trace,
        "trust_charts": trust_charts,
        "trust": trust,
    }
    return environment


def static(*names: str) -> str:
    return "\n".join(
        files("riskcard.report.pages").joinpath("static", name).read_text("utf-8") for name in names
    )


def render(template: str, wording: Wording = as_option, **context: Any) -> str:
    """A page words remedies for the command line, and a notebook for Python."""
    nouns = context.get("nouns", ("client", "clients"))
    return (
        templates(nouns)
        .get_template(template)
        .render(context, worded=lambda note: words.in_nouns(note.worded(wording), nouns))
    )


def page(template: str, *, payload: str | None = None, **context: Any) -> str:
    """Only the page's own style and script may run: the policy names each by its hash."""
    style = static(*_PAGE_STYLES)
    script = static(*(_CLIENT_SCRIPTS if payload else ()), "views.js")
    return render(
        template, style=style, script=script, policy=policy(style, script), payload=payload, **context
    )


def document(template: str, **context: Any) -> str:
    """A page to print, in which nothing runs."""
    style = static(*_DOCUMENT_STYLES)
    return render(template, style=style, policy=policy(style), **context)


def policy(style: str, script: str = "") -> str:
    scripts = f"script-src {_hash(script)}; " if script else ""
    return (
        f"default-src 'none'; style-src {_hash(style)}; {scripts}"
        "img-src data:; base-uri 'none'; form-action 'none'"
    )


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
