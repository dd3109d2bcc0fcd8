"""FasterRisk and optbinning, for points.py. Each runs in a Python of its own, since FasterRisk needs NumPy 1.

It reads a job a line as JSON, and answers with the test rows' risks and the fit's processor time.
"""

import contextlib
import json
import sys
import time
import warnings

import numpy as np
import pandas as pd


def yes_no_columns(X, text):
    """A function that gives rules at the training quintiles, for each level, and for blanks."""
    tests = [(name, pd.Series.isna, ()) for name in X if X[name].isna().any()]
    for name in X:
        if name in text:
            tests += [(name, pd.Series.eq, (level,)) for level in sorted(X[name].dropna().unique())]
        else:
            tests += [(name, pd.Series.le, (cut,)) for cut in X[name].quantile([0.2, 0.4, 0.6, 0.8]).unique()]
    tests = [(name, test, value) for name, test, value in tests if test(X[name], *value).nunique() > 1]
    return lambda rows: np.column_stack([test(rows[name], *value) for name, test, value in tests]).astype(
        float
    )


def fasterrisk(X, y, text, size):
    from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer

    columns = yes_no_columns(X, text)
    design, start = columns(X), time.process_time()
    search = RiskScoreOptimizer(X=design, y=2 * y - 1, k=min(size, design.shape[1]))
    search.optimize()
    model = RiskScoreClassifier(*search.get_models(0))
    return time.process_time() - start, lambda rows: model.predict_prob(columns(rows))


def optbinning(X, y, text, size):
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    best = {"iv": {"strategy": "highest", "top": min(size, X.shape[1])}}
    binning = BinningProcess(list(X), categorical_variables=text, selection_criteria=best)
    scale = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    model = Scorecard(binning, LogisticRegression(), scaling_method="pdo_odds", scaling_method_params=scale)
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start, lambda rows: model.predict_proba(rows)[:, 1]


def main():
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        job = json.loads(line)
        X, X_test = (
            pd.DataFrame(job[part]).astype(
                {name: object if name in job["text"] else float for name in job["X"]}
            )
            for part in ("X", "X_test")
        )
        fit = {"FasterRisk": fasterrisk, "optbinning": optbinning}[job["peer"]]
        with contextlib.redirect_stdout(sys.stderr):
            seconds, predict = fit(X, np.array(job["y"]), job["text"], job["size"])
            risks = predict(X_test).tolist()
        print(json.dumps({"seconds": seconds, "risks": risks}), flush=True)


if __name__ == "__main__":
    main()
