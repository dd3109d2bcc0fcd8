"""What the page needs to move derived inputs with their sources."""

from typing import Any

from riskcard.numerics.arrays import Floats, Ints
from riskcard.report.roster import Roster
from riskcard.schema.formulas import NAMED
from riskcard.schema.text import spoken
from riskcard.scorecard.ties import Ties


def ties_of(roster: Roster, rows: Ints) -> tuple[Ties, Floats]:
    """With these rows of the wide matrix."""
    schema, portfolio = roster.fitted.schema, roster.portfolio
    ties = Ties(schema, portfolio.reading.derivation.needed_for(schema.names))
    return ties, ties.widened(roster.matrix[rows], portfolio.operands, rows)


def tie_data(ties: Ties, j: int) -> dict[str, Any]:
    name, derivation = ties.columns[j].name, ties.derivation
    data: dict[str, Any] = {
        "changeOf": spoken(ties.columns[j].change_of or ""),
        "moves": ties.moved_by(j)[1:],
        "meanings": ties.meanings(j),
        "noAmounts": ties.no_amounts(j),
        "earlier": ties.places.get(derivation.earlier[name]) if name in derivation.earlier else None,
    }
    if (formula := derivation.made.get(name)) is not None:
        data["formula"] = formula.text
        data["steps"] = not formula.looks_back and [
            [ties.places[step[1:]]] if isinstance(step, str) and step.startswith(NAMED) else step
            for step in formula.steps
        ]
    return data
