"""The dossier's statistics against other libraries (see dossier_references.py), and against chance."""

import json
from dataclasses import replace
from math import exp, log
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chi2_contingency, ks_2samp

from riskcard.evaluation import curves, metrics, sample_size
from riskcard.evaluation.accuracy import Accuracy
from riskcard.evaluation.evidence import weigh_bins
from riskcard.evaluation.fairness import audit
from riskcard.evaluation.gaps import Comparison, clear_level, compare_groups
from riskcard.evaluation.groups import OTHERS, GroupFigures, Grouping
from riskcard.evaluation.held_out import HeldOut
from riskcard.numerics.arrays import sigmoid
from riskcard.schema.frame import as_frame
from riskcard.schema.learn import learn_schema

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "reference" / "dossier.json").read_text())
ROWS = {name: np.array(values) for name, values in REFERENCE["rows"].items()}
WEIGHINGS = pytest.mark.parametrize("kind", ["plain", "weighted"])


def held_out(events, risks, weights=None, clients=None, threshold=REFERENCE["flagged_from"]):
    rows, risks = np.arange(len(events)), np.atleast_2d(risks)
    return HeldOut(
        rows,
        np.asarray(events, dtype=np.int64),
        np.ones(len(rows)) if weights is None else weights.astype(float),
        rows if clients is None else clients,
        1,
        np.stack([1 - risks, risks], axis=2),
        (risks >= threshold) * 1,
        np.zeros(risks.shape, dtype=np.int64),
        refitted=False,
    )


def reference(kind):
    """The weights include zeros. The other libraries were given each row that many times."""
    return held_out(ROWS["event"], ROWS["risk"], ROWS["weight"] if kind == "weighted" else None), REFERENCE[
        kind
    ]


@WEIGHINGS
def test_net_benefit_is_that_of_dcurves(kind):
    held, expected = reference(kind)
    for name, everyone in (("risk", False), ("all", True)):
        found = [metrics.net_benefit(held, t, everyone).value for t in REFERENCE["thresholds"]]
        assert found == pytest.approx(expected["net_benefit"][name])


@WEIGHINGS
def test_figures_by_group_are_those_of_fairlearn(kind):
    held, expected = reference(kind)
    groups = Grouping("group", ("a", "b", "c"), np.unique(ROWS["group"], return_inverse=True)[1]).within(held)
    assert [*groups] == [*expected["by_group"]]
    for name, figures in expected["by_group"].items():
        own = vars(GroupFigures.of(held, held, groups[name]))
        assert {key: getattr(own[key], "estimate", own[key]) for key in figures} == pytest.approx(figures)


@WEIGHINGS
def test_the_calibration_line_is_that_of_statsmodels(kind):
    held, expected = reference(kind)
    for name, found in (
        ("slope", curves.calibration_slope(held)),
        ("intercept", curves.calibration_intercept(held)),
    ):
        assert found.value == pytest.approx(expected[name][0], abs=1e-6)
        if kind == "plain":  # copies of a row are one client to us, and several to statsmodels
            assert (found.influence @ found.influence) ** 0.5 == pytest.approx(expected[name][1], rel=1e-4)


@WEIGHINGS
def test_ks_is_that_of_scipy_and_gini_follows_auc(kind):
    held, _ = reference(kind)
    risks, events = (np.repeat(x, held.sample_weights.astype(int)) for x in (ROWS["risk"], held.events))
    stored = Accuracy(held, (0, 1), 0.5, None).to_dict()
    assert stored["ks"]["estimate"] == pytest.approx(ks_2samp(risks[events], risks[~events]).statistic)
    assert 0 < stored["ks"]["low"] < stored["ks"]["estimate"] < stored["ks"]["high"] < 1
    assert stored["gini"] == pytest.approx({end: 2 * value - 1 for end, value in stored["auc"].items()})


def test_ks_gives_nothing_for_a_wrong_or_constant_order_and_no_certainty_for_a_perfect_one():
    events = np.arange(20) % 2
    assert metrics.ks(held_out(events, 0.8 - 0.6 * events)).estimate == 0
    assert metrics.ks(held_out(events, np.full(20, 0.3))).estimate == 0
    perfect = metrics.ks(held_out(events, 0.2 + 0.6 * events))
    assert perfect.estimate == pytest.approx(1) and perfect.low < 0.8


def test_rows_of_no_weight_change_no_figure():
    """Even where they fill a whole fold, and the top of the risks."""
    kept = ROWS["risk"] < 0.6
    whole = replace(held_out(ROWS["event"], ROWS["risk"], kept * 1.0), folds=(~kept * 1)[None])
    padded, plain = (
        Accuracy(held, (0, 1), 0.5, None)
        for held in (whole, held_out(ROWS["event"][kept], ROWS["risk"][kept]))
    )
    assert padded.ks.estimate == pytest.approx(plain.ks.estimate)
    assert padded.roc.y == pytest.approx(plain.roc.y)
    assert padded.calibration.slope == pytest.approx(plain.calibration.slope)
    bins = [
        np.array([(b.rows, b.predicted, b.observed.low) for b in a.calibration.bins]) for a in (padded, plain)
    ]
    assert bins[0] == pytest.approx(bins[1])


@pytest.mark.parametrize("case", REFERENCE["event_sizes"])
def test_sample_size_is_that_of_pmsampsize(case):
    given = case["given"]
    size = sample_size.for_event(given["prevalence"], given["parameters"], given.get("csrsquared"))
    # Given Nagelkerke's R², pmsampsize rounds Cox and Snell's to three places.
    margin = 0 if "csrsquared" in given else 0.005
    assert [size.shrinkage, size.optimism, size.overall_risk] == pytest.approx(case["criteria"], rel=margin)


