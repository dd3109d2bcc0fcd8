"""Non-negative least squares, against SciPy's."""

import numpy as np
import pytest
from scipy.optimize import nnls

from riskcard.numerics.nonnegative import nonnegative_least_squares


@pytest.mark.parametrize("kind", ["independent", "correlated", "opposite", "unlike sizes"])
def test_it_finds_what_scipy_does(kind):
    rng = np.random.default_rng(0)
    for width in rng.integers(1, 40, 60):
        design, y = rng.normal(size=(60, width)), rng.normal(size=60)
        if kind == "correlated":
            design = design.cumsum(axis=1)
        elif kind == "opposite":
            design = np.hstack([design, -design[:, ::2]])
        elif kind == "unlike sizes":
            design *= 10 ** rng.uniform(-4, 4, width)
        design = np.vstack([design, np.diag(1e-3 * np.linalg.norm(design, axis=0))])
        y, lengths = np.append(y, np.zeros(design.shape[1])), np.linalg.norm(design, axis=0)
        for likely in (None, y @ design > 0, np.zeros(len(lengths), dtype=bool)):
            found = nonnegative_least_squares(design.T @ design, y @ design, likely)
            assert found.min() >= 0
            assert found * lengths == pytest.approx(nnls(design / lengths, y, maxiter=5000)[0], abs=1e-7)


def test_nothing_to_fit():
    assert nonnegative_least_squares(np.zeros((0, 0)), np.zeros(0)).shape == (0,)
    assert nonnegative_least_squares(np.eye(2), np.zeros(2)).tolist() == [0, 0]
