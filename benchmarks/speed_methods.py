"""Every method's fit and predict at four sizes, beside scikit-learn's where it has one; see docs/speed.md.

Run: python benchmarks/speed_methods.py [METHOD ...]
Each cell is our fit / predict time on as many rows, and then how many times faster that is than scikit-learn.
"""

import sys
import warnings

from timing import CORES, counterparts, seconds, stopwatch, table, times

from riskcard.core.registry import METHODS

SIZES = ((148, 18), (10_000, 18), (100_000, 18), (2_000, 200))
# One fit takes many minutes: ours for the support vector solver, and scikit-learn's for bagging too.
NEITHER, OURS_ONLY = {("svm", 100_000)}, {("bagging", 100_000)}


def fit_and_predict(model, X, y, new):
    fit, _ = stopwatch(lambda: model.fit(X, y), warm=len(X) < 1000, budget=0.3)
    return fit, stopwatch(lambda: model.predict_proba(new), warm=len(X) < 1000, budget=0.2)[0]


def cell(name, rows, inputs):
    if (name, rows) in NEITHER:
        return "too slow to time"
    X, y = table(2 * rows, inputs)
    data = X[:rows], y[:rows], X[rows:]
    ours, theirs = counterparts(CORES if rows > 1000 else 1).get(name, (METHODS[name].estimator()(), None))
    mine = fit_and_predict(ours, *data)
    text = " / ".join(map(seconds, mine))
    if theirs is None or (name, rows) in OURS_ONLY:
        return text
    ratios = (times(other / own) for other, own in zip(fit_and_predict(theirs, *data), mine, strict=True))
    return f"{text} ({' / '.join(ratios)})"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Method | " + " | ".join(f"{rows:,} × {inputs}" for rows, inputs in SIZES) + " |")
    print("|---" * (1 + len(SIZES)) + "|")
    for name in sys.argv[1:] or METHODS:
        print(f"| `{name}` | " + " | ".join(cell(name, *size) for size in SIZES) + " |", flush=True)