@pytest.mark.parametrize("case", REFERENCE["time_sizes"])
def test_sample_size_for_a_time_to_event_is_that_of_pmsampsize(case):
    rate, mean, horizon, *model = map(
        case["given"].get, ("rate", "meanfup", "timepoint", "parameters", "csrsquared")
    )
    size = sample_size.for_time_to_event(rate, mean, horizon, *model)
    assert [size.shrinkage, size.optimism, size.rows] == case["criteria"]

    def lowest_risk(rows):
        return 1 - exp(-(rate - 1.96 * (rate / rows / mean) ** 0.5) * horizon)

    # pmsampsize gives the interval at that size, where we give the size at which it is narrow enough.
    assert round(lowest_risk(size.rows), 3) == case["int_lci"]
    least = 1 - exp(-rate * horizon) - 0.05
    assert lowest_risk(size.overall_risk - 1) < least <= lowest_risk(size.overall_risk)


def test_the_validated_r_squared_is_cox_and_snells():
    events, risks = ROWS["event"], ROWS["risk"]
    ours, null = (np.log(np.where(events, p, 1 - p)).sum() for p in (risks, events.mean()))
    expected = 1 - exp(2 * (null - ours) / len(events))
    assert sample_size.validated_r_squared(held_out(events, risks)) == pytest.approx(expected)


def test_weight_of_evidence_by_hand():
    bins, events, weights = np.array([0, 0, 1, 1]), np.array([False, True] * 2), np.array([60.0, 5, 20, 15])
    found = weigh_bins(bins, events, weights, 3)
    assert found.weights == pytest.approx([log(3), -log(3), 0])
    assert found.information_value == pytest.approx(log(3))
    assert np.isfinite(weigh_bins(bins, np.array([False, False, False, True]), weights, 2).weights).all()


def test_a_gap_in_a_rate_has_about_the_p_value_of_a_g_test():
    held, _ = reference("plain")
    inside, flagged = ROWS["group"] == "b", held.decisions[0] == 1
    (found,) = compare_groups(held, {"b": inside, "rest": ~inside}, ["flagged"])
    counts = np.bincount(2 * inside + flagged).reshape(2, 2)
    assert found.p_value == pytest.approx(chi2_contingency(counts, False, "log-likelihood").pvalue)


def test_holms_rule_steps_down_and_stops():
    def passing(*p_values):
        level = clear_level([Comparison("", "", 0, 0, p) for p in p_values])
        return [p for p in p_values if p < level]

    assert passing(0.001, 0.016, 0.03, 0.04) == [0.001, 0.016]
    assert passing(0.02, 0.021, 0.022) == []


def simulated(rng, clients, periods, outcome_gap=0.0, input_gap=0.0):
    """Three columns of two, three and six groups. The first may differ in what the risk misses, or sees."""
    client = np.repeat(np.arange(clients), periods)
    shares = [0.6, 0.4], [0.7, 0.2, 0.1], [0.4, 0.25, 0.15, 0.1, 0.07, 0.03]
    columns = [Grouping("", tuple("abcdef"), rng.choice(len(p), clients, p=p)[client]) for p in shares]
    X = rng.normal(size=(clients, 2))[client] + 0.3 * rng.normal(size=(len(client), 2))
    X[:, 1] += input_gap * columns[0].codes
    hidden = rng.normal(size=clients)[client] + outcome_gap * columns[0].codes
    events = rng.random(len(X)) < sigmoid(X.sum(axis=1) - 1 + hidden)
    held = held_out(events, sigmoid(X.sum(axis=1) - 1), rng.integers(3, size=len(X)), client)
    return audit([(held, held)], columns, learn_schema(as_frame(X), np.ones(len(X)))[0], X)


@pytest.mark.parametrize(("clients", "periods"), [(500, 1), (150, 5)])
def test_groups_that_are_alike_seldom_show_a_gap(clients, periods):
    audits = [simulated(np.random.default_rng(seed), clients, periods) for seed in range(40)]
    assert all(len(own[2].outcomes[0].compared) >= 8 for own in audits)
    assert np.mean([any(item.has_gap or item.stand_ins for item in own) for own in audits]) <= 0.1


def test_a_real_gap_and_a_stand_in_are_found():
    unseen, *others = simulated(np.random.default_rng(0), 1500, 1, outcome_gap=1.2)
    (gap,) = (gap for gap in unseen.outcomes[0].gaps if gap.measure == "observed")
    assert gap.group == "b" and gap.own > gap.rest + 0.1 and unseen.stand_ins == []
    assert not any(item.has_gap for item in others)
    seen = simulated(np.random.default_rng(0), 1500, 1, input_gap=1.2)[0]
    assert "flagged" in {gap.measure for gap in seen.outcomes[0].gaps}
    assert [link.input for link in seen.stand_ins] == ["x1"]


def test_small_groups_are_pooled_and_given_no_figure():
    held, _ = reference("plain")
    groups = Grouping("", tuple("abcd"), np.repeat(range(4), [282, 12, 4, 2])).within(held)
    assert {name: rows.sum() for name, rows in groups.items()} == {"a": 282, "b": 12, OTHERS: 6}
    assert GroupFigures.of(held, held, groups["b"]) == GroupFigures(12, 12)
    assert compare_groups(held, groups) == []
