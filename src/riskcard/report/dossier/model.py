"""The model: what kind it is, what moves its risk, and as much of it as can be printed."""

from collections.abc import Iterator
from dataclasses import replace

from riskcard.core.card import Card
from riskcard.core.registry import METHODS
from riskcard.core.wording import describe_product
from riskcard.errors import counted
from riskcard.methods.linear.logistic.fitted import LogisticFit
from riskcard.report.charts.model_charts import ranked_curves
from riskcard.report.charts.shapes import Ranking
from riskcard.report.dossier.blocks import Block, Figures, Heading, Prompt, Section, Sheet, signed
from riskcard.report.dossier.formula import TO_RISK, RoundedCard, joint_sheet, term_sheet
from riskcard.report.dossier.odds import as_ratio, odds_sheet, weightiest
from riskcard.report.dossier.points import points_blocks
from riskcard.report.dossier.rules import rule_blocks
from riskcard.report.dossier.subject import FEWEST_FOR_A_NAME, Subject
from riskcard.report.pages.model_view import ModelView
from riskcard.schema.spec import Spec
from riskcard.schema.text import heading

_ABOUT = {
    "risk": (
        "It is a Bayesian logistic regression in which each input has a curve, or a value for each level, "
        "and a value for blank. Fixed priors shrink these toward no effect, and pairs of inputs interact "
        "where the evidence is strong. Nothing is tuned."
    ),
    "points": "It is a table of whole points, fitted to what a Bayesian regression with curves has learnt.",
    "alrm": "It is a logistic regression with hidden risk factors and a search for products of inputs.",
}
_BY_HAND = (
    f"Add the intercept, each input's entry and any interactions. The sum is the log-odds, and {TO_RISK}."
)
_BETWEEN = "Between two listed numbers, interpolate along a straight line; beyond the last, use the last."
_ALONG = "Where a table says “each … more”, it is a straight line without end."
_COUPLED = (
    "Each table gives r(i, j), the chance of its first class against its second, and r(j, i) is 1 less "
    "that. The classes' probabilities p sum to 1 and minimise the sum over pairs of "
    "(r(j, i) p(i) − r(i, j) p(j))²."
)
_MOST_CURVES, _MOST_CONTESTS = 6, 10


def model_section(subject: Subject, view: ModelView) -> Section:
    fitted, method = subject.fitted, METHODS[subject.fitted.method]
    card, predictor = fitted.card, fitted.predictor
    settings = ", ".join(
        f"{name}\xa0=\xa0{str(value).lower()}"
        for name, value in subject.study.saved.parameters.items()
        if isinstance(value, str | int | float | None) and name not in (*Spec.model_fields, "n_jobs")
    )
    opening = f"The method is riskcard's {method.class_name}. {_ABOUT.get(fitted.method, '')}"
    if isinstance(predictor, LogisticFit):
        kinds = dict.fromkeys(contest.estimates.kind for contest in predictor.contests)
        opening += f"It is logistic regression, with {' and '.join(kinds)} estimates."
    blocks: list[Block] = [opening.strip() + f" Its settings: {settings}." * bool(settings)]
    blocks += filter(None, [signed(view.cost)])
    if subject.survival is not None:
        blocks.append(
            "It was fitted to every row's follow-up, censored or not. All that follows is of the horizon."
        )
    if fitted.base_rate is not None:
        blocks.append(
            f"Its risks are corrected to a base rate of {100 * fitted.base_rate:g}%. "
            "So are the figures from validation. Those that describe the rows, "
            "such as a bin's share of events, are not."
        )
    if card is not None:
        blocks += _effects(subject, card, view)
        whole, printed = _card(subject, card)
    elif isinstance(predictor, LogisticFit) and len(predictor.contests) <= _MOST_CONTESTS:
        whole, printed = _contests(subject, predictor)
    else:
        # A method's own exhibits may show rows. Those that only weigh the inputs do not.
        names = {heading(name) for name in fitted.schema.names}
        weights = [
            c for c in view.exhibits if isinstance(c, Ranking) and {e.name for e in c.entries} <= names
        ]
        blocks += [Figures(weights[:1], "single")] * bool(weights)
        blocks.append("No odds ratios are given for this model.")
        whole, printed = rule_blocks(subject)
    if subject.hides_levels and printed:
        printed.append(
            f"A level marked “unnamed” may be a client's name: fewer than {FEWEST_FOR_A_NAME} clients have "
            "it, or its column looks like an id. model.json has the names, in this order."
        )
    if not printed:
        why = (
            "is too large to print"
            if card or isinstance(predictor, LogisticFit)
            else "cannot be printed as tables"
        )
        printed = [f"This model {why}. To recompute a risk, use model.json."]
    if predictor.holds_rows:
        printed.append("That file holds training rows, so it cannot be shared as this document can.")
    prompt = Prompt(["Why this method and these inputs were chosen, and every other model that was tried."])
    finding = f"{method.title}, with {counted(len(fitted.schema.columns), 'input')}"
    finding += f" and {counted(len(card.products), 'interaction')}" if card and card.products else ""
    finding += ". It is printed whole." if whole else ". Recomputing a risk needs model.json."
    return Section("Model", finding, [*blocks, Heading("The whole model"), *printed, prompt])


