"""A card as printed tables, from which a risk can be worked out by hand.

A card's knots are clients' own values, and a straight line's are the lowest and the highest. The printed card
has round ones in their place.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from riskcard.core.bin_words import cut_words
from riskcard.core.card import Card
from riskcard.core.joint import Joint, Pair, Product
from riskcard.core.table import Table
from riskcard.numerics.arrays import Floats, sigmoid
from riskcard.numerics.rounding import to_within
from riskcard.report.dossier.blocks import Cell, Sheet, Shown, number, signed
from riskcard.schema.columns import Column, Schema
from riskcard.schema.units import DATE, DURATION

BLANK = "(blank)"
TO_RISK = "the risk is 1\xa0÷\xa0(1\xa0+\xa0exp(−log\u2011odds))"
_DECIMALS, _PAIR_DECIMALS = 4, 3
_KNOT_ERROR = 0.005  # the most log-odds by which rounding a knot may move a table
_MOST_LINES = 2_000


@dataclass(frozen=True, eq=False)
class RoundedCard:
    intercept: float
    tables: tuple[Table, ...]  # one for each input that has any
    joints: tuple[Joint, ...]

    @classmethod
    def of(cls, card: Card, schema: Schema) -> "RoundedCard":
        by_input: dict[int, list[Table]] = {}
        for term in card.terms:
            by_input.setdefault(term.table.column, []).append(term.table)
        tables = tuple(_rounded(own, schema) for _, own in sorted(by_input.items()))
        return cls(round(card.intercept, _DECIMALS), tables, tuple(_joint(j, schema) for j in card.products))

    @property
    def fits(self) -> bool:
        """Whether it is short enough to print."""
        cells = sum(
            joint.left.size * joint.right.size / 4 for joint in self.joints if isinstance(joint, Pair)
        )
        return sum(table.size for table in self.tables) + cells <= _MOST_LINES

    def largest_error(self, card: Card, matrix: Floats) -> float:
        """In risk, over these rows."""
        total = sum((table(matrix[:, table.column]) for table in self.tables), self.intercept)
        total += sum(
            joint.at(matrix[:, joint.left.column], matrix[:, joint.right.column]) for joint in self.joints
        )
        return float(np.abs(sigmoid(np.asarray(total)) - sigmoid(card.log_odds(matrix))).max())


def _places(table: Table) -> Floats:
    """The encoded value of each cell."""
    grid = table.knots if len(table.knots) else np.arange(float(len(table.values)))
    return np.array([*grid, *table.codes, np.nan])


def _round_knots(knots: Floats, heights: Floats) -> Floats:
    """`heights` has a row for each knot."""
    if len(knots) < 2:
        return np.array([float(f"{knot:.2g}") for knot in knots])
    gaps, rises = np.diff(knots), np.abs(np.diff(heights.reshape(len(knots), -1), axis=0)).max(axis=1)
    steps = gaps * np.minimum(0.25, 2 * _KNOT_ERROR / np.maximum(rises, 1e-12))
    return np.array([*map(to_within, knots, np.minimum([np.inf, *steps], [*steps, np.inf]))])


def _rounded(parts: list[Table], schema: Schema, scale: float = 1.0) -> Table:
    """The sum of one input's tables."""

    def height(x: Floats) -> Floats:
        return scale * np.sum([part(x) for part in parts], axis=0)

    table, column = parts[0], schema.columns[parts[0].column]
    knots = np.unique(np.concatenate([part.knots for part in parts]))
    is_line = table.extends and len(knots) > 1
    if is_line:
        step = 10.0 ** np.floor(np.log10(column.spread or np.ptp(knots)))
        step = max(step, float(column.unit != "%" and not (knots % 1).any()))
        knots = to_within(column.mean, step) + np.array([0.0, step])
    elif len(knots):
        knots = _round_knots(knots, height(knots))
    shape = replace(table, knots=knots, values=knots if len(knots) else table.values)
    cells = height(_places(shape)).round(_DECIMALS)
    if is_line:
        cells[:2] = round(
            scale * sum(replace(p, codes=(), code_values=())(knots)[0] for p in parts), _DECIMALS
        )
        cells[1] += float(f"{scale * step * sum(part.slope for part in parts):.5g}")
    return shape.holding(cells)


