"""Telling serial ids, a classification's codes and measurements apart by their shape."""

import polars as pl

from riskcard.errors import RiskcardError
from riskcard.messages import Remedy
from riskcard.tables.levels import id_text
from riskcard.tables.notes import quoted
from riskcard.tables.raw import RawTable

_SAMPLE_ROWS, _FEW_SHAPES = 2_000, 6
_NUMBER = r"(?:0|[1-9][0-9]{0,3})(?:[.,][0-9]+)*"


def are_class_codes(labels: pl.Series) -> bool:
    """Such as I50.9, E11 and V45: short, shared by several rows, and of several chapters."""
    distinct = labels.unique()
    if len(distinct) == len(labels) or not distinct.str.contains(r"^[A-Z]?\d{2,3}(?:\.?\w{1,4})?$").all():
        return False
    dotted = distinct.str.contains(".", literal=True).any()
    return bool(
        dotted or (distinct.str.extract("^([A-Z])").n_unique() > 2 and (distinct.str.len_chars() <= 5).all())
    )


def are_serial_codes(labels: pl.Series) -> bool:
    """Such as C0001 to C0040: numbers that are long, or that leave few gaps, as a counter's do."""
    distinct = labels.unique()
    if not distinct.str.contains(r"^[\w./-]*\d\d[\w./-]*$").all():
        return False
    digits = distinct.str.replace_all(r"\D", "")
    if (digits.str.len_chars() >= 4).all() and not (digits.str.len_chars() <= 5).all():
        return True
    numbers = digits.cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    return bool(
        len(numbers)
        and (numbers.max() - numbers.min() < 3 * len(distinct) or digits.str.starts_with("0").all())
    )


def check_understood(table: RawTable, name: str) -> None:
    """Measurements that no reading fits, such as 5'11" or 12 x 4, would else become the id or be left out."""
    cells = table.column(name)
    labels = id_text(cells.gather_every(len(cells) // _SAMPLE_ROWS + 1)).drop_nulls()
    if labels.n_unique() <= max(20, len(labels) / 4):
        return
    shapes = labels.str.replace_all(_NUMBER, "#").alias("shape")
    like = shapes.str.contains(r"^[<>~≈\p{Sc}]? ?-?#") & ~shapes.str.contains("##")
    like &= shapes.str.contains(r"""[a-z'"′″×°%±+:\p{Sc}]""") | labels.str.contains(
        r"^\D*\d+[.,]\d+(?:[^.\d]|$)"
    )
    usual = shapes.filter(like).value_counts(sort=True).head(_FEW_SHAPES)
    if usual["count"].sum() >= 0.6 * len(labels):
        examples = ", ".join(quoted(labels.filter(shapes == shape)[0]) for shape in usual["shape"].head(3))
        raise RiskcardError(
            f"{name!r} seems to hold measurements, such as {examples}, "
            "which cannot be read as one kind of number. "
            "Write them as plain numbers in one unit.",
            "not_understood",
            [name],
            Remedy("If it is the id, name it as that; else leave it out", "ignore", [name]),
        )
