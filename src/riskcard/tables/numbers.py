"""Numbers as people write them: 1.234,5 or $1,200 or (45%) or 12 kg."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from riskcard.schema.text import TRUTHS, WIDER_BLANKS
from riskcard.tables.reading import ColumnReading, Mark
from riskcard.tables.spellings import tidy

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|ZAR|kr\.?)"
_SHAPE = (
    rf"^'?(?P<open>\()? ?(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(])? ?"
    r"(?P<digits>[.,][0-9]+|[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    r"(?P<close>[-)])? ?(?P<after>%|\p{Sc}|[\p{L}°][\p{L}/.]{0,11})? ?(?P<last>[-)])?$"
)
_PLURAL = r"(\w\w)s$"
_MULTIPLES = ("k", "m", "mm", "mn", "mio", "b", "bn", "thousand", "million", "billion")


def _written_with(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands}' ][0-9]{{2,3}})*[{thousands}' ][0-9]{{3}}"
    return rf"^(?:{grouped}|[0-9]*)(?:[{decimal}][0-9]*)?$"


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column's cells, read both ways. The two differ only for the likes of 1,234."""

    with_point: pl.Series
    with_comma: pl.Series
    marks: frozenset[Mark]  # the decimal marks that some cell proves
    # None when every cell is plain. Otherwise:
    text: pl.Series | None = None  # null for a blank
    units: pl.Series | None = None  # "" for a bare number

    @property
    def doubtful(self) -> pl.Series:
        return (self.with_point != self.with_comma).fill_null(False)

    def usual_unit(self) -> str:
        """The unit of most cells. A currency counts even where most amounts are bare, as zeros often are."""
        if self.units is None or (units := self.units.filter(self.with_point.is_not_null())).is_empty():
            return ""
        money = units.filter(units.str.contains(f"^{_CURRENCY}$"))
        return str((money if len(money) else units).mode().sort()[0])


def parse_numbers(cells: pl.Series, point_is_known: bool = False) -> Numbers:
    """`point_is_known` spares plain cells the search for their decimal mark."""
    plain = cells.cast(pl.Float64, strict=False)
    if cells.dtype != pl.String:
        return _stored(plain.fill_nan(None))
    if plain.null_count() == cells.null_count() and plain.is_finite().all():
        return _plain(cells, plain, point_is_known)
    return _parse_distinct(cells, plain)


def _stored(values: pl.Series) -> Numbers:
    if not (infinite := values.is_infinite()).any():
        return Numbers(values, values, frozenset())
    finite = values.set(infinite.fill_null(False), None)
    return Numbers(
        finite, finite, frozenset(), values.cast(pl.String), pl.repeat("", len(values), eager=True)
    )


