"""The models that riskcard's accuracy is measured against, each on one thread."""

import warnings

import numpy as np
from protocol import peer_logistic
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

RIDGE = "Tuned ridge (LogisticRegressionCV)"
PEERS = (
    "Plain logistic regression",
    "LogisticRegression()",
    RIDGE,
    "CatBoost",
    "Explainable Boosting Machine",
    "Random forest",
)


def prepared(X, model):
    """Standardised numbers, median imputation with blank indicators, and one-hot categories."""
    text = [name for name in X if X[name].dtype == object]
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(ColumnTransformer([("text", levels, text)], remainder=numbers), model)


def tuned_ridge(folds=5, **options):
    return LogisticRegressionCV(
        cv=folds, scoring="neg_log_loss", l1_ratios=(0,), use_legacy_attributes=False, **options
    )


def _model(name, X, y):
    if name == "Explainable Boosting Machine":
        from interpret.glassbox import ExplainableBoostingClassifier

        kinds = ["nominal" if X[column].dtype == object else "continuous" for column in X]
        return ExplainableBoostingClassifier(
            feature_types=kinds, outer_bags=8, interactions=0, n_jobs=1, random_state=0
        )
    if name == "CatBoost":
        from catboost import CatBoostClassifier

        return prepared(X, CatBoostClassifier(verbose=0, thread_count=1, allow_writing_files=False))
    models = {
        "Plain logistic regression": peer_logistic(max_iter=1000),
        "LogisticRegression()": LogisticRegression(max_iter=1000),
        RIDGE: tuned_ridge(min(5, np.bincount(y).min()), max_iter=1000),
        "Random forest": RandomForestClassifier(300, min_samples_leaf=3, random_state=0),
    }
    return prepared(X, models[name])


def peer_risks(name, X, y, X_test):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _model(name, X, y).fit(X, y).predict_proba(X_test)[:, 1]
