"""What the steps of growing a binary tree hand to each other. NumPy allocates all of it, once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcard.numerics.arrays import Flags, Floats, Ints

Rows = NDArray[np.uint32]  # unsigned, so that indexing with them needs no test for a negative
Records = Any  # an array of one of the structured types below

STAY, SPREAD = -1, -2  # in place of a blank's branch: stop at this node, or take every branch in part
UNDECIDED = 2  # in place of a row's side, 0 or 1
PRIMARY, SURROGATE, COMPETITOR = 0, 1, 2
NODES, QUESTIONS, ENTRIES = 0, 1, 2  # positions in `Grown.used`
BEYOND = 1e300  # a cut above every value, which parts blanks from the rest
TIE = 1e-10  # scores this close, relatively, are equal: the order of a sum must not decide between them
SAME = 1e-12  # values this close, relatively, are one value: a change of units must not part them

NODE = np.dtype(
    [(name, np.int32) for name in ("start", "stop", "depth", "branches", "blank")] + [("open", np.bool_)],
    align=True,
)
QUESTION = np.dtype(
    [(name, np.int32) for name in ("node", "role", "column", "flipped", "start", "entries")]
    + [(name, np.float64) for name in ("cut", "score", "adjusted")]
)
ENTRY = np.dtype([("key", np.float64), ("route", np.int64)])
LEVEL = np.dtype([("code", np.float64), ("rows", np.float64), ("share", np.float64), ("side", np.int64)])


class SortedRows(NamedTuple):
    """The training rows, sorted once."""

    values: Floats  # [column, row]
    order: Rows  # [column, position], blanks last; one more line lists the rows themselves
    is_category: Flags
    preference: Ints  # the columns, those that win ties first
    labels: Rows
    weights: Floats  # as numbers of rows, which `min_split` and `min_leaf` count
    n_log_n: Floats  # for whole numbers


class GrowthRules(NamedTuple):
    entropy: bool = False
    min_split: float = 2.0
    min_leaf: float = 1.0
    max_depth: int = 2**30
    least_minority: float = 0.0  # a node with no more mass than this outside its main class is a leaf
    tried: int = 0  # columns drawn at random at each node; 0 tries all, in order of preference
    one_level: bool = False  # one level against the rest, in place of any subset
    exhaustive: int = 0  # with several classes, try every subset of up to this many levels
    place_blanks: bool = True  # blanks take the better side; otherwise they follow surrogates
    surrogates: int = 0
    competitors: int = 0


class Work(NamedTuple):
    """One thread's scratch space."""

    order: Rows  # `SortedRows.order` for the rows in this tree; a node is a stretch of every line
    spare: Rows
    mass: Floats  # each row's weight in this tree; 0 leaves it out
    signed: Floats  # the mass, negative for the first class
    lean: Floats  # the weight, negative on side 1 of the primary split and 0 where that has no answer
    side: NDArray[np.uint8]
    home: Ints  # the leaf that each row reached
    tally: Floats  # three lines of class masses
    sides: Floats  # the weight on each side of the primary split
    columns: Ints
    scores: Floats
    levels: Records  # those present in the node, for the column last searched
    level_mass: Floats
    ranking: Ints
    level_side: NDArray[np.uint8]  # by code; all UNDECIDED between uses
    random: NDArray[np.uint64]


class Grown(NamedTuple):
    """Trees one after another, each level by level, so that a node's children need no pointer."""

    nodes: Records
    counts: Floats  # [node, class] mass
    questions: Records
    entries: Records
    used: Ints
