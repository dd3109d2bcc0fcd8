"""Mean AUC of our ensembles and SVM beside scikit-learn's at like settings, on the protocol's tables.

    python benchmarks/agreement.py [--rows 148] [--draws 6] [METHOD ...]

We take each table as it is. scikit-learn gets standardised numbers, medians and marks for blanks, and
one-hot categories. Exits with 1 if a method of ours is more than 0.005 behind.
"""

import argparse

import numpy as np
from protocol import DRAWS, load_tables, skill
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import riskcard

ALLOWED = 0.005
PAIRS = {
    "forest": lambda: (
        riskcard.RandomForest(),
        RandomForestClassifier(300, min_samples_leaf=3, random_state=0),
    ),
    "forest-leaves-of-1": lambda: (
        riskcard.RandomForest(n_estimators=100, min_leaf=1),
        RandomForestClassifier(random_state=0),
    ),
    "bagging": lambda: (
        riskcard.Bagging(),
        BaggingClassifier(DecisionTreeClassifier(min_samples_leaf=3), 100, random_state=0),
    ),
    "adaboost": lambda: (riskcard.AdaBoost(), AdaBoostClassifier(random_state=0)),
    "svm": lambda: (riskcard.SVM(), SVC()),
}


def with_preparation(peer, X):
    text = [name for name in X if X[name].dtype == object]
    numbers = make_pipeline(StandardScaler(), SimpleImputer(strategy="median", add_indicator=True))
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(ColumnTransformer([("text", one_hot, text)], remainder=numbers), peer)


def measure(ours, peer, table, draw, rows):
    """Our AUC, scikit-learn's, and our skill."""
    train, test = table.split(draw, rows)
    X, y, new, truth = table.X.iloc[train], table.y[train], table.X.iloc[test], table.y[test]
    risks = clone(ours).fit(X, y).predict_proba(new)[:, 1]
    peer = with_preparation(clone(peer), X).fit(X, y)
    scores = peer.predict_proba(new)[:, 1] if hasattr(peer, "predict_proba") else peer.decision_function(new)
    return roc_auc_score(truth, risks), roc_auc_score(truth, scores), skill(truth, risks)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("methods", nargs="*", default=list(PAIRS), help=", ".join(PAIRS))
    parser.add_argument("--rows", type=int, default=148)
    parser.add_argument("--draws", type=int, default=len(DRAWS))
    arguments = parser.parse_args()
    tables = [table for table in load_tables() if len(table.y) >= arguments.rows + 100]
    print(f"{len(tables)} tables, {arguments.draws} draws of {arguments.rows} rows\n")
    print("| Method | Our AUC | scikit-learn's | Difference | Worst table | Our skill |\n" + "|---" * 6 + "|")
    behind = False
    for method in arguments.methods:
        pair, draws = PAIRS[method](), range(arguments.draws)
        results = np.mean(
            [[measure(*pair, table, draw, arguments.rows) for draw in draws] for table in tables], 1
        )
        (ours, theirs, our_skill), gaps = results.mean(axis=0), results[:, 0] - results[:, 1]
        worst = f"{gaps.min():+.3f}, {tables[gaps.argmin()].name}"
        print(f"| {method} | {ours:.4f} | {theirs:.4f} | {ours - theirs:+.4f} | {worst} | {our_skill:.3f} |")
        behind |= ours < theirs - ALLOWED
    return int(behind)


if __name__ == "__main__":
    raise SystemExit(main())
