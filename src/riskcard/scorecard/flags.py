"""Marks on rows that are unlike anything the model was trained on.

A row's flags are the texts of the rules it breaks, in the order of `flag_rules`, joined by SEPARATOR.
A row that breaks none has null. SQL, the workbook and the report's what-if apply the same rules.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from riskcard.errors import counted, listing
from riskcard.messages import Note
from riskcard.numerics.arrays import Flags, Floats
from riskcard.schema.columns import Column, Schema
from riskcard.schema.frame import UNSEEN

SEPARATOR = "; "

_WORDS = {
    "unseen": "unseen level",
    "blank": "unexpected blank",
    "range": "value far outside the training range",
}


@dataclass(frozen=True)
class FlagRule:
    """unseen: a level that training never saw. blank: a blank, where training had none.
    range: a number strictly outside `column.plausible`.
    """

    position: int  # of the column in the schema
    column: Column
    kind: Literal["unseen", "blank", "range"]

    @property
    def text(self) -> str:
        return f"{_WORDS[self.kind]} in {self.column.name}"

    def broken_by(self, matrix: Floats) -> Flags:
        values = matrix[:, self.position]
        if self.kind == "range":
            low, high = self.column.plausible
            values = self.column.amounts(values)
            return (values < low) | (values > high)
        return np.isnan(values) if self.kind == "blank" else values == UNSEEN

    def message(self, rows: int) -> str:
        column = self.column
        start = f"Flagged {counted(rows, 'row')}: {column.name!r}"
        if self.kind == "blank":
            return f"{start} is blank, which it never was in training."
        if self.kind == "unseen":
            return (
                f"{start} has a level unseen in training, where it was {listing(column.levels, joint='or')}."
            )
        span = f"{column.show(column.low)} to {column.show(column.high)}"
        return f"{start} is far outside its training range of {span}. Check its units."


def flag_rules(schema: Schema) -> list[FlagRule]:
    rules = []
    for j, column in enumerate(schema.columns):
        rules.append(FlagRule(j, column, "unseen" if column.levels else "range"))
        if not column.blank_share:
            rules.append(FlagRule(j, column, "blank"))
    return rules


def flag_rows(schema: Schema, matrix: Floats) -> pl.Series:
    """Each row's flags, or null."""
    matrix = np.asfortranarray(matrix)
    found = [(rule.text, rows) for rule in flag_rules(schema) if (rows := rule.broken_by(matrix)).any()]
    if not found:
        return pl.Series("flags", dtype=pl.String).extend_constant(None, len(matrix))
    texts = [pl.when(pl.Series(rows)).then(pl.lit(text)) for text, rows in found]
    joined = pl.concat_str(texts, separator=SEPARATOR, ignore_nulls=True)
    return pl.select(flags=pl.when(joined != "").then(joined)).to_series()


def count_flags(schema: Schema, matrix: Floats) -> Counter[FlagRule]:
    """How many rows break each rule. The counts of several batches add up with `+`."""
    matrix = np.asfortranarray(matrix)
    return +Counter({rule: int(rule.broken_by(matrix).sum()) for rule in flag_rules(schema)})


def flag_notes(counts: Counter[FlagRule]) -> list[Note]:
    """A note per broken rule, naming the column and what training held."""
    rules = sorted(counts, key=lambda rule: (rule.position, rule.kind))
    return [
        Note(rule.message(counts[rule]), "flagged", [rule.column.name], level="warning") for rule in rules
    ]
