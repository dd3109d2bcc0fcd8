import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hand_card import hand_model

from riskcard import Bands, GaussianBayes, RiskcardError, scorecards
from riskcard.schema.columns import Column, Schema
from riskcard.schema.frame import UNSEEN
from riskcard.scorecard import scores
from riskcard.scorecard.bands import BandScale, band_scale, percent
from riskcard.scorecard.flags import count_flags, flag_notes
from riskcard.scorecard.reason_words import word_reasons
from riskcard.scorecard.reasons import input_pushes
from riskcard.scorecard.scores import score_rows, with_carried

SCALE = BandScale(("Low", "Medium", "High"), (0.3, 0.7))
ROWS = np.array([[9, 0, 1, 1], [1, 5, 0, 1], [5, np.nan, 0, 0], [np.nan, 2, UNSEEN, 3.5]], dtype=float)


def test_scores_match_the_card_worked_by_hand():
    table = score_rows(hand_model().fitted_, ROWS, SCALE)
    log_odds = np.array([1.6 + 1 + 0.3 + 0.2, -1.6 - 1.5 - 0.3 + 0.2, 0.7 - 0.3, 0.2])
    assert table["risk"].to_numpy() == pytest.approx(1 / (1 + np.exp(-log_odds)))
    margin = 1.644854 * 0.1 * np.sqrt(1 + 1.6**2 + 1 + 0.3**2 + 0.2**2)
    assert table["risk_low"][0] == pytest.approx(1 / (1 + np.exp(margin - 3.1)))
    assert table["band"].to_list() == ["High", "Low", "Medium", "Medium"]
    assert table["cost_level"].to_list() == ["Poor", "Good", "Fair", "Fair"]
    assert table["contact_score"].to_list() == pytest.approx([1.3, -1.8, 0.4, 0.0])
    assert set(table["luck_level"]) == {"No evidence"}


def test_reasons_are_ranked_and_a_safe_client_or_a_factor_without_evidence_gives_none():
    reasons = score_rows(hand_model().fitted_, ROWS, SCALE).select("^reason_.$").rows()
    assert reasons[0] == (
        "price is 9 (typical 5.25). Being this high raises the risk.",
        "visits is 0 (typical 2). Being this low raises the risk.",
        "region is south (typical north). That raises the risk.",
        None,
    )
    assert reasons[1] == (None,) * 4
    assert reasons[2][:2] == ("visits is blank (typical 2). That raises the risk.", None)
    assert reasons[3][0] == "region is a new level (typical north). That raises the risk."


def test_a_push_is_what_the_typical_value_would_take_off_interactions_included():
    fitted = hand_model(product=0.8).fitted_
    pushes = input_pushes(fitted.card, fitted.schema, ROWS)
    for j, column in enumerate(fitted.schema.columns[:3]):
        typical = ROWS.copy()
        typical[:, j] = column.typical
        assert pushes[:, j] == pytest.approx(fitted.card.log_odds(ROWS) - fitted.card.log_odds(typical))


def test_a_reason_that_comes_from_an_interaction_names_the_other_input():
    # The price alone would lower the risk; with so many visits it raises it by 2 × 1.7 × 2.
    row = np.array([[1.0, 6, 0, 0]])
    table = score_rows(hand_model(product=2.0).fitted_, row, SCALE)
    assert (
        table["reason_1"][0]
        == "price is 1 (typical 5.25). Being this low raises the risk, since visits is high."
    )


def test_an_interaction_is_one_reason_not_two():
    row = np.array([[1.0, 6, 1, 0]])
    reasons = score_rows(hand_model(product=2.0).fitted_, row, SCALE).select("^reason_.$").row(0)
    assert reasons[:3] == (
        "price is 1 (typical 5.25). Being this low raises the risk, since visits is high.",
        "region is south (typical north). That raises the risk.",
        None,
    )


def test_reasons_word_numbers_as_the_column_does():
    column = Column("x", "number", (), 0, 1, 0, 1, 0, 0)
    values = np.random.default_rng(0).normal(size=400) * 10.0 ** np.repeat(np.arange(10), 40)
    values[:8] = 102.35, 102.25, 102.45, -1.0005, 0.12345, 1000.5, 2581.5, 999.95  # ties, or nearly
    words = word_reasons(
        Schema((column,), ("x",), True), values[:, None], np.zeros(400, dtype=int), np.full(400, -1)
    )
    assert [text.split("). ")[0] + ")" for text in words] == [
        f"x is {column.show(value)} (typical 0)" for value in values
    ]


def test_flags_name_the_column_and_add_up_over_batches():
    fitted = hand_model().fitted_
    assert score_rows(fitted, ROWS, SCALE)["flags"].to_list() == [
        *[None] * 3,
        "unexpected blank in price; unseen level in region; value far outside the training range in noise",
    ]
    messages = flag_notes(count_flags(fitted.schema, ROWS) + count_flags(fitted.schema, ROWS[2:]))
    assert len(messages) == 3
    assert "2 rows: 'noise' is far outside its training range of -1 to 1" in messages[2]


def test_chunks_and_empty_tables_change_neither_values_nor_columns(monkeypatch):
    fitted = hand_model(product=0.8).fitted_
    whole = score_rows(fitted, ROWS, SCALE)
    monkeypatch.setattr(scores, "_CHUNK_CELLS", 4)
    assert score_rows(fitted, ROWS, SCALE).drop("^risk_.*$").equals(whole.drop("^risk_.*$"))
    assert score_rows(fitted, ROWS[:0], SCALE).schema == whole.schema


