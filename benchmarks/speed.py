"""riskcard beside its peers, on the same simulated data and threads; see docs/speed.md.

Run: python benchmarks/speed.py [NAME ...]
The R peers need Rscript with rpart and ranger. Every row also checks that the answers agree.
"""

import shutil
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from peers import tuned_ridge
from protocol import peer_logistic
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.tree import DecisionTreeClassifier
from timing import CORES, counterparts, seconds, stopwatch, table, times

import riskcard as rc

NEW_ROWS = 10_000
AUC_SLACK = 0.02


def report(work, peer, ours, theirs, target, agreement):
    missed = "" if theirs / ours >= target else " (missed)"
    cells = (
        work,
        peer,
        seconds(ours),
        seconds(theirs),
        times(theirs / ours) + missed,
        times(target),
        agreement,
    )
    print("| " + " | ".join(cells) + " |", flush=True)


def same(ours, theirs, tolerance):
    gap = np.abs(ours - theirs).max()
    if gap > tolerance:
        raise AssertionError(f"the answers differ by {gap}")
    return f"risks within {gap:.0e}"


def as_good(ours, theirs):
    if ours < theirs - AUC_SLACK:
        raise AssertionError(f"AUC {ours} against {theirs}")
    return f"AUC {ours:.3f} and {theirs:.3f}"


class Race:
    """Fits to `rows` rows, judged on new ones."""

    def __init__(self, rows, inputs, **options):
        X, y = table(rows + NEW_ROWS, inputs, **options)
        self.X, self.y, self.new, self.outcomes = X[:rows], y[:rows], X[rows:], y[rows:]

    def fit(self, model, warm=True):
        elapsed, _ = stopwatch(lambda: model.fit(self.X, self.y), warm)
        return elapsed, model.predict_proba(self.new)[:, 1]

    def auc(self, risks):
        return roc_auc_score(self.outcomes, risks)

    def scored(self, model):
        elapsed, risks = self.fit(model)
        return elapsed, self.auc(risks)

    def run(self, work, ours, peers, target):
        """Against the fastest of `peers`, each a name and its (seconds, risks)."""
        name = min(peers, key=lambda name: peers[name][0])
        agreement = as_good(self.auc(ours[1]), self.auc(peers[name][1]))
        report(work, name, ours[0], peers[name][0], target, agreement)

    def in_r(self, package, fit, predict):
        """{package: (seconds, risks)}, timed inside R; empty where there is no R."""
        if not shutil.which("Rscript"):
            return {}
        with tempfile.TemporaryDirectory() as folder:
            np.column_stack([self.X, self.y]).tofile(Path(folder, "d"))
            self.new.tofile(Path(folder, "new"))
            width = self.X.shape[1]
            script = f"""
                library({package})
                read <- function(f, k) data.frame(matrix(readBin(f, "double", 1e8), ncol = k, byrow = TRUE))
                d <- read("d", {width + 1}); names(d)[{width + 1}] <- "y"; d$y <- factor(d$y)
                elapsed <- system.time(m <- {fit})[["elapsed"]]
                new <- read("new", {width})
                cat(elapsed, {predict})
            """
            done = subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, check=True)
        elapsed, *risks = map(float, done.stdout.split())
        return {package: (elapsed, np.array(risks))}


def loo():
    X, y = table(148, 18)
    ours, result = stopwatch(lambda: rc.validate(rc.Logistic(), X, y, scheme="loo"))

    def predict(**options):
        model = peer_logistic(max_iter=1000, **options)
        return cross_val_predict(model, X, y, cv=LeaveOneOut(), method="predict_proba")

    agreement = same(result.probabilities, predict(solver="newton-cholesky", tol=1e-12), 1e-6)
    for solver in ("newton-cholesky", "lbfgs"):
        theirs = stopwatch(partial(predict, solver=solver))[0]
        work = "Leave-one-out of `Logistic`, 148 × 18"
        report(work, f"cross_val_predict with `{solver}`", ours, theirs, 100, agreement)


def validation():
    """A mean over ten tables, since the searches take longer on some. The peer is one fit, not 50."""
    tables = [table(148, 18, seed=seed) for seed in range(10)]
    ways = [partial(rc.validate, rc.RiskModel(), n_jobs=n_jobs) for n_jobs in (None, 1)]
    *ours, theirs = np.mean(
        [[stopwatch(partial(work, X, y))[0] for work in (*ways, tuned_ridge().fit)] for X, y in tables],
        axis=0,
    )
    works = "`validate(RiskModel())`, 148 × 18, 50 folds", "The same on one thread"
    for work, own in zip(works, ours, strict=True):
        report(
            work,
            "One fit of LogisticRegressionCV",
            own,
            theirs,
            1 / 1.5,
            f"the time of {own / theirs:.2f} fits",
        )


def levels():
    """`riskcard.fit`, with its validation, where one more input is text."""

    def study(count):
        (X, y), rng = table(20_000, 18), np.random.default_rng(1)
        level = rng.integers(count, size=len(y))
        y = np.where(rng.random(len(y)) < 0.15, rng.random(len(y)) < rng.random(count)[level], y)
        columns = {f"x{j}": column for j, column in enumerate(X.T)}
        frame = pl.DataFrame({**columns, "place": [f"place {k}" for k in level], "outcome": y})
        return stopwatch(lambda: rc.fit(frame, target="outcome"))[0]

    many, few = study(900), study(90)
    work = "`fit`, 20,000 rows with a column of 900 levels"
    report(work, "The same with 90 levels", many, few, 1 / 3, f"{many / few:.1f} times as long")


