import numpy as np
import polars as pl
import pytest
from classic_references import expected, numbers, stored_again, table
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss
from sklearn.svm import SVC

from riskcard import SVM, RiskcardError
from riskcard.methods.svm.documents import Documents


def gram(documents, texts):
    counts = documents.counts(texts, {}, grow=True)
    return (counts @ counts.T).toarray()


@pytest.mark.parametrize(
    ("case", "settings"),
    [
        ("rbf_hard", {"gamma": 0.5, "margin": "hard"}),
        ("rbf_soft", {"gamma": 0.5}),
        ("poly2", {"kernel": "polynomial", "degree": 2, "gamma": 1, "C": 100}),
    ],
)
def test_xor_matches_e1071(case, settings):
    data, want = table("xor").to_numpy(), expected("svm")["xor"]
    model = SVM(standardise=False, **settings).fit(data[:, :2], data[:, 2])
    assert -model.decision_values(want["new"]) == pytest.approx(want["cases"][case]["decision"], abs=1e-4)


@pytest.mark.parametrize(
    ("case", "settings"),
    [("rbf", {"gamma": 0.5}), ("rbf_c10", {"gamma": 0.25, "C": 10}), ("linear", {"kernel": "linear"})],
)
def test_iris_matches_e1071(case, settings):
    X, y = (part[50:] for part in load_iris(return_X_y=True))
    model, want = SVM(standardise=False, **settings).fit(X, y), expected("svm")["iris"]["cases"][case]
    assert -model.decision_values(X) == pytest.approx(want["decision"], abs=2e-4)
    assert {tuple(X[row]) for row in model.support_} == {tuple(X[row - 1]) for row in want["support_rows"]}


def test_a_hard_margin_is_half_the_gap_and_needs_separable_classes():
    X, y = [[0, 0], [-1, 3], [3, 0], [5, 1], [4, -2]], [0, 0, 1, 1, 1]
    model = SVM(kernel="linear", margin="hard", standardise=False).fit(X, y)
    assert model.margin_ == pytest.approx(1.5)
    assert model.support_.tolist() == [0, 2]
    with pytest.raises(RiskcardError, match="does not separate"):
        SVM(kernel="linear", margin="hard").fit(*numbers(40, 2))


def test_a_table_too_large_for_one_kernel_matrix_matches_scikit_learn():
    X, y = numbers(3100, 3)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    assert SVM().fit(X, y).decision_values(X[:200]) == pytest.approx(
        SVC().fit(scaled, y).decision_function(scaled[:200]), abs=5e-3
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_are_calibrated_on_new_rows(classes):
    X, y = numbers(2400, 4, classes=classes)
    probabilities = SVM().fit(X[:400], y[:400]).predict_proba(X[400:])
    assert log_loss(y[400:], probabilities) < 0.95 * np.log(classes)
    assert probabilities.max(axis=1).mean() == pytest.approx(
        np.mean(probabilities.argmax(axis=1) == y[400:]), abs=0.05
    )


def test_calibration_keeps_a_clients_rows_together():
    rng, clients = np.random.default_rng(0), np.arange(180) // 3
    X, y = rng.normal(size=(60, 10))[clients], clients % 2
    assert SVM().fit(X, y).predict_proba(X).max() > 0.95
    assert SVM().fit(X, y, ids=clients).predict_proba(X).max() < 0.85


@pytest.mark.parametrize("length", [1, 2, 3])
@pytest.mark.parametrize("normalise", [False, True])
def test_the_spectrum_kernel_matches_direct_counting(length, normalise):
    want = expected("string_kernel")
    values = np.array(want["cases"][f"k{length}{'_normalized' * normalise}"]["textbook"])
    assert gram(Documents("string", length, normalise), want["x"]) == pytest.approx(values, abs=1e-9)


def test_strings_that_never_repeat_are_classified_after_storing():
    verbs = np.array(["cancel", "renew"])
    y = np.arange(60) % 2
    X = pl.DataFrame(
        {"size": np.arange(60), "note": [f"Ticket {i}: {verb} it" for i, verb in enumerate(verbs[y])]}
    )
    model, new = SVM(kernel="string").fit(X, y), pl.DataFrame({"note": ["we RENEW", "do cancel", None]})
    assert model.predict(new)[:2].tolist() == [1, 0]
    assert "'size'" in model.notes_[-1]
    stored = stored_again(model.fitted_.predictor)
    stored.check(model.fitted_.schema, 2)
    assert np.array_equal(stored.probabilities(model.fitted_.encode(new)), model.predict_proba(new))


def test_many_strings_need_no_kernel_matrix():
    y = np.arange(3200) % 2
    X = pl.DataFrame({"note": [f"{i} {['stop', 'more'][k]}" for i, k in enumerate(y)]})
    assert SVM(kernel="string").fit(X, y).predict(pl.DataFrame({"note": ["stop!", "more!"]})).tolist() == [
        0,
        1,
    ]


def test_the_graph_kernel_counts_shared_neighbourhoods():
    # Round 0 gives 3 × 3. After it, a path has two ends and a middle, and a triangle three middles.
    values = gram(Documents("graph", 1, normalise=False), ["a-b-c", "x-y, y-z; z-x", "2-3 2-1"])
    assert values.tolist() == [[14, 12, 14], [12, 18, 12], [14, 12, 14]]
    labelled = gram(Documents("graph", 1, normalise=False), ["1:c-2:o", "1:c-2:c"])
    assert labelled.tolist() == [[4, 2], [2, 8]]


def test_graphs_of_three_shapes_are_told_apart():
    def shapes(size):
        path = "-".join(map(str, range(size)))
        return [path, f"{path}-0", " ".join(f"0-{node}" for node in range(1, size))]

    X = pl.DataFrame({"network": [graph for size in range(5, 13) for graph in shapes(size)]})
    model = SVM(kernel="graph", C=100).fit(X, ["path", "ring", "star"] * 8)
    assert model.predict(pl.DataFrame({"network": shapes(13)})).tolist() == ["path", "ring", "star"]
    with pytest.raises(RiskcardError, match="no path in a graph"):
        model.predict(pl.DataFrame({"network": ["a - b"]}))
