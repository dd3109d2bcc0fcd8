"""A panel's outcome is read the same however it was exported. All data are simulated."""

import numpy as np
import polars as pl
import pytest
from panels import EXPORTS, export, quarter, simulated_panel
from table_files import run

import riskcard
from riskcard import RiskcardError
from riskcard.portfolio.training import read_portfolio
from riskcard.schema.spec_file import build_spec, parse_spec
from riskcard.workflows.draft import draft_spec
from riskcard.workflows.interview import Interview

PANEL = simulated_panel()


def read(table, target="y", **spec):
    return read_portfolio(table, build_spec({"target": target, "id": "client", "period": "quarter", **spec}))


def drawn(histories, label=quarter):
    """A character a period: 0, 1, _ for a blank, or a space for no row."""
    rows = [
        (f"C{client}", label(step), client + step / 10 + 0.03, None if mark == "_" else int(mark))
        for client, history in enumerate(histories)
        for step, mark in enumerate(history)
        if mark != " "
    ]
    return pl.DataFrame(rows, ["client", "quarter", "x", "y"], orient="row")


def dated(histories, ends, label=quarter):
    ends = {f"C{client}": end for client, end in enumerate(ends)}
    return drawn(histories, label).with_columns(y=pl.col("client").replace_strict(ends))


def marks(portfolio):
    """As `drawn` takes them, with c for a current row."""
    signs = {None: "_", 0: "0", 1: "1", "no": "0", "yes": "1"}
    cells = np.where(portfolio.current, "c", [signs[cell] for cell in portfolio.outcome])
    return ["".join(cells[portfolio.ids == client]) for client in dict.fromkeys(portfolio.ids)]


def note(portfolio, code):
    return next((note for note in portfolio.notes if note.code == code), None)


@pytest.mark.parametrize("horizon", [None, 3])
def test_every_export_gives_the_same_risks_in_any_order(horizon):
    risks = []
    for seed, (name, keywords) in enumerate(EXPORTS.items()):
        table = export(PANEL, name).sample(fraction=1, shuffle=True, seed=seed)
        study = riskcard.fit(table, horizon=horizon, repeats=1, **keywords)
        risks.append(study.scores.sort("client", "quarter")["risk"].to_numpy())
        assert study.portfolio.current.tolist() == (table["quarter"] == quarter(8)).to_list()
        assert study.portfolio.meaning in note(study, "panel")
    assert np.ptp(risks, axis=0).max() < 1e-9


def test_an_end_belongs_to_the_last_row_that_begins_by_then():
    ends = ["2020-04-01", "2020-03-31", "2019-12-31", "2020-09-30", "2021-01-01", "9999-12-31", None, None]
    table = dated(["0000", "0000", "00", "00", "0000", "0000", "00", "0  0"], ends)
    assert marks(read(table)) == ["01__", "1___", "__", "01", "000c", "000c", "00", "0c"]
    assert "1 client vanished" in note(read(table), "panel")


@pytest.mark.parametrize(
    ("label", "end", "spec"),
    [
        (lambda step: 2020 + step, "2021-07-01", {}),
        (lambda step: [202011, 202012, 202101, 202102][step], "15/12/2020", {}),
        (lambda step: f"2020-0{step + 1}-15", "2020-03-14", {}),
        (quarter, "Q2 2020", {}),
        (lambda step: step + 1, "2", {"outcome_as": "date"}),
    ],
)
def test_periods_of_any_kind_take_an_end(label, end, spec):
    portfolio = read(dated(["000", "0000", "0000"], [end, None, None], label), horizon=2, **spec)
    assert marks(portfolio) == ["11_", "000c", "000c"]
    assert portfolio.weights.tolist() == [1, 1, 1, *[1, 1, 0.5, 1] * 2]


def test_a_horizon_counts_a_censored_row_for_as_long_as_it_was_followed():
    portfolio = read(drawn(["0001", "0000_", "00", "0  0_", "0100"]), outcome_as="flag", horizon=3)
    assert marks(portfolio) == ["0111", "0000c", "00", "00c", "11__"]
    assert (3 * portfolio.weights).round().tolist() == [3, 3, 3, 3, 3, 3, 2, 1, 3, 2, 1, 3, 1, 3, 3, 3, 3, 3]