def _joint(joint: Joint, schema: Schema) -> Joint:
    if isinstance(joint, Product):
        return Product(1.0, _rounded([joint.left], schema, joint.weight), _rounded([joint.right], schema))
    left, right = (
        replace(side, knots=_round_knots(side.knots, values[: len(side.knots)]))
        for side, values in ((joint.left, joint.values), (joint.right, joint.values.T))
    )
    values = joint.at(_places(left)[:, None], _places(right)[None]).round(_PAIR_DECIMALS)
    return replace(joint, left=left, right=right, values=values)


def exactly(value: float, unit: str) -> str:
    """With every digit, since people interpolate by it."""
    return signed(cut_words(float(f"{value:.14g}"), unit))


def _labels(table: Table, column: Column) -> list[Shown]:
    """Of its cells."""

    def label(text: str, amount: float | None = None, per: float | None = None) -> Shown:
        return Shown(text, {"": text, "_amount": amount, "_per": per}, is_number=False)

    knots = table.knots.tolist()
    labels = [*map(label, column.levels), *(label(exactly(knot, column.unit), knot) for knot in knots)]
    if len(knots) == 1:
        labels = [label("any amount", knots[0])]
    elif table.extends:
        step = float(f"{knots[1] - knots[0]:.1g}")
        more = exactly(step, DURATION if column.unit == DATE else column.unit)
        labels = [label(f"at {labels[0].text}", knots[0]), label(f"each {more} more", per=step)]
    blank = ", ".join([BLANK, *(f"code {code:.12g}" for code in column.blank_codes)])
    return [*labels, *(label(column.show(code)) for code in table.codes), label(blank)]


def _lines(table: Table, column: Column, name: str) -> Iterator[list[Cell]]:
    cells = [number(value, f".{_DECIMALS}f") for value in (*table.values, *table.code_values, table.blank)]
    if table.extends and len(table.knots) > 1:
        cells[1] = number(float(f"{table.values[1] - table.values[0]:.5g}"), np.format_float_positional)
    return ([name, label, cell] for label, cell in zip(_labels(table, column), cells, strict=True))


def term_sheet(card: RoundedCard, schema: Schema, title: str, about: Mapping[str, str]) -> Sheet:
    start = Shown("everyone", {"": "everyone"}, is_number=False)
    rows: list[list[Cell]] = [["(intercept)", start, number(card.intercept, f".{_DECIMALS}f")]]
    for table in card.tables:
        rows += _lines(table, schema.columns[table.column], schema.names[table.column])
    limits = [
        f"In {column.name!r}, "
        + ", ".join(f"{text} counts as {exactly(x, column.unit)}" for text, x in column.limits)
        + "."
        for column in schema.columns
        if column.limits
    ]
    header = {"input": "Input", "at": "Value", "log_odds": "Log-odds"}
    return Sheet("model", title, " ".join(limits), header, rows, about, "cards", len(rows))


def joint_sheet(joint: Joint, schema: Schema, key: str, caption: str, about: Mapping[str, str]) -> Sheet:
    left, right = (schema.columns[side.column] for side in (joint.left, joint.right))
    if isinstance(joint, Product):
        names = (left.name, right.name) if left is not right else (left.name, f"{left.name}, again")
        rows = [*_lines(joint.left, left, names[0]), *_lines(joint.right, right, names[1])]
        header = {"input": "Input", "at": "Value", "factor": "Factor"}
        caption += " Multiply the two entries, and add the product."
        return Sheet(
            key,
            f"Interaction of {left.name} and {right.name}",
            caption,
            header,
            rows,
            about,
            "cards",
            len(rows),
        )
    down, across, values = _labels(joint.left, left), _labels(joint.right, right), joint.values
    if len(across) > len(down):
        left, right, down, across, values = right, left, across, down, values.T
    rows = [
        [label.text, *(number(value, f".{_PAIR_DECIMALS}f") for value in own)]
        for label, own in zip(down, values, strict=True)
    ]
    header = {left.name: "", **{f"{right.name} = {label.text}": label.text for label in across}}
    caption += " Interpolate along each input, and add the result."
    title = f"Interaction of {left.name} (down) and {right.name} (across)"
    return Sheet(key, title, caption, header, rows, about, "grid", len(rows))