def _effects(subject: Subject, card: Card, view: ModelView) -> Iterator[Block]:
    if not card.terms or (card.points is not None and not subject.spec.factors):
        return
    yield Heading("What moves the risk")
    if subject.spec.factors:
        rows = [
            (
                heading(factor.label),
                ", ".join(
                    subject.schema.names[t.table.column]
                    for t in card.terms
                    if card.factors[t.factor].name == factor.name
                ),
                as_ratio(factor.spread, factor.margin),
            )
            for factor in subject.summary.factors
        ]
        caption = (
            "For one standard deviation worse on a factor, apart from interactions, and its likely range."
        )
        header = {"factor": "Factor", "inputs": "Inputs", "odds_ratio": "Odds ratio"}
        yield Sheet("factors", "Risk factors", caption, header, rows)
    if card.points is not None:  # its own table gives the odds ratio of each bin
        return
    yield odds_sheet(subject, card, "Odds ratios", {})
    curves = view.curves
    if subject.hides_levels:
        curves = tuple(
            ranked_curves(card, subject.schema, subject.study.matrix, subject.summary.roster.influence)
        )
    by_title = {chart.title: replace(chart, caption=_partner(chart.caption)) for chart in curves}
    charts = [
        by_title[name] for j in weightiest(card) if (name := heading(subject.schema.names[j])) in by_title
    ]
    if charts:
        yield (
            "The figures show the weightiest inputs: the mean risk if all clients had that value, with all "
            "else as it is. The dotted line is their mean risk now. Shading and whiskers are 90% intervals."
        )
        yield Figures(charts[:_MOST_CURVES], "gallery")


def _partner(caption: str) -> str:
    """Of a curve's caption, only what its further lines are of. The rest quotes a client's value."""
    return "".join(caption.partition("It depends on")[1:]).removesuffix(" No evidence of an effect.")


def _card(subject: Subject, card: Card) -> tuple[bool, list[Block]]:
    """Whether it is printed whole, and what is."""
    if card.points is not None:
        return True, points_blocks(subject, card, card.points)
    printed = RoundedCard.of(card, subject.schema)
    if not printed.fits:
        return False, []
    return True, [_instructions(subject, [(card, printed)]), *_tables(subject, card, printed, "")]


def _contests(subject: Subject, fit: LogisticFit) -> tuple[bool, list[Block]]:
    cards = [(contest.card, RoundedCard.of(contest.card, subject.schema)) for contest in fit.contests]
    if not all(printed.fits for _, printed in cards):
        return False, []
    scaled = "Divide each class's risk by the sum of all, to give its probability."
    blocks: list[Block] = [
        f"It is {len(cards)} models of two classes each. {_instructions(subject, cards)}",
        scaled if fit.contests[0].loser is None else _COUPLED,
    ]
    for contest, (card, printed) in zip(fit.contests, cards, strict=True):
        title = contest.title([f"“{name}”" for name in subject.fitted.classes])
        if card.terms:
            sheet = odds_sheet(subject, card, f"Odds ratios: {title}", {"model": title})
            blocks.append(sheet if contest is fit.contests[0] else replace(sheet, caption=""))
        blocks += _tables(subject, card, printed, title)
    return True, blocks


def _instructions(subject: Subject, cards: list[tuple[Card, RoundedCard]]) -> str:
    tables = [table for _, printed in cards for table in printed.tables]
    error = max(printed.largest_error(card, subject.study.matrix[subject.used]) for card, printed in cards)
    sentences = [
        _BY_HAND,
        _BETWEEN * any(len(table.knots) > 1 and not table.extends for table in tables),
        _ALONG * any(table.extends for table in tables),
        "A level that is not listed counts as 0." * any(not len(table.knots) for table in tables),
        "The numbers are rounded. On the rows used, they give the "
        f"model's risks to within {(int(1e4 * error) + 1) / 100:.2f} percentage points.",
    ]
    return " ".join(filter(None, sentences))


def _tables(subject: Subject, card: Card, printed: RoundedCard, title: str) -> Iterator[Sheet]:
    about, schema = {"model": title} if title else {}, subject.schema
    yield term_sheet(printed, schema, "Log-odds by input" + f": {title}" * bool(title), about)
    for k, (joint, pair) in enumerate(zip(printed.joints, card.product_names(schema), strict=True), 1):
        caption = f"In short, {describe_product(card, joint, schema)}."
        if subject.summary.interactions:
            caption += f" Found again in {subject.validation.recurrence(*pair):.0%} of the validation fits."
            caption += " This may be chance." * (not subject.summary.interactions[k - 1].clear)
        yield joint_sheet(joint, schema, f"interaction_{k}", caption, about)