def test_a_horizon_on_recurring_events_looks_to_the_next_and_stops_at_a_gap():
    portfolio = read(drawn(["01001_", "0 1000", "100100"]), horizon=2)
    assert marks(portfolio) == ["11011c", "01000", "101100"]
    assert portfolio.weights[6:11].tolist() == [0.5, 1, 1, 1, 0.5]


@pytest.mark.parametrize("vanishing", [0, 0.1])
def test_the_rows_hold_the_true_risk_within_the_horizon(vanishing):
    panel = simulated_panel(4000, vanishing=vanishing)
    portfolio = read(export(panel, "ended"), "ended", horizon=4)
    weights = portfolio.weights * np.not_equal(portfolio.outcome, None)
    truth = np.average(1 - (1 - panel["hazard"].to_numpy()) ** 4, weights=weights)
    assert np.average(portfolio.outcome == "yes", weights=weights) == pytest.approx(truth, abs=0.02)


def test_a_horizon_that_few_rows_reach_is_checked_against_a_life_table():
    table = drawn(["0001"] * 30 + ["0000"] * 10 + ["   0"] * 60)
    found = note(read(table, outcome_as="flag", horizon=4), "long_horizon")
    hazards = [30 / 220, 30 / 120, 30 / 80, 30 / 40]
    assert found.remedy.value == pytest.approx(1 - np.prod(1 - np.array(hazards)), abs=1e-3)


@pytest.mark.parametrize(
    ("last", "stated", "current"),
    [
        (["0000"] * 40, None, 40),
        (["0000"] * 40, "finished", 0),
        (["0000"] * 34 + ["0001"] * 6, None, 0),
        (["0000"] * 34 + ["0001"] * 6, "unfinished", 34),
        (["000_"] * 34 + ["0001"] * 6, None, 34),
    ],
)
def test_the_latest_period_is_current_only_if_unfinished(last, stated, current):
    portfolio = read(drawn(last + ["1", "01", "001"] * 8), last_period=stated)
    assert portfolio.current.sum() == current
    assert np.equal(portfolio.outcome, None).sum() == 40 * bool(current)


def test_end_dates_that_stop_early_show_an_unfinished_period():
    histories, ends = ["00"] * 40 + ["0"] * 8, [None] * 34
    earlier = [f"2020-0{2 + k % 2}-2{k}" for k in range(8)]
    assert read(dated(histories, ends + ["2020-04-09"] * 6 + earlier)).current.sum() == 34
    assert read(dated(histories, ends + ["2020-06-29"] * 6 + earlier)).current.sum() == 0


@pytest.mark.parametrize(
    ("histories", "remedy"),
    [
        (["0101", "0010", "1100", "0001"] * 8, None),
        (["0100", "0010", "1010"] * 8, ("last_period", "unfinished")),
        (["1111", "0000"] * 10, ("outcome_as", "status")),
        (["11", "111", "00", "000", "00", "00000"] * 10, ("outcome_as", "status")),
        (["0011", "0111", "0000"] * 10, ("outcome_as", "flag")),
        (["01", "001", "0001", "0000"] * 10 + ["0100"], ("outcome_as", "flag")),
    ],
)
def test_other_panels_are_read_as_written_and_a_doubt_names_its_setting(histories, remedy):
    portfolio = read(table := drawn(histories))
    assert (marks(portfolio), portfolio.meaning, portfolio.weights) == (histories, None, None)
    assert [(n.remedy.setting, n.remedy.value) for n in portfolio.notes] == [remedy] * bool(remedy)
    if remedy:
        assert marks(read(table, **dict([remedy]))) != histories
    if remedy and remedy[0] == "outcome_as":
        assert read(table, outcome_as="written").notes == ()


def test_a_blank_before_a_later_outcome_is_not_current():
    assert marks(read(drawn(["0_1", "101_", "1_0_"]))) == ["0_1", "101c", "1_0c"]


def test_visits_at_each_patients_own_dates_are_counted_back_from_the_last():
    days = ["2020-01-10", "2020-02-11", "2020-03-09", "2020-01-20", "2020-02-19", "2020-03-21", "2020-01-03"]
    table = dated(["000", "000", "0"], [None, "2020-02-25", None]).with_columns(quarter=pl.Series(days))
    assert marks(read(table)) == ["00c", "01_", "0"]


