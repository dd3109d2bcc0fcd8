"""What a query does about particular clients: it looks up judgements by id, and leaves overrides out."""

from riskcard.export.model_file import SavedModel
from riskcard.export.sql_inputs import client_key
from riskcard.export.sql_stages import Stages
from riskcard.export.sql_terms import Sql, call, case, text
from riskcard.schema.ids import without_zeros

_JUDGED = (
    "-- A factor with no column is looked up by id, as last judged when the model was fitted, whatever a\n"
    "-- row's period. Any other client counts as average on it.\n"
)
_OVERRIDES = "-- The band is the model's own: this query applies no overrides.\n"


def judged_level(stages: Stages, saved: SavedModel, name: str, id_cell: Sql, dialect: str) -> Sql:
    """What stands in for the cell of a factor that has no column. It is empty for a client not judged."""
    latest = {spell.client: spell.value for spell in saved.judgements[name]}
    latest = {without_zeros(client): value for client, value in latest.items()} | latest  # as a number has it
    known = [
        (text(client) if saved.by_case else call("LOWER", text(client)), text(value))
        for client, value in latest.items()
        if value is not None
    ]
    if not known:
        return text("")
    return case(known, text(""), of=client_key(stages, id_cell, saved.by_case, dialect))


def remarks(saved: SavedModel) -> str:
    return _JUDGED * any(saved.judgements.values()) + _OVERRIDES * bool(saved.spec.overrides)
