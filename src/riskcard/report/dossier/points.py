"""A points card: its table, the evidence in each bin, and the risk of each total."""

import numpy as np

from riskcard.core.bin_words import how_to_add
from riskcard.core.card import Card
from riskcard.core.points import Binned, PointsTable
from riskcard.evaluation.evidence import weigh_bins
from riskcard.evaluation.groups import FEWEST_OF_AN_OUTCOME, SMALL_CELL
from riskcard.report.dossier.blocks import Block, Row, Sheet, number, ranged, written
from riskcard.report.dossier.formula import TO_RISK
from riskcard.report.dossier.odds import odds_ratios
from riskcard.report.dossier.subject import Subject


def points_blocks(subject: Subject, card: Card, points: PointsTable) -> list[Block]:
    line = f"{written(points.intercept, '.7g')} {'−+'[points.slope > 0]} {abs(points.slope):.7g} × total"
    if (scale := points.scale) is None:
        how = how_to_add(by_rules=True)
        rows = [(rule.label, number(rule.points, "+d")) for rule in points.rule_lines(subject.schema)]
        rules = [Sheet("rules", "The rules", "", {"rule": "Rule", "points": "Points"}, rows)]
    else:
        how = (
            f"Start from {written(points.base, 'd')}, and add each input's points. More points are safer: "
            f"{scale.base:g} means odds of {scale.odds:g} to 1 against the event, and {scale.pdo:g} more "
            "double them."
        )
        rules = []
    risks = [(number(total, "d"), number(risk, ".2%")) for total, risk in points.risks()]
    return [
        f"{how} The log-odds are {line}, and {TO_RISK}.",
        *rules,
        *_bins(subject, card, points),
        Sheet(
            "totals", "From total to risk", "", {"total": "Total", "risk": "Risk"}, risks, layout="columns"
        ),
    ]


def _bins(subject: Subject, card: Card, points: PointsTable) -> list[Sheet]:
    rows: list[Row] = []
    values = []
    for own in points.inputs:
        name, (lines, value) = subject.schema.names[own.column], _input(subject, card, own)
        rows += [(name, *line) for line in lines]
        values.append((name, value, int(np.ptp(own.points))))
    header = {"input": "Input", "bin": "Bin", "points": "Points", "odds_ratio": "Odds ratio", "rows": "Rows"}
    header |= {"event_share": "Had the event", "woe": "Weight of evidence"}
    caption = (
        "The odds ratio is against the input's largest bin, with the other inputs as they are. The weight "
        "of evidence looks at the input alone: it is the logarithm of the bin's share of the non-events "
        f"over its share of the events, so above 0 is safer. A dash marks fewer than {FEWEST_OF_AN_OUTCOME} "
        "clients."
    )
    return [
        Sheet("points", "Points and weight of evidence", caption, header, rows, most_rows=len(rows)),
        Sheet(
            "information_value",
            "Information value",
            "Of each input's bins, on the rows that chose them, which flatters a small table.",
            {"input": "Input", "information_value": "Information value", "points_range": "Range of points"},
            [
                (name, number(value, ".3f"), number(reach, "d"))
                for name, value, reach in sorted(values, key=lambda line: -line[1])
            ],
        ),
    ]


def _input(subject: Subject, card: Card, own: Binned) -> tuple[list[Row], float]:
    """A line for each bin, and their information value."""
    cases, columns, j = subject.cases, subject.schema.columns, own.column
    bins, places = own.bins(columns[j]), own.place(cases.matrix[:, j])
    counts, people = cases.count(places, len(bins))
    if (survival := subject.survival) is None:
        evidence = weigh_bins(places, cases.labels == subject.fitted.positive, cases.weights, len(bins))
    else:
        every = own.place(subject.study.matrix[subject.used, j])
        weights = survival.weights * survival.censoring_weights_within(every)
        evidence = weigh_bins(every, survival.happened, weights, len(bins))
    members = np.full(len(bins), np.nan)  # a value from each bin
    members[places] = cases.matrix[:, j]
    ratios = odds_ratios(card, columns, [(j, members[counts.argmax()], member) for member in members])
    lines: list[Row] = [
        (
            item.label,
            number(item.points, "d"),
            ratios[k] if told else ranged(None, missing="–"),
            number(None if 0 < people[k] < SMALL_CELL else counts[k], missing="few"),
            number(evidence.shares[k] if told else None, ".1%", "–"),
            number(evidence.weights[k] if told else None, ".3f", "–"),
        )
        for k, (item, told) in enumerate(zip(bins, people >= FEWEST_OF_AN_OUTCOME, strict=True))
    ]
    return lines, evidence.information_value
