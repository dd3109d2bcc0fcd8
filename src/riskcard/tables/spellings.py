"""What spreadsheets leave in cells: failed calculations, and characters that cannot be seen."""

import polars as pl

# A calculation that failed. It says nothing about what kind of column it stands in.
FAILURE = r"(?i)^(?:#[\w/ ]+[!?]|##+|err:\d+|[-+−]?(?:inf|infinity|∞))$"
UNCALCULATED = "#UNCALCULATED!"  # stands in a grid for a formula whose value was never stored

_INVISIBLE = r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff]"


def tidy(cells: pl.Series) -> pl.Series:
    """Text without outer spaces, invisible characters or Excel's ="…", and with accents in one form."""
    if cells.dtype != pl.String:
        numbers = cells.fill_nan(None) if cells.dtype.is_float() else cells
        return numbers.cast(pl.String).str.strip_suffix(".0")
    if cells.str.contains("[^ -<>-~]").any():
        cells = cells.str.replace_all(_INVISIBLE, "").str.normalize("NFC").str.replace_all(r"\s", " ")
        cells = cells.str.replace(r'^\s*="([^"]*)"\s*$', "${1}")
    return cells.str.strip_chars()
