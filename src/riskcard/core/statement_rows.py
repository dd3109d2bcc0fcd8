"""Making sure that a statement lands on the rows that it is about, however the table was cut."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riskcard.errors import RiskcardError, counted
from riskcard.messages import Note, Remedy
from riskcard.schema.frame import Frame
from riskcard.schema.knowledge import Clients, Statement, statements_about

_NAME_ROWS = Remedy("Give X as a pandas frame whose index names the rows, or name them in fit", "ids")


def statements_to_place(
    statements: Sequence[Statement], table: Frame, y: Any, clients: Clients, may_be_fold: bool
) -> tuple[list[Statement], list[Note]]:
    """In what may be a fold, those about its own clients. Refuses row numbers that may have moved."""
    if not statements:
        return [], []
    if clients.ids is table.index and (reason := _why_rows_may_have_moved(table, y, may_be_fold)):
        raise RiskcardError(
            f"The statements name rows by their position, but {reason}, so they could land on other rows.",
            "rows_by_position",
            (),
            _NAME_ROWS,
        )
    # Names cannot be those of other folds' rows where the rows have only numbers.
    may_be_fold &= clients.ids.dtype.kind not in "iuf" or not all(
        _is_name(c) for s in statements for c, _ in s.subjects
    )
    kept = statements_about(statements, clients) if may_be_fold else list(statements)
    if not (absent := len(statements) - len(kept)):
        return kept, []
    return kept, [
        Note(f"Set aside {counted(absent, 'statement')} about clients not in these rows.", "absent_clients")
    ]


def _why_rows_may_have_moved(table: Frame, y: Any, may_be_fold: bool) -> str | None:
    if may_be_fold and not table.labelled:
        return "this estimator is a clone, which scikit-learn may fit to any part of a table"
    labels: Any = getattr(y, "index", None)  # a list has a method of that name
    if hasattr(labels, "to_numpy") and _are_positions(table.index) and not _are_positions(labels):
        return "y has an index that X has lost"
    return None


def _is_name(client: Any) -> bool:
    return isinstance(client, str) and not client.isdigit()


def _are_positions(labels: Any) -> bool:
    return np.array_equal(labels, np.arange(len(labels)))
