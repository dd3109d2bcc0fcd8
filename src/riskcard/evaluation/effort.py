"""Which methods are too slow for a table, judged from its size so that every machine decides alike."""

from riskcard.evaluation.sample import Sample
from riskcard.evaluation.schemes import Splits
from riskcard.messages import Note, Remedy

_MOST_STEPS = 2e11  # of arithmetic, for all folds of one method: about two minutes on one core


def too_slow(method: str, sample: Sample, splits: Splits) -> Note | None:
    """The reason to leave the method out, if any. Those not listed stay quick at any size."""
    rows, inputs = len(sample.rows), len(sample.frame.names)
    # A column per level, unless there are so many that the column is an id and is not used.
    width = sum(len(levels) if levels and len(levels) <= rows / 2 else 1 for levels in sample.frame.levels)
    steps, cause = {
        "knn": (rows**2 * (inputs + 5), "its work grows with the square of the rows"),
        "svm": (2 * rows**2 * (width + 20), "its work grows with the square of the rows"),
        "alrm": (rows * inputs * width**2, "its work grows with the cube of the inputs"),
        "forest": (4e4 * rows * inputs**0.5, "it grows hundreds of trees in each fold"),
        "bagging": (6e3 * rows * inputs, "it grows a hundred full trees in each fold"),
    }.get(method, (0, ""))
    if steps * splits.count * len(splits.folds) <= _MOST_STEPS:
        return None
    size = f"{rows:,} rows of {inputs:,} inputs"
    return Note(
        f"Too slow for {size}: {cause}.", "too_slow", (), Remedy("To run it anyway, name it", "methods")
    )
