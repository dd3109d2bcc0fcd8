"""Which methods are too slow for a table, judged from its size so that every machine decides alike."""

from riskcard.evaluation.sample import Sample
from riskcard.evaluation.schemes import Splits

_MOST_STEPS = 1e11  # of arithmetic, for all folds of one method: a minute or two


def too_slow(method: str, sample: Sample, splits: Splits) -> str | None:
    """The reason to leave the method out, if any. Only these grow faster than the table does."""
    rows, inputs = len(sample.rows), len(sample.frame.names)
    width = sum(
        1 if levels is None or len(levels) > rows / 2 else len(levels) for levels in sample.frame.levels
    )
    steps, cause = {
        "knn": (rows**2 * (inputs + 5), "the square of the rows"),
        "svm": (10 * rows**2 * (width + 20), "the square of the rows"),
        "alrm": (20 * rows * inputs * width**2, "the cube of the inputs"),
    }.get(method, (0, ""))
    if steps * splits.count * len(splits.folds) <= _MOST_STEPS:
        return None
    return (
        f"Too slow for {rows:,} rows of {inputs:,} inputs: its work grows with {cause}. "
        "Name it among the methods to run it anyway."
    )
