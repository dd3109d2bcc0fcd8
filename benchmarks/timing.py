"""What the speed benchmarks share: simulated tables, a stopwatch, and scikit-learn's like methods."""

import os
import time

import numpy as np
from protocol import peer_logistic
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import riskcard as rc
from riskcard.numerics.arrays import sigmoid

CORES = os.cpu_count()


def table(rows, inputs, seed=0, correlation=0.3):
    """Correlated normal inputs, and an outcome with a bend and a product in it."""
    rng = np.random.default_rng(seed)
    weights = rng.normal(0, 1.6 / np.sqrt(inputs), inputs)
    X = rng.normal(size=(rows, inputs))
    for j in range(1, inputs):
        X[:, j] = correlation * X[:, j - 1] + np.sqrt(1 - correlation**2) * X[:, j]
    log_odds = X @ weights + 0.5 * (np.abs(X[:, 0]) - 0.8) + 0.5 * X[:, 1] * X[:, 4]
    return X, (rng.random(rows) < sigmoid(log_odds)).astype(int)


def stopwatch(work, warm=True, budget=1.5):
    """The median seconds of as many runs as fit the budget, and the result. `warm` compiles first."""
    if warm:
        work()
    times = []
    while sum(times) < budget and len(times) < 200:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def seconds(amount):
    return f"{amount:.3g} s" if amount >= 1 else f"{amount * 1000:.3g} ms"


def times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.1f}×"


def counterparts(jobs=1, trees=100):
    """By method name: ours and scikit-learn's, at like settings."""
    tree = DecisionTreeClassifier(min_samples_leaf=3)
    calibrated = CalibratedClassifierCV(SVC(), ensemble=False)
    return {
        "logistic": (rc.Logistic(), peer_logistic(max_iter=1000)),
        "gaussian-bayes": (rc.GaussianBayes(), LinearDiscriminantAnalysis()),
        "naive-bayes": (rc.NaiveBayes(density="gaussian"), GaussianNB()),
        "cart": (
            rc.CART(min_split=20, min_leaf=7, cp=0.0, surrogates=0, competitors=0),
            DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7),
        ),
        "knn": (
            rc.KNN(k=5, n_jobs=jobs),
            make_pipeline(StandardScaler(), KNeighborsClassifier(5, n_jobs=jobs)),
        ),
        "svm": (rc.SVM(), make_pipeline(StandardScaler(), calibrated)),
        "bagging": (rc.Bagging(n_jobs=jobs), BaggingClassifier(tree, 100, n_jobs=jobs)),
        "forest": (
            rc.RandomForest(n_estimators=trees, n_jobs=jobs),
            RandomForestClassifier(trees, min_samples_leaf=3, n_jobs=jobs),
        ),
        "adaboost": (rc.AdaBoost(), AdaBoostClassifier()),
    }
