import numpy as np
import pytest
from classic_references import numbers
from scipy.special import expit, log_expit

from riskcard.numerics.elementary import decay, log_one_plus
from riskcard.numerics.newton import cholesky, information, likelihood, newton


@pytest.mark.parametrize(("rows", "width"), [(30, 3), (700, 40), (3000, 90)])
def test_newton_finds_where_the_gradient_vanishes(rows, width):
    X, y = numbers(rows, width)
    rng = np.random.default_rng(1)
    y, weights, natural_mean, precision = (
        y * 1.0,
        rng.uniform(0.5, 2, rows),
        rng.normal(size=width),
        2 * np.eye(width),
    )
    coef, lower, converged = newton(X, y, weights, precision, natural_mean, np.zeros(width), 1e-14, 50)
    risk = expit(X @ coef)
    value, _, curvature = likelihood(X, y, weights, coef)
    hessian = (X.T * weights * risk * (1 - risk)) @ X
    assert converged
    assert np.abs((weights * (y - risk)) @ X + natural_mean - precision @ coef).max() < 1e-8
    assert value == pytest.approx(weights @ log_expit((2 * y - 1) * (X @ coef)), rel=1e-12)
    assert information(X, curvature) == pytest.approx(hessian, abs=1e-9)
    assert lower @ lower.T == pytest.approx(hessian + precision, abs=1e-4)


def test_polynomials_match_the_library_functions():
    for x in [0.0, *np.geomspace(1e-12, 700, 200)]:
        assert decay(x) == pytest.approx(np.exp(-x), rel=1e-13, abs=0)
        assert log_one_plus(x / 700) == pytest.approx(np.log1p(x / 700), rel=1e-14, abs=0)
    assert decay(np.inf) < 1e-300
    assert np.isnan(decay(np.nan))


@pytest.mark.parametrize("width", [0, 1, 20, 70])
def test_information_takes_weights_of_either_sign(width):
    rng = np.random.default_rng(2)
    design, weights = rng.normal(size=(1_100, width)), rng.integers(-2, 3, 1_100) / 2
    for version in (information, information.py_func):
        np.testing.assert_allclose(version(design, weights), design.T * weights @ design, atol=1e-10)


def test_a_large_factor_also_sets_a_determined_column_aside():
    design = np.random.default_rng(3).normal(size=(200, 60))
    np.testing.assert_allclose(cholesky(design.T @ design), np.linalg.cholesky(design.T @ design), atol=1e-12)
    design[:, 30] = design[:, 3] - design[:, 7]
    for version in (cholesky, cholesky.py_func):
        assert np.isinf(version(design.T @ design).diagonal()).nonzero()[0].tolist() == [30]
