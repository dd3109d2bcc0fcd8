"""What every classical classifier promises, whatever its method."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from classic_references import mixed, stored_again
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from riskcard import ALRM, KNN, SVM, GaussianBayes, Logistic, NaiveBayes

DEFAULTS = [Logistic(), ALRM(), GaussianBayes(), NaiveBayes(), KNN(), SVM()]
MODELS = [
    *DEFAULTS,
    Logistic(ridge=2),
    Logistic(firth=True, intervals="wald"),
    Logistic(stepwise="bic", multiclass="ovr"),
    ALRM(significance=0.3, terms=[(0, 3)]),
    GaussianBayes(covariance="separate"),
    NaiveBayes(density="gaussian"),
    KNN(k=4, metric="gower"),
    KNN(metric="hamming"),
    SVM(kernel="linear"),
    SVM(kernel="polynomial"),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def risks(model, X, y, new, weights=None):
    return clone(model).fit(X, y, weights).predict_proba(new)


@pytest.mark.parametrize("model", DEFAULTS, ids=repr)
def test_passes_scikit_learns_checks(model):
    # The SVM's calibration folds are drawn at random, and repeated rows fall into different ones.
    random = (
        {"check_sample_weight_equivalence_on_dense_data": "random folds"} if model.method == "svm" else {}
    )
    check_estimator(model, expected_failed_checks=random, on_skip=None)


@pytest.mark.parametrize("model", [model for model in MODELS if not getattr(model, "terms", None)], ids=repr)
def test_order_units_and_names_change_nothing(model):
    (X, y), new = mixed(), mixed(seed=5)[0]

    def disguised(table):
        renamed = pl.col("region").replace({"east": "z", "north": "a", "south": "m"})
        return table.with_columns(renamed, pl.col("spend") / 1000, pl.col("debt") * 7)[:, ::-1]

    assert risks(model, disguised(X)[::-1], y[::-1], disguised(new)) == pytest.approx(
        risks(model, X, y, new), abs=1e-6
    )


@pytest.mark.parametrize("model", [model for model in MODELS if model.method != "svm"], ids=repr)
def test_whole_weights_equal_repeated_rows(model):
    (X, y), new = mixed(), mixed(seed=5)[0]
    weights = np.random.default_rng(0).integers(4, size=len(y))
    rows = np.repeat(np.arange(len(y)), weights)
    assert risks(model, X, y, new, weights) == pytest.approx(risks(model, X[rows], y[rows], new), abs=1e-7)


@every_model
@pytest.mark.parametrize("classes", [2, 3])
def test_storing_reproduces_the_probabilities(model, classes):
    X, y = mixed(classes=2 if model.two_classes_only else classes)
    fitted = clone(model).fit(X, y).fitted_
    new = X.with_columns(plan=pl.Series(["gold", None] * 60), debt=pl.Series([1e140, None, -1.0] * 40))
    matrix, stored = fitted.schema.without_unseen(fitted.encode(new)), stored_again(fitted.predictor)
    stored.check(fitted.schema, len(fitted.classes))
    assert np.array_equal(stored.probabilities(matrix), fitted.predictor.probabilities(matrix))
    assert stored.probabilities(matrix).sum(axis=1) == pytest.approx(1)
    assert stored.probabilities(matrix[:0]).shape == (0, len(fitted.classes))
    assert stored.exhibits(fitted.schema, list(map(str, fitted.classes))) == fitted.exhibits() != []


@pytest.mark.parametrize("model", [model for model in MODELS if not getattr(model, "terms", None)], ids=repr)
def test_constant_inputs_give_the_class_shares(model):
    X, y = np.ones((40, 2)), [0] * 30 + [1] * 10
    fitted = clone(model).fit(X, y).fitted_
    stored_again(fitted.predictor).check(fitted.schema, 2)
    assert fitted.probabilities(fitted.encode(X))[:, 1] == pytest.approx(0.25, abs=0.02)


def test_scoring_a_card_loads_nothing_heavy():
    code = (
        "import sys, riskcard.methods.linear.alrm.fitted, riskcard.methods.linear.logistic.fitted;"
        "sys.exit(bool({'sklearn', 'scipy', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
