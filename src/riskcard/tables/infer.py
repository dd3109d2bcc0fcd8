"""Deciding, once, what each column of a training table holds."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.messages import Note
from riskcard.schema.periods import is_dated
from riskcard.schema.text import TRUTHS, WIDER_BLANKS, no_and_yes
from riskcard.schema.units import DURATION
from riskcard.tables.durations import duration_days, has_long_m, has_short_clock
from riskcard.tables.levels import level_text, recode
from riskcard.tables.measures import measured_values
from riskcard.tables.notes import Notes
from riskcard.tables.numbers import Numbers, parse_numbers
from riskcard.tables.raw import RawTable, Stated
from riskcard.tables.reading import MOST_LIMITS, ColumnReading
from riskcard.tables.spellings import FAILURE, tidy

_SAMPLE_ROWS = 20_000  # enough to tell text from numbers; the rest are still read, and strays noted
_FEW_LEVELS = 12
_MOST_TRIED = 50
_LETTERED_CODE = r"^[A-Z]{1,2}[0-9]{2,}(?:\.[0-9]+)?$"  # V45 among 428 and 250.01
_MOST_EXAMINED = 10_000  # distinct cells


def infer_columns(
    table: RawTable, names: Iterable[str], stated: Mapping[str, Stated]
) -> dict[str, ColumnReading]:
    return {name: _infer(table.column(name), stated.get(name) or table.types.get(name)) for name in names}


def note_mixed_cells(table: RawTable, name: str, notes: Notes) -> None:
    """For a column found to be a category: name its odd cells, if numbers or dates stand among the rest."""
    cells = table.column(name)
    if cells.dtype != pl.String or cells.n_unique() > _MOST_EXAMINED:
        return
    kinds = recode(cells, _cell_kind)
    counts = kinds.drop_nulls().value_counts(name="\0").sort("\0", name, descending=True)[name]
    if len(counts) > 1 and counts.is_in(["numbers", "dates"]).any():
        odd = (kinds != counts[0]).fill_null(False)
        opening = f"Read {name!r} as a category, since it holds {counts[0]} but other things on"
        notes.add_lines(
            Note(opening, "mixed_cells", [name], level="warning"), table.lines.filter(odd), cells.filter(odd)
        )


def _cell_kind(text: str) -> str | None:
    if text.lower() in WIDER_BLANKS:
        return None
    if text.lower() in ("true", "false"):
        return "logical values"
    return "dates" if is_dated(text) else "numbers" if re.fullmatch(r"[-+]?[\d.,]*\d", text) else "text"


def _infer(cells: pl.Series, stated: Stated | None) -> ColumnReading:
    name = cells.name
    if isinstance(stated, tuple):
        return ColumnReading(name, "ordered", stated)
    if stated == "category":
        return _category(cells)
    if stated == DURATION:
        return ColumnReading(name, "number", unit=DURATION)
    filled = cells.drop_nulls()
    sample = filled.gather_every(max(len(filled) // _SAMPLE_ROWS, 1))
    if not stated and cells.dtype == pl.String and _are_codes(sample):
        return _category(cells)
    numbers = parse_numbers(sample, point_is_known=True)  # the type does not depend on the decimal mark
    column = _number(name, numbers)
    read, bounds = measured_values(numbers, replace(column, binary=False), None)
    values, strays = read.drop_nulls(), _strays(numbers, read)
    if bounds and numbers.text is not None:
        # Among bands, -24 and 65- are open ones and no negative numbers.
        others = numbers.text.filter(read.is_not_null() & ~numbers.text.is_in([*bounds]))
        exact = not (others.str.starts_with("-").all() or others.str.ends_with("-").any())
        # Bands alone are levels, and very many are something else, such as phone numbers.
        if not stated and (not exact or len(bounds) > MOST_LIMITS):
            return _category(cells)
        column = replace(column, binary=False)
    if len(strays) and (timed := _durations(name, numbers, strays)):
        return timed
    if not stated and len(strays) > 1 and 5 * strays.str.contains(_LETTERED_CODE).sum() >= 4 * len(strays):
        return _category(cells)
    if len(strays) > len(values) and _are_dates(strays):
        return ColumnReading(name, "date")
    truths = strays.str.to_lowercase().is_in(list(TRUTHS)).all() and values.is_in([0.0, 1.0]).all()
    if stated and truths:
        return replace(column, binary=True)
    if stated and len(strays) > len(values):
        share = "mostly" if len(values) else "only"
        raise RiskcardError(
            f"{name!r} must hold numbers, but holds {share} text such as {strays[0]!r}.",
            "not_numbers",
            [name],
        )
    return (
        column
        if stated or _are_numbers(values, strays) or (truths and len(strays) < len(values))
        else _category(cells)
    )


def _durations(name: str, numbers: Numbers, strays: pl.Series) -> ColumnReading | None:
    """Where one unit will not do: a clock, 1h 30m, or minutes in some cells and hours in others."""
    if numbers.text is None or not any(map(duration_days, strays.head(_MOST_TRIED))):
        return None
    texts = numbers.text.drop_nulls().to_list()
    column = ColumnReading(
        name, "number", unit=DURATION, short_clock=has_short_clock(texts), long_m=has_long_m(texts)
    )
    return column if measured_values(numbers, column, None)[0].count() >= 0.8 * len(texts) else None


def _are_codes(cells: pl.Series) -> bool:
    """Digits with a leading zero or too many for a number to hold exactly, or ranges such as `50-`."""
    if len(cells) and cells.str.ends_with("-").all():
        return True
    if not cells.str.contains(r'^[\s="]*(?:0[0-9]+|[0-9]{17,})[\s"]*$').any():
        return False
    return not cells.str.contains(r"[0-9][.,][0-9]|^\s*-[0-9]").any()


def _number(name: str, numbers: Numbers) -> ColumnReading:
    values = numbers.with_point.drop_nulls().abs()
    if numbers.units is not None and len(bare := numbers.with_point.filter(numbers.units == "").drop_nulls()):
        values = bare.abs()
    return ColumnReading(
        name,
        "number",
        unit=numbers.usual_unit(),
        fractions=2 * (values <= 1).sum() >= len(values),
        binary=bool(numbers.with_point.drop_nulls().is_in([0.0, 1.0]).all()),
    )


def _strays(numbers: Numbers, read: pl.Series) -> pl.Series:
    """The cells that would be lost if the column were numbers."""
    if numbers.text is None:
        return pl.Series(dtype=pl.String)
    return numbers.text.filter(read.is_null() & ~numbers.text.str.contains(FAILURE))


def _are_numbers(values: pl.Series, strays: pl.Series) -> bool:
    if len(strays) >= max(len(values), 1):
        return False
    # In 1, 2, 3, many the text is a level like the others, not a slip.
    repeated = len(strays) - strays.n_unique() >= max(2, len(values) // 20)
    return not (repeated and values.n_unique() <= _FEW_LEVELS)


def _are_dates(cells: pl.Series) -> bool:
    sample = cells.gather_every(max(len(cells) // 200, 1)).to_list()
    dated = {label: is_dated(label) for label in set(sample)}
    return sum(map(dated.__getitem__, sample)) >= 0.8 * len(sample)


def _category(cells: pl.Series) -> ColumnReading:
    distinct = cells.drop_nulls().unique()
    if len(distinct) > 50:
        return ColumnReading(cells.name, "category")
    texts = tidy(distinct).drop_nulls()
    real = [level for text in texts.filter(~texts.str.contains(FAILURE)) if (level := level_text(text))]
    return ColumnReading(cells.name, "category", no_and_yes(real))