def risk():
    from catboost import CatBoostClassifier
    from interpret.glassbox import ExplainableBoostingClassifier

    race, work = Race(148, 18), "`RiskModel` fit, 148 × 18"
    ours = race.fit(rc.RiskModel())
    # The interaction search takes longer on some tables than on others, so this row is a mean over ten.
    races = [Race(148, 18, seed=seed) for seed in range(10)]
    mine, other = (
        np.mean([r.scored(model) for r in races], axis=0) for model in (rc.RiskModel(), tuned_ridge())
    )
    report(f"{work}, ten tables", "LogisticRegressionCV", mine[0], other[0], 15, as_good(mine[1], other[1]))
    boosted = CatBoostClassifier(verbose=0, allow_writing_files=False)
    race.run(work, ours, {"CatBoost": race.fit(boosted)}, 100)
    race.run(
        work, ours, {"Explainable Boosting Machine": race.fit(ExplainableBoostingClassifier(), False)}, 1000
    )


def large_risk():
    race = Race(100_000, 50)
    peer = {"HistGradientBoostingClassifier": race.fit(HistGradientBoostingClassifier())}
    race.run("`RiskModel` fit, 100,000 × 50", race.fit(rc.RiskModel()), peer, 2)


def compare():
    X, y = table(148, 18)
    pairs = counterparts(trees=rc.RandomForest().n_estimators)
    ours, mine = stopwatch(
        lambda: rc.compare(X, y, {name: pair[0] for name, pair in pairs.items()}, n_jobs=1)
    )
    theirs, other = stopwatch(
        lambda: rc.compare(X, y, {name: pair[1] for name, pair in pairs.items()}), False
    )
    aucs = [np.mean([row.validation.auc.estimate for row in result.standings]) for result in (mine, other)]
    report("`compare`, nine methods, 148 × 18", "scikit-learn's nine", ours, theirs, 10, as_good(*aucs))
    every, _ = stopwatch(lambda: rc.compare(X, y, n_jobs=1))
    report("`compare`, all 14 at their defaults", "scikit-learn's nine", every, theirs, 10, "")


def small_forest():
    race = Race(148, 18)
    peer = {"scikit-learn": race.fit(RandomForestClassifier(500))}
    race.run(
        "Forest of 500 trees, 148 × 18",
        race.fit(rc.RandomForest(n_estimators=500, min_leaf=1, n_jobs=1)),
        peer,
        15,
    )


def cart():
    race, full = Race(100_000, 18), {"min_split": 2, "min_leaf": 1, "cp": 0.0}
    ours = race.fit(rc.CART(**full, surrogates=0, competitors=0, smoothing=0))
    race.run("Full CART, 100,000 × 18", ours, {"scikit-learn": race.fit(DecisionTreeClassifier(), False)}, 3)
    fit = "rpart(y ~ ., d, control = rpart.control(minsplit = 2, minbucket = 1, cp = 0, xval = 0))"
    if peer := race.in_r("rpart", fit, "predict(m, new)[, 2]"):
        race.run("The same with surrogates", race.fit(rc.CART(**full, smoothing=0, max_depth=30)), peer, 2)


def large_forest():
    race = Race(100_000, 18)
    fit = f"ranger(y ~ ., d, num.trees = 100, num.threads = {CORES}, oob.error = FALSE, verbose = FALSE)"
    peers = race.in_r("ranger", fit, "rowMeans(predict(m, new, predict.all = TRUE)$predictions)")
    peers["scikit-learn"] = race.fit(RandomForestClassifier(100, n_jobs=CORES), False)
    ours = race.fit(rc.RandomForest(n_estimators=100, min_leaf=1, n_jobs=CORES))
    race.run("Forest of 100 trees, 100,000 × 18", ours, peers, 2)


def logistic():
    from glum import GeneralizedLinearRegressor

    race = Race(1_000_000, 50, correlation=0.9)
    solvers = ("lbfgs", "newton-cholesky", "newton-cg")
    peers = {name: race.fit(peer_logistic(solver=name, max_iter=1000), False) for name in solvers}
    glum = GeneralizedLinearRegressor(family="binomial", alpha=0)
    peers["glum"] = stopwatch(lambda: glum.fit(race.X, race.y), False)[0], glum.predict(race.new)
    elapsed, risks = race.fit(rc.Logistic(n_jobs=CORES))
    name = min(peers, key=lambda name: peers[name][0])
    agreement = same(risks, peers[name][1], 0.01)
    report(
        "`Logistic` fit, 1,000,000 × 50",
        f"The fastest of four: {name}",
        elapsed,
        peers[name][0],
        2,
        agreement,
    )


RACES = (loo, validation, levels, risk, large_risk, compare, small_forest, cart, large_forest, logistic)

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Work | Peer | Ours | Theirs | Ratio | Target | Answers |\n" + "|---" * 7 + "|")
    for race in RACES:
        if race.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            race()
