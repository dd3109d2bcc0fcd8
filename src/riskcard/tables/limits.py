"""Sizes past which a file is refused. All lie well above real use."""

from riskcard.errors import RiskcardError

MOST_ROWS = 10_000_000  # held in memory at once; scoring streams, and has no limit
MOST_COLUMNS = 5_000
LONGEST_CELL = 100_000  # characters
LONGEST_LINE = 5_000_000
LARGEST_WORKBOOK = 500_000_000  # bytes, unpacked
MOST_SHEET_CELLS = 50_000_000  # from A1 to the last filled row and column
LARGEST_SPEC = 10_000_000  # bytes


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise RiskcardError(
            f"The table has {count:,} columns; the limit is {MOST_COLUMNS:,}. Keep only those you need.",
            "limit",
        )


def check_rows(count: int, most: int | None) -> None:
    if most is not None and count > most:
        raise RiskcardError(
            f"The table has more rows than the limit of {most:,}. Use a sample of it.", "limit"
        )


def long_cell(line: int) -> RiskcardError:
    return RiskcardError(
        f"A cell on line {line} is longer than the limit of {LONGEST_CELL:,} characters. "
        "Shorten it, or look for a quote that is never closed.",
        "limit",
    )
