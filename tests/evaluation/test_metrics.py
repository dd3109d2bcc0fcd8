import numpy as np
import pytest
from peer_logistic import peer_logistic
from scipy.stats import binomtest
from sklearn import metrics as peer

from riskcard.evaluation.accuracy import Accuracy
from riskcard.evaluation.held_out import HeldOut
from riskcard.evaluation.intervals import wilson
from riskcard.numerics.arrays import logit, sigmoid


def accuracy(labels, risks, weights=None, clients=None, folds=None, costs=None, **more):
    rows, labels = np.arange(len(labels)), np.asarray(labels, dtype=np.int64)
    probabilities = risks if np.ndim(risks) == 2 else np.column_stack([1 - risks, risks])
    held = HeldOut(
        rows,
        labels,
        np.ones(len(rows)) if weights is None else weights,
        rows if clients is None else clients,
        1,
        probabilities[None],
        probabilities.argmax(axis=1)[None],
        (0 * rows if folds is None else folds)[None],
        **more,
    )
    return Accuracy(held, tuple(range(probabilities.shape[1])), 0.5, costs)


@pytest.fixture
def drawn():
    rng = np.random.default_rng(0)
    risks = sigmoid(rng.normal(size=300).round(1) * 1.5 + 0.01)  # with ties
    return rng.random(300) < risks, risks, rng.integers(1, 4, 300).astype(float)


def test_weighted_metrics_are_scikit_learns(drawn):
    labels, risks, weights = drawn
    found, weighed = accuracy(*drawn), {"sample_weight": weights}
    assert found.auc.estimate == pytest.approx(peer.roc_auc_score(labels, risks, **weighed))
    assert found.log_loss.estimate == pytest.approx(peer.log_loss(labels, risks, **weighed))
    assert found.brier.estimate == pytest.approx(peer.brier_score_loss(labels, risks, **weighed))
    assert found.error.estimate == pytest.approx(peer.zero_one_loss(labels, risks > 0.5, **weighed))
    assert found.skill.estimate == pytest.approx(peer.d2_log_loss_score(labels, risks, **weighed))
    np.testing.assert_allclose(found.confusion, peer.confusion_matrix(labels, risks > 0.5, **weighed))
    line = peer_logistic(tol=1e-10).fit(logit(risks)[:, None], labels, **weighed)
    assert found.calibration.slope == pytest.approx(line.coef_[0, 0], abs=1e-4)


def test_three_classes():
    rng = np.random.default_rng(1)
    probabilities = rng.dirichlet(np.ones(3), 200)
    labels = rng.multinomial(1, probabilities).argmax(axis=1)
    found = accuracy(labels, probabilities)
    assert found.auc.estimate == pytest.approx(peer.roc_auc_score(labels, probabilities, multi_class="ovr"))
    assert found.brier.estimate == pytest.approx(peer.brier_score_loss(labels, probabilities))


def test_auc_pairs_rows_only_within_a_fold(drawn):
    labels, risks, _ = drawn
    folds = np.arange(300) % 7
    paired = folds[labels, None] == folds[~labels]
    by_hand = (np.sign(risks[labels, None] - risks[~labels])[paired].mean() + 1) / 2
    found = accuracy(labels, risks, folds=folds)
    assert found.auc.estimate == pytest.approx(by_hand)
    assert np.trapezoid(found.roc.y, found.roc.x) == pytest.approx(by_hand, abs=0.015)
    pooled = accuracy(labels, risks)
    assert np.trapezoid(pooled.roc.y, pooled.roc.x) == pytest.approx(pooled.auc.estimate, abs=0.001)


def test_the_variance_of_auc_is_delongs(drawn):
    labels, risks, _ = drawn
    order = (np.sign(risks[labels, None] - risks[~labels]) + 1) / 2
    delong = order.mean(axis=1).var(ddof=1) / labels.sum() + order.mean(axis=0).var(ddof=1) / (~labels).sum()
    assert accuracy(labels, risks, refitted=False).measure("auc").variance == pytest.approx(delong, rel=0.01)


def test_copies_of_a_clients_row_narrow_no_interval(drawn):
    labels, risks, _ = drawn
    once, thrice = (
        accuracy(labels, risks),
        accuracy(np.tile(labels, 3), np.tile(risks, 3), clients=np.tile(np.arange(300), 3)),
    )
    for name, estimate in once.estimates.items():
        assert vars(thrice.estimates[name]) == pytest.approx(vars(estimate))


def test_a_perfect_score_on_few_clients_is_not_certain():
    found = accuracy([0, 0, 0, 0, 1, 1], np.array([0.1, 0.2, 0.1, 0.2, 0.9, 0.8]))
    assert found.auc.estimate == 1 and found.auc.low < 0.6
    assert found.error.estimate == 0 and found.error.high > 0.3
    assert found.calibration.slope is None


def test_wilson_is_scipys():
    expected, found = binomtest(7, 40).proportion_ci(method="wilson"), wilson(7 / 40, 40)
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-4)


def test_a_base_rate_weighs_the_rows(drawn):
    labels, risks, _ = drawn
    found = accuracy(labels, risks, base_rate=0.1)
    assert found.error.estimate == pytest.approx(
        0.1 * (risks[labels] < 0.5).mean() + 0.9 * (risks[~labels] > 0.5).mean()
    )
    assert found.calibration.observed.estimate == pytest.approx(0.1)


def test_cost_and_gains_by_hand():
    found = accuracy([0, 1, 0, 1], np.array([0.1, 0.3, 0.6, 0.9]), costs=np.array([[0.0, 1.0], [5.0, 0.0]]))
    np.testing.assert_allclose(found.cost_curve.cost[[0, 20, 50, 70, 100]], np.array([2, 1, 6, 5, 10]) / 4)
    np.testing.assert_allclose(found.gains.y[[0, 25, 50, 75, 100]], [0, 0.5, 0.5, 1, 1])
