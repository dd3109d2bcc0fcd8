"""A points card: its table, the evidence in each bin, and the risk of each total."""

from typing import Any

import numpy as np

from riskcard.evaluation.evidence import weigh_bins
from riskcard.evaluation.groups import FEWEST_OF_AN_OUTCOME, SMALL_CELL
from riskcard.report.dossier.blocks import Block, Cell, Sheet, number, written
from riskcard.report.dossier.subject import Subject


def points_blocks(subject: Subject, points: Any) -> list[Block]:
    """`points` is the card's `PointsTable`."""
    line = f"{written(points.intercept, '.7g')} {'−+'[points.slope > 0]} {abs(points.slope):.7g} × total"
    if (scale := points.scale) is None:
        how = "Add the points of each rule that holds. More points are riskier."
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
        f"{how} The log-odds are {line}, and the risk is 1 ÷ (1 + exp(−log-odds)).",
        *rules,
        *_bins(subject, points),
        Sheet(
            "totals", "From total to risk", "", {"total": "Total", "risk": "Risk"}, risks, layout="columns"
        ),
    ]


def _bins(subject: Subject, points: Any) -> list[Sheet]:
    cases, rows, values = subject.cases, [], []
    events = cases.labels == subject.fitted.positive
    for own in points.inputs:
        column, places = subject.schema.columns[own.column], own.place(cases.matrix[:, own.column])
        bins = own.bins(column)
        (counts, people), evidence = (
            cases.count(places, len(bins)),
            weigh_bins(places, events, cases.weights, len(bins)),
        )
        values.append((column.name, evidence.information_value, int(np.ptp(own.points))))
        for k, item in enumerate(bins):
            told, missing = people[k] >= FEWEST_OF_AN_OUTCOME, "too few" if people[k] else "none seen"
            line: list[Cell] = [column.name, item.label, number(item.points, "d")]
            line.append(number(None if 0 < people[k] < SMALL_CELL else counts[k], missing=f"<{SMALL_CELL}"))
            line.append(number(evidence.shares[k] if told else None, ".1%", missing))
            rows.append([*line, number(evidence.weights[k] if told else None, ".3f", missing)])
    header = {
        "input": "Input",
        "bin": "Bin",
        "points": "Points",
        "rows": "Rows",
        "event_share": "Had the event",
    }
    caption = (
        "A bin's weight of evidence is the logarithm of its share of the non-events over its share of the "
        "events, so above 0 is safer. It looks at one input alone, while the points allow for the others."
    )
    by_value = sorted(values, key=lambda line: -line[1])
    return [
        Sheet(
            "points",
            "Points and weight of evidence",
            caption,
            header | {"woe": "Weight of evidence"},
            rows,
            most_rows=len(rows),
        ),
        Sheet(
            "information_value",
            "Information value",
            "Of each input's bins, on the rows that chose them, which flatters a small table.",
            {
                "input": "Input",
                "information_value": "Information value",
                "points_range": "Most less fewest points",
            },
            [(name, number(value, ".3f"), number(reach, "d")) for name, value, reach in by_value],
        ),
    ]
