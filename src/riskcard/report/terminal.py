"""What `fit`, `compare` and `review` print."""

from math import isnan

from riskcard.errors import counted, listing
from riskcard.evaluation.accuracy import METRICS
from riskcard.evaluation.standings import Comparison
from riskcard.messages import as_option
from riskcard.report.points_card import PrintedCard, printed_card
from riskcard.report.screen import MOST_ROWS, Screen
from riskcard.report.summary import Knowledge, ReviewSummary, Summary, summarise_review, summarise_study
from riskcard.report.trust import plain_figures, rarely_decides
from riskcard.report.words import in_nouns, odds, odds_interval
from riskcard.scorecard.bands import percent
from riskcard.workflows.calls import Calls
from riskcard.workflows.changes import Changes
from riskcard.workflows.overrides import overrides_verdict
from riskcard.workflows.review import Review
from riskcard.workflows.study import Study

_MEANINGS = {
    "auc": "0.5 is chance, 1 is perfect",
    "log_loss": "lower is better",
    "brier": "lower is better",
    "error": "share of wrong decisions",
}


def print_study(study: Study) -> None:
    screen, summary = Screen(study.portfolio.spec.nouns), summarise_study(study)
    screen.headline(summary.verdict.worded(as_option))
    print()
    screen.line(summary.title, 0, "bold")
    screen.table(["", ""], summary.facts)
    screen.heading(f"Accuracy on {summary.whom}, with 95% intervals")
    _print_accuracy(screen, summary)
    screen.say(summary.description)
    if study.validation.simplification is not None:
        screen.line(str(study.validation.simplification))
    if summary.band_changes is not None:
        screen.say(
            "Refitted to other clients, "
            f"a row would keep its band {summary.band_changes.trace():.0%} of the time."
        )
    if summary.challenges:
        screen.heading("Challenges")
        rows = [
            (
                in_nouns(f"Validated {c.test}", screen.nouns),
                f"{c.before.estimate:.2f} to {c.after.estimate:.2f}",
                c.outcome,
            )
            for c in summary.challenges
        ]
        screen.table(["", "AUC", ""], rows)
    _print_model(screen, summary)
    if summary.knowledge is not None:
        _print_knowledge(screen, summary.knowledge)
    if study.calls is not None:
        _print_calls(screen, summary, study.calls)
    elif summary.riskiest:
        _print_riskiest(screen, summary)


def _print_accuracy(screen: Screen, summary: Summary) -> None:
    estimates = {} if summary.accuracy is None else summary.accuracy.estimates
    rows = [(METRICS[name], f"{value}", _MEANINGS[name]) for name, value in estimates.items()]
    if summary.accuracy is not None and rarely_decides(summary.accuracy):
        reached = plain_figures(summary.accuracy)[1]
        rows[-1] = reached.label, reached.value, reached.meaning
    screen.table(["", "", ""], rows)


def _print_model(screen: Screen, summary: Summary) -> None:
    if card := printed_card(summary.roster.fitted, summary.roster.scale):
        _print_points(screen, card)
    elif summary.factors:
        screen.heading("Factors, strongest first")
        effects = [
            (
                f.label,
                f"odds {odds(f.spread)}"
                if f.has_evidence
                else "no evidence" + " on its own" * bool(summary.interactions),
                odds_interval(f),
            )
            for f in summary.factors[:MOST_ROWS]
        ]
        screen.table(["Factor", "One standard deviation worse", "Plausibly"], effects)
        screen.more(len(summary.factors))
    if summary.interactions is not None:
        screen.heading("Interactions")
        found = [
            f"{item.sentence} ({'may be chance; ' * (not item.clear)}found in {item.recurrence:.0%} of folds)"
            for item in summary.interactions
        ]
        screen.lines(found or ["None found."])


def _print_points(screen: Screen, card: PrintedCard) -> None:
    screen.heading(f"The card. {card.lead}")
    screen.line(card.instructions)
    if card.by_rules:
        screen.table(["Rule", "Points"], card.blocks[0].lines)
    else:
        lines = [(own.title * (k == 0), *line) for own in card.blocks for k, line in enumerate(own.lines)]
        screen.table(["Input", "Bin", "Points"], lines)
    print()
    screen.table(["Total", "Risk", "Band"], card.risks)
    screen.lines([card.footnote] * bool(card.footnote))