def _plain(cells: pl.Series, values: pl.Series, point_is_known: bool) -> Numbers:
    if point_is_known or not (pointed := cells.str.contains(".", literal=True)).any():
        return Numbers(values, values, frozenset())
    doubtful = cells.str.contains(r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$")
    marks: frozenset[Mark] = frozenset(["."] if (pointed & ~doubtful).any() else [])
    return Numbers(values, (values * 1000).round().zip_with(doubtful.fill_null(False), values), marks)


def _parse_distinct(cells: pl.Series, plain: pl.Series) -> Numbers:
    """Only the cells that are not plain go through the pattern, and each spelling only once."""
    easy = plain.is_finite().fill_null(False)
    simple = _plain(cells.set(~easy, None), plain.set(~easy, None), point_is_known=False)
    odd = cells.filter(~easy).drop_nulls().unique()
    found = _parse(odd).with_columns(cell=odd)
    rows = cells.to_frame("cell").join(found, on="cell", how="left", maintain_order="left")
    return Numbers(
        simple.with_point.zip_with(easy, rows["point"]),
        simple.with_comma.zip_with(easy, rows["comma"]),
        simple.marks | frozenset(found["proves"].drop_nulls().unique()),
        cells.zip_with(easy, rows["text"]),
        rows["unit"].fill_null(""),
    )


def _parse(cells: pl.Series) -> pl.DataFrame:
    text = tidy(cells)
    lower = text.str.to_lowercase()
    text = text.set(lower.is_in(list(WIDER_BLANKS)), None)
    uniform = text.str.normalize("NFKC").str.replace_many({"−": "-", "–": "-", "’": "'"})
    # Accounting formats show a zero amount as a currency sign and a dash.
    uniform = uniform.str.replace(r"^(\p{Sc}) *-$|^- *(\p{Sc})$", "${1}${2}0").str.replace_all("  +", " ")
    parts = uniform.str.extract_groups(_SHAPE).struct.unnest()
    digits = pl.col("digits")
    signs = pl.concat_str("open", "sign", "inner", "close", "last", ignore_nulls=True)
    sign = signs.replace_strict({"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}, default=None)
    # Shifting the exponent reads 16.6% as exactly the number that 0.166 is.
    is_percent = pl.col("after").eq_missing("%")
    exponent = pl.col("exponent").str.slice(1).cast(pl.Int32).fill_null(0) - 2 * is_percent

    def read(decimal: str, thousands: str) -> pl.Expr:
        bare = digits.str.replace_all(f"[{thousands}' ]", "").str.replace(decimal, ".", literal=True)
        value = sign * pl.concat_str(bare, pl.lit("e"), exponent).cast(pl.Float64, strict=False)
        return pl.when(digits.str.contains(_written_with(decimal, thousands)) & value.is_finite()).then(value)

    both = parts.select(
        point=read(".", ","),
        comma=read(",", "."),
        unit=pl.concat_str("before", "after", ignore_nulls=True),
    )
    point, comma = pl.col("point"), pl.col("comma")
    return both.select(
        "unit",
        text=text,
        point=point.fill_null(comma),
        comma=comma.fill_null(point),
        proves=pl.when(comma.is_null() & point.is_not_null())
        .then(pl.lit("."))
        .when(point.is_null() & comma.is_not_null())
        .then(pl.lit(",")),
    )


def number_values(numbers: Numbers, column: ColumnReading, mark: Mark | None) -> pl.Series:
    """The numbers, with null where a cell is blank, is text, or is in another unit than the column."""
    values = numbers.with_comma if mark == "," else numbers.with_point
    if numbers.text is None or numbers.units is None:
        return values
    units = numbers.units
    bare, percent = units == "", units == "%"
    if column.unit in ("", "%") and _are_points(values.filter(bare), values.filter(percent)):
        values = (
            (values / 100).zip_with(bare, values) if column.unit else (values * 100).zip_with(percent, values)
        )
        units, bare = units.set(bare | percent, column.unit), (bare | percent) & (not column.unit)
    fits = bare | (
        units.str.to_lowercase().str.replace(_PLURAL, "${1}") == re.sub(_PLURAL, r"\1", column.unit.lower())
    )
    if not column.unit:
        fits |= units.str.contains(f"^{_CURRENCY}$") | ((units == "%") & column.fractions)
    elif (units == column.unit).any():  # beside 45% a bare 30 is in doubt, and so is 500 beside 10k
        if column.unit == "%":
            fits &= ~bare | (values.abs() <= 1)
        elif column.unit.lower().lstrip("$€£") in _MULTIPLES:
            fits &= ~bare | (values == 0)
    values = values.set(~fits.fill_null(False), None)
    if column.binary:
        truths = numbers.text.str.to_lowercase().replace_strict(TRUTHS, default=None).cast(pl.Float64)
        values = values.fill_null(truths)
    return values


def _are_points(bare: pl.Series, percents: pl.Series) -> bool:
    """Whether 30 beside 45% is 30%: there are several of each, of about one size, and no fractions."""
    plain, marked = (values.filter(values != 0).abs().to_numpy() for values in (bare, 100 * percents))
    if min(len(plain), len(marked)) < 2:
        return False
    return bool(np.median(plain) > 1 and 0.2 < np.median(plain) / np.median(marked) < 5)
