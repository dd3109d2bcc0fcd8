"""What a query does about particular clients: it looks up judgements by id, and leaves overrides out."""

from collections.abc import Callable

from sqlglot import exp

from riskcard.export.model_file import SavedModel
from riskcard.export.sql_terms import Sql, call, case, text

_JUDGED = (
    "-- A factor with no column is looked up by id, as last judged when the model was fitted, whatever a\n"
    "-- row's period. Any other client counts as average on it.\n"
)
_OVERRIDES = "-- The band is the model's own: this query applies no overrides.\n"


def with_judged(saved: SavedModel, source: Callable[[str], Sql]) -> Callable[[str], Sql]:
    """`source` gives the table's columns. This also gives one for each factor that has none."""

    def key(name: Sql) -> Sql:
        return name if saved.by_case else call("LOWER", name)

    cells = {}
    for name, spells in saved.judgements.items():
        latest = {spell.client: spell.value for spell in spells}
        known = [(key(text(client)), text(value)) for client, value in latest.items() if value is not None]
        client = key(call("TRIM", exp.cast(source(saved.spec.id or ""), "TEXT")))
        cells[name] = case(known, text(""), of=client) if known else text("")
    return lambda name: cells[name].copy() if name in cells else source(name)


def remarks(saved: SavedModel) -> str:
    return _JUDGED * any(saved.judgements.values()) + _OVERRIDES * bool(saved.spec.overrides)
