"""Why a client's risk is what it is: the inputs that set it furthest from a typical client."""

import numpy as np
import polars as pl

from riskcard.arrays import Flags, Floats, Ints
from riskcard.models.card import Card
from riskcard.schema.columns import Schema

MOST_REASONS = 4
NO_REASON = -1

_LEAST_PUSH = 0.1  # in log-odds: an input that moves the odds by less than a tenth explains nothing


def input_pushes(card: Card, schema: Schema, matrix: Floats) -> Floats:
    """[row, input]: the log-odds now, less what they would be with that one input at its typical value.

    A factor with no evidence pushes nothing, so that it is never offered as a reason.
    """
    typical = np.array([[column.typical for column in schema.columns]])
    pushes = np.zeros(matrix.shape, order="F")
    for term in card.terms:
        if card.factors[term.factor].has_evidence:
            j = term.table.column
            pushes[:, j] += term.table(matrix[:, j]) - term.table(typical[:, j])
    for product in card.products:
        a, b = product.left.column, product.right.column
        left, right = product.left(matrix[:, a]), product.right(matrix[:, b])
        usual_left, usual_right = product.left(typical[:, a]), product.right(typical[:, b])
        if a == b:
            pushes[:, a] += product.weight * (left * right - usual_left * usual_right)
        else:
            pushes[:, a] += product.weight * (left - usual_left) * right
            pushes[:, b] += product.weight * left * (right - usual_right)
    return pushes


def strongest(pushes: Floats) -> Ints:
    """[row, rank]: the inputs that push up hardest, then NO_REASON. A tie goes to the earlier input."""
    chosen = np.full((len(pushes), MOST_REASONS), NO_REASON)
    left, rows = np.array(pushes, order="C"), np.arange(len(pushes))
    for rank in range(min(MOST_REASONS, pushes.shape[1])):
        best = left.argmax(axis=1)
        chosen[:, rank] = np.where(left[rows, best] >= _LEAST_PUSH, best, NO_REASON)
        left[rows, best] = 0.0
    return chosen


def explaining(pushes: Floats, safe: Flags) -> Ints:
    """As `strongest`, but for a safe client the inputs that hold its risk down."""
    return strongest(np.where(safe[:, None], -pushes, pushes))


def word_reasons(schema: Schema, matrix: Floats, inputs: Ints) -> pl.Series:
    """One reason per row, such as "revenue_growth is -3.2 (typical 4.1)"; null for NO_REASON."""
    reasons = pl.Series(dtype=pl.String).extend_constant(None, len(matrix))
    rows = np.flatnonzero(inputs != NO_REASON)
    if not len(rows):
        return reasons
    chosen, columns = inputs[rows], schema.columns
    values = matrix[rows, chosen]
    shown = _word_numbers(values)
    if len(texts := np.flatnonzero(schema.level_counts[chosen])):
        # Each text column lists blank, a new level and then its levels, so that code + 2 finds the word.
        words = [c.show(code) for c in columns for code in (np.nan, *range(-1, len(c.levels)))]
        first = np.cumsum(schema.level_counts + 2) - schema.level_counts
        places = first[chosen[texts]] + np.nan_to_num(values[texts], nan=-2).astype(np.int64)
        shown = shown.scatter(texts, pl.Series(words).gather(places))
    before = pl.Series([f"{column.name} is " for column in columns]).gather(chosen)
    after = pl.Series([f" (typical {column.show(column.typical)})" for column in columns]).gather(chosen)
    return reasons.scatter(rows, pl.select(pl.concat_str(before, shown, after)).to_series())


def _word_numbers(values: Floats) -> pl.Series:
    """As `Column.show` words them, for many rows at once."""
    numbers = pl.Series(values + 0.0, nan_to_null=True)
    shown = numbers.round_sig_figs(4).cast(pl.String).str.strip_suffix(".0").fill_null("blank")
    if len(large := np.flatnonzero((np.abs(values) >= 1000) & (np.abs(values) < 1e15))):
        digits = numbers.gather(large).round().cast(pl.Int64).cast(pl.String).str.reverse()
        grouped = digits.str.replace_all(r"(\d{3})\B", "${1},").str.reverse()
        shown = shown.scatter(large, grouped)
    return shown
