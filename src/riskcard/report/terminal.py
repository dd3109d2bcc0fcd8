"""What `fit`, `compare` and `review` print. Users' text is never read as markup."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from riskcard.analysis.changes import Changes
from riskcard.analysis.review import Review
from riskcard.analysis.study import Study
from riskcard.analysis.timeline import latest_rows
from riskcard.errors import counted, listing
from riskcard.evaluation.results import METRICS, Accuracy, Comparison
from riskcard.models.card import Card
from riskcard.models.findings import Findings
from riskcard.models.registry import METHODS
from riskcard.models.wording import describe_product
from riskcard.report.console import printable
from riskcard.schema.text import as_text, is_blank
from riskcard.scorecard.bands import percent
from riskcard.scorecard.scores import has_risk

_MOST_ROWS = 10
_MOST_NAMES = 40
_PIPED_WIDTH = 110
_MEANINGS = {
    "auc": "0.5 is chance, 1 is perfect",
    "log_loss": "lower is better",
    "brier": "lower is better",
    "error": "share of wrong decisions",
}


class _Screen:
    def __init__(self) -> None:
        self.console = Console()
        if not self.console.is_terminal:
            self.console.width = _PIPED_WIDTH

    def _show(self, content: Any, indent: int) -> None:
        with self.console.capture() as captured:
            self.console.print(Padding.indent(content, indent))
        print(*map(str.rstrip, captured.get().splitlines()), sep="\n", flush=True)

    def line(self, text: str, indent: int = 2, style: str = "") -> None:
        if self.console.is_terminal:
            self._show(Text(printable(text), style), indent)
        else:  # whole lines are easier to search
            print(" " * indent + printable(text), flush=True)

    def headline(self, text: str) -> None:
        self.line(text, 0, "bold")

    def heading(self, text: str) -> None:
        print()
        self.headline(text)

    def lines(self, texts: Sequence[str]) -> None:
        for text in texts[:_MOST_ROWS]:
            self.line(text)
        self.more(len(texts))

    def more(self, count: int) -> None:
        if count > _MOST_ROWS:
            self.line(f"... and {count - _MOST_ROWS:,} more")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        table = Table(box=None, header_style="dim", pad_edge=False, show_header=any(header))
        for name in header:
            table.add_column(Text(printable(name)), overflow="fold")
        for row in rows:
            table.add_row(*(Text("" if cell is None else printable(cell)) for cell in row))
        self._show(table, 2)


def print_study(study: Study) -> None:
    screen, validation, fitted = _Screen(), study.validation, study.fitted
    screen.headline(study.verdict)
    _print_data(screen, study)
    screen.heading("Accuracy on unseen clients, with 95% intervals")
    _print_accuracy(screen, validation)
    screen.line(validation.description)
    if has_risk(fitted) and (stability := validation.band_stability(study.scale.cuts)) is not None:
        screen.line(f"A row keeps its band from one repeat to another {stability:.0%} of the time.")
    if (card := fitted.card) is not None:
        _print_card(screen, study, card)
    if (findings := fitted.predictor.findings()) is not None:
        _print_findings(screen, study, findings)
    if has_risk(fitted):
        _print_riskiest(screen, study)


def _print_data(screen: _Screen, study: Study) -> None:
    portfolio, fitted = study.portfolio, study.fitted
    screen.heading(f"{METHODS[fitted.method].title} of {portfolio.spec.target} in {portfolio.source}")
    shares = fitted.class_weights / fitted.class_weights.sum()
    outcomes = ", ".join(
        f"{label} {share:.0%}{' (the event)' * (i == fitted.event)}"
        for i, (label, share) in enumerate(zip(fitted.classes, shares, strict=True))
    )
    clients = portfolio.clients.codes.max() + 1
    rows = [("Rows", f"{len(study.matrix):,}, of {counted(clients, 'client')}"), ("Outcomes", outcomes)]
    rows += [
        (role.title(), name)
        for role in ("id", "group", "period", "weight", "value")
        if (name := getattr(portfolio.spec, role))
    ]
    for kind, title in (("number", "Numbers"), ("category", "Categories"), ("ordered", "Ordered")):
        if names := [column.name for column in fitted.schema.columns if column.kind == kind]:
            rest = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
            rows.append((title, ", ".join(names[:_MOST_NAMES]) + rest))
    screen.table(["", ""], rows)


def _print_accuracy(screen: _Screen, accuracy: Accuracy) -> None:
    rows = [(METRICS[name], f"{value}", _MEANINGS[name]) for name, value in accuracy.estimates.items()]
    screen.table(["", "", ""], rows)


def _print_card(screen: _Screen, study: Study, card: Card) -> None:
    factors = sorted(card.factors, key=lambda factor: (not factor.has_evidence, -factor.spread))
    if factors:
        screen.heading("Factors, strongest first")
        effects = [
            (
                f.label,
                f"multiplies the odds by {np.exp(min(f.spread, 50)):.3g}"
                if f.has_evidence
                else "no evidence",
            )
            for f in factors[:_MOST_ROWS]
        ]
        screen.table(["Factor", "One standard deviation worse"], effects)
        screen.more(len(factors))
    if "interactions" in study.model.get_params() or card.products:
        screen.heading("Interactions")
        schema = study.fitted.schema
        shares = [study.validation.recurrence(*pair) for pair in card.product_names(schema)]
        found = [
            f"{describe_product(card, product, schema)} (found in {share:.0%} of folds)"
            for product, share in zip(card.products, shares, strict=True)
        ]
        screen.lines(found or ["None found."])


def _print_findings(screen: _Screen, study: Study, findings: Findings) -> None:
    if (effect := study.validation.knowledge_effect) is None:
        return
    screen.heading("Expert knowledge")
    screen.line(str(effect))
    disputed = [verdict.statement for verdict in findings.statements if not verdict.agreed]
    if total := len(findings.statements):
        trust = "" if findings.trust is None else f", and gives them {findings.trust:.0%} of their face value"
        screen.line(
            f"The model agrees with {total - len(disputed):,} of {counted(total, 'statement')}{trust}."
        )
    screen.lines([f"Disputed: {statement}" for statement in disputed])
    cycles = ["; ".join(findings.statements[i].statement for i in cycle) for cycle in findings.cycles]
    screen.lines([f"A cycle, which cannot all be true: {cycle}" for cycle in cycles])
    if findings.contrary_directions:
        screen.line(f"The data oppose the stated direction of {listing(findings.contrary_directions)}.")


def _print_riskiest(screen: _Screen, study: Study) -> None:
    portfolio = study.portfolio
    current = np.array([is_blank(cell) for cell in portfolio.outcome.tolist()])
    if not current.any():
        return
    rows = latest_rows(portfolio.clients, current)
    scores = study.scores[rows].with_row_index("position").sort("risk", descending=True, maintain_order=True)
    bands = ", ".join(f"{(scores['band'] == name).sum():,} {name}" for name in reversed(study.scale.names))
    screen.heading(f"Riskiest of {counted(len(rows), 'current client')} ({bands})")
    shown = []
    for score in scores.head(_MOST_ROWS).iter_rows(named=True):
        row = rows[score["position"]]
        name = None if portfolio.ids is None else portfolio.ids[row]
        low, high = score["risk_low"], score["risk_high"]
        interval = "" if low is None else f" ({percent(low)} to {percent(high)})"
        client = f"line {portfolio.lines[row]}" if is_blank(name) else as_text(name)
        shown.append((client, percent(score["risk"]) + interval, score["band"], score.get("reason_1")))
    explained = study.fitted.card is not None
    screen.table(["Client", "Risk" + " (90% interval)" * explained, "Band", "Main reason" * explained], shown)


def print_comparison(comparison: Comparison) -> None:
    screen, metric = _Screen(), comparison.metric
    screen.headline(comparison.verdict)
    print()
    others = [name for name in METRICS if name not in (metric, "brier")]
    rows = [
        (
            standing.name,
            f"{standing.validation.estimates[metric].estimate:.3f}",
            None if standing.verdict == "best" else f"{standing.difference:+.3f}",
            standing.verdict,
            *(f"{standing.validation.estimates[name].estimate:.3f}" for name in others),
        )
        for standing in comparison.standings
    ]
    screen.table(
        ["Method", METRICS[metric], "Against the best", "", *(METRICS[name] for name in others)], rows
    )
    screen.line(comparison.description)
    if comparison.left_out:
        screen.heading("Left out")
        for item in comparison.left_out:
            screen.line(f"{item.name}: {item.reason}")


def print_review(review: Review) -> None:
    screen = _Screen()
    screen.headline(review.verdict)
    if review.changes is not None:
        _print_changes(screen, review, review.changes)
    if alerts := [drift.description for drift in review.drift if drift.alert]:
        screen.heading("Inputs that have drifted")
        screen.lines(alerts)
    if review.outcomes is not None:
        screen.heading("Outcomes")
        screen.line(review.outcomes.verdict)
        _print_accuracy(screen, review.outcomes.accuracy)


def _print_changes(screen: _Screen, review: Review, changes: Changes) -> None:
    rose = [move for move in changes.moves if move.risk > move.risk_before]
    fell = [move for move in reversed(changes.moves) if move.risk < move.risk_before]
    for title, moves in (("Moved to a higher band", rose), ("Moved to a lower band", fell)):
        if moves:
            screen.heading(title)
            rows = [
                (m.client, f"{m.band_before} to {m.band}", f"{m.risk_before:.0%} to {m.risk:.0%}", m.driver)
                for m in moves[:_MOST_ROWS]
            ]
            screen.table(["Client", "Band", "Risk", "Moved most by"], rows)
            screen.more(len(moves))
    departed = [departure.client for departure in changes.departed]
    for kind, names in (("new", review.new_clients), ("departed", departed)):
        if names:
            screen.heading(counted(len(names), f"{kind} client"))
            screen.line(listing(names, _MOST_ROWS))
