"""A single tree as printed rules. Neither a small leaf nor a cut may give a client away."""

from dataclasses import replace

import numpy as np

from riskcard.evaluation.groups import SMALL_CELL
from riskcard.methods.trees.fitted import ReadableFit
from riskcard.methods.trees.flat import Trees
from riskcard.numerics.arrays import Floats
from riskcard.numerics.rounding import to_within
from riskcard.report.dossier.blocks import Block, Row, Sheet, number
from riskcard.report.dossier.subject import Subject

_MOST_RULES = 80


def rule_blocks(subject: Subject) -> tuple[bool, list[Block]]:
    """Whether the model is printed whole, and what is. Nothing is, unless it is one tree."""
    fitted, tree = subject.fitted, subject.fitted.predictor
    if not isinstance(tree, ReadableFit) or len(tree.trees.roots) > 1:
        return False, []
    rules = replace(tree, trees=_with_round_cuts(tree.trees, subject)).rules(subject.schema)
    # What so many clients weigh, on average.
    least = SMALL_CELL * tree.trees.weights[0] / subject.cases.clients() - 1e-9
    shown = sorted((rule for rule in rules if rule.rows >= least), key=lambda rule: -rule.rows)[:_MOST_RULES]
    rows: list[Row] = [
        (
            rule.conditions,
            number(rule.rows),
            *(number(p, ".3f") for p in fitted.corrected(rule.probabilities[None])[0]),
        )
        for rule in shown
    ]
    caption = (
        f"One for each leaf. {tree.blank_rule} For such a row, use model.json. A cut at one client's own "
        "value is moved a little, past no other."
    )
    if len(shown) < len(rules):
        caption += (
            f" Of {len(rules):,} leaves, the {len(rules) - len(shown):,} smallest are left to model.json. "
            f"None with fewer than {SMALL_CELL} clients' worth of rows is printed, since it would describe "
            "them."
        )
    header = {"when": "When", "rows": "Rows", **{f"chance_{name}": f"P({name})" for name in fitted.classes}}
    return len(shown) == len(rules), [Sheet("rules", "The tree's rules", caption, header, rows)] * bool(rows)


def _with_round_cuts(trees: Trees, subject: Subject) -> Trees:
    questions = trees.questions
    cuts, keys = questions.cuts.copy(), questions.keys.copy()
    of_keys = np.repeat(questions.columns, np.diff(questions.tables))
    for j in np.unique(questions.columns):
        if not subject.schema.columns[j].levels:
            values = subject.study.matrix[subject.used, j]
            for own, chosen in ((cuts, questions.columns == j), (keys, of_keys == j)):
                own[chosen] = _moved(own[chosen], values[~np.isnan(values)], trees.inclusive)
    return replace(trees, questions=replace(questions, cuts=cuts, keys=keys))


def _moved(cuts: Floats, values: Floats, inclusive: bool) -> Floats:
    """Each cut that is a rare value, as a round number short of the next value on its far side."""
    distinct, counts = np.unique(values, return_counts=True)
    moved = cuts.copy()
    for k in np.flatnonzero(np.isin(cuts, distinct[counts < SMALL_CELL])):
        neighbour = distinct.searchsorted(cuts[k]) + (1 if inclusive else -1)
        if 0 <= neighbour < len(distinct):
            moved[k] = to_within((cuts[k] + distinct[neighbour]) / 2, abs(cuts[k] - distinct[neighbour]) / 2)
    return moved
