"""When two pieces of a user's text mean the same thing."""

from numbers import Real


def is_blank(cell: object) -> bool:
    """None, NaN, pandas' NA and NaT, or text that is only spaces."""
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def as_text(cell: object) -> str:
    """A cell as a person would write it: single spaces, and 3 for 3.0."""
    if isinstance(cell, Real) and not isinstance(cell, int) and float(cell).is_integer():
        return str(int(float(cell)))
    return " ".join(str(cell).split())


def text_key(cell: object) -> str:
    """Column names, levels, labels and client ids match when their keys are equal."""
    return as_text(cell).lower()
