import numpy as np
import polars as pl
import pytest
from classic_references import expected, mixed, numbers, table
from scipy.stats import norm
from sklearn.datasets import load_iris

from riskcard import GaussianBayes, NaiveBayes, RiskcardError


@pytest.mark.parametrize("case", ["lda_moment", "lda_mle", "qda_moment", "qda_mle"])
def test_matches_lda_and_qda(case):
    X, y = load_iris(return_X_y=True)
    want = expected("discriminant")
    covariance = "shared" if "lda" in case else "separate"
    model = GaussianBayes(covariance=covariance, priors=want["prior"], unbiased="moment" in case).fit(X, y)
    posterior = np.array(want["cases"][case]["posterior"])
    assert model.predict_proba(X)[np.array(want["rows"]) - 1] == pytest.approx(posterior, abs=1e-9)
    assert (np.flatnonzero(model.predict(X) != y) + 1).tolist() == want["cases"][case]["misclassified_rows"]


@pytest.mark.parametrize("covariance", ["shared", "separate"])
def test_a_singular_covariance_is_shrunk_with_a_note(covariance):
    X, y = numbers(60, 30)
    model = GaussianBayes(covariance=covariance).fit(X[:20], y[:20])
    assert "singular" in model.notes_[0]
    assert np.median(model.predict_proba(X[20:]).min(axis=1)) > 0.01
    with pytest.raises(RiskcardError, match="singular"):
        GaussianBayes(covariance=covariance, shrinkage=0).fit(X[:20], y[:20])


def test_a_column_for_every_level_is_no_reason_to_shrink():
    assert not GaussianBayes().fit(*mixed()).notes_


@pytest.mark.parametrize(
    ("case", "density", "smoothing"),
    [("kde_exact", "kde", 0), ("gaussian", "gaussian", 0), ("gaussian_laplace1", "gaussian", 1)],
)
def test_naive_bayes_matches_r(case, density, smoothing):
    data = table("lecture_service")
    model = NaiveBayes(density=density, smoothing=smoothing).fit(data[:, :3], data["UseService"])
    posterior = np.array(expected("lecture_naive_bayes")["cases"][case]["posterior"])
    assert model.predict_proba(data[:, :3]) == pytest.approx(posterior, abs=1e-9)
    assert model.fitted_.predictor.holds_rows == (density == "kde")


@pytest.mark.parametrize("density", ["kde", "gaussian"])
def test_a_blank_is_skipped(density):
    X, y = numbers(width=3)
    blanked = np.column_stack([X[:, :2], np.full(len(X), np.nan)])
    without = NaiveBayes(density=density).fit(X[:, :2], y).predict_proba(X[:, :2])
    assert NaiveBayes(density=density).fit(X, y).predict_proba(blanked) == pytest.approx(without)


@pytest.mark.parametrize("density", ["kde", "gaussian"])
def test_a_class_with_no_spread_gives_no_certainty(density):
    X, y = np.array([0] * 22 + [1] * 5 + [2] * 3)[:, None], [0] * 15 + [1] * 15
    assert NaiveBayes(density=density).fit(X, y).predict_proba([[0], [1]]).min() > 0.001


def test_gridded_densities_stay_near_exact_ones_on_heavy_tails():
    rng = np.random.default_rng(0)
    y = np.arange(4000) % 2
    x, new = rng.standard_cauchy(4000) + y, np.linspace(-4, 5, 50)
    densities = []
    for own in (x[y == 0], x[y == 1]):
        bandwidth = 0.9 * np.ptp(np.quantile(own, [0.25, 0.75])) / 1.34 * len(own) ** -0.2
        densities.append(norm.pdf(new[:, None], own, bandwidth).mean(axis=1))
    risks = NaiveBayes().fit(x[:, None], y).predict_proba(new[:, None])[:, 1]
    assert risks == pytest.approx(densities[1] / sum(densities), abs=1e-3)


def test_priors_multiply_the_odds():
    X = pl.DataFrame({"plan": ["a", "a", "b", "a", "b", "b"]})
    model = NaiveBayes(smoothing=0, priors=[0.9, 0.1]).fit(X, [0, 0, 0, 1, 1, 1])
    assert model.predict_proba(X)[0, 1] == pytest.approx(0.1 / (0.1 + 0.9 * 2))
    with pytest.raises(RiskcardError, match="sum to 1"):
        NaiveBayes(priors=[1, 1]).fit(X, [0, 0, 0, 1, 1, 1])


def test_kernels_leave_small_counts_to_their_frequencies():
    rng = np.random.default_rng(0)
    visits = rng.poisson(0.4, (200, 1)).clip(max=3)
    y = rng.random(200) < 0.2 + 0.15 * visits[:, 0]
    as_levels = NaiveBayes().fit(visits.astype(str), y).predict_proba([["0"], ["1"], ["3"]])
    np.testing.assert_allclose(NaiveBayes().fit(visits, y).predict_proba([[0], [1.2], [9]]), as_levels)
