"""Reasons as sentences, for many rows at once."""

import numpy as np
import polars as pl

from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Column, Schema
from riskcard.schema.units import DATE, DURATION, affixes
from riskcard.scorecard.reasons import NO_REASON


def sides(column: Column) -> tuple[str, str]:
    """The words for less than usual, and for more."""
    return {DATE: ("early", "late"), DURATION: ("short", "long")}.get(column.unit, ("low", "high"))


def side_of(column: Column, values: Floats, middle: float) -> Ints:
    """0 below the middle and 1 above it; 2 for a level, a code, a blank, or yes or no."""
    amounts = column.amounts(values)
    no_amount = bool(column.levels) or ((column.low, column.high) == (0, 1) and column.typical in (0, 1))
    return np.where(np.isnan(amounts) | no_amount, 2, amounts > middle)


def word_reasons(schema: Schema, matrix: Floats, inputs: Ints, given: Ints, safe: bool = False) -> pl.Series:
    """One reason per row, or null for NO_REASON.

    For example "debt is 0.9 (typical 1.4). Being this low raises the risk, since growth is low."
    """
    reasons = pl.Series(dtype=pl.String).extend_constant(None, len(matrix))
    if not len(rows := np.flatnonzero(inputs != NO_REASON)):
        return reasons
    chosen, columns, effect = inputs[rows], schema.columns, "lowers" if safe else "raises"
    values = matrix[rows, chosen]
    before = pl.Series([f"{column.in_words} is " for column in columns]).gather(chosen)
    endings = [
        f" (typical {column.show(column.typical)}). {subject} {effect} the risk"
        for column in columns
        for subject in (*(f"Being this {word}" for word in sides(column)), "That")
    ]
    after = pl.Series(endings).gather(3 * chosen + _sides(schema, chosen, values, "typical"))
    parts = before, _word_values(schema, chosen, values), after, _contexts(schema, matrix, rows, given[rows])
    return reasons.scatter(rows, pl.select(pl.concat_str(*parts)).to_series())


def _contexts(schema: Schema, matrix: Floats, rows: Ints, partners: Ints) -> pl.Series:
    """An interaction turns about its partner's mean."""
    contexts = pl.repeat(".", len(rows), eager=True)
    if not len(joint := np.flatnonzero(partners != NO_REASON)):
        return contexts
    chosen = partners[joint]
    values = matrix[rows[joint], chosen]
    words = pl.Series([word for column in schema.columns for word in (*sides(column), None)], dtype=pl.String)
    state = words.gather(3 * chosen + _sides(schema, chosen, values, "mean")).fill_null(
        _word_values(schema, chosen, values)
    )
    return contexts.scatter(
        joint, pl.Series([f", since {c.in_words} is " for c in schema.columns]).gather(chosen) + state + "."
    )


def _sides(schema: Schema, chosen: Ints, values: Floats, middle: str) -> Ints:
    found = np.empty(len(chosen), dtype=np.int64)
    for j in np.flatnonzero(np.bincount(chosen)).tolist():
        own = chosen == j
        found[own] = side_of(schema.columns[j], values[own], getattr(schema.columns[j], middle))
    return found


def _word_values(schema: Schema, chosen: Ints, values: Floats) -> pl.Series:
    """As `Column.show` words each value of the chosen input."""
    columns = schema.columns
    befores, scales, afters = zip(*(affixes(column.unit) for column in columns), strict=True)
    shown = _word_numbers(values * np.array(scales)[chosen])
    if any(column.unit for column in columns):
        sign = pl.when(pl.Series(values < 0)).then(pl.lit("-")).otherwise(pl.lit(""))
        parts = (
            pl.Series(befores).gather(chosen),
            shown.str.strip_prefix("-"),
            pl.Series(afters).gather(chosen),
        )
        shown = shown.zip_with(
            pl.Series(np.isnan(values)), pl.select(pl.concat_str(sign, *parts)).to_series()
        )
    if len(texts := np.flatnonzero(schema.level_counts[chosen])):
        # Each text column lists blank, a new level and then its levels, so that code + 2 finds the word.
        words = [c.show(code) for c in columns for code in (np.nan, *range(-1, len(c.levels)))]
        first = np.cumsum(schema.level_counts + 2) - schema.level_counts
        places = first[chosen[texts]] + np.nan_to_num(values[texts], nan=-2).astype(np.int64)
        shown = shown.scatter(texts, pl.Series(words).gather(places))
    for j, column in enumerate(columns):
        if (timed := column.unit in (DATE, DURATION)) or column.codes or column.limits:
            own = (chosen == j) & (timed | np.isin(values, [*column.codes, *(x for _, x in column.limits)]))
            distinct, places = np.unique(values[own], return_inverse=True)
            worded = pl.Series([*map(column.show, distinct.tolist())], dtype=pl.String)
            shown = shown.scatter(np.flatnonzero(own), worded.gather(places))
    return shown


def _word_numbers(values: Floats) -> pl.Series:
    """As `Column.show` words them, for many rows at once."""
    numbers = pl.Series(values + 0.0, nan_to_null=True)
    rounded = numbers.round_sig_figs(4)
    # polars and Python round a value such as 102.35 different ways, so near ties are left to Python.
    below, above = ((numbers * nudge).round_sig_figs(4) for nudge in (1 - 1e-12, 1 + 1e-12))
    if len(ties := (below != above).arg_true()):
        distinct, places = np.unique(values[ties.to_numpy()], return_inverse=True)
        rounded = rounded.scatter(ties, np.array([float(f"{value:.4g}") for value in distinct])[places])
    shown = rounded.cast(pl.String).str.strip_suffix(".0").fill_null("blank")
    if len(large := np.flatnonzero((np.abs(values) >= 1000) & (np.abs(values) < 1e15))):
        digits = numbers.gather(large).round().cast(pl.Int64).cast(pl.String).str.reverse()
        grouped = digits.str.replace_all(r"(\d{3})\B", "${1},").str.reverse()
        shown = shown.scatter(large, grouped)
    return shown
