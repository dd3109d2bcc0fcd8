"""The scores table: a row of risk, band, factors, reasons and flags for each encoded row."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from riskcard.core.card import Card
from riskcard.core.fitted import FittedModel
from riskcard.numerics.arrays import Floats, Ints
from riskcard.numerics.threads import in_blocks
from riskcard.schema.columns import Schema
from riskcard.schema.text import text_key
from riskcard.scorecard.bands import BandScale
from riskcard.scorecard.flags import flag_rows
from riskcard.scorecard.levels import level_scale, place_levels
from riskcard.scorecard.points_reasons import word_points
from riskcard.scorecard.reason_words import word_reasons
from riskcard.scorecard.reasons import main_reasons
from riskcard.scorecard.shares import whole_factors, whole_scores

POINTS = "points"
_CHUNK_CELLS = 1_000_000  # bounds the working arrays, however long the table


def score_column(factor: str) -> str:
    """No fixed column ends in `_score` or `_level`, so no factor's name can collide with one."""
    return f"{factor}_score"


def level_column(factor: str) -> str:
    return f"{factor}_level"


def probability_column(label: object) -> str:
    return f"probability_{label}"


def has_risk(fitted: FittedModel) -> bool:
    """False for several classes of which none is named the event: no one probability is then a risk."""
    return fitted.event is not None or len(fitted.classes) == 2


def score_rows(fitted: FittedModel, matrix: Floats, scale: BandScale) -> pl.DataFrame:
    """A row for each row of the matrix, in order. The columns depend on the model alone."""
    if has_risk(fitted):
        fitted.require_event()
    if not len(matrix):
        return _score(fitted, np.full((1, matrix.shape[1]), np.nan), scale).clear()
    step = _CHUNK_CELLS // max(matrix.shape[1], 1)
    return pl.concat(in_blocks(lambda rows: _score(fitted, matrix[rows], scale), len(matrix), step))


def carried_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Output names for the user's own columns. One that is named like a score gains " (input)"."""
    used, free = set(map(text_key, taken)), []
    for name in names:
        while text_key(name) in used:
            name = f"{name} (input)"
        used.add(text_key(name))
        free.append(name)
    return free


def with_carried(scores: pl.DataFrame, carried: Mapping[str, Any]) -> pl.DataFrame:
    """Put the user's columns, such as id and period, first."""
    names = carried_names(carried, scores.columns)
    return pl.DataFrame([*map(pl.Series, names, carried.values()), *scores])


def _score(fitted: FittedModel, matrix: Floats, scale: BandScale) -> pl.DataFrame:
    card = fitted.card
    if card is not None:
        matrix = np.asfortranarray(matrix)  # a card reads one column at a time
    probabilities = fitted.probabilities(matrix)
    risk = probabilities[:, fitted.positive]
    band = scale.place(risk)
    empty = pl.Series(dtype=pl.Float64).extend_constant(None, len(matrix))
    columns = {"risk": risk, "risk_low": empty, "risk_high": empty, "band": _words(scale.names, band)}
    if not has_risk(fitted):
        columns |= {"risk": empty, "band": empty.cast(pl.String)}
    if len(fitted.classes) > 2:
        columns["decided"] = pl.Series(fitted.classes).gather(fitted.decide(probabilities))
        columns |= dict(zip(map(probability_column, fitted.classes), probabilities.T, strict=True))
    if card is not None:
        columns["risk_low"], columns["risk_high"] = card.interval(matrix)
        if card.points is not None:
            columns[POINTS] = card.points.totals(matrix)
        columns |= _explanation(card, fitted.schema, matrix, band)
    return pl.DataFrame(columns | {"flags": flag_rows(fitted.schema, matrix)})


def _explanation(card: Card, schema: Schema, matrix: Floats, band: Ints) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for factor, scores in zip(whole_factors(card), whole_scores(card, matrix).T, strict=True):
        columns[score_column(factor.name)] = scores
        columns[level_column(factor.name)] = _words(level_scale(factor)[0], place_levels(factor, scores))
    # A safe client has no main risk. Its place is null, and gathering by null gives null.
    at_risk = matrix.T.compress(band > 0, axis=1).T
    places = pl.Series(np.cumsum(band > 0) - 1).scatter(np.flatnonzero(band == 0), None)
    reasons, _, given = main_reasons(card, schema, at_risk, np.zeros(len(at_risk), dtype=np.bool_))
    for rank in range(reasons.shape[1]):
        words = reason_sentences(card, schema, at_risk, reasons[:, rank], given[:, rank])
        columns[f"reason_{rank + 1}"] = words.gather(places)
        if card.points is not None:
            codes = word_points(card.points, schema, at_risk, reasons[:, rank], "code")
            columns[f"reason_code_{rank + 1}"] = codes.gather(places)
    return columns


def reason_sentences(
    card: Card, schema: Schema, matrix: Floats, inputs: Ints, given: Ints, safe: bool = False
) -> pl.Series:
    """One for each row, from one rank of `main_reasons`."""
    if card.points is None:
        return word_reasons(schema, matrix, inputs, given, safe)
    return word_points(card.points, schema, matrix, inputs, "strength" if safe else "reason")


def _words(words: Sequence[str], positions: Ints) -> pl.Series:
    return pl.Series(words, dtype=pl.String).gather(positions)
