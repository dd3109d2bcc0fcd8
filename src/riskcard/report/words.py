"""Names and amounts as a reader of the report would say them."""

import re
from dataclasses import replace
from math import exp

import numpy as np

from riskcard.core.card import CardFactor
from riskcard.errors import counted
from riskcard.schema.columns import Column, Schema
from riskcard.schema.text import heading, spoken
from riskcard.schema.units import affixes
from riskcard.scorecard.reason_words import side_of, sides

_OUR_NOUN = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|“[^”]*”|\b(?P<article>[aA] )?(?P<word>clients?|^Clients(?= ))\b"""
)


def in_nouns(text: str, nouns: tuple[str, str]) -> str:
    """Our own words, with "patients" or the like for "clients".

    What stands in quotes is the user's, and stays.
    """

    def noun(found: re.Match[str]) -> str:
        if not found["word"]:
            return found[0]
        word = nouns[found["word"].endswith("s")]
        article = found["article"] and found["article"][0] + "n" * (word[0] in "aeio") + " "
        return (article or "") + (word.capitalize() if found["word"][0] == "C" else word)

    return text if nouns[0] == "client" else _OUR_NOUN.sub(noun, text)


def spoken_schema(schema: Schema) -> Schema:
    """The schema with spoken names, unless that would make two alike."""
    names = tuple(map(spoken, schema.names))
    if len(set(names)) < len(names):
        return schema
    columns = tuple(replace(column, name=name) for column, name in zip(schema.columns, names, strict=True))
    return Schema(columns, names, schema.named)


def reason_name(column: Column, value: float) -> str:
    """A reason in a few words, with its direction: "Low debt to equity", or "Plan: basic"."""
    side = int(side_of(column, np.array([value]), column.typical)[0])
    if column.change_of and side == (value > 0) and value:
        return f"{('Falling', 'Rising')[side]} {spoken(column.change_of)}"
    return (
        f"{heading(column.name)}: {column.show(value)}"
        if side == 2
        else f"{sides(column)[side].capitalize()} {spoken(column.name)}"
    )


def tone(position: int, count: int) -> str:
    """The style of a band or level: its colour and, for those who cannot tell colours apart, its shape."""
    if count == 1:
        return "none"
    return "low" if position == 0 else "high" if position == count - 1 else "mid"


def amount(number: float, unit: str = "") -> str:
    """Three digits and a suffix: €4.52M."""
    before, scale, after = affixes(unit)
    rounded = float(f"{abs(number * scale):.3g}")
    sizes = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K"))
    size, suffix = next((step for step in sizes if rounded >= step[0]), (1, ""))
    return f"{'-' * bool(number < 0)}{before}{rounded / size:.3g}{suffix}{after}"


def figure(cell: str | float) -> str:
    """A cell of a table of statistics."""
    if isinstance(cell, str):
        return cell
    if cell != cell:
        return "–"
    if abs(cell) >= 1e9 or 0 < abs(cell) < 0.001:
        return f"{cell:.2g}"
    return f"{cell:,.0f}" if abs(cell) >= 1000 or float(cell).is_integer() else f"{cell:.3f}"


def odds(push: float) -> str:
    """What a push in log-odds does to the odds."""
    if abs(push) > 6.9:
        return "× 999+" if push > 0 else "× <0.001"
    ratio = exp(push)
    return f"× {ratio:.{0 if ratio >= 10 else 1 if ratio >= 0.95 else 2 if ratio >= 0.01 else 3}f}"


def judged_basis(factor: CardFactor) -> str:
    """Where the weight of a factor with no column comes from; "" for any other."""
    if factor.outcomes is None:
        return ""
    return (
        f"weight from {counted(factor.outcomes, 'outcome')}"
        if factor.outcomes
        else "weight assumed, not learnt"
    )


def odds_interval(factor: CardFactor) -> str:
    """What one standard deviation of a factor plausibly does to the odds; "" where the method cannot say."""
    if factor.outcomes is not None:
        return judged_basis(factor)
    if factor.interval is None:
        return ""
    # Near 1, a second decimal shows on which side of it an end lies.
    low, high = (f"{exp(end):.2f}" if abs(end) < 0.1 else odds(end)[2:] for end in factor.interval)
    return f"× {low} to {high}"