@pytest.mark.parametrize(
    ("table", "spec", "code"),
    [
        (drawn(["0", "1", "0"]), {"horizon": 2}, "no_panel"),
        (dated(["0", "0"], ["2020-02-01", None]), {}, "no_panel"),
        (drawn(["01", "00"]), {"horizon": 1.5}, "spec"),
        (drawn(["01", "00"]), {"horizon": 3}, "few_periods"),
        (drawn(["01", "00"]), {"outcome_as": "status"}, "bad_outcome"),
        (dated(["00"] * 3, ["2020-02-01", "2020-03-01", "soon"]), {}, "bad_outcome"),
        (drawn(["00"]).with_columns(y=pl.Series(["2020-02-01", "2020-05-01"])), {}, "bad_outcome"),
        (dated(["00", "00"], ["2020-02-01", None], int), {}, "bad_period"),
        (dated(["00", "00"], ["2031-02-01", None]), {}, "one_class"),
    ],
)
def test_what_cannot_be_read_is_refused(table, spec, code):
    with pytest.raises(RiskcardError) as caught:
        read(table, **spec)
    assert caught.value.code == code


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("horizon", [1, 3])
def test_a_review_reads_the_next_export_alike_and_counts_only_new_outcomes(name, horizon, tmp_path):
    study = riskcard.fit(export(PANEL, name), horizon=horizon, repeats=1, **EXPORTS[name])
    riskcard.save(study, tmp_path / "model.json")
    assert riskcard.review(tmp_path / "model.json", export(PANEL, name)).outcomes is None
    later = simulated_panel(today=9)
    held = riskcard.review(tmp_path / "model.json", export(later, name)).outcomes.accuracy.held_out
    new = later.filter(pl.col("quarter") == quarter(8))["left"].to_numpy()
    assert held.labels.tolist() == new.tolist()
    assert held.sample_weights == pytest.approx(np.where(new, 1, 1 / horizon))


def test_the_options_reach_a_draft_that_reads_the_same(tmp_path):
    export(PANEL, "ended").write_csv(path := tmp_path / "t.csv")
    text = run("init", path, "--target", "ended", "--horizon", "2", "--last-period", "finished").out
    portfolio = read_portfolio(path, parse_spec(text))
    assert (portfolio.reading.panel.horizon, portfolio.current.sum()) == (2, 0)
    assert parse_spec(draft_spec(portfolio)) == parse_spec(text)


@pytest.mark.parametrize(("last_period", "both"), [(None, False), (None, True), ("finished", False)])
def test_questions_compare_live_clients_on_inputs_that_are_filled_in(last_period, both):
    blank = pl.col("client").str.slice(-1).is_in(["1", "4", "7"]) & (pl.col("quarter") >= quarter(6))
    table = export(PANEL, "ended").with_columns(strain=pl.when(~blank).then("strain"))
    spec = {
        "factors": {"a": ["strain"], "b": ["noise"]} if both else {"a": ["strain"]},
        "last_period": last_period,
    }
    asked = []
    for rows in (table, table.reverse()):
        interview = Interview(read(rows, "ended", **spec))
        asked.append([(p.factor, p.clients, p.periods) for p in (interview.next() for _ in range(12))])
    assert asked[0] == asked[1] and len(set(asked[0])) == 12
    now = table.filter(pl.col("quarter") == quarter(8))
    able = {"a": set(now.drop_nulls("strain")["client"]), "b": set(now["client"])}
    assert all(set(pair) <= able[factor] and set(when) == {quarter(8)} for factor, pair, when in asked[0])


def test_a_model_gives_the_true_mean_risk_within_the_horizon():
    panel = simulated_panel(1500)
    study = riskcard.fit(export(panel, "ended"), "ended", horizon=4, repeats=1, scheme="repeated")
    errors = study.scores["risk"].to_numpy() - (1 - (1 - panel["hazard"].to_numpy()) ** 4)
    assert abs(errors[study.portfolio.current].mean()) < 0.025


def test_an_event_that_several_rows_share_counts_once():
    table = drawn(["000001"] * 4 + ["000000_"] * 30)
    study = riskcard.fit(table, "y", id="client", horizon=4, repeats=1)
    assert study.verdict.code == "few_events"


def test_a_review_leaves_out_rows_after_an_end():
    study = riskcard.fit(table := export(PANEL, "ended"), "ended", repeats=1)
    stale = table.drop_nulls("ended").unique("client").with_columns(quarter=pl.lit(quarter(8)))
    result = riskcard.review(study, pl.concat([table, stale]))
    assert len(result.current) == study.portfolio.current.sum()
    assert len(result.scores) == len(table) + len(stale)
