"""The ways people spell blank, yes and no, and the names of columns."""

import re
import unicodedata
from collections.abc import Iterable

import polars as pl

from riskcard.schema.text import text_key

# Blank in any column. `NA` and `None` are not here: they may be North America, or a plan.
BLANKS = frozenset({"", "n/a", "#n/a", "<na>", "(blank)", "null", "(null)", "nan", "nat", "\\n"})
# Blank where a number, a date, or yes or no is due.
WIDER_BLANKS = BLANKS | {
    *("na", "n.a.", "n.a", "none", "nil", "missing", "unknown", "not available", "tbd"),
    *("-", "--", "---", "–", "—", ".", "..", "?"),
}
TRUTHS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n"), False),
}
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


def loose_key(name: str) -> str:
    """Equal for `Revenue Growth` and `revenue_growth`."""
    return re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", name).lower())


def match_name(name: str, columns: Iterable[str]) -> str | None:
    """The one column that a name means, whatever its letter case and the gaps between its words."""
    columns = list(columns)
    if name in columns:
        return name
    for key in (text_key, loose_key):
        wanted = key(name)
        if len(found := [column for column in columns if key(column) == wanted]) == 1:
            return found[0]
    return None
