"""A fitted CHAID tree, and the test behind each split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from riskcard.core.exhibits import Exhibit, Listing
from riskcard.methods.trees.fitted import ReadableFit
from riskcard.schema.columns import Schema

_MOST_LISTED = 50


@dataclass(frozen=True)
class ChiSquare:
    node: int  # counted level by level, from 0 at the root
    input: str
    groups: int
    statistic: float
    freedom: int
    p_value: float  # with Bonferroni's adjustment, unless that is off


@dataclass(frozen=True, eq=False)
class CHAIDFit(ReadableFit):
    blank_rule: ClassVar[str] = (
        "A blank or level that a split never met takes the probabilities of that node."
    )
    names_blanks: ClassVar[bool] = True

    tests: tuple[ChiSquare, ...]

    def exhibits(self, schema: Schema, classes: Sequence[str]) -> list[Exhibit]:
        rows = [
            (
                str(test.node + 1),
                test.input,
                str(test.groups),
                test.statistic,
                str(test.freedom),
                f"{test.p_value:.2g}",
            )
            for test in self.tests[:_MOST_LISTED]
        ]
        header = ["Node", "Input", "Groups", "χ²", "Degrees of freedom", "p"]
        tests = Listing(
            "Tests", "The test behind each split, with nodes counted level by level.", header, rows
        )
        return [*super().exhibits(schema, classes), *([tests] if rows else [])]
