"""What the user should know when maximum likelihood had no single, finite answer."""

import numpy as np

from riskcard.errors import counted, listing
from riskcard.messages import Note
from riskcard.methods.linear.logistic.solution import Solution
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.schema.columns import Schema


def solution_notes(
    solution: Solution, schema: Schema, matrix: Floats, events: Floats, inputs: Ints, shared: int = 0
) -> list[Note]:
    """`inputs` gives the input behind each coefficient after the intercept; `shared` of them are repeats."""
    if solution.too_wide:
        text = (
            f"{counted(len(events), 'row')} cannot support {counted(len(solution.coef), 'coefficient')}, "
            "so a strong ridge penalty holds them near 0. Use fewer inputs or more rows."
        )
        return [Note(text, "too_wide", level="warning")]
    notes = []
    if solution.rank < len(solution.coef) - shared:
        text = (
            f"The inputs determine one another in part: only {solution.rank} of {len(solution.coef)} "
            "coefficients can be told apart. Those involved share their effect."
        )
        notes.append(Note(text, "collinear"))
    if solution.runaway is not None:
        cause = separation_cause(solution.runaway, schema, matrix, events, inputs)
        notes.append(
            cause.with_text(f"{cause} Maximum likelihood then has no finite answer, so this is Firth's fit.")
        )
    return notes


def separation_cause(runaway: Floats, schema: Schema, matrix: Floats, events: Floats, inputs: Ints) -> Note:
    wholly: list[str] = []
    partly: list[str] = []
    blanks: list[str] = []
    for j in np.unique(inputs):
        settled = _settled_rows(
            schema.columns[j].amounts(matrix[:, j]), events, bool(schema.columns[j].levels)
        )
        if settled.all():
            wholly.append(schema.names[j])
        elif settled.any():
            (blanks if np.isnan(matrix[settled, j]).all() else partly).append(schema.names[j])
    if wholly:
        text = f"The classes are completely separated by {listing(wholly)}, which may leak the outcome."
        return Note(text, "separation", wholly, level="warning")
    kinds = (("some values of", partly), ("blanks in", blanks))
    if found := ", and with ".join(f"{kind} {listing(names, 5)}" for kind, names in kinds if names):
        return Note(
            f"The classes separate: only one outcome occurs with {found}.", "separation", partly + blanks
        )
    drift = np.bincount(inputs, runaway[1 : 1 + len(inputs)] ** 2)
    chief = [schema.names[j] for j in np.argsort(-drift, kind="stable")[:3] if drift[j] > drift.max() / 10]
    return Note(
        f"Several inputs together separate the classes, above all {listing(chief)}.", "separation", chief
    )


def _settled_rows(cells: Floats, events: Floats, is_text: bool) -> Flags:
    """The rows whose outcome follows from this input alone."""
    blank = np.isnan(cells)
    codes = np.where(blank, 0, cells + 1 if is_text else 1).astype(np.int64)
    happened = np.bincount(codes, events)
    settled = ((happened == 0) | (happened == np.bincount(codes)))[codes]
    with_event, without = cells[~blank & (events == 1)], cells[~blank & (events == 0)]
    if not is_text and len(with_event) and len(without):
        for lower, upper in ((without, with_event), (with_event, without)):
            if lower.max() <= upper.min():
                settled |= (cells < upper.min()) | (cells > lower.max())
    return settled
