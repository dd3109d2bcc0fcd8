"""Finding columns that repeat another, perhaps in other units or with other level names."""

import numpy as np

from riskcard.numerics.arrays import Floats
from riskcard.schema.frame import Frame

_SCREEN_ROWS = 500
# Allows for a converted copy that was rounded when saved.
_LEAST_CORRELATION = 1 - 1e-6


def find_copies(frame: Frame, candidates: list[int]) -> dict[int, int]:
    """Map each copy to the earliest candidate it repeats."""
    sample = frame.values[:: -(-len(frame) // _SCREEN_ROWS), candidates]
    for k, j in enumerate(candidates):
        if frame.levels[j] is not None:
            sample[:, k] = _by_first_appearance(sample[:, k])
    alike = np.triu(_correlations(sample) >= 1 - 1e-4, 1)
    copies: dict[int, int] = {}
    for first, second in np.argwhere(alike).tolist():
        original, copy = candidates[first], candidates[second]
        if original not in copies and copy not in copies and _repeats(frame, original, copy):
            copies[copy] = original
    return copies


def _by_first_appearance(codes: Floats) -> Floats:
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.where(np.isnan(codes), np.nan, first[inverse])


def _correlations(values: Floats) -> Floats:
    """Absolute correlations, with blanks at the mean. Two flat columns count as alike."""
    known = ~np.isnan(values)
    filled = np.where(known, values, 0.0)
    centred = (filled - filled.sum(axis=0) / np.maximum(known.sum(axis=0), 1)) * known
    products = centred.T @ centred
    lengths = np.sqrt(products.diagonal())
    flat = lengths <= 1e-12 * np.abs(filled).max(axis=0, initial=0.0)
    lengths = np.where(flat, np.inf, lengths)
    return np.abs(products) / np.outer(lengths, lengths) + np.outer(flat, flat)


def _repeats(frame: Frame, original: int, copy: int) -> bool:
    pair = frame.values[:, [original, copy]]
    blank = np.isnan(pair)
    if (blank[:, 0] != blank[:, 1]).any():
        return False
    pair = pair[~blank[:, 0]]
    if frame.levels[original] is not None or frame.levels[copy] is not None:
        both_text = frame.levels[original] is not None and frame.levels[copy] is not None
        same = np.array_equal(_by_first_appearance(pair[:, 0]), _by_first_appearance(pair[:, 1]))
        return same and (both_text or len(np.unique(pair[:, 0])) <= 2)
    if _correlations(pair)[0, 1] < _LEAST_CORRELATION:
        return False
    # One huge shared outlier makes any two columns correlate, so the rows must also keep their order.
    rising = pair[pair[:, 0].argmax(), 1] >= pair[pair[:, 0].argmin(), 1]
    other = pair[:, 1] if rising else -pair[:, 1]
    return bool((np.diff(other[np.lexsort((other, pair[:, 0]))]) >= 0).all())
