"""What the page's scripts need to add up a points card."""

from typing import Any

from riskcard.core.points import PointsTable
from riskcard.schema.columns import Schema
from riskcard.scorecard.points_reasons import wordings


def points_payload(table: PointsTable, schema: Schema) -> dict[str, Any]:
    inputs = [
        {
            "input": own.column,
            "edges": own.edges,
            "groups": own.groups,
            "codes": own.codes,
            "points": own.points,
            "wordings": wordings(table, own, schema.columns[own.column]),
        }
        for own in table.inputs
    ]
    return {"base": table.base, "intercept": table.intercept, "slope": table.slope, "inputs": inputs}
