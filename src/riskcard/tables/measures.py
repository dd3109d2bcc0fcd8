"""A column of numbers in full: plain ones, durations, and the limits and bands among them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl

from riskcard.schema.units import DURATION
from riskcard.tables.bounds import bound_values
from riskcard.tables.durations import duration_days
from riskcard.tables.levels import recode
from riskcard.tables.numbers import Numbers, number_values, parse_numbers
from riskcard.tables.reading import ColumnReading, Mark


def measured_values(
    numbers: Numbers, column: ColumnReading, mark: Mark | None
) -> tuple[pl.Series, dict[str, float]]:
    """Null where a cell is blank or cannot be read; and the limits and bands that were met."""
    values = number_values(numbers, column, mark)
    if numbers.text is None:  # nothing but bare numbers, which is how a frame holds its durations too
        return values, {}
    read: Callable[[pl.Series], pl.Series] = partial(_plain, replace(column, binary=False), mark)
    if column.unit == DURATION:
        read = partial(
            recode,
            meaning=partial(duration_days, short_clock=column.short_clock, long_m=column.long_m),
            dtype=pl.Float64,
        )
        if (durations := read(numbers.text)).filter(durations != 0).len() or values.drop_nulls().is_empty():
            values = durations.alias(values.name)
    left = numbers.text.filter(values.is_null()).drop_nulls().unique()
    if bounds := bound_values(left.filter(left.str.contains("[0-9]")), read):
        values = values.fill_null(numbers.text.replace_strict(bounds, default=None, return_dtype=pl.Float64))
    return values, bounds


def _plain(column: ColumnReading, mark: Mark | None, cells: pl.Series) -> pl.Series:
    return number_values(parse_numbers(cells), column, mark)
