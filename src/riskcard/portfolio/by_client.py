"""What a saved model knows of particular clients, applied to a table: judgements, and overridden bands."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from riskcard.errors import RiskcardError, listing
from riskcard.export.model_file import SavedModel
from riskcard.messages import Note, Remedy
from riskcard.numerics.arrays import Ints
from riskcard.schema.columns import Schema
from riskcard.schema.knowledge import Clients
from riskcard.schema.spec import Override, Spec
from riskcard.schema.spells import Spell, spells_in_force
from riskcard.tables.notes import Notes


def without_judged(saved: SavedModel) -> Schema:
    """The model's inputs, but for those that statements give."""
    schema = saved.fitted.schema
    columns = tuple(column for column in schema.columns if column.name not in saved.judgements)
    return replace(schema, columns=columns)


def needs_clients(saved: SavedModel, present: Spec, notes: Notes) -> bool:
    """Whether rows must be matched to clients, and can be. `present` has the roles that the table fills."""
    judged = [
        name for name, spells in saved.judgements.items() if spells and name in saved.fitted.schema.names
    ]
    what = [f"judgements on {listing(judged)}"] * bool(judged) + ["overrides"] * bool(saved.spec.overrides)
    if what and present.id is None:
        text = f"With no id column, the model's {' and '.join(what)} reach no row."
        notes.add(Note(text, "unmatched_clients", (), Remedy("Give it", "id"), "warning"))
    elif judged:
        text = f"On {listing(judged)}, clients count as judged when the model was fitted, or as average."
        notes.add(Note(text, "judged", level="detail"))
    return bool(what) and present.id is not None


def judged_cells(saved: SavedModel, clients: Clients | None) -> dict[str, pl.Series]:
    return {
        name: pl.Series([*(spell.value for spell in spells), None], dtype=pl.String).gather(
            spells_in_force(spells, clients, saved.by_case)
        )
        for name, spells in saved.judgements.items()
        if clients is not None
    }


def override_places(overrides: Sequence[Override], clients: Clients, by_case: bool = False) -> Ints:
    """Each row's position among the overrides, or −1."""
    spells = [
        Spell(str(own.client), None if own.period is None else str(own.period), None) for own in overrides
    ]
    return spells_in_force(spells, clients, by_case)


def overridden_rows(saved: SavedModel, clients: Clients | None, count: int) -> Ints | None:
    """None for a model with no overrides."""
    if not (overrides := saved.spec.overrides):
        return None
    return np.full(count, -1) if clients is None else override_places(overrides, clients, saved.by_case)


def with_overridden(scores: pl.DataFrame, overrides: Sequence[Override], places: Ints | None) -> pl.DataFrame:
    """`band` as people set it, with `model_band` and the `override`'s reason beside it."""
    if places is None:
        return scores
    if len(scores) and scores["band"].is_null().all():
        raise RiskcardError(
            "Overrides set bands, and with no event there are none.",
            "override",
            (),
            Remedy("Name it", "event"),
        )
    bands, reasons = (
        pl.Series([*(getattr(own, key) for own in overrides), None], dtype=pl.String).gather(places)
        for key in ("band", "reason")
    )
    after = scores.columns.index("band") + 1
    scores = scores.with_columns(
        band=bands.fill_null(scores["band"]), model_band=scores["band"], override=reasons
    )
    return scores.select(*scores.columns[:after], "model_band", "override", *scores.columns[after:-2])
