from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from riskcard import RiskcardError
from riskcard.portfolio.later import read_for_model
from riskcard.portfolio.training import read_portfolio
from riskcard.schema.spec import Spec
from riskcard.workflows.review import run_review
from riskcard.workflows.study import run_study

FACTORS = {"money": {"inputs": ["debt"], "label": "Finances"}, "mood": {"inputs": ["complaints"]}}


def quarter(seed, name, boldness=2.0, offset=0.0):
    rng = np.random.default_rng(seed)
    debt, complaints = rng.normal(size=(2, 300))
    quit_ = boldness * (debt + complaints) + offset + rng.logistic(size=300) > 0
    table = {"client": [f"c{i}" for i in range(300)], "quarter": name, "debt": debt, "complaints": complaints}
    return pl.DataFrame(table | {"quit": np.where(quit_, "yes", "no")})


TRAINING = quarter(0, "Q4 2003")


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    def write(table):
        table.write_csv(path := tmp_path_factory.mktemp("review") / "table.csv")
        return path

    return write


@pytest.fixture(scope="module", params=["risk"])
def saved(written, request):
    spec = Spec(target="quit", id="client", period="quarter", factors=FACTORS, method=request.param)
    return run_study(read_portfolio(written(TRAINING), spec)).saved


@pytest.fixture
def review(written, saved):
    def run(table, previous=None, model=saved):
        earlier = None if previous is None else read_for_model(written(previous), model)
        return run_review(model, read_for_model(written(table), model), earlier)

    return run


@pytest.mark.parametrize("saved", ["risk", "naive-bayes"], indirect=True)
@pytest.mark.parametrize("layout", ["two files", "one file", "history and previous"])
def test_movers_arrivals_and_departures(review, layout):
    def table(name, *rows):
        return pl.DataFrame(rows, ["client", "debt", "complaints"], orient="row").with_columns(
            quarter=pl.lit(name)
        )

    before = table("Q4 2004", ("up", -1.0, -0.5), ("down", 0.5, 1.0), ("same", 1.0, 1.0), ("gone", 2.0, 2.0))
    now = table("Q1 2005", ("new", 0.0, 0.0), ("SAME ", 1.0, 1.1), ("down", 0.6, -2.0), ("up", 2.0, -0.4))
    both = pl.concat([now, before])
    found = review(
        *{"two files": (now, before), "one file": (both,), "history and previous": (both, before)}[layout]
    )
    moves = [(move.client, move.band_before, move.band, move.driver) for move in found.changes.moves]
    assert moves == [("up", "Low", "High", "Finances"), ("down", "High", "Low", "mood")]
    assert found.new_clients == ["new"] and [item.client for item in found.changes.departed] == ["gone"]
    assert found.changes.transitions.tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 1]]
    assert (found.period, found.changes.period, found.outcomes) == ("Q1 2005", "Q4 2004", None)


@pytest.mark.parametrize(
    ("world", "ranking", "calibration"),
    [({}, True, True), ({"offset": 2}, True, False), ({"boldness": 0.3}, False, False)],
)
def test_whether_accuracy_held(review, world, ranking, calibration):
    found = review(pl.concat([TRAINING, quarter(1, "Q1 2004", **world)]))
    assert found.outcomes.accuracy.n_rows == 300
    assert (found.outcomes.ranking_held, found.outcomes.calibration_held) == (ranking, calibration)
    assert ("fitted again" in found.verdict) != calibration


def test_the_training_rows_never_count_as_new_outcomes(review, saved):
    assert review(TRAINING).outcomes is None
    assert review(TRAINING, model=replace(saved, trained_until=None)).outcomes is None


def test_drift_is_from_training_or_else_from_the_earlier_period(review, saved):
    later = quarter(2, "Q1 2004").with_columns(pl.col("debt") + 1)
    for found in (review(later), review(later, TRAINING, replace(saved, summary=None))):
        assert [(drift.name, drift.alert) for drift in found.drift] == [("debt", True), ("complaints", False)]


def test_an_unknown_outcome_is_named(review):
    with pytest.raises(RiskcardError, match="'lost'"):
        review(quarter(1, "Q1 2004").with_columns(pl.col("quit").replace("yes", "lost")))


def test_ids_that_lost_their_zeros_are_still_followed(review):
    before = quarter(1, "Q4 2004").with_columns(client=pl.int_range(300).cast(pl.String).str.zfill(5))
    changes = review(quarter(2, "Q1 2005").with_columns(client=pl.int_range(300)), before).changes
    assert changes.transitions.sum() == 300 and not changes.departed


def test_tables_given_the_wrong_way_round_are_refused(review, saved):
    with pytest.raises(RiskcardError, match=r"runs to Q1 2005, which is after Q4 2004.*previous="):
        review(quarter(1, "Q4 2004"), quarter(2, "Q1 2005"))
    undated = replace(saved, trained_until=None)
    assert review(quarter(1, "January"), quarter(2, "December"), undated).changes is not None
