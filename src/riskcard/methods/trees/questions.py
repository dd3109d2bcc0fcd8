"""What the nodes of a tree ask about a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from riskcard.core.fitted import require
from riskcard.methods.trees.records import SAME, Records
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.schema.columns import Schema


def starts(lengths: Ints) -> Ints:
    """Where each of several consecutive stretches begins, and where the last one ends."""
    positions = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=positions[1:])
    return positions


def bounds_of(cuts: Floats, inclusive: bool) -> Floats:
    """The least values that count as above the cuts. One on a cut keeps its side in any units."""
    slack = np.abs(cuts) * (SAME / 10)
    return np.nextafter(cuts + slack, np.inf) if inclusive else cuts - slack


@dataclass(frozen=True, eq=False)
class Questions:
    """Each names a column and gives a branch, by a cut or by a table.

    A value below the cut takes branch 0, and any other branch 1. Where the cut is blank, the next table
    gives a route for each of its ascending keys. Those are levels or, if the first is blank, the starts
    of ranges. A blank cell, or a level that the table lacks, leaves the question unanswered.
    """

    columns: Ints
    cuts: Floats
    table_sizes: Ints
    keys: Floats
    routes: Ints

    @classmethod
    def of_records(cls, records: Records, entries: Records) -> "Questions":
        """From what the growing kernels wrote."""
        tabled = records["entries"] > 0
        sizes = records["entries"][tabled].astype(np.int64)
        shifts = np.repeat(records["start"][tabled] - starts(sizes)[:-1], sizes)
        entries = entries[shifts + np.arange(len(shifts))]
        levels = np.where(np.repeat(records["flipped"][tabled], sizes), 0.0, entries["key"])
        ascending = np.argsort(np.repeat(np.arange(len(sizes)), sizes) * 2.0**16 + levels, kind="stable")
        cuts = np.where(tabled, np.nan, records["cut"])
        columns = records["column"].astype(np.int64)
        return cls(columns, cuts, sizes, entries["key"][ascending], entries["route"][ascending])

    @classmethod
    def joined(cls, parts: Sequence["Questions"]) -> "Questions":
        names = cls.__dataclass_fields__
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    @cached_property
    def tables(self) -> Ints:
        """Where each question's entries start."""
        sizes = np.zeros(len(self.cuts), dtype=np.int64)
        sizes[np.isnan(self.cuts)] = self.table_sizes
        return starts(sizes)

    def table(self, question: int) -> tuple[Floats, Ints]:
        """The keys and routes; for a cut, as two ranges."""
        if not np.isnan(cut := self.cuts[question]):
            return np.array([np.nan, cut]), np.arange(2)
        entries = slice(self.tables[question], self.tables[question + 1])
        return self.keys[entries], self.routes[entries]

    def key_bounds(self, inclusive: bool) -> Floats:
        return np.where(self._in_ranges(), bounds_of(self.keys, inclusive), self.keys)

    def level_bits(self, width: int) -> tuple[NDArray[np.uint64], NDArray[np.uint64], Flags]:
        """Per question: a bit for each level listed, one for each sent to branch 1, and whether they all fit.

        A cut lists no level.
        """
        listed, second = np.zeros((2, len(self.cuts)), dtype=np.uint64)
        fits, tabled, firsts = ~np.isnan(self.cuts), np.isnan(self.cuts), starts(self.table_sizes)[:-1]
        is_level = ~self._in_ranges() & (self.keys < width)
        bits = np.uint64(1) << np.where(is_level, self.keys, 0).astype(np.uint64)
        listed[tabled] = np.bitwise_or.reduceat(bits, firsts)
        second[tabled] = np.bitwise_or.reduceat(bits * (self.routes == 1), firsts)
        fits[tabled] = np.logical_and.reduceat(is_level, firsts)
        return listed, second, fits

    def _in_ranges(self) -> Flags:
        return np.repeat(np.isnan(self.keys[starts(self.table_sizes)[:-1]]), self.table_sizes)

    def check(self, schema: Schema, branches: Ints) -> None:
        """`branches` is how many each question may choose from."""
        tabled, sizes = np.isnan(self.cuts), self.table_sizes
        require(
            self.columns.shape == self.cuts.shape == branches.shape
            and sizes.shape == (tabled.sum(),)
            and ((sizes > 0) & (sizes <= self.keys.size)).all()
            and self.keys.shape == self.routes.shape == (sizes.sum(),),
            "the lists of a tree's questions differ in length",
        )
        require(
            ((self.columns >= 0) & (self.columns < len(schema.columns))).all(),
            "a tree asks about an input that does not exist",
        )
        require(
            (branches[~tabled] == 2).all()
            and ((self.routes >= 0) & (self.routes < np.repeat(branches[tabled], sizes))).all(),
            "a tree's question leads to a branch that does not exist",
        )
        level_counts = np.repeat(schema.level_counts[self.columns[tabled]], sizes)
        is_level = (self.keys >= 0) & (self.keys < level_counts) & (self.keys == np.floor(self.keys))
        require((is_level | self._in_ranges()).all(), "a tree asks about a level that does not exist")
        follows = np.ones(len(self.keys), dtype=np.bool_)
        follows[starts(sizes)[:-1]] = False
        keys = np.where(np.isnan(self.keys), -np.inf, self.keys)
        require((keys > np.roll(keys, 1))[follows].all(), "a tree's keys are out of order")
