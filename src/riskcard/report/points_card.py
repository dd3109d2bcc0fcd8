"""A points card as people read it, for the page, the notebook and the terminal."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from riskcard.core.bin_words import how_to_add
from riskcard.core.fitted import FittedModel
from riskcard.core.points import PointsTable
from riskcard.errors import counted
from riskcard.numerics.arrays import logit
from riskcard.schema.text import heading
from riskcard.scorecard.bands import BandScale

_LINE = 21  # letters of a label that fit on one
_TYPE = (("large", 35, 3), ("medium", 43, 4), ("small", 62, 6))  # and the lines and columns that a page holds


@dataclass(frozen=True)
class Block:
    """An input with its bins; or the base, or the rules, under no title."""

    title: str
    lines: list[tuple[str, str]]  # a label and its points


@dataclass(frozen=True)
class PrintedCard:
    by_rules: bool
    lead: str
    instructions: str
    blocks: list[Block]
    risks: list[tuple[str, str, str]]  # a total, its risk and its band
    footnote: str

    @property
    def type_size(self) -> str:
        """The largest at which it prints on one page."""
        width = _LINE * (2 if self.by_rules else 1)
        texts = [
            text for block in self.blocks for text in (block.title, *(label for label, _ in block.lines))
        ]
        lines = sum(1 + len(text) // width for text in texts) + len(self.blocks)
        for name, height, columns in _TYPE:
            if max(lines / (1 if self.by_rules else columns), len(self.risks)) <= height:
                return name
        return "tiny"


def printed_card(fitted: FittedModel, bands: BandScale) -> PrintedCard | None:
    """None for any other kind of model."""
    if fitted.card is None or (table := fitted.card.points) is None:
        return None
    schema, scale = fitted.schema, table.scale
    lead = f"It uses {len(table.inputs):,} of {counted(table.considered, 'input')}."
    if scale is None:
        rules = [
            (heading(name) + line.label.removeprefix(name), _whole(line.points, "+"))
            for name, line in table.lines(schema)
        ]
        blocks, footnote = [Block("", rules or [("No rule tells the cases apart", "0")])], ""
    else:
        blocks = [Block("", [("Base", _whole(table.base))])] + [
            Block(heading(name), [(line.label, _whole(line.points)) for _, line in lines])
            for name, lines in groupby(table.lines(schema), key=lambda pair: pair[0])
        ]
        footnote = (
            f"A total of {scale.base:g} means odds of {scale.odds:g} to 1 against, and every "
            f"{scale.pdo:g} points more double them. {_band_totals(table, bands)}"
        )
    risks = [
        (_whole(total), bands.show(risk), bands.names[bands.place(np.array(risk))])
        for total, risk in table.risks()
    ]
    return PrintedCard(scale is None, lead, how_to_add(scale is None), blocks, _joined(risks), footnote)


def _whole(points: int, sign: str = "-") -> str:
    return f"{points:{sign}d}".replace("-", "−")


def _joined(risks: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """Neighbouring totals that read alike share a line."""
    runs = [[*run] for _, run in groupby(risks, key=lambda line: line[1:])]
    return [run[0] if len(run) == 1 else (f"{run[0][0]} to {run[-1][0]}", *run[0][1:]) for run in runs]


def _band_totals(table: PointsTable, bands: BandScale) -> str:
    """On a lender's scale, where the riskiest band has the lowest totals."""
    tops = np.floor((logit(np.array(bands.cuts)) - table.intercept) / table.slope).astype(int).tolist()
    spans = [f"{_whole(tops[0] + 1)} or more"]
    for top, below in pairwise(tops):
        spans.append(f"{_whole(below + 1)} to {_whole(top)}" if top > below else "no total")
    spans.append(f"{_whole(tops[-1])} or less")
    return (
        "Bands: " + "; ".join(f"{name}, {span}" for name, span in zip(bands.names, spans, strict=True)) + "."
    )