def test_column_names_never_collide():
    table = score_rows(hand_model(factor_names=("risk", "risk_score", "flags")).fitted_, ROWS, SCALE)
    carried = with_carried(table, {"Risk": list("abcd"), "flags_level": [1, 2, 3, 4]})
    assert carried.width == 2 + 4 + 6 + 4 + 1
    assert carried.columns[:3] == ["Risk (input)", "flags_level (input)", "risk"]


@pytest.mark.parametrize(("events", "cuts"), [(50, (0.33, 0.67)), (5, (0.026, 0.095)), (98, (0.961, 0.9899))])
def test_default_bands_begin_at_half_and_twice_the_average_odds(events, cuts):
    assert band_scale(hand_model(events=events).fitted_, Bands()).cuts == pytest.approx(cuts, abs=2e-4)


@pytest.mark.parametrize("names", [("a", "b"), ("a", "b", "c"), tuple("abcde")])
@pytest.mark.parametrize("settings", [{"threshold": 0.5}, {"costs": {"missed": 9, "false_alarm": 1}}])
def test_the_top_band_holds_exactly_the_rows_decided_as_events(names, settings):
    X = np.random.default_rng(1).normal(size=(300, 2))
    model = GaussianBayes(**settings).fit(X, X[:, 0] + np.random.default_rng(2).normal(size=300) > 1.5)
    top = scorecards(model, X, bands=Bands(names=names))["band"] == names[-1]
    assert 0 < top.sum() < 300
    assert top.to_list() == model.predict(X).tolist()


def test_a_risk_on_a_cut_is_in_the_higher_band():
    assert SCALE.place(np.array([0.0, 0.3, 0.69, 0.7, 1.0])).tolist() == [0, 1, 1, 2, 2]


def test_cuts_that_are_given_win_over_the_threshold():
    fitted = hand_model(threshold=0.2, threshold_given=True).fitted_
    assert band_scale(fitted, Bands(cuts=(0.1, 0.6))).cuts == (0.1, 0.6)


def test_rounding_never_shows_a_risk_in_the_next_band():
    assert [SCALE.show(risk) for risk in (0.6996, 0.7, 0.694, 0.2951)] == ["69.9%", "70%", "69%", "29.5%"]


def test_percents_never_claim_certainty():
    assert [percent(p) for p in (0, 1e-5, 0.034, 0.5, 0.996, 1)] == [
        "0%",
        "<0.1%",
        "3.4%",
        "50%",
        ">99%",
        "100%",
    ]


def test_several_classes_give_a_decision_and_a_risk_only_with_an_event():
    X = np.random.default_rng(0).normal(size=(90, 2))
    y = np.array(["a", "b", "c"])[np.digitize(X.sum(axis=1), [-0.5, 0.5])]
    model = GaussianBayes().fit(X, y)
    table = scorecards(model, X)
    assert table["decided"].to_list() == model.predict(X).tolist()
    assert table.select("^probability_.$").to_numpy() == pytest.approx(model.predict_proba(X))
    assert table["risk"].null_count() == table["band"].null_count() == 90
    table = scorecards(GaussianBayes(event="a").fit(X, y), X)
    assert table["risk"].to_list() == table["probability_a"].to_list()
    assert table["risk_low"].null_count() == 90


def test_two_labels_that_do_not_tell_the_event_are_refused():
    X = np.random.default_rng(0).normal(size=(20, 1))
    with pytest.raises(RiskcardError, match="which is the event"):
        scorecards(GaussianBayes().fit(X, ["left", "stayed"] * 10), X)


def test_the_table_is_the_kind_of_frame_that_came_in():
    cells = {"price": [9.0, 1.0], "visits": [0, 5], "region": ["South ", "north"], "noise": [1.0, 1.0]}
    table = scorecards(hand_model(), pd.DataFrame(cells, index=["Acme", "Globex"]))
    assert table.loc["Acme", "reason_3"] == "region is south (typical north). That raises the risk."
    assert pd.isna(table.loc["Globex", "reason_1"])
    assert scorecards(hand_model(), pl.DataFrame(cells))["band"].to_list() == ["High", "Low"]
    assert scorecards(hand_model(), pa.table(cells))["band"].to_pylist() == ["High", "Low"]


def test_scoring_imports_nothing_heavy():
    code = "import sys, riskcard.scorecard.scores; print({'sklearn', 'scipy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_interaction_is_shared_between_its_inputs_factors():
    plain, joint = (score_rows(hand_model(product=weight).fitted_, ROWS, SCALE) for weight in (0.0, 0.5))
    half = 0.25 * 0.4 * (ROWS[0, 0] - 5) * -0.5 * (ROWS[0, 1] - 2)
    for name, gain in (("cost", half), ("contact", half), ("luck", 0)):
        assert joint[f"{name}_score"][0] - plain[f"{name}_score"][0] == pytest.approx(gain)


def test_a_reason_never_claims_more_than_it_and_its_partner_do_together():
    # A low price helps only with few visits. Lacking that help is no reason where the pair lowers the risk.
    fitted, row = hand_model(product=0.6).fitted_, np.array([[0.0, 4, 1, 0]])
    assert input_pushes(fitted.card, fitted.schema, row)[0, 1] == pytest.approx(-1 + 0.6 * 2 * 1)
    reasons = score_rows(fitted, row, BandScale(("Low", "High"), (0.01,))).select("^reason_.$").row(0)
    assert reasons[:2] == ("region is south (typical north). That raises the risk.", None)