def _print_knowledge(screen: Screen, knowledge: Knowledge) -> None:
    screen.heading("Expert knowledge")
    if knowledge.effect is not None:
        screen.line(str(knowledge.effect))
    if total := knowledge.statements:
        trust = (
            "" if knowledge.trust is None else f", and gives them {knowledge.trust:.0%} of their face value"
        )
        screen.line(
            f"The model agrees with {len(knowledge.upheld):,} of {counted(total, 'statement')}{trust}."
        )
    screen.lines([*map(str, knowledge.experts), *(in_nouns(text, screen.nouns) for text in knowledge.judged)])
    screen.lines([f"Disputed: {statement}" for statement in knowledge.disputed])
    screen.lines([f"A cycle, which cannot all be true: {'; '.join(cycle)}" for cycle in knowledge.cycles])
    if knowledge.opposed:
        screen.line(f"The data oppose the stated direction of {listing(knowledge.opposed)}.")


def _print_riskiest(screen: Screen, summary: Summary) -> None:
    bands = ", ".join(f"{band.clients:,} {band.name}" for band in summary.overview.bands)
    order = "Riskiest" if summary.overview.value is None else "Most value at risk,"
    screen.heading(f"{order} of {counted(summary.overview.clients, 'current client')} ({bands})")
    if summary.warning:
        screen.say(summary.warning)
    rows = [
        (
            c.name,
            percent(c.risk) + (f" ({' to '.join(map(percent, c.interval))})" if c.interval else ""),
            c.band,
            c.reason,
        )
        for c in summary.riskiest
    ]
    explained = summary.riskiest[0].interval is not None
    screen.table(
        [
            screen.nouns[0].capitalize(),
            "Risk" + " (90% interval)" * explained,
            "Band",
            "Main reason" * explained,
        ],
        rows,
    )


def _print_calls(screen: Screen, summary: Summary, calls: Calls) -> None:
    roster = summary.roster
    screen.heading(f"Whom to call. {calls.promise}")
    if summary.warning:
        screen.say(summary.warning)
    values = roster.portfolio.values
    for owner, rows in calls.by_owner.items():
        shown = [
            (
                roster.name(row),
                percent(calls.risks[row]),
                None
                if calls.ahead
                else roster.band_names[roster.band[row]] + " (overridden)" * bool(roster.override(row)),
                None
                if values is None or isnan(values[row])
                else roster.money(values[row] * calls.risks[row]),
            )
            for row in rows[:MOST_ROWS]
        ]
        print()
        screen.table(
            [
                owner or screen.nouns[0].capitalize(),
                "Risk" + " ahead" * calls.ahead,
                "Band" * (not calls.ahead),
                "Value at risk" * (values is not None),
            ],
            shown,
        )
        screen.more(len(rows))


def print_comparison(comparison: Comparison) -> None:
    screen, metric = Screen(), comparison.metric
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
            screen.line(f"{item.name}: {item.reason.worded(as_option)}")


def print_review(review: Review) -> None:
    screen, summary = Screen(review.portfolio.spec.nouns), summarise_review(review)
    screen.headline(summary.verdict.worded(as_option))
    if review.changes is not None:
        _print_changes(screen, summary, review.new_clients, review.changes)
    if review.calls is not None:
        _print_calls(screen, summary, review.calls)
    if alerts := [drift.description for drift in summary.alerts]:
        screen.heading("Inputs that have drifted")
        screen.lines(alerts)
    if review.overrides:
        screen.heading(f"Overrides. {overrides_verdict(review.overrides)}")
        screen.lines([*map(str, review.overrides)])
    if review.outcomes is not None:
        screen.heading("Outcomes")
        screen.say(review.outcomes.verdict)
    if review.outcomes is not None and review.outcomes.calibration_held is not None:
        _print_accuracy(screen, summary)


def _print_changes(screen: Screen, summary: ReviewSummary, new: list[str], changes: Changes) -> None:
    for title, moves in (("Moved to a higher band", summary.rises), ("Moved to a lower band", summary.falls)):
        if moves:
            screen.heading(title)
            rows = [
                (m.client, f"{m.band_before} to {m.band}", f"{m.risk_before:.0%} to {m.risk:.0%}", m.driver)
                for m in moves[:MOST_ROWS]
            ]
            screen.table([screen.nouns[0].capitalize(), "Band", "Risk", "Moved most by"], rows)
            screen.more(len(moves))
    departed = [departure.client for departure in changes.departed]
    for kind, names in (("new", new), ("departed", departed)):
        if names:
            screen.heading(counted(len(names), f"{kind} client"))
            screen.line(listing(names, MOST_ROWS))
