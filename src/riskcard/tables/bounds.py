"""Limits and bands, such as <5, 100+ and 10-20, and the number that stands for each.

A band stands at its middle. A strict limit stands half of its last digit beyond itself, so <5 is 4.5 and
>0.1 is 0.15: it keeps its place in the order, whatever else the column holds.
"""

import re
from collections.abc import Callable, Iterable

import polars as pl

_SIDES = {
    -1: "<|less than|fewer than|under|below",
    1: ">|more than|greater than|over|above",
    0: "<=|>=|=<|=>|≤|≥|⩽|⩾|up to|at most|at least|max\\.?|min\\.?",
}
_OPENINGS = [(side, re.compile(f"(?i)(?:{words}) ?(?!=)(.*\\d.*)")) for side, words in _SIDES.items()]
_OPEN_END = re.compile(
    r"(?i)(.*\d[^\d+]*?) ?(?:\+|(?:or|and|&) (?:more|over|above|up|older|less|fewer|under|below))( ?[^\d]*)"
)
_BAND = re.compile(r"(?i)(\D{0,3}?\d[\d.,]*)([^\d\-–]*?) ?(?:-|–|—|to|\.\.) ?(\D{0,3}?(?!0\d)\d[\d.,]*)(\D*)")


def bound_values(texts: Iterable[str], read: Callable[[pl.Series], pl.Series]) -> dict[str, float]:
    """For those of the texts that are limits or bands. `read` turns plain cells into the column's numbers."""
    found = {text: ends for text in texts if (ends := _ends(text))}
    if not found:
        return {}
    numbers = read(pl.Series([end for _, *ends in found.values() for end in ends])).to_numpy().reshape(-1, 2)
    values = {}
    for (text, (side, end, other)), (low, high) in zip(found.items(), numbers.tolist(), strict=True):
        if low < high or (end == other and low == high):
            digits = int(re.sub(r"\D", "", end)[:18])
            step = (
                abs(low) / digits
                if digits
                else 10.0 ** -len(re.sub(r"^[^.,]*|\D", "", end)) / 100 ** ("%" in end)
            )
            values[text] = float(f"{(low + high) / 2 + side * step / 2:.12g}")
    return values


def _ends(text: str) -> tuple[int, str, str] | None:
    """The side of a strict limit, and the two ends as plain cells."""
    text = text.replace("＜", "<").replace("＞", ">")
    for side, opening in _OPENINGS:
        if found := opening.fullmatch(text):
            return side, found[1], found[1]
    if found := _OPEN_END.fullmatch(text):
        return 0, found[1] + found[2], found[1] + found[2]
    if (found := _BAND.fullmatch(text)) and found[1] != found[3]:
        return 0, found[1] + (found[2].strip() or found[4]), found[3] + found[4]
    return None
