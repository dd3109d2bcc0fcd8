"""Telling a line of the header from a row of data, by how its cells compare with those below it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from riskcard.tables.rows import Row, always_worded, numeric_columns

_AMOUNT = re.compile(r"(?:\w{1,3} )?\W*\d[\d.,]*\W*\w*")  # with a unit, which makes it no label
_FEWEST_CELLS = 10  # to tell that a column keeps to a few levels


def is_more_header(row: Row, header: Row, below: Sequence[Row]) -> bool:
    """Labels, questions, types or units: nothing in it is like its column, and some cells stand out."""
    below = [other for other in below if other.cells != header.cells]
    alike, odd = _compare(row, below)
    numeric = numeric_columns(below)
    if alike or row.numbers & numeric or (below and row.cells == below[0].cells):
        return False
    if not odd & numeric:
        return len(odd) > 2
    if row.words <= numeric:  # one odd cell may be a slip, unless the row lacks text that all others have
        return len(odd) > 1 or bool(always_worded(below) - numeric)
    # A client may be "pending" in every column but its name.
    return len(odd) > 1 and (len({row.cells[c] for c in odd}) > 1 or len({*row.cells.values()}) == 1)


def is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether what stands in the header's place is only the first row."""
    alike, odd = _compare(row, below)
    if _count_up([cell for column, cell in row.cells.items() if column in row.numbers]):
        alike -= row.numbers
    return len(below) > 1 and not odd & numeric_columns(below) and len(alike) > 2 * len(odd)


def has_row_names(header: Row, below: Sequence[Row]) -> bool:
    """R heads every column but the first, which has a different name for each row."""
    names = {row.cells.get("0") for row in below} - {None}
    return (
        len(header.cells) == header.fields
        and len(names) == len(below)
        and all(row.fields == header.fields + 1 for row in below)
        and any(str(header.fields) in row.cells for row in below)  # or else it is a trailing separator
    )


def _compare(row: Row, below: Sequence[Row]) -> tuple[set[str], set[str]]:
    """The columns where the row's cell is like those below, and those where it stands out.

    Names and free text are neither, since each differs from the rest.
    """
    alike, odd, numeric = set(), set(), numeric_columns(below)
    others = [other for other in below if other.cells != row.cells]
    if len(others) >= 0.9 * len(below) and row.cells not in [other.cells for other in below[:1]]:
        below = others  # a header may come again now and then; data does so often, or at once
    for column in row.numbers | row.words:
        cell = row.cells[column]
        counts = Counter(other.cells[column] for other in below if column in other.cells)
        if column in numeric and column in row.numbers:
            like, unlike = _shape(cell) in map(_shape, counts), True
        else:
            like = counts[cell] > 1 and len(counts) > 1
            closed = not _AMOUNT.fullmatch(cell) if column in numeric else _are_levels(counts)
            unlike = closed and counts[cell] < 2
        if like:
            alike.add(column)
        elif unlike:
            odd.add(column)
    return alike, odd


def _shape(number: str) -> str:
    """Nothing for an amount, and the marks between the parts of a date or a time."""
    return re.sub(r"^\W+|\W+$|[eE][-+]?|[\d.,'’\s]", "", number)


def _are_levels(counts: Counter[str]) -> bool:
    """So few values come only once that a new one would be a surprise."""
    lone = sum(count == 1 for count in counts.values())
    return counts.total() >= _FEWEST_CELLS and lone <= 1 + counts.total() / 10


def _count_up(cells: Sequence[str]) -> bool:
    """As years do, or 30, 60 and 90 days, or the numbers that pandas gives columns with no name."""
    if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,9}", cell) for cell in cells):
        return False
    steps = [int(after) - int(before) for before, after in pairwise(cells)]
    if not (min(steps) > 0 or max(steps) < 0):
        return False
    return 2 * max(Counter(steps).values()) > len(steps) if len(steps) > 1 else abs(steps[0]) == 1
